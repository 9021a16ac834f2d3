"""The sentences that say how to read the tables, which all forms of the report share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

from cr.evaluate.report.bootstrap import RESAMPLES
from cr.evaluate.report.columns import all_columns
from cr.evaluate.report.section import ORACLES, Section
from cr.evaluate.summary import Scores

SYNTHETIC = "Synthetic talker: a text-to-speech voice spoke these sentences. The figures say nothing of real speech."
TESTS = (
    "A difference is a system's score less the other's, over the utterances that both have. Its 95% interval and its "
    f"two-sided p come from a paired bootstrap-t test with {RESAMPLES:,} seeded resamples. p is not corrected for the "
    "number of tests, nor for the best having been picked by these same scores."
)


def best_note(sections: Sequence[Section]) -> str:
    oracles = any(name in section.systems for section in sections for name in ORACLES)
    return (
        "The best of each condition is in bold, judged on the utterances that all have a score for. "
        f"The input competes, and the clean speech {'and the oracles do' if oracles else 'does'} not."
    )


def general_notes(sections: Sequence[Section]) -> list[str]:
    every = [scores for section in sections for scores in section.systems.values()]
    lower = ", ".join(column.heading for column in all_columns(sections).values() if column.lower_is_better)
    better = f"Lower is better for {lower}, and higher for the rest." if lower else "Higher is better."
    lines = [
        "Every score comes from a model or a formula, not from listeners.",
        f"A figure is a mean ± half its 95% interval. {better} "
        "Utterances for which a metric is undefined are counted as missing and left out of its mean.",
        "An interval is over the utterances of its row. Where short utterances were joined and scored together, as "
        "for DNSMOS, it is over those groups, and the figure says how many there are.",
    ]
    if any(section.comparisons for section in sections):
        lines.append(TESTS)
    if recognisers := sorted({scores.recogniser for scores in every if scores.recogniser}):
        lines.append(f"Recogniser: {'; '.join(recognisers)}.")
    if any(len({frozenset(scores.mean) for scores in section.systems.values()}) > 1 for section in sections):
        lines.append("A bare dash marks a metric that was not asked for, or whose reference or text that set lacks.")
    if any(len(scores.utterances) < scores.available for scores in every):
        lines.append("Only a sample of the utterances was scored; the tables say how many.")
    return [*lines, f"Hardware: {'; '.join(sorted({scores.hardware for scores in every}))}."]


def _corrections(amounts: Iterable[float | None], positive: str, negative: str) -> list[str]:
    """Such as "64 ms short in 30 of 30 utterances"."""
    known, sizes = [amount for amount in amounts if amount is not None], defaultdict(list)
    for amount in known:
        if size := round(abs(amount), 1):
            sizes[positive if amount > 0 else negative].append(size)
    phrases = []
    for word, some in sizes.items():
        extent = f"{min(some):g} to {max(some):g} ms {word} (median {median(some):g})"
        extent = f"{some[0]:g} ms {word}" if len(set(some)) == 1 else extent
        phrases.append(f"{extent} in {len(some)} of {len(known)} utterances")
    return phrases


def _alignment(system: str, scores: Scores) -> Iterable[str]:
    rows = scores.utterances.values()
    faults = _corrections((row.delay_ms for row in rows), "late", "early")
    faults += _corrections((row.excess_ms for row in rows), "long", "short")
    if faults:
        yield f"{system} was aligned with the clean speech to be scored: it was {', and '.join(faults)}."
    if failed := [(key, row.unaligned) for key, row in scores.utterances.items() if row.unaligned]:
        yield (
            f"{system} could not be aligned in {len(failed)} of {len(rows)} utterances, which have no metric that "
            f"needs the clean speech. The first is {failed[0][0]}: {failed[0][1]}."
        )


def alignment_notes(section: Section) -> list[str]:
    """By how much each system's output was moved, cut or padded to line up with the reference."""
    return [line for system, scores in section.systems.items() for line in _alignment(system, scores)]
