"""Score sets of utterances, with the models loaded once for all of them."""

import logging
import math
import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from cr.errors import CrError
from cr.evaluate.dnsmos import Dnsmos
from cr.evaluate.grammar import Grammar
from cr.evaluate.signal_metrics import MEASURES, RATE, compare_signals, set_level
from cr.evaluate.summary import Scores, Utterance, describe_hardware, group_by_snr
from cr.evaluate.tables import describe
from cr.io.datadir import DataDir
from cr.io.failures import FailedUtterances, Failures, name_some
from cr.io.progress import progress
from cr.io.text import read_table
from cr.jobs.local import usable_cores

if TYPE_CHECKING:
    from cr.evaluate.recogniser import FreeRecogniser, GrammarRecogniser

log = logging.getLogger(__name__)

BLOCK = 40  # utterances in memory at once
LONGEST = 300  # seconds
LENGTH_TOLERANCE = 512  # samples


@dataclass(frozen=True)
class ScoreOptions:
    """With `partial`, the reference may hold more utterances than the data."""

    reference: Path | None = None
    grammar: Path | None = None
    recogniser: str = "openai/whisper-base"
    max_utterances: int | None = None
    partial: bool = False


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


def _read(data: DataDir, key: str) -> np.ndarray:
    samples, _ = data.audio(key, RATE)
    if len(samples) > LONGEST * RATE:
        raise CrError(f"{data.path}: {key} lasts over {LONGEST} s; cut it up with a segments file")
    return set_level(samples)


class Scorer:
    """The models load on first use, so bad tables are refused at once and a set without text needs no recogniser."""

    def __init__(self, options: ScoreOptions) -> None:
        self.options = options
        self.reference = DataDir.load(options.reference) if options.reference else None
        self.grammar = Grammar.load(options.grammar) if options.grammar else None

    @cached_property
    def dnsmos(self) -> Dnsmos:
        threads = os.environ.get("OMP_NUM_THREADS", "")
        return Dnsmos(int(threads) if threads.isdigit() else usable_cores())

    @cached_property
    def recogniser(self) -> "FreeRecogniser | GrammarRecogniser":
        from cr.evaluate.recogniser import FreeRecogniser, GrammarRecogniser

        name = self.options.recogniser
        return GrammarRecogniser(name, self.grammar) if self.grammar else FreeRecogniser(name)

    def plan(self, data: DataDir) -> dict[str, Utterance]:
        """The utterances to score, each with its reference's id, its SNR and its text."""
        if not data.ids:
            raise CrError(f"{data.path}: has no utterances")
        texts, snrs, cleans = (_whole_table(data, name) for name in ("text", "utt2snr", "utt2clean"))
        reference_texts = (self.reference and self.reference.text) or {}
        rows = {}
        for key in data.ids:
            clean = cleans.get(key, key)
            snr = _snr(snrs[key], data.path / "utt2snr") if key in snrs else None
            text = texts.get(key, reference_texts.get(clean)) or None
            if self.grammar and text and not self.grammar.accepts(text):
                raise CrError(f"{data.path}: {key} says {text!r}, which {self.options.grammar} does not allow")
            rows[key] = Utterance(clean, snr, text)
        if self.reference:
            self._check_pairs(data, self.reference, {row.reference for row in rows.values()})
        sample = sorted(rows, key=lambda key: zlib.crc32(rows[key].reference.encode()))  # alike for every system
        return {key: rows[key] for key in sorted(sample[: self.options.max_utterances])}

    def _check_pairs(self, data: DataDir, reference: DataDir, wanted: set[str]) -> None:
        if unknown := sorted(wanted.difference(reference.ids)):
            raise CrError(f"{reference.path}: has no reference for {name_some(unknown)}, which {data.path} needs")
        if not self.options.partial and (lost := sorted(set(reference.ids) - wanted)):
            raise CrError(f"{data.path}: lacks {name_some(lost)} of {reference.path}; if that is meant, add --partial")

    def score(self, data: DataDir, rows: dict[str, Utterance]) -> Scores:
        """Fill in the rows of a plan. One SNR is scored at a time, so that DNSMOS never hears two together."""
        metrics, recogniser = ["ovrl", "p808", *(MEASURES if self.reference else [])], None
        if any(row.text for row in rows.values()):
            metrics += self.recogniser.metrics
            recogniser = f"{self.options.recogniser}, {'held to the grammar' if self.grammar else 'decoding freely'}"
        groups = map(list, group_by_snr(rows).values())
        blocks = [group[start : start + BLOCK] for group in groups for start in range(0, len(group), BLOCK)]
        with Failures() as failures:
            for block in progress(blocks, f"scoring {data.path.name}"):
                signals = {}
                for key in block:
                    rows[key].scores = dict.fromkeys(metrics)
                    with failures.guard(key):
                        signals[key] = _read(data, key)
                        self._compare(key, signals[key], rows[key])
                self._listen(signals, rows)
        return Scores.summarise(rows, metrics, recogniser, describe_hardware(), len(data.ids))

    def _compare(self, key: str, signal: np.ndarray, row: Utterance) -> None:
        if not self.reference:
            return
        clean = _read(self.reference, row.reference)
        if abs(len(clean) - len(signal)) > LENGTH_TOLERANCE:
            lengths = f"lasts {len(signal) / RATE:.2f} s and its reference {len(clean) / RATE:.2f} s"
            log.warning("%s %s, so it has no ESTOI, PESQ or LSD", key, lengths)
        else:
            row.scores |= compare_signals(clean, signal)

    def _listen(self, signals: dict[str, np.ndarray], rows: dict[str, Utterance]) -> None:
        keys = list(signals)
        for members, opinion in self.dnsmos.rate_packed(list(signals.values())):
            for member in members:
                rows[keys[member]].scores |= opinion
                rows[keys[member]].packs = dict.fromkeys(opinion, keys[members[0]])
        if texts := {key: text for key in keys if (text := rows[key].text)}:
            for key, heard in zip(texts, self.recogniser.transcribe([signals[key] for key in texts]), strict=True):
                scores, rows[key].weights = self.recogniser.compare(texts[key], heard)
                rows[key].scores |= scores
                rows[key].heard = heard


def score_sets(sets: Sequence[tuple[Path, Path]], options: ScoreOptions) -> None:
    """Score each (data, JSON file) pair. A set with a bad utterance gets no file, and the other sets are finished."""
    scorer = Scorer(options)
    loaded = [DataDir.load(path) for path, _ in sets]
    plans = [scorer.plan(data) for data in loaded]
    failed = []
    for data, plan, (_, output) in zip(loaded, plans, sets, strict=True):
        try:
            scores = scorer.score(data, plan)
        except FailedUtterances as error:
            failed.append(f"{data.path}: {error}")
        else:
            scores.save(output)
            log.info("%s: %s", data.path, describe({metric: value.mean for metric, value in scores.mean.items()}))
    if failed:
        raise CrError("; ".join(failed))
