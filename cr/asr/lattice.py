"""Lattices of likely paths, and forward-backward over them. As in Kaldi, each arc keeps its alignment."""

from collections import defaultdict
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
import scipy.sparse

from cr.asr.graph import MAX_CELLS, WHOLE_SENTENCE, Graph
from cr.errors import CrError

START, END = 0, 1


class LatticeArc(NamedTuple):
    """`weight` is the log weight of all but the acoustics; `pdfs` has one entry a frame, and may be empty."""

    source: int
    target: int
    weight: float
    pdfs: Sequence[int] | np.ndarray


class _Level(NamedTuple):
    """Arcs, grouped by the `nodes` whose totals they make, that need only the totals of earlier levels."""

    arcs: np.ndarray
    origins: np.ndarray
    nodes: np.ndarray
    bounds: np.ndarray


def _levels(origins: np.ndarray, ends: np.ndarray, depths: np.ndarray) -> list[_Level]:
    order = np.lexsort((ends, depths[ends]))
    parts = np.split(order, np.flatnonzero(np.diff(depths[ends[order]])) + 1)
    return [_Level(arcs, origins[arcs], *np.unique(ends[arcs], return_index=True)) for arcs in parts]


class Lattice:
    """The paths from node START to node END. `frames` and `pdfs`, sorted by frame, list the cells that they touch."""

    def __init__(self, arcs: Sequence[LatticeArc]) -> None:
        places = self._places(arcs)
        arcs = [arc for arc in arcs if arc.source in places]
        self.length = places[END][0]
        self._sources, self._targets = np.array([arc[:2] for arc in arcs]).T
        self._weights = np.array([arc.weight for arc in arcs])
        times, depths = np.zeros((2, max(places) + 1), int)
        times[list(places)], depths[list(places)] = np.array(list(places.values())).T
        self._size = len(times)
        self._forward = _levels(self._sources, self._targets, depths)
        self._backward = _levels(self._targets, self._sources, -depths)

        bounds = np.cumsum([0, *(len(arc.pdfs) for arc in arcs)])
        pdfs = np.array([pdf for arc in arcs for pdf in arc.pdfs], int)
        frames = np.arange(len(pdfs)) + np.repeat(times[self._sources] - bounds[:-1], np.diff(bounds))
        cells, columns = np.unique(frames << 32 | pdfs, return_inverse=True)
        self.frames, self.pdfs = np.divmod(cells, 1 << 32)
        self._cells = scipy.sparse.csr_array((np.ones(len(pdfs)), columns, bounds), (len(arcs), len(cells)))
        self._arcs = self._cells.T

    @staticmethod
    def _places(arcs: Sequence[LatticeArc]) -> dict[int, tuple[int, int]]:
        """The frame of each node that a path reaches, and the most arcs that lead up to it."""
        into: dict[int, list[LatticeArc]] = defaultdict(list)
        for arc in arcs:
            into[arc.target].append(arc)
        try:
            order = list(TopologicalSorter({node: [a.source for a in into[node]] for node in into}).static_order())
        except CycleError as error:
            raise CrError("the lattice has a cycle") from error
        places = {START: (0, 0)}
        for node in order:
            ways = [
                (places[a.source][0] + len(a.pdfs), places[a.source][1] + 1) for a in into[node] if a.source in places
            ]
            if ways:
                places[node] = max(ways)
                if min(ways)[0] != places[node][0]:
                    raise CrError("the lattice's paths differ in length")
        if END not in places:
            raise CrError("the lattice has no complete path")
        return places

    def _totals(self, levels: list[_Level], weights: np.ndarray, origin: int) -> np.ndarray:
        totals = np.full(self._size, -np.inf)
        totals[origin] = 0
        for arcs, origins, nodes, bounds in levels:
            totals[nodes] = np.logaddexp.reduceat(totals[origins] + weights[arcs], bounds)
        return totals

    def forward_backward(self, loglikes: np.ndarray) -> tuple[float, np.ndarray]:
        """From (cells,) log-likelihoods, the log of the sum over all paths and each cell's posterior, its gradient."""
        weights = self._weights + self._cells @ loglikes
        before, after = self._totals(self._forward, weights, START), self._totals(self._backward, weights, END)
        posteriors = np.exp(before[self._sources] + weights + after[self._targets] - before[END])
        return float(before[END]), self._arcs @ posteriors


def generate_lattice(graph: Graph, loglikes: np.ndarray, beam: float) -> Lattice:
    """The words on paths within `beam` of the best for (frames, pdfs) log-likelihoods, each from its best start."""
    if len(loglikes) * len(graph.pdfs) > MAX_CELLS:
        raise CrError(f"this recogniser makes lattices of at most {MAX_CELLS // len(graph.pdfs)} frames")
    scores, _ = graph.state_scores(loglikes)
    initial, final = graph.edges(WHOLE_SENTENCE)
    threshold = graph.search(scores, WHOLE_SENTENCE)[2] - beam
    pdfs, last = graph.pdfs.tolist(), len(scores) - 1
    arcs: list[LatticeArc] = []
    numbers: dict[tuple[int, int], int] = {}  # (frame, grammar node) -> lattice node
    remaining: list[dict[int, float]] = [{} for _ in scores]  # the best weight from each such node to the end

    def follow(frame: int, state: int, weight: float, target: int, rest: float) -> None:
        """Add the arcs of the word that leaves `state` after `frame` with `weight`, to a node with `rest` to go."""
        states, visit = graph.trace_visit(scores, frame, state)
        alignment, before = [pdfs[state] for state in reversed(states)], visit.first - 1
        if before < 0:
            arcs.append(LatticeArc(START, target, initial[states[-1]] + weight, alignment))
            return
        onward = scores.item(frame, state) - scores.item(before, graph.slots[visit.chain]) + weight + rest
        for node, entry in graph.entries.into(visit.chain):
            source = numbers.setdefault((before, node), END + 1 + len(numbers))
            arcs.append(LatticeArc(source, target, entry + weight, alignment))
            remaining[before][node] = max(remaining[before].get(node, -np.inf), entry + onward)

    for state in np.flatnonzero(scores[last] + final >= threshold).tolist():
        follow(last, state, float(final[state]), END, 0.0)
    for frame in range(last - 1, -1, -1):
        for node, rest in remaining[frame].items():
            for state, weight in graph.exits.into(node):
                if scores.item(frame, state) + weight + rest >= threshold:
                    follow(frame, state, weight, numbers[frame, node], rest)
    return Lattice(arcs)
