"""Per-utterance scores, their means with 95% intervals, and the scores.json that holds both."""

import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import numpy as np
import scipy.special

from cr.errors import CrError
from cr.io.atomic import atomic_file

VERSION = 3  # version 1 had no `columns`, and 2 nothing on alignment or on what an interval is over; both are read


@dataclass(frozen=True)
class Column:
    """How tables show a metric."""

    heading: str
    decimals: int
    lower_is_better: bool = False


@dataclass
class Utterance:
    """A score is None where it is undefined.

    `weights` holds the number of words or characters behind an error rate. `packs` names, for a score that several
    utterances got together, the first of them.

    `delay_ms` is how much later the speech came than in the reference, and `excess_ms` how much longer the audio was.
    Either may be negative, and both were corrected before the two were compared. They are None where there was no
    comparison; if that is because the two could not be aligned, `unaligned` says why.
    """

    reference: str
    snr: float | None = None
    text: str | None = None
    heard: str | None = None
    scores: dict[str, float | None] = field(default_factory=dict)
    weights: dict[str, int] = field(default_factory=dict)
    packs: dict[str, str] = field(default_factory=dict)
    delay_ms: float | None = None
    excess_ms: float | None = None
    unaligned: str | None = None


@dataclass(frozen=True)
class Estimate:
    """The 95% interval is `mean` plus or minus `margin`. `count` utterances have a value, and `missing` do not.

    The interval rests on `observations` independent values, which are fewer than `count` if utterances were scored
    together. `over` says so in words, such as "6 utterances" or "2 groups of joined utterances".
    """

    mean: float | None
    margin: float | None
    count: int
    missing: int
    observations: int = 0
    over: str = "0 utterances"


def estimate(utterances: dict[str, Utterance], metric: str) -> Estimate:
    """A weighted mean with Student's interval, in which the utterances of one pack are one observation."""
    rows = {key: row for key, row in utterances.items() if row.scores.get(metric) is not None}
    missing = len(utterances) - len(rows)
    if not rows:
        return Estimate(None, None, 0, missing)
    values = np.array([row.scores[metric] for row in rows.values()])
    weights = np.array([row.weights.get(metric, 1) for row in rows.values()])
    _, packs = np.unique([row.packs.get(metric, key) for key, row in rows.items()], return_inverse=True)
    mean = float(np.average(values, weights=weights))
    residuals = np.bincount(packs, weights * (values - mean)) / weights.sum()
    n, margin = len(residuals), None
    if n > 1:
        margin = float(scipy.special.stdtrit(n - 1, 0.975) * np.sqrt(n / (n - 1) * np.sum(residuals**2)))
    plural = "s" * (n > 1)
    over = f"{n} utterance{plural}" if n == len(rows) else f"{n} group{plural} of joined utterances"
    return Estimate(mean, margin, len(rows), missing, n, over)


def describe_hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def group_by_snr(utterances: dict[str, Utterance]) -> dict[float | None, dict[str, Utterance]]:
    """By SNR to the nearest dB, rising, with the utterances that have none last."""
    groups: dict[float | None, dict[str, Utterance]] = {}
    for key, row in sorted(utterances.items(), key=lambda item: (item[1].snr is None, round(item[1].snr or 0))):
        groups.setdefault(None if row.snr is None else round(row.snr), {})[key] = row
    return groups


@dataclass(frozen=True)
class Scores:
    """One set's scores. `available` counts its utterances, of which `utterances` may hold only some.

    `columns` says how to show the user's own metrics, so that a report needs none of their code.
    """

    recogniser: str | None
    hardware: str
    available: int
    mean: dict[str, Estimate]
    by_snr: dict[str, dict[str, Estimate]]
    utterances: dict[str, Utterance]
    columns: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def summarise(
        cls,
        utterances: dict[str, Utterance],
        metrics: Sequence[str],
        recogniser: str | None,
        hardware: str,
        available: int,
        columns: dict[str, Column] | None = None,
    ) -> Scores:
        def means(rows: dict[str, Utterance]) -> dict[str, Estimate]:
            return {metric: estimate(rows, metric) for metric in metrics}

        by_snr = {str(snr): means(rows) for snr, rows in group_by_snr(utterances).items() if snr is not None}
        return cls(recogniser, hardware, available, means(utterances), by_snr, utterances, columns or {})

    def save(self, path: Path) -> None:
        with atomic_file(path) as temporary:
            temporary.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=1, allow_nan=False) + "\n")

    @classmethod
    def load(cls, path: Path) -> Scores:
        def means(stored: dict[str, dict], rows: dict[str, Utterance]) -> dict[str, Estimate]:
            """What an older version did not store comes from the utterances."""
            return {metric: replace(estimate(rows, metric), **fields) for metric, fields in stored.items()}

        try:
            stored = json.loads(path.read_bytes())
            if (version := stored.pop("version")) not in range(1, VERSION + 1):
                raise CrError(f"{path}: has format version {version}, not {VERSION}; score again")
            stored["utterances"] = rows = {key: Utterance(**row) for key, row in stored["utterances"].items()}
            groups = {str(snr): group for snr, group in group_by_snr(rows).items()}
            stored["mean"] = means(stored["mean"], rows)
            stored["by_snr"] = {snr: means(group, groups.get(snr, {})) for snr, group in stored["by_snr"].items()}
            stored["columns"] = {name: Column(**column) for name, column in stored.get("columns", {}).items()}
            return cls(**stored)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CrError(f"{path}: is not a whole file from `cr score`; score again") from error


def refuse_other_files(path: Path) -> None:
    """Raise if `path` holds anything but scores, whole or cut short, which new scores may replace."""
    if path.is_file():
        with path.open("rb") as stream:
            start = stream.read(64)
        if start and not re.match(rb'\{\s*"version": \d+,\s*"recogniser"', start):
            raise CrError(f"{path}: would be replaced, but `cr score` did not write it; name another file")


def difference(after: Scores, before: Scores, metric: str) -> Estimate:
    """The mean change, over the utterances that have a value in both."""
    changes = {}
    for key in after.utterances.keys() & before.utterances.keys():
        new, old = (scores.utterances[key].scores.get(metric) for scores in (after, before))
        if new is not None and old is not None:
            changes[key] = replace(after.utterances[key], scores={metric: new - old})
    return estimate(dict(sorted(changes.items())), metric)
