"""What to score: the options of `cr score`, and the checks of a set's tables against them."""

import logging
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cr.errors import CrError
from cr.evaluate.grammar import Grammar
from cr.evaluate.metrics import (
    ACCURACIES,
    ALL,
    COMPARISONS,
    DEFAULT,
    DEFAULT_COMPARISONS,
    ERROR_RATES,
    OPINIONS,
    choose_metrics,
)
from cr.evaluate.summary import Utterance
from cr.io.datadir import DataDir
from cr.io.failures import name_some
from cr.io.kaldi_rules import tidy_transcript
from cr.io.text import read_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ScoreOptions:
    """The options of `cr score`.

    With `partial`, the reference may hold more utterances than the data. With `allow_unpaired`, a set that has no
    utt2clean may have ids that the reference lacks, and a named metric is left out where it lacks text or a reference.
    `cache` is the folder that keeps results for later runs; by default it lies beside the first output.
    """

    reference: Path | None = None
    grammar: Path | None = None
    recogniser: str = "openai/whisper-base"
    max_utterances: int | None = None
    partial: bool = False
    allow_unpaired: bool = False
    metrics: Sequence[str] = (DEFAULT,)
    language: str | None = None
    cache: Path | None = None


@dataclass(frozen=True)
class Plan:
    """What to score of one set. `reference` is None if the set has none. `transcripts` are those of the whole set."""

    data: DataDir
    rows: dict[str, Utterance]
    reference: DataDir | None
    metrics: list[str]
    transcripts: list[str]


def _whole_table(data: DataDir, name: str) -> dict[str, str]:
    """An optional table, every utterance of which must have audio."""
    path = data.path / name
    if not path.is_file():
        return {}
    table = read_table(path)
    if lost := sorted(table.keys() - data.ids):
        raise CrError(f"{path}: lists utterances that have no audio: {name_some(lost)}")
    return table


def _snr(value: str, source: Path) -> float:
    try:
        if math.isfinite(snr := float(value)):
            return snr
    except ValueError:
        pass
    raise CrError(f"{source}: {value!r} is not an SNR in dB, such as -3 or 4.5")


class Planner:
    """Loads no model, so that bad tables and options are refused at once."""

    def __init__(self, options: ScoreOptions) -> None:
        self.options = options
        self.reference = DataDir.load(options.reference) if options.reference else None
        self.grammar = Grammar.load(options.grammar) if options.grammar else None
        self.accuracies = ACCURACIES[: 1 + bool(self.grammar.keywords)] if self.grammar else ()
        self.named = choose_metrics([name for name in options.metrics if name not in (DEFAULT, ALL)])
        self.measures = {name: metric for name, metric in (choose_metrics(COMPARISONS) | self.named).items() if metric}
        self.comparisons = {*COMPARISONS, *(name for name, metric in self.measures.items() if metric.needs_reference)}
        for name in self.named:
            if name in self.comparisons and not (self.reference or options.allow_unpaired):
                raise CrError(f"{name} needs the clean speech: give --reference")
            if name in ACCURACIES and name not in self.accuracies:
                raise CrError(f"{name} needs a --grammar{' with a keyword slot' * (name == 'keywords')}")

    def plan(self, data: DataDir) -> Plan:
        """Check a set's tables, and give each utterance its reference's id, its SNR and its text."""
        if not data.ids:
            raise CrError(f"{data.path}: has no utterances")
        texts, snrs, cleans = (_whole_table(data, name) for name in ("text", "utt2snr", "utt2clean"))
        reference_texts = (self.reference and self.reference.text) or {}
        rows = {}
        for key in data.ids:
            clean = cleans.get(key, key)
            snr = _snr(snrs[key], data.path / "utt2snr") if key in snrs else None
            text = tidy_transcript(texts.get(key, reference_texts.get(clean, ""))) or None
            if self.grammar and text and not self.grammar.accepts(text):
                raise CrError(f"{data.path}: {key} says {text!r}, which {self.options.grammar} does not allow")
            rows[key] = Utterance(clean, snr, text)
        reference = self._reference_for(data, {row.reference for row in rows.values()}, bool(cleans))
        said = [row.text for row in rows.values() if row.text]
        metrics = self._metrics_for(data, reference is not None, bool(said))
        sample = sorted(rows, key=lambda key: zlib.crc32(rows[key].reference.encode()))  # alike for every system
        rows = {key: rows[key] for key in sorted(sample[: self.options.max_utterances])}
        return Plan(data, rows, reference, metrics, said)

    def _reference_for(self, data: DataDir, wanted: set[str], has_pairs: bool) -> DataDir | None:
        if not (reference := self.reference):
            return None
        if unknown := sorted(wanted.difference(reference.ids)):
            cause = f"{reference.path}: has no reference for {name_some(unknown)}"
            if has_pairs or not self.options.allow_unpaired:
                raise CrError(f"{cause}, which {data.path} needs")
            who = data.path if len(unknown) == len(wanted) else f"that part of {data.path}"
            log.warning("%s, so %s gets no metric that needs one; a utt2clean would pair the ids", cause, who)
            if len(unknown) == len(wanted):
                return None
        if not self.options.partial and (lost := sorted(set(reference.ids) - wanted)):
            raise CrError(f"{data.path}: lacks {name_some(lost)} of {reference.path}; if that is meant, add --partial")
        return reference

    def _metrics_for(self, data: DataDir, paired: bool, transcribed: bool) -> list[str]:
        """Those that were named and, for `default` or `all`, the usual ones or all that this set allows."""
        needy = [name for name in self.named if name in (*ACCURACIES, *ERROR_RATES) and not transcribed]
        if needy and not self.options.allow_unpaired:
            raise CrError(f"{data.path}: has no `text`, which {needy[0]} needs")
        needy += [name for name in self.named if name in self.comparisons and not self.reference]
        if needy:
            log.warning("%s lacks text or a reference, so it gets no metric among %s", data.path, " ".join(needy))
        comparisons: tuple[str, ...] = DEFAULT_COMPARISONS
        words = self.accuracies or ERROR_RATES
        if ALL in self.options.metrics:
            comparisons, words = COMPARISONS, (*self.accuracies, *ERROR_RATES)
        allowed = [*OPINIONS, *comparisons * paired, *words * transcribed]
        chosen = dict.fromkeys([*allowed * bool({DEFAULT, ALL} & {*self.options.metrics}), *self.named])
        return [name for name in chosen if name not in needy] or needy  # with nothing else to show, they are missing
