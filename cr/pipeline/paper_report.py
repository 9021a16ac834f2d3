"""The part of an experiment's report that follows the paper."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cr.evaluate import paper
from cr.evaluate.plots import spectrogram_grid
from cr.evaluate.signal_metrics import RATE, set_level
from cr.evaluate.summary import Scores
from cr.evaluate.tables import escape_markdown, label
from cr.io.atomic import atomic_file
from cr.io.datadir import DataDir

FIGURE, RANKS = "figure3.png", "ranks.json"
SHOWN = 1.0  # seconds


def _draw_figure(experiment: paper.Experiment, exp_dir: Path, data_root: Path) -> None:
    """The paper's shows the words "lay blue", so ours does if it can."""
    scored = experiment["clean_amr"][paper.PAIRED].utterances
    clean_id = min(scored.values(), key=lambda row: not (row.text or "").startswith("lay blue")).reference

    def panel(title: str, folder: Path) -> tuple[str, np.ndarray]:
        data = DataDir.load(folder)
        key = next((key for key, origin in (data.table("utt2clean") or {}).items() if origin == clean_id), clean_id)
        return title, set_level(data.audio(key, RATE)[0])[: int(SHOWN * RATE)]

    rows = []
    for condition in ("clean_amr", "rev_opus_l20"):
        row = [panel("Clean", data_root / "test"), panel(paper.INPUTS[condition], data_root / f"test_{condition}")]
        systems = [name for name in (paper.NMF, paper.PAIRED, paper.DEFAULT) if name in experiment[condition]]
        rows.append(row + [panel(label(name), exp_dir / name / f"decode_test_{condition}") for name in systems])
    with atomic_file(exp_dir / FIGURE) as temporary:
        temporary.write_bytes(spectrogram_grid(rows, RATE))


def paper_sections(
    scores: Mapping[tuple[str, str], Mapping[str, Scores]],
    ranks: Mapping[tuple[str, str], Path],
    exp_dir: Path,
    data_root: Path,
) -> list[str]:
    """Blocks of Markdown for what has been run of the paper's experiment. The keys are sets and conditions."""
    blocks, experiment = [], {condition: systems for (name, condition), systems in scores.items() if name == "test"}
    if paper.has_versions(experiment):
        talkers = ", ".join(sorted(set(DataDir.load(data_root / "test").utt2spk.values())))
        blocks += paper.versions(experiment, escape_markdown(talkers))
        _draw_figure(experiment, exp_dir, data_root)
    for key, path in ranks.items():
        blocks += paper.exhaustive(escape_markdown(": ".join(key)), scores[key], Scores.load(path))
    return blocks
