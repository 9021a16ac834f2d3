"""The decoding graph, and exact Viterbi search through it.

The graph is a row of chains, each a pronunciation or a pause. A chain is an entry slot followed by its states, so one
shifted maximum advances every chain by a frame. Exits lead from the last states of chains to grammar nodes, and entries
lead from nodes to entry slots.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cr.asr.inventory import UNKNOWN

EDGE_PENALTY = 20.0
WHOLE_SENTENCE = 1000.0  # an edge penalty that is paid only where no whole sentence fits
MAX_CELLS = 1 << 26  # frames times states searched at once
LOWEST_SCORE = -1e4  # below a frame's best, so that a likelihood of zero cannot block every path


class Arcs(NamedTuple):
    """Arcs grouped by target: those into target k are `bounds[k]:bounds[k + 1]`, and there is at least one."""

    sources: np.ndarray
    weights: np.ndarray
    bounds: np.ndarray

    def best(self, scores: np.ndarray) -> np.ndarray:
        """(targets,) from the (sources,) scores."""
        return np.maximum.reduceat(scores.take(self.sources) + self.weights, self.bounds[:-1])

    def into(self, target: int) -> Iterator[tuple[int, float]]:
        """The source and weight of each arc."""
        span = slice(self.bounds[target], self.bounds[target + 1])
        return zip(self.sources[span].tolist(), self.weights[span].tolist(), strict=True)

    def best_source(self, scores: np.ndarray, target: int) -> int:
        span = slice(self.bounds[target], self.bounds[target + 1])
        return int(self.sources[span][(scores[self.sources[span]] + self.weights[span]).argmax()])


@dataclass(frozen=True)
class Decoding:
    """`pdfs` is (frames,); `words` are (word, first frame, frame count); `score` is the path's log weight."""

    pdfs: np.ndarray
    words: list[tuple[str, int, int]]
    score: float


class Visit(NamedTuple):
    """A path's stay in one chain."""

    chain: int
    first: int
    length: int


@dataclass(frozen=True)
class Graph:
    pdfs: np.ndarray  # (states,)
    initial: np.ndarray  # (states,) the weight of starting here
    final: np.ndarray  # (states,) the weight of ending here
    slots: np.ndarray  # (chains,) the entry slot of each chain
    targets: np.ndarray  # (chains,) the node that each chain leads to
    labels: list[str]  # the word of each chain, or "" for a pause
    exits: Arcs
    entries: Arcs
    phones: np.ndarray  # (pdfs,) indices into phone_names; 0 is silence
    phone_names: list[str]

    @property
    def num_pdfs(self) -> int:
        return len(self.phones)

    @property
    def silence(self) -> np.ndarray:
        """(pdfs,) bool."""
        return self.phones == 0

    def decode(self, loglikes: np.ndarray, edge_penalty: float = EDGE_PENALTY) -> Decoding:
        """The best path for (frames, pdfs) log-likelihoods. Starting or ending mid-sentence costs `edge_penalty`."""
        pdfs, words, score = [np.zeros(0, np.int32)], [], 0.0
        step = max(1, MAX_CELLS // len(self.pdfs))
        for start in range(0, len(loglikes), step):
            scores, offset = self.state_scores(loglikes[start : start + step])
            states, visits, weight = self.search(scores, edge_penalty)
            pdfs.append(self.pdfs[states].astype(np.int32))
            words += [(word, start + first, count) for word, first, count in self.words(visits)]
            score += weight + offset
        return Decoding(np.concatenate(pdfs), words, score)

    def state_scores(self, loglikes: np.ndarray) -> tuple[np.ndarray, float]:
        """(frames, states) float32 scores relative to each frame's best, and the sum of what was taken off."""
        loglikes = np.fmax(loglikes, np.finfo(np.float32).min / 2)
        top = loglikes.max(1, keepdims=True)
        relative = np.maximum(loglikes - top, LOWEST_SCORE, dtype=np.float32)
        return relative.take(self.pdfs, 1), float(top.sum(dtype=float))

    def edges(self, edge_penalty: float) -> np.ndarray:
        """(2, states) the weights of starting and of ending in each state."""
        weights = np.maximum([self.initial, self.final], np.float32(-edge_penalty))
        weights[:, self.slots] = -np.inf
        return weights

    def search(self, scores: np.ndarray, edge_penalty: float) -> tuple[np.ndarray, list[Visit], float]:
        """The best path's (frames,) states, its visits and its weight, which is -inf if there is no path.

        The (frames, states) `scores` are overwritten with those of the best partial paths.
        """
        initial, final = self.edges(edge_penalty)
        scores[0] += initial
        (exit_from, exit_weights, exit_bounds), (entry_from, entry_weights, entry_bounds) = self.exits, self.entries
        exit_bounds, entry_to = exit_bounds[:-1], np.repeat(self.slots, np.diff(entry_bounds))
        slots, larger = self.slots, np.maximum  # Arcs.best is inlined: calls cost most here
        for row, stay, move, ahead in zip(scores, scores[:, 1:], scores[:, :-1], scores[1:, 1:], strict=False):
            nodes = larger.reduceat(row[exit_from] + exit_weights, exit_bounds)
            row[slots] = -np.inf
            larger.at(row, entry_to, nodes[entry_from] + entry_weights)  # faster than reduceat on many short groups
            ahead += larger(stay, move)
        ends = scores[-1] + final
        if ends.max() == -np.inf:
            return np.zeros(0, int), [], -np.inf
        return *self._trace(scores, int(ends.argmax())), float(ends.max())

    def trace_visit(self, scores: np.ndarray, frame: int, state: int) -> tuple[list[int], Visit]:
        """After `search`, follow the best path back to where it entered this chain. The states come last first."""
        chain = int(self.slots.searchsorted(state)) - 1
        states, slot, score = [], int(self.slots[chain]), scores.item
        while frame >= 0 and state != slot:
            states.append(state)
            frame -= 1
            state -= score(frame, state - 1) > score(frame, state)
        return states, Visit(chain, frame + 1, len(states))

    def _trace(self, scores: np.ndarray, state: int) -> tuple[np.ndarray, list[Visit]]:
        states, visits, frame = [], [], len(scores) - 1
        while frame >= 0:
            stay, visit = self.trace_visit(scores, frame, state)
            states += stay
            visits.append(visit)
            frame = visit.first - 1
            node = self.entries.best_source(self.exits.best(scores[frame]), visit.chain)
            state = self.exits.best_source(scores[frame], node)
        return np.array(states[::-1]), visits[::-1]

    def words(self, visits: list[Visit]) -> list[tuple[str, int, int]]:
        """(word, first frame, frame count), without pauses, and with one `<unk>` for a run of loose phones."""
        words: list[tuple[str, int, int]] = []
        for chain, first, count in visits:
            word = self.labels[chain]
            if word == UNKNOWN and words and words[-1][0] == UNKNOWN and sum(words[-1][1:]) == first:
                words[-1] = word, words[-1][1], words[-1][2] + count
            elif word:
                words.append((word, first, count))
        return words
