"""Every utterance's scores, and every paired test, as CSV."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path

from cr.evaluate.report.bootstrap import Outcome
from cr.evaluate.report.columns import all_columns
from cr.evaluate.report.section import Section
from cr.io.spreadsheet import write_csv

FIELDS = ("reference", "snr", "text", "heard", "delay_ms", "excess_ms", "unaligned")


def write_utterances(path: Path, sections: Sequence[Section]) -> None:
    """A row for each system's version of each utterance. The clean speech is listed under each condition."""
    sets = {
        (section.set, section.condition, system): scores.utterances
        for section in sections
        for system, scores in section.systems.items()
    }
    metrics, every = list(all_columns(sections)), [row for rows in sets.values() for row in rows.values()]
    weighted = [metric for metric in metrics if any(metric in row.weights for row in every)]
    grouped = [metric for metric in metrics if any(metric in row.packs for row in every)]

    def lines() -> Iterator[list[object]]:
        for names, rows in sets.items():
            for key, row in rows.items():
                scores = [*map(row.scores.get, metrics), *map(row.weights.get, weighted), *map(row.packs.get, grouped)]
                yield [*names, key, *scores, *(getattr(row, name) for name in FIELDS)]

    behind = [*(f"{metric}_weight" for metric in weighted), *(f"{metric}_group" for metric in grouped)]
    write_csv(path, ["set", "condition", "system", "utterance", *metrics, *behind, *FIELDS], lines())


def write_tests(path: Path, sections: Sequence[Section]) -> None:
    header = ["set", "condition", "system", "against", "other", "metric", *(field.name for field in fields(Outcome))]
    rows = (
        [section.set, section.condition, test.system, test.against, test.other, test.metric, *astuple(test.outcome)]
        for section in sections
        for test in section.comparisons.values()
    )
    write_csv(path, header, rows)
