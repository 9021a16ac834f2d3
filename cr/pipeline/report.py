"""Gather an experiment's scores, audio and paths into RESULTS.md and the folder report/."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from cr.errors import CrError
from cr.evaluate.paper import EXHAUSTIVE
from cr.evaluate.plots import path_over_affinities
from cr.evaluate.report.examples import spread, worst
from cr.evaluate.report.latex import latex
from cr.evaluate.report.markdown import markdown
from cr.evaluate.report.page import page
from cr.evaluate.report.section import Clip, Example, Section
from cr.evaluate.report.spreadsheets import write_tests, write_utterances
from cr.evaluate.summary import Scores, Utterance
from cr.evaluate.tables import CLEAN, INPUT
from cr.io.archive import open_archive
from cr.io.atomic import replacing
from cr.io.audio import read_audio
from cr.io.datadir import DataDir, wav_path
from cr.pipeline.paper_report import RANKS, paper_sections
from cr.pipeline.report_key import REAL, make_key
from cr.recipe.stamps import Stamps
from cr.systems.settings import Settings

log = logging.getLogger(__name__)

LONGEST_CLIP = 16  # seconds
MOST_FRAMES = 1000
PAGE, TABLE, UTTERANCES, TESTS = FILES = "index.html", "table.tex", "utterances.csv", "tests.csv"


def _is_current(scores: Path, stamps: Stamps) -> bool:
    try:
        stamps.check(scores)
    except CrError as error:
        log.warning("%s is left out, as %s", scores.parent, error)
        return False
    return True


def find_decodes(exp_dir: Path, data_root: Path, stamps: Stamps) -> dict[tuple[str, str], dict[str, Path]]:
    """The scored folders of each set and condition, by system, from the input to the clean speech."""
    decodes: dict[tuple[str, str], dict[str, Path]] = {}
    folders = [path.parent for path in exp_dir.glob("*/decode_*_*/scores.json") if _is_current(path, stamps)]
    if not folders:
        raise CrError(f"{exp_dir}: has no <system>/decode_<set>_<condition>/scores.json; run `cr score` first")
    for folder in sorted(
        folders, key=lambda folder: (folder.parent.name != INPUT, folder.parent.name == CLEAN, folder)
    ):
        parts = folder.name.split("_")[1:]
        cut = next((i for i in range(1, len(parts)) if (data_root / "_".join(parts[:i])).is_dir()), 1)
        decodes.setdefault(("_".join(parts[:cut]), "_".join(parts[cut:])), {})[folder.parent.name] = folder
    for (name, condition), systems in list(decodes.items()):
        if condition == CLEAN and CLEAN in systems:
            clean = systems.pop(CLEAN)
            served = [key for key in decodes if key[0] == name and not (data_root / "_".join(key) / REAL).exists()]
            if not systems and len(served) > 1:
                del decodes[name, condition]
            for key in decodes.keys() & served:
                decodes[key].setdefault(CLEAN, clean)
    return dict(sorted(decodes.items()))


def draw_path(folder: Path, key: str) -> tuple[bytes, bytes] | None:
    """None for a system that does not search, or whose archives were deleted to save space."""
    archives = [folder / name for name in ("affinity.scp", "units.scp", "path.ark")]
    if not all(archive.exists() for archive in archives):
        return None
    scores, units, path = (open_archive(archive)[key] for archive in archives)
    if scores.ndim != 2 or scores.shape != units.shape or path.shape != scores.shape[:1]:
        raise CrError(f"{folder}: the affinities, units and path of {key} differ in shape; decode again")
    if not scores.size:
        return None
    return path_over_affinities(scores[:MOST_FRAMES], units[:MOST_FRAMES], path[:MOST_FRAMES].astype(np.int64))


def _restored(folder: Path, key: str) -> tuple[np.ndarray, int]:
    path = wav_path(folder / "wav", key)
    return read_audio(path) if path.exists() or not (folder / "wav.scp").exists() else DataDir.load(folder).audio(key)


def gather_examples(
    section: Section, folders: dict[str, Path], damaged: DataDir, clean: DataDir | None, count: int, failures: int
) -> list[Example]:
    """Each system's worst `failures` utterances in its own version, then `count` in every system's version."""
    worst_of: dict[str, list[str]] = {}
    for system in section.listed:
        for key in worst(section, system, failures):
            worst_of.setdefault(key, []).append(system)
    typical = spread(section, count)

    def clip(
        system: str, key: str, scored: Utterance, audio: tuple[np.ndarray, int], path: tuple[bytes, bytes] | None = None
    ) -> Clip:
        samples, rate = audio
        return Clip(system, samples[: LONGEST_CLIP * rate], rate, section.row(system, key, scored), path)

    examples = []
    for key in dict.fromkeys([*worst_of, *typical]):
        systems = section.listed if key in typical else worst_of[key]
        scored = section.systems[systems[0]].utterances[key]
        scored = section.row(INPUT, key, scored) or scored
        clips = [clip(INPUT, key, scored, damaged.audio(key))] if key in damaged.ids else []
        for system in (system for system in systems if system in section.restorers):
            clips.append(clip(system, key, scored, _restored(folders[system], key), draw_path(folders[system], key)))
        if clean and scored.reference in clean.ids:
            clips.append(clip(CLEAN, key, scored, clean.audio(scored.reference)))
        examples.append(Example(key, scored, clips, worst_of.get(key, [])))
    return examples


def build_section(
    name: str, condition: str, folders: dict[str, Path], data_root: Path, count: int, failures: int
) -> Section:
    """Real recordings keep their clean speech, if they have any, in a folder of their own."""
    input_path = data_root / (name if condition == CLEAN else f"{name}_{condition}")
    has_own = (input_path / REAL).exists() or (input_path / CLEAN / "wav.scp").exists()
    clean_path = input_path / CLEAN if has_own else data_root / name
    systems = {system: Scores.load(folder / "scores.json") for system, folder in folders.items()}
    synthetic = any((path / "synthetic").exists() for path in (clean_path, input_path))
    section = Section(name, condition, systems, synthetic)
    damaged, clean = DataDir.load(input_path), DataDir.load(clean_path) if clean_path.exists() else None
    return replace(section, examples=gather_examples(section, folders, damaged, clean, count, failures))


def write_report(
    exp_dir: Path,
    data_root: Path,
    command: str | None = None,
    examples: int = 3,
    config: Settings | None = None,
    failures: int | None = None,
) -> list[Path]:
    """Returns the paths of what was written. Each system gets players for `failures` utterances, or for `examples`."""
    stamps = Stamps(config)
    decodes = find_decodes(exp_dir, data_root, stamps)
    counts = examples, examples if failures is None else failures
    results, folder = exp_dir / "RESULTS.md", exp_dir / "report"
    with replacing(exp_dir, "results", adopt=True, keep=lambda name: True) as beside:
        beside.check([results.name])
        with replacing(folder, "a report") as report:
            report.check(FILES)
            sections = [build_section(*key, folders, data_root, *counts) for key, folders in decodes.items()]
            ranks = {key: folders[EXHAUSTIVE] / RANKS for key, folders in decodes.items() if EXHAUSTIVE in folders}
            ranks = {key: path for key, path in ranks.items() if _is_current(path, stamps)}
            scores = {key: section.systems for key, section in zip(decodes, sections, strict=True)}
            leading, names = paper_sections(scores, ranks, exp_dir, data_root), make_key(decodes, data_root, stamps)
            texts = {
                beside.staging / results.name: markdown(sections, names, command, leading),
                report.staging / PAGE: page(sections, names, command),
                report.staging / TABLE: latex(sections),
            }
            for path, text in texts.items():
                path.write_text(text, "utf-8", "replace")
            write_utterances(report.staging / UTTERANCES, sections)
            write_tests(report.staging / TESTS, sections)
    return [results, *(folder / name for name in FILES)]
