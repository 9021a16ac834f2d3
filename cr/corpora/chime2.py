"""Track 1 of the second CHiME challenge: GRID sentences in a living room, with and without its noise."""

import logging
from pathlib import Path

from cr.corpora.grid import choose_talker, find_talkers, grid_tables
from cr.corpora.sets import SETS, divide, write_sets
from cr.errors import CrError
from cr.io.audio import index_audio
from cr.io.datadir import Table

log = logging.getLogger(__name__)

ROOTS = (".", "aasp-chime-grid", "chime2-grid", "data/chime2-grid")
SNRS = {"m6dB": -6, "m3dB": -3, "0dB": 0, "3dB": 3, "6dB": 6, "9dB": 9}


def _audio(folder: Path, talker: int) -> dict[str, Path]:
    return index_audio(find_talkers(folder, talker).get(talker, [])) if folder.is_dir() else {}


def _damaged(folder: Path, talker: int) -> tuple[dict[str, Path], Table]:
    """Files by id, and their SNRs in dB. A sentence in a folder such as `m6dB` has that name added to its id."""
    labels = [label for label in SNRS if (folder / label).is_dir()]
    if not labels:
        return _audio(folder, talker), {}
    wavs = {f"{key}_{label}": path for label in labels for key, path in _audio(folder / label, talker).items()}
    return wavs, {key: str(SNRS[key.rpartition("_")[2]]) for key in wavs}


def prepare_chime2(corpus: Path, out: Path, grid: Path | None = None, speaker: int | None = None) -> dict[str, int]:
    """Where devel or test has no clean audio, a clean set is held out of train and the damaged sets lack utt2clean."""
    root = next((corpus / name for name in ROOTS if (corpus / name / "train" / "clean").is_dir()), None)
    if root is None:
        raise CrError(f"{corpus}: is not CHiME-2 track 1: there is no train/clean in it or in its aasp-chime-grid")
    talkers = find_talkers(root / "train" / "clean")
    talker = choose_talker(talkers, speaker, root / "train" / "clean")
    references = {}
    if grid is not None:
        in_grid = find_talkers(grid, talker)
        references = index_audio(in_grid[choose_talker(in_grid, talker, grid)])

    damaged = {
        (name, kind): _damaged(root / name / kind, talker) for name in SETS for kind in ("reverberated", "isolated")
    }
    origin = {key: "_".join(key.split("_")[:2]) for wavs, _ in damaged.values() for key in wavs}
    clean = {"train": index_audio(talkers[talker])}
    for name in SETS[1:]:
        spoken = {origin[key] for (of, _), (wavs, _) in damaged.items() if of == name for key in wavs}
        if not spoken:
            raise CrError(f"{root / name}: has no isolated or reverberated audio of talker {talker}")
        clean[name] = {key: references[key] for key in spoken & references.keys()} | _audio(
            root / name / "clean", talker
        )
        if lacking := len(spoken - clean[name].keys()):
            log.warning("%d %s sentences have no clean reference; --grid supplies them", lacking, name)
    files = clean["train"] | clean["devel"] | clean["test"]
    ids = {name: set(keys) for name, keys in divide(files, clean, root).items()}

    sets = {name: grid_tables({key: files[key] for key in ids[name]}) for name in SETS}
    for (name, kind), (wavs, snrs) in damaged.items():
        wavs = {key: path for key, path in wavs.items() if name != "train" or origin[key] in ids["train"]}
        others = {"utt2snr": snrs, "utt2clean": {key: origin[key] for key in wavs if origin[key] in ids[name]}}
        if wavs:
            sets[f"{name}_{kind}"] = grid_tables(wavs, {file: table for file, table in others.items() if table})
    return write_sets(out, sets, {}, [root])
