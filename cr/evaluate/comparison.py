"""The metrics that are computed for each utterance by itself, most of them against its reference."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from cr.evaluate.alignment import Alignment, find_delay
from cr.evaluate.cache import Cache, fingerprint
from cr.evaluate.composite import composite
from cr.evaluate.metrics import COMPOSITES, Metric, built_in
from cr.evaluate.signal_metrics import MEASURES, RATE, set_level
from cr.evaluate.summary import Utterance


@dataclass(frozen=True)
class Audio:
    """An utterance at 16 kHz. `raw` has the level of its file, and `samples` the one at which it is scored."""

    raw: np.ndarray

    @cached_property
    def samples(self) -> np.ndarray:
        return set_level(self.raw)

    @cached_property
    def digest(self) -> str:
        return fingerprint(self.raw)


def measure(
    row: Utterance,
    audio: Audio,
    clean: Audio | None,
    metrics: Mapping[str, Metric],
    composites: bool,
    cache: Cache,
) -> None:
    """Fill in a row's alignment and scores. Users' metrics are never cached: they could depend on anything."""
    pair = None
    if clean and (composites or any(metric.needs_reference for metric in metrics.values())):
        delay = cache.one(("delay", clean.digest, audio.digest), partial(find_delay, audio.samples, clean.samples))
        alignment = Alignment(delay, len(audio.raw), len(clean.raw))
        row.unaligned = alignment.obstacle
        if not row.unaligned:
            row.delay_ms, row.excess_ms = (1000 * n / RATE for n in (delay, len(audio.raw) - len(clean.raw)))
            pair = alignment.overlap(clean.samples, audio.samples)

    def score(name: str, metric: Metric) -> float | None:
        if not metric.needs_reference:
            return metric.score(None, audio.samples)
        if not (clean and pair):
            return None
        compute = partial(metric.score, *pair)
        return cache.one((name, clean.digest, audio.digest), compute) if name in MEASURES else compute()

    row.scores |= {name: score(name, metric) for name, metric in metrics.items()}
    if composites and clean and (pesq := score("pesq", built_in("pesq"))):
        compute = partial(composite, *alignment.overlap(clean.raw, audio.raw), pesq)
        row.scores |= cache.one((COMPOSITES, clean.digest, audio.digest), compute)
