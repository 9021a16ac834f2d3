"""Turn a grammar and an inventory into a decoding graph."""

import math
from collections import defaultdict
from functools import cache

import numpy as np

from cr.asr.grammar import Grammar
from cr.asr.graph import Arcs, Graph
from cr.asr.inventory import SILENCE_PDF, STATES_PER_PHONE, UNKNOWN, Chain, Inventory

PAUSE_WEIGHT = -1.0
REPEAT_WEIGHT = -20.0
UNKNOWN_WEIGHT = -10.0  # for entering the phone loop
LOOSE_PHONE_WEIGHT = -5.0
CHEAP_BACKOFF = math.log(0.01)


def _group(arcs: list[list[tuple[int, float]]]) -> Arcs:
    arcs = [group or [(0, -math.inf)] for group in arcs]
    sources, weights = zip(*(arc for group in arcs for arc in group), strict=True)
    return Arcs(np.array(sources), np.array(weights, np.float32), np.cumsum([0, *map(len, arcs)]))


def compile_graph(grammar: Grammar, inventory: Inventory, repeat: bool = False, open_ended: bool = False) -> Graph:
    """A graph for one sentence, or with `repeat` for several in a row.

    An `open_ended` one also allows no sentence at all, and unknown words as loose phones. To keep the graph small, a
    pause is taken after backing off wherever that is cheap.
    """
    count = 1 + max([0, *grammar.final, *grammar.backoff, *(max(arc[:2]) for arc in grammar.arcs)])
    chains: dict[tuple[str, Chain, int], list[tuple[int, float]]] = defaultdict(list)  # -> (node, weight) entries
    jumps: dict[int, list[tuple[int, float]]] = defaultdict(list, {n: [to] for n, to in grammar.backoff.items()})
    for node in range(count):
        if node == 0 or node not in grammar.backoff or grammar.backoff[node][1] < CHEAP_BACKOFF:
            chains["", (SILENCE_PDF,) * STATES_PER_PHONE, node].append((node, PAUSE_WEIGHT))
    for source, target, word, weight in grammar.arcs:
        for chain in inventory.words[word]:
            chains[word, chain, target].append((source, weight))
    if repeat or open_ended:
        for node, weight in grammar.final.items():
            jumps[node].append((0, weight + (0.0 if open_ended else REPEAT_WEIGHT)))
    if open_ended:
        jumps[count].append((grammar.root, 0.0))
        for chain in inventory.shared.values():
            chains[UNKNOWN, chain, count] += [(grammar.root, UNKNOWN_WEIGHT), (count, LOOSE_PHONE_WEIGHT)]
    ending = {0: 0.0} if open_ended else grammar.final

    @cache
    def reach(start: int) -> dict[int, float]:
        """The nodes that follow `start` with no word between, by paths that visit no node twice."""
        best: dict[int, float] = {}
        paths = [([start], 0.0)]
        for path, weight in paths:
            best[path[-1]] = max(weight, best.get(path[-1], -math.inf))
            paths += [([*path, node], weight + step) for node, step in jumps[path[-1]] if node not in path]
        return best

    bounds = np.cumsum([0, *(len(chain) + 1 for _, chain, _ in chains)])
    initial, final = np.full((2, bounds[-1]), -np.inf, np.float32)
    exits: list[list[tuple[int, float]]] = [[] for _ in range(count + 1)]
    for ((_, _, target), entries), slot, end in zip(chains.items(), bounds, bounds[1:], strict=False):
        initial[slot + 1] = max(reach(0).get(node, -math.inf) + weight for node, weight in entries)
        final[end - 1] = max(weight + ending.get(node, -math.inf) for node, weight in reach(target).items())
        for node, weight in reach(target).items():
            exits[node].append((end - 1, weight))
    return Graph(
        pdfs=np.array([pdf for _, chain, _ in chains for pdf in (SILENCE_PDF, *chain)]),
        initial=initial,
        final=final,
        slots=bounds[:-1],
        targets=np.array([target for _, _, target in chains]),
        labels=[word for word, _, _ in chains],
        exits=_group(exits),
        entries=_group(list(chains.values())),
        phones=np.array(inventory.phones),
        phone_names=inventory.phone_names,
    )
