"""The metrics that `cr score` can be asked for: ours, and users' own."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cr.errors import CrError
from cr.evaluate.signal_metrics import MEASURES, comparable
from cr.evaluate.summary import Column
from cr.evaluate.tables import COLUMNS
from cr.plugins import resolve

DEFAULT, ALL = "default", "all"
OPINIONS, ERROR_RATES, ACCURACIES = ("ovrl", "sig", "bak", "p808"), ("wer", "cer"), ("words", "keywords")
COMPOSITES, SPEAKER = ("csig", "cbak", "covl"), "speaker"
COMPARISONS = (*MEASURES, *COMPOSITES, SPEAKER)  # the built-in metrics that need a reference
DEFAULT_COMPARISONS = ("estoi", "pesq", SPEAKER, "lsd", "high_lsd")


@dataclass(frozen=True)
class Metric:
    """A function that scores one utterance, and how tables show its mean.

    `measure(reference, signal)` compares an utterance with its clean version, and `measure(signal)` hears it alone.
    Each argument is a float32 array of shape (samples,), at 16 kHz and -26 dBFS; two have the same length. The
    result is a number, or None or NaN where the metric is undefined.
    """

    measure: Callable[..., float | None]
    heading: str
    decimals: int = 3
    lower_is_better: bool = False

    @property
    def column(self) -> Column:
        return Column(str(self.heading), int(self.decimals), bool(self.lower_is_better))

    @property
    def needs_reference(self) -> bool:
        """Whether `measure` takes two arguments. One that takes neither one nor two is an error."""
        signature = inspect.signature(self.measure)
        for count in (1, 2):
            try:
                signature.bind(*range(count))
            except TypeError:
                continue
            return count == 2
        raise CrError(f"{self.heading}: a metric takes (reference, signal) or (signal), not {signature}")

    def score(self, reference: np.ndarray | None, signal: np.ndarray) -> float | None:
        """None where there is nothing to measure: on silence, on under 32 ms, or without a needed reference."""
        if not self.needs_reference:
            signals = [signal]
        elif reference is not None:
            signals = [reference[: len(signal)], signal[: len(reference)]]
        else:
            return None
        if not comparable(*signals) or (value := self.measure(*(x.copy() for x in signals))) is None:
            return None
        try:
            return number if math.isfinite(number := float(value)) else None
        except (TypeError, ValueError) as error:
            raise CrError(f"{self.heading}: gave a {type(value).__name__}, where one number is expected") from error


def built_in(name: str) -> Metric:
    return Metric(MEASURES[name], COLUMNS[name].heading)


def _own_metric(reference: str, name: str) -> Metric:
    try:
        found = resolve(reference, "metrics")
    except CrError as error:
        raise CrError(f"{error}; the built-in metrics are {' '.join(COLUMNS)}") from error
    if not isinstance(found, Metric) and not callable(found):
        raise CrError(f"{reference}: is neither a function nor a cr.evaluate.metrics.Metric")
    return found if isinstance(found, Metric) else Metric(found, name)


def choose_metrics(references: Sequence[str]) -> dict[str, Metric | None]:
    """Each metric by the name under which it is stored. None stands for those that are no simple function.

    A reference is a built-in name, or names a user's function or Metric as cr.plugins describes.
    """
    chosen: dict[str, Metric | None] = {}
    for reference in dict.fromkeys(references):
        name = reference.rpartition(":")[2]
        if reference in COLUMNS:
            chosen[name] = built_in(name) if name in MEASURES else None
        elif name in COLUMNS or name in chosen:
            raise CrError(f"{reference}: another metric is already called {name}; rename yours")
        else:
            chosen[name] = _own_metric(reference, name)
    return chosen
