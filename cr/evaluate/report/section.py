"""One condition's systems side by side: which is best, which lost against the input, and which differences hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from cr.evaluate.report.bootstrap import Outcome, bootstrap, pair
from cr.evaluate.summary import Column, Scores, Utterance, estimate
from cr.evaluate.tables import CLEAN, INPUT, columns_of

ORACLES = ("oracle_ibm", "oracle_irm")
BEST = "best"


@dataclass(frozen=True)
class Clip:
    """One system's version of an utterance. `path_pictures` are PNGs, for the systems that search."""

    system: str
    samples: np.ndarray
    rate: int
    scored: Utterance | None
    path_pictures: tuple[bytes, bytes] | None = None


@dataclass(frozen=True)
class Example:
    """An utterance to listen to. `worst_of` names the systems that failed on it, if that is why it was chosen."""

    id: str
    scored: Utterance
    clips: list[Clip]
    worst_of: list[str]


@dataclass(frozen=True)
class Comparison:
    """A test of `system` less `other`. `against` is the part that the other plays: INPUT or BEST."""

    system: str
    against: str
    other: str
    metric: str
    outcome: Outcome


def gain(change: float, column: Column) -> float:
    """Positive where the change is for the better."""
    return -change if column.lower_is_better else change


@dataclass(frozen=True)
class Section:
    """One condition of one set. `systems` runs from the input to the clean speech."""

    set: str
    condition: str
    systems: dict[str, Scores]
    synthetic: bool = False
    examples: list[Example] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.set}: {self.condition}"

    @cached_property
    def columns(self) -> dict[str, Column]:
        scored = {metric for scores in self.systems.values() for metric in scores.mean}
        return {name: column for name, column in columns_of(self.systems.values()).items() if name in scored}

    @property
    def restorers(self) -> list[str]:
        return [name for name in self.systems if name not in (INPUT, CLEAN)]

    @property
    def listed(self) -> list[str]:
        """The systems whose utterances are worth listing: those that restore, or else whatever was scored."""
        return self.restorers or list(self.systems)[:1]

    def row(self, system: str, key: str, scored: Utterance) -> Utterance | None:
        """A system's row for the utterance `key`. The clean speech has it under the id of the reference."""
        rows: Mapping[str, Utterance] = self.systems[system].utterances if system in self.systems else {}
        return rows.get(scored.reference if system == CLEAN else key)

    def _leaders(self, metric: str) -> list[str]:
        column, rivals = self.columns[metric], {}
        for name, scores in self.systems.items():
            scored = {key for key, row in scores.utterances.items() if row.scores.get(metric) is not None}
            if scored and name not in (CLEAN, *ORACLES):
                rivals[name] = scored
        if len(rivals) < 2 or not (shared := sorted(set.intersection(*rivals.values()))):
            return []
        means = {}
        for name in rivals:
            rows = self.systems[name].utterances
            means[name] = gain(estimate({key: rows[key] for key in shared}, metric).mean or 0.0, column)
        ranked = sorted(means, key=lambda name: -means[name])
        leaders = [name for name in ranked if len({round(means[x], column.decimals) for x in (name, ranked[0])}) == 1]
        return leaders if len(leaders) < len(ranked) else []

    @cached_property
    def best(self) -> dict[str, list[str]]:
        """For each metric, the best system and after it those that tie with it as printed; nobody if all tie.

        The input competes, and whatever has heard the clean speech does not. They are judged on the utterances that
        all have a score for, so that none wins by failing on the hard ones.
        """
        return {metric: self._leaders(metric) for metric in self.columns}

    @cached_property
    def comparisons(self) -> dict[tuple[str, str, str], Comparison]:
        """By system, INPUT or BEST, and metric."""
        wanted, pairs = [], []
        for against in (INPUT, BEST):
            for system in self.restorers:
                for metric, leaders in self.best.items():
                    other = INPUT if against == INPUT else next(iter(leaders), system)
                    if other == system or other not in self.systems:
                        continue
                    if found := pair(self.systems[system].utterances, self.systems[other].utterances, metric):
                        wanted.append((system, against, other, metric))
                        pairs.append(found)
        made = (Comparison(*names, outcome) for names, outcome in zip(wanted, bootstrap(pairs), strict=True))
        return {(one.system, one.against, one.metric): one for one in made}

    def loss(self, system: str, metric: str) -> Outcome | None:
        """The test against the input, if the system is worse by enough to show in the metric's decimals."""
        if not (found := self.comparisons.get((system, INPUT, metric))):
            return None
        column = self.columns[metric]
        return found.outcome if round(gain(found.outcome.difference, column), column.decimals) < 0 else None
