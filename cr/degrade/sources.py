"""Finding the rooms, noises and speech that damage is made from."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cr.degrade.conditions import Sources
from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.audio import list_audio, read_audio, read_channels
from cr.io.datadir import DataDir

RECORDED = "recorded"  # the condition of real parallel recordings


class _Lazy(Sequence[np.ndarray]):
    """Signals that are read when first used."""

    def __init__(self, keys: Sequence[Any], read: Callable[[Any], np.ndarray]) -> None:
        self._keys, self._read = keys, cache(read)

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        return self._read(self._keys[index])


def _part(folder: Path, part: str) -> list[Path]:
    """The files for `train`, `devel` or `test`.

    `train/` and `test/` are used where they exist. Otherwise a seeded fifth of the files is held out for devel and
    test. Devel takes `devel/`, or else the training files.
    """
    if not folder.is_dir():
        raise CrError(f"{folder}: no such folder")
    if (folder / "train").is_dir():
        folder = folder / part if part == "test" or (folder / part).is_dir() else folder / "train"
        files = list_audio(folder)
    else:
        files = list_audio(folder)
        held_out = set(np.random.default_rng(0).permutation(len(files))[: (len(files) + 3) // 5])
        if held_out:
            files = [file for index, file in enumerate(files) if (index in held_out) == (part != "train")]
    if not files:
        raise CrError(f"{folder}: holds no audio files")
    return files


def _by_kind(noises: list[Path]) -> list[Path]:
    """Repeat the files of rare kinds, so that a kind's share grows only as the root of its number of files.

    A file's kind is its name up to the first `_`, as in `babble_market.ogg`.
    """
    counts = Counter(kinds := [path.stem.partition("_")[0] for path in noises])
    repeats = {
        kind: round(2 * (max(counts.values()) / count) ** 0.5) if count > 1 else 2 for kind, count in counts.items()
    }
    return [path for path, kind in zip(noises, kinds, strict=True) for _ in range(repeats[kind])]


def load_sources(clean: DataDir, rirs: Path | None, noises: Path | None, part: str, rate: int, seed: int) -> Sources:
    def read(path: Path) -> np.ndarray:
        samples = resample(*read_audio(path), rate)
        if not samples.any():
            raise CrError(f"{path}: is silent")
        return samples

    def read_ears(path: Path) -> np.ndarray:
        samples = resample(*read_channels(path), rate)
        if samples.shape[1] < 2 or not samples.any():
            raise CrError(f"{path}: is silent or has one channel, so it cannot serve a binaural condition")
        if path != rooms[0] and samples.shape[1] != ears[0].shape[1]:
            raise CrError(f"{path}: has {samples.shape[1]} channels, and {rooms[0]} has {ears[0].shape[1]}")
        return samples

    rooms, sounds = (_part(folder, part) if folder else [] for folder in (rirs, noises))
    responses, recordings = _Lazy(rooms, read), _Lazy(_by_kind(sounds) if part == "train" else sounds, read)
    speech = _Lazy(clean.ids, lambda utterance: clean.audio(utterance, rate)[0])
    ears: _Lazy = _Lazy(rooms, read_ears)
    bank = 3 * seed + ("train", "devel", "test").index(part)
    return Sources(rate, responses, recordings, speech, bank, binaural=ears)


def recordings_of(clean: DataDir, degraded: Sequence[Path]) -> dict[str, list[tuple[DataDir, str]]]:
    """The real damaged recordings of each clean utterance, paired by `utt2clean` or else by id."""
    found: dict[str, list[tuple[DataDir, str]]] = defaultdict(list)
    for data in map(DataDir.load, degraded):
        origin = data.table("utt2clean") or {}
        for utterance in data.ids:
            if origin.get(utterance, utterance) not in clean.utt2spk:
                raise CrError(f"{data.path}: {utterance} has no clean partner in {clean.path}")
            found[origin.get(utterance, utterance)].append((data, utterance))
    return found


def generator(seed: int, *names: str) -> np.random.Generator:
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])
