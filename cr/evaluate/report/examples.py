"""Which utterances the page has players for."""

import math

import numpy as np

from cr.evaluate.report.section import Section, gain
from cr.evaluate.summary import Utterance
from cr.evaluate.tables import CLEAN, INPUT

LEADING = ("words", "wer", "pesq", "estoi")


def leading_metric(section: Section, system: str) -> str | None:
    """What a system's utterances are ranked by: words if they were scored, and a metric that the input has too."""
    own, given = section.systems[system].mean, section.systems.get(INPUT, section.systems[system]).mean
    metrics = [metric for metric in (*LEADING, *section.columns) if metric in own]
    return min(metrics, key=lambda metric: metric not in given or not given[metric].count, default=None)


def spread(section: Section, count: int) -> list[str]:
    """Utterances that every system has, spread from the lowest SNR to the highest."""
    first, *others = [scores for name, scores in section.systems.items() if name != CLEAN] or [section.systems[CLEAN]]
    shared = [key for key in first.utterances if all(key in scores.utterances for scores in others)]
    shared.sort(key=lambda key: (first.utterances[key].snr or 0, key))
    return [shared[i] for i in np.linspace(0, len(shared) - 1, min(count, len(shared))).astype(int)]


def worst(section: Section, system: str, count: int) -> list[str]:
    """The utterances that a system hurt most or helped least. The last gives way to the one with its worst score.

    Output that cannot be scored where the input can, such as silence, is the worst of all.
    """
    if not (metric := leading_metric(section, system)):
        return []

    def merit(row: Utterance | None) -> float:
        value = row.scores.get(metric) if row else None
        return -math.inf if value is None else gain(value, section.columns[metric])

    ranks = {}
    for key, row in section.systems[system].utterances.items():
        after, before = merit(row), merit(section.row(INPUT, key, row))
        if max(after, before) > -math.inf:
            ranks[key] = after - before, after
    chosen = sorted(ranks, key=ranks.__getitem__)[:count]
    if len(chosen) > 1 and (lowest := min(ranks, key=lambda key: ranks[key][::-1])) not in chosen:
        chosen[-1] = lowest
    return chosen
