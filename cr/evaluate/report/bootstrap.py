"""Paired bootstrap tests of the difference between two systems' scores."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cr.evaluate.summary import Utterance

RESAMPLES, SEED, LEVEL = 4999, 0, 0.05
DRAWS_AT_ONCE = 1_000_000
SAME = 1e-9  # values nearer than this differ only by rounding


@dataclass(frozen=True)
class Differences:
    """One system's scores less another's, summed over each unit: an utterance, or a group that was scored together."""

    sums: np.ndarray  # (units,) of weight times difference
    weights: np.ndarray  # (units,)
    utterances: int

    @property
    def mean(self) -> float:
        return float(self.sums.sum() / self.weights.sum())

    @property
    def residuals(self) -> np.ndarray:
        return self.sums - self.mean * self.weights


@dataclass(frozen=True)
class Outcome:
    """The 95% interval is `difference` ± `margin`, and has no bounds where that is None. `p` is two-sided."""

    difference: float
    margin: float | None
    p: float
    units: int
    utterances: int

    @property
    def significant(self) -> bool:
        return self.p <= LEVEL


def pair(ours: Mapping[str, Utterance], theirs: Mapping[str, Utterance], metric: str) -> Differences | None:
    """Over the utterances for which both have a score, or None if there are none.

    Utterances that share a score in either system are not independent, so they form one unit.
    """
    changes, weights, links = list[float](), [], []
    packs: dict[tuple[int, str], int] = {}
    for key in sorted(ours.keys() & theirs.keys()):
        rows = ours[key], theirs[key]
        if (new := rows[0].scores.get(metric)) is None or (old := rows[1].scores.get(metric)) is None:
            continue
        for side, row in enumerate(rows):
            if metric in row.packs:
                links.append((len(changes), packs.setdefault((side, row.packs[metric]), len(changes))))
        changes.append(new - old)
        weights.append(rows[0].weights.get(metric, 1))
    if not (count := len(changes)):
        return None
    units = np.arange(count)
    if links:
        graph = coo_array((np.ones(len(links)), tuple(np.transpose(links))), shape=(count, count))
        units = connected_components(graph, directed=False)[1]
    return Differences(np.bincount(units, np.multiply(changes, weights)), np.bincount(units, weights), count)


def _resamples(units: int) -> Iterator[np.ndarray]:
    """Blocks of (resamples, units): how often each resample draws each unit."""
    rng, step = np.random.default_rng(SEED), max(1, DRAWS_AT_ONCE // units)
    for start in range(0, RESAMPLES, step):
        size = min(step, RESAMPLES - start)
        draws = rng.integers(units, size=(size, units)) + units * np.arange(size)[:, None]
        yield np.bincount(draws.ravel(), minlength=size * units).reshape(size, units).astype(float)


def _resampled_t(pairs: Sequence[Differences]) -> np.ndarray:
    """(pairs, RESAMPLES) how far each resample's mean lies from the sample's, in the resample's standard errors.

    The pairs have equally many units. All that a resample needs is five sums, so one matrix product serves them all.
    """
    r, w = np.array([one.residuals for one in pairs]), np.array([one.weights for one in pairs])
    terms = np.concatenate([r, w, r * r, r * w, w * w])
    sums = np.hstack([terms @ counts.T for counts in _resamples(r.shape[1])])
    total, weight, rr, rw, ww = np.split(sums, 5)
    shift = total / weight
    spread = rr - 2 * shift * rw + shift**2 * ww
    return np.divide(np.abs(total), np.sqrt(np.abs(spread)), out=np.full_like(total, np.inf), where=spread > SAME * rr)


def _outcome(one: Differences, resampled: np.ndarray) -> Outcome:
    # Even if all the units that differ point one way, a coin would do the same with this probability.
    p = min(1.0, 2 * 0.5 ** int(np.sum(np.abs(one.sums) > SAME)))
    error, margin = float(np.linalg.norm(one.residuals) / one.weights.sum()), np.inf
    if error > SAME:
        p = max(p, (1 + int(np.sum(resampled >= abs(one.mean) / error))) / (1 + RESAMPLES))
        margin = error * np.sort(resampled)[-round(LEVEL * (1 + RESAMPLES))]
    p = max(p, 1 / (1 + RESAMPLES))
    too_few = 2 * 0.5 ** len(one.sums) > LEVEL
    return Outcome(one.mean, None if too_few or np.isinf(margin) else float(margin), p, len(one.sums), one.utterances)


def bootstrap(pairs: Sequence[Differences]) -> list[Outcome]:
    """The symmetric bootstrap-t test of each pair. No outcome depends on the other pairs.

    The plain percentile bootstrap finds too many differences among few units, as DNSMOS groups often are.
    """
    by_size = defaultdict(list)
    for index, one in enumerate(pairs):
        by_size[len(one.sums)].append(index)
    outcomes = {}
    for indices in by_size.values():
        for index, resampled in zip(indices, _resampled_t([pairs[i] for i in indices]), strict=True):
            outcomes[index] = _outcome(pairs[index], resampled)
    return [outcomes[index] for index in range(len(pairs))]
