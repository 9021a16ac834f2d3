"""Stages 5 to 7: the steps of restoration as separate programs, joined by archives.

A matrix of predictions has a row for each step of the path: the length in samples of the block that begins there
(0 elsewhere) and, from the twin network, the pitch, the evidence, the clean log-mel and the last hidden layer.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from cr.dsp.resample import resample
from cr.errors import CrError
from cr.io.archive import ArchiveWriter, read_archive
from cr.io.audio import join_blocks
from cr.io.datadir import DataDir
from cr.io.failures import Failures
from cr.io.progress import progress
from cr.pipeline.enhance import Outcome, restore_utterance, restored_path, write_restored
from cr.systems.blocks import at_rate
from cr.systems.interface import Restored, Searcher

MOST_DENSE = 1 << 28  # affinities of one utterance: 1 GB
LONGEST_SEARCH = 2000  # frames, where the blocks are not known
EMPTY = np.zeros((0, 0), np.float32)


def _analyse(restorer: Searcher, data: DataDir, utterance: str, dense: bool) -> list[np.ndarray]:
    rate, _, pieces = data.stream(utterance, apart=True)
    parts, frames = [], 0
    for block in restorer.blocks(restorer.mono(pieces, rate), rate):
        samples = resample(block, rate, restorer.framing.rate)
        frames += (count := restorer.framing.count(len(samples)))
        if (dense or restorer.exhaustive) and frames * restorer.size > MOST_DENSE:
            raise CrError(f"{data.path}: {utterance} is too long for dense affinities, which may take 1 GB")
        if count:
            affinity, units, predictions = restorer.affinities(samples, dense)
            lengths = np.where(np.arange(len(units)) == 0, len(block), 0)
            parts.append((affinity, units, np.column_stack([lengths, predictions]).astype(np.float32)))
    return [np.concatenate(column) for column in zip(*parts, strict=True)] or [EMPTY] * 3


def compute_affinities(restorer: Searcher, data: DataDir, writers: list[ArchiveWriter], dense: bool = False) -> None:
    """The writers take affinities, units and predictions."""
    with Failures() as failures:
        for utterance in progress(data.ids, "affinities"):
            matrices = []
            with failures.guard(utterance):
                matrices = _analyse(restorer, data, utterance, dense)
            for writer, matrix in zip(writers, matrices, strict=False):
                writer.write(utterance, matrix)


def _in_step(wanted: Callable[[int, str], bool], *rspecifiers: str) -> Iterator[tuple[str, list[np.ndarray]]]:
    """The entries that are `wanted`, by their place and their id, from archives that have the same ids."""
    archives = (read_archive(rspecifier, wanted) for rspecifier in rspecifiers)
    for place, entries in enumerate(zip_longest(*archives, fillvalue=("its end", EMPTY))):
        for rspecifier, (key, _) in zip(rspecifiers, entries, strict=True):
            if key != entries[0][0]:
                raise CrError(f"{rspecifier}: has {key} where {rspecifiers[0]} has {entries[0][0]}")
        if wanted(place, entries[0][0]):
            yield entries[0][0], [array for _, array in entries]


def _check_units(units: np.ndarray, restorer: Searcher, name: str) -> None:
    if not ((units >= 0) & (units < restorer.size)).all():
        raise CrError(f"{name}: names units that are not among the dictionary's {restorer.size}")


def _block_starts(predictions: np.ndarray, frames: int, restorer: Searcher, name: str) -> np.ndarray:
    shape = frames, 1 + restorer.predicted
    if frames and (predictions.shape != shape or not predictions[0, 0] or not np.isfinite(predictions).all()):
        raise CrError(f"{name}: the predictions are not this model's, for {frames} frames")
    return np.flatnonzero(predictions[:, 0]) if frames else np.zeros(0, int)


def _best_units(affinity: np.ndarray, units: np.ndarray) -> np.ndarray:
    return units[np.arange(len(units)), affinity.argmax(1)].astype(np.int32)


def find_paths(
    restorer: Searcher,
    affinities: str,
    units: str,
    predictions: str | None,
    writer: ArchiveWriter,
    job: int = 1,
    nj: int = 1,
    transitions: bool = True,
) -> None:
    """For every `nj`th entry of the rspecifiers. The predictions tell where the blocks of a long recording begin."""
    entries = _in_step(lambda place, _: place % nj == job - 1, affinities, units, *filter(None, [predictions]))
    search = restorer.search if transitions else _best_units
    with Failures() as failures:
        for key, (scores, owners, *rest) in progress(entries, "Viterbi"):
            with failures.guard(key):
                if scores.ndim != 2 or scores.shape != owners.shape or np.isnan(scores).any():
                    raise CrError(
                        f"{affinities}: {key} is not a matrix of numbers with the shape that it has in {units}"
                    )
                _check_units(owners, restorer, f"{units}: {key}")
                starts = np.arange(0, len(scores), LONGEST_SEARCH)
                if rest:
                    starts = _block_starts(rest[0], len(scores), restorer, f"{predictions}: {key}")
                blocks = zip(np.split(scores, starts)[1:], np.split(owners, starts)[1:], strict=True)
                writer.write(key, np.concatenate([np.zeros(0, np.int32), *(search(*b) for b in blocks)]))


def _resynthesis(
    restorer: Searcher,
    name: str,
    predictions: np.ndarray,
    path: np.ndarray,
    pieces: Iterable[np.ndarray],
    rate: int,
    output_rate: int,
) -> Iterator[Restored]:
    audio, framing = join_blocks(pieces), restorer.framing
    starts = _block_starts(predictions, len(path), restorer, name)
    _check_units(path, restorer, name)
    if not len(starts) and not framing.count(len(samples := resample(audio, rate, framing.rate))):
        yield at_rate(restorer.unframed(samples), samples, audio, rate, output_rate, restorer.framing)
        return
    ends = np.cumsum(predictions[starts, :1].astype(int))
    if path.ndim != 1 or ends[-1:].tolist() != [len(audio)]:
        raise CrError(f"{name}: the path or the predictions are of other audio")
    for block, rows, units in zip(
        np.split(audio, ends), *(np.split(a, starts[1:]) for a in (predictions, path)), strict=False
    ):
        samples = resample(block, rate, framing.rate)
        restored = restorer.resynthesise(samples, rows[:, 1:].astype(np.float32), units.astype(np.int32))
        yield at_rate(restored, samples, block, rate, output_rate, restorer.framing)


@threadpool_limits.wrap(limits=1)  # as in `cr enhance`, since more threads round differently
def resynthesise(restorer: Searcher, data: DataDir, predictions: str, paths: str, out: Path) -> None:
    """From rspecifiers. Entries for utterances outside `data` are passed over."""

    def outcomes() -> Iterator[tuple[str, Outcome]]:
        waiting = set(data.ids)
        for key, arrays in _in_step(lambda _, key: key in waiting, predictions, paths):
            waiting.remove(key)
            stream = partial(_resynthesis, restorer, f"{paths}: {key}", arrays[0], arrays[1])
            yield key, restore_utterance(restorer, stream, data, key, restored_path(out, key))
        yield from ((key, CrError(f"{paths}: has no path for {key}")) for key in sorted(waiting))

    write_restored(restorer, data, out, outcomes())
