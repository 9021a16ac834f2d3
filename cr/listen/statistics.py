"""Intervals, paired tests and screening. The listener is the unit: each gives one value per version."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

SCREEN_RATING = 90
SCREEN_PERCENT = 15


@dataclass(frozen=True)
class Estimate:
    """A mean of `count` values with its 95% Student interval, and the two-sided t-test of a true mean of zero.

    What the values cannot give is NaN: an interval needs two of them, and a test needs them to differ.
    """

    count: int
    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    t: float = math.nan
    p: float = math.nan


def estimate(values: Sequence[float]) -> Estimate:
    if len(values) < 2:
        return Estimate(len(values), *values)
    mean = float(np.mean(values))
    if np.ptp(values) < 1e-9:
        return Estimate(len(values), mean, mean, mean)
    test = stats.ttest_1samp(values, 0)
    low, high = test.confidence_interval(0.95)
    return Estimate(len(values), mean, float(low), float(high), float(test.statistic), float(test.pvalue))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjustment for making all these tests at once. A NaN stays NaN, and still counts as a test."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def marked_down(hidden_reference: Sequence[float]) -> int:
    return sum(rating < SCREEN_RATING for rating in hidden_reference)


def fails_screening(hidden_reference: Sequence[float]) -> bool:
    """The rule of ITU-R BS.1534: the hidden reference was rated under 90 on more than 15% of the pages."""
    return 100 * marked_down(hidden_reference) > SCREEN_PERCENT * len(hidden_reference)
