"""Score sets of utterances, with the models loaded once for all of them, and nothing computed twice."""

import logging
import os
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from cr.errors import CrError
from cr.evaluate.cache import Cache
from cr.evaluate.comparison import Audio, measure
from cr.evaluate.dnsmos import Dnsmos, audible_packs
from cr.evaluate.metrics import ACCURACIES, COMPOSITES, ERROR_RATES, OPINIONS, SPEAKER
from cr.evaluate.recogniser import FreeRecogniser, GrammarRecogniser, Recogniser, Whisper
from cr.evaluate.signal_metrics import RATE, comparable
from cr.evaluate.speaker import VoiceEncoder
from cr.evaluate.summary import Scores, Utterance, describe_hardware, group_by_snr, refuse_other_files
from cr.evaluate.tables import COLUMNS, columns_of, describe
from cr.io.datadir import DataDir
from cr.io.failures import FailedUtterances, Failures
from cr.io.progress import progress
from cr.jobs.local import usable_cores
from cr.pipeline.score_plan import Plan, Planner, ScoreOptions

log = logging.getLogger(__name__)

BLOCK = 40  # utterances in memory at once
LONGEST = 300  # seconds
CACHE = ".score_cache"


def _read(data: DataDir, key: str) -> Audio:
    samples, _ = data.audio(key, RATE)
    if len(samples) > LONGEST * RATE:
        raise CrError(f"{data.path}: {key} lasts over {LONGEST} s; cut it up with a segments file")
    return Audio(samples)


class Scorer:
    """The models load on first use, so a set without text needs no recogniser, and one that is in the cache none."""

    def __init__(self, planner: Planner, cache: Cache) -> None:
        self.planner, self.options, self.cache = planner, planner.options, cache
        threads = os.environ.get("OMP_NUM_THREADS", "")
        self.threads = int(threads) if threads.isdigit() else usable_cores()

    @cached_property
    def dnsmos(self) -> Dnsmos:
        return Dnsmos(self.threads)

    @cached_property
    def voices(self) -> VoiceEncoder:
        return VoiceEncoder()

    @cached_property
    def whisper(self) -> Whisper:
        return Whisper(self.options.recogniser, self.threads)

    def recognisers(self, plan: Plan) -> list[Recogniser]:
        """Whisper held to the grammar, decoding freely, both or neither, in the set's language."""
        held, free = (set(names) & set(plan.metrics) for names in (ACCURACIES, ERROR_RATES))
        if not (plan.transcripts and (held or free)):
            return []
        evidence = self.options.language, plan.transcripts
        language = self.cache.one(("language", *evidence), partial(self.whisper.choose_language, *evidence))
        grammar = self.planner.grammar
        made: list[Recogniser] = [GrammarRecogniser(self.whisper, language, grammar)] if held and grammar else []
        return [*made, FreeRecogniser(self.whisper, language)] if free else made

    def score(self, plan: Plan) -> Scores:
        """Fill in the rows of a plan. One SNR is scored at a time, so that DNSMOS never hears two together."""
        self.cache.load()
        recognisers = self.recognisers(plan)
        paired = set(plan.reference.ids) if plan.reference and self.planner.comparisons & set(plan.metrics) else set()
        groups = map(list, group_by_snr(plan.rows).values())
        blocks = [group[start : start + BLOCK] for group in groups for start in range(0, len(group), BLOCK)]
        with Failures() as failures:
            for block in progress(blocks, f"scoring {plan.data.path.name}"):
                signals, cleans = self._measure(plan, block, paired, failures)
                if SPEAKER in plan.metrics:
                    self._compare_voices(signals, cleans, plan.rows)
                if set(OPINIONS) & set(plan.metrics):
                    self._rate(signals, plan.rows)
                for recogniser in recognisers:
                    self._recognise(recogniser, signals, plan.rows)
                self.cache.save()
        for row in plan.rows.values():
            row.scores = {name: row.scores.get(name) for name in plan.metrics}
        manner = " and ".join(recogniser.manner for recogniser in recognisers)
        heard_by = f"{self.options.recogniser}, {manner}, language {recognisers[0].language}" if recognisers else None
        columns = {name: self.planner.measures[name].column for name in plan.metrics if name not in COLUMNS}
        return Scores.summarise(plan.rows, plan.metrics, heard_by, describe_hardware(), len(plan.data.ids), columns)

    def _measure(
        self, plan: Plan, block: list[str], paired: set[str], failures: Failures
    ) -> tuple[dict[str, Audio], dict[str, Audio]]:
        """Read a block, and score what takes each utterance alone. Returns the audio and its `paired` references."""
        measures = {name: metric for name, metric in self.planner.measures.items() if name in plan.metrics}
        composites = bool(set(COMPOSITES) & set(plan.metrics))
        signals, cleans = {}, {}
        for key in block:
            row = plan.rows[key]
            with failures.guard(key):
                signals[key] = _read(plan.data, key)
                if plan.reference and row.reference in paired:
                    cleans[key] = _read(plan.reference, row.reference)
                measure(row, signals[key], cleans.get(key), measures, composites, self.cache)
            if row.unaligned:
                log.warning("%s %s, so it gets no metric that needs an aligned reference", key, row.unaligned)
        return signals, cleans

    def _compare_voices(self, signals: dict[str, Audio], cleans: dict[str, Audio], rows: dict[str, Utterance]) -> None:
        """This needs no alignment. The references recur for every system, so their embeddings are kept too."""
        keys = [key for key in cleans if comparable(signals[key].samples, cleans[key].samples)]

        def compare(chosen: list[int]) -> list[float]:
            references = [cleans[keys[i]] for i in chosen]
            known = self.cache.many(
                [("voice", audio.digest) for audio in references],
                lambda new: self.voices.embed([references[i].samples for i in new]).astype(float).round(6).tolist(),
            )
            heard = self.voices.embed([signals[keys[i]].samples for i in chosen])
            return np.sum(heard * known, axis=1).round(5).tolist()

        identities = [(SPEAKER, cleans[key].digest, signals[key].digest) for key in keys]
        for key, similarity in zip(keys, self.cache.many(identities, compare), strict=True):
            rows[key].scores[SPEAKER] = similarity

    def _rate(self, signals: dict[str, Audio], rows: dict[str, Utterance]) -> None:
        keys, audio = list(signals), list(signals.values())
        packs = audible_packs([each.samples for each in audio])
        opinions = self.cache.many(
            [(OPINIONS, *(audio[i].digest for i in members)) for members in packs],
            lambda new: [self.dnsmos.rate([audio[i].samples for i in packs[n]]) for n in new],
        )
        for members, opinion in zip(packs, opinions, strict=True):
            for member in members:
                rows[keys[member]].scores |= opinion
                rows[keys[member]].packs = dict.fromkeys(opinion, keys[members[0]])

    def _recognise(self, recogniser: Recogniser, signals: dict[str, Audio], rows: dict[str, Utterance]) -> None:
        """What was heard is kept, and its errors are counted afresh, so a corrected transcript costs nothing."""
        texts = {key: text for key in signals if (text := rows[key].text)}
        audio = [signals[key] for key in texts]
        transcripts = self.cache.many(
            [(recogniser.identity, each.digest) for each in audio],
            lambda new: recogniser.transcribe([audio[i].samples for i in new]),
        )
        for key, heard in zip(texts, transcripts, strict=True):
            scores, weights = recogniser.compare(texts[key], heard)
            rows[key].scores |= scores
            rows[key].weights |= weights
            rows[key].heard = heard


def _describe(scores: Scores) -> str:
    """The means on one line, with the recogniser's language and the largest corrections."""
    notes = [scores.recogniser.rpartition(", ")[2]] if scores.recogniser else []
    for field, meaning in (("delay_ms", "delays"), ("excess_ms", "differences in length")):
        if amounts := [amount for row in scores.utterances.values() if (amount := getattr(row, field))]:
            notes.append(f"corrected {meaning} of up to {max(amounts, key=abs):+g} ms in {len(amounts)} of the files")
    means = describe({metric: value.mean for metric, value in scores.mean.items()}, columns_of([scores]))
    return f"{means} ({'; '.join(notes)})" if notes else means


def score_sets(sets: Sequence[tuple[Path, Path]], options: ScoreOptions) -> None:
    """Score each (data, JSON file) pair. A set with a bad utterance gets no file, and the other sets are finished."""
    for _, output in sets:
        refuse_other_files(output)
    planner = Planner(options)
    plans = [planner.plan(DataDir.load(path)) for path, _ in sets]
    scorer = Scorer(planner, Cache(options.cache or sets[0][1].with_name(CACHE)))
    failed = []
    for plan, (path, output) in zip(plans, sets, strict=True):
        try:
            scores = scorer.score(plan)
        except FailedUtterances as error:
            failed.append(f"{path}: {error}")
        else:
            scores.save(output)
            log.info("%s: %s", path, _describe(scores))
    if failed:
        raise CrError("; ".join(failed))
