"""The paper's transitions between chunks (equation 4), and exact Viterbi over them (equation 2)."""

import numpy as np
import scipy

from cr.dsp.chunks import chunks

AT_ONCE = 1 << 22  # distances


def squared_distances(rows: np.ndarray, columns: np.ndarray, column_norms: np.ndarray) -> np.ndarray:
    """(rows, columns). Rounding can leave them a little under zero."""
    squares = (-2 * rows) @ columns.T
    squares += column_norms
    squares += np.square(rows).sum(1, keepdims=True)
    return squares


def _smallest(places: list[np.ndarray], values: list[np.ndarray], count: int) -> tuple[np.ndarray, np.ndarray]:
    """In their order. Of equal values the earlier stay."""
    place, value = np.concatenate(places), np.concatenate(values)
    if len(value) <= count:
        return place, value
    limit = np.partition(value, count - 1)[count - 1]
    kept = value < limit
    kept[np.flatnonzero(value == limit)[: count - kept.sum()]] = True
    return place[kept], value[kept]


def keep_transitions(ends: np.ndarray, beginnings: np.ndarray, count: int) -> scipy.sparse.csr_array:
    """The `count` smallest distances from the (units, values) end of one chunk to the beginning of another.

    Entry (i, j) is how far that distance lies under the largest one kept, so that every absent entry is at the floor:
    log T is the entry over gamma, plus a constant. Only a few rows of the dense matrix exist at a time.
    """
    size, centre = len(ends), ends.mean(0)
    ends, beginnings = ends - centre, beginnings - centre
    norms, step, limit = np.square(beginnings).sum(1), max(1, AT_ONCE // size), np.inf
    places, values = [], []
    for first in range(0, size, step):
        squares = squared_distances(ends[first : first + step], beginnings, norms).ravel()
        near = np.flatnonzero(squares < limit)
        places.append(near + first * size)
        values.append(squares[near])
        if sum(map(len, values)) > 1.5 * count:
            place, value = _smallest(places, values, count)
            places, values, limit = [place], [value], value.max()
    place, value = _smallest(places, values, count)
    distances = np.sqrt(np.maximum(value, 0))
    row_starts = np.searchsorted(place, size * np.arange(size + 1)).astype(np.int32)
    entries = distances.max() - distances, (place % size).astype(np.int32), row_starts
    return scipy.sparse.csr_array(entries, (size, size))


def chunk_transitions(mel: np.ndarray, starts: np.ndarray, chunk: int, tau: int, kept: int) -> scipy.sparse.csr_array:
    """Between the chunks of (frames, bands) log-mel that begin at the frames `starts`, compared over `tau` frames."""
    edges = chunks(mel, tau)
    return keep_transitions(edges[starts + chunk - tau], edges[starts], kept)


class ChunkViterbi:
    def __init__(self, transitions: scipy.sparse.csr_array, gamma: float) -> None:
        self.transitions, self.gamma = transitions, gamma
        self.reach = float(transitions.data.max()) / gamma

    def _rivals(self, scores: np.ndarray) -> np.ndarray:
        """The best state reaches every unit at the floor, so only those within the largest bonus of it matter."""
        return np.flatnonzero(scores >= scores.max() - self.reach)

    def best_path(self, affinity: np.ndarray, units: np.ndarray) -> np.ndarray:
        """(steps,) units, from (steps, K) log affinities and the units that they belong to."""
        best = affinity.astype(np.float64)
        for before, sources, after, targets in zip(best, units, best[1:], units[1:], strict=False):
            rivals = self._rivals(before)
            rows = self.transitions[sources[rivals]]
            arriving = np.full(rows.shape[1], before.max())
            offers = np.repeat(before[rivals], np.diff(rows.indptr)) + rows.data / self.gamma
            np.maximum.at(arriving, rows.indices, offers)
            after += arriving[targets]
        path = [units[-1, best[-1].argmax()]]
        for scores, sources in zip(best[-2::-1], units[-2::-1], strict=True):
            rivals = self._rivals(scores)
            bonus = self.transitions[sources[rivals], np.full(len(rivals), path[-1])]
            path.append(sources[rivals[(scores[rivals] + bonus / self.gamma).argmax()]])
        return np.array(path[::-1], np.int32)
