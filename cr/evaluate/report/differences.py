"""The paired tests as a table of text, for Markdown and the page."""

from cr.evaluate.report.bootstrap import Outcome
from cr.evaluate.report.section import BEST, Section
from cr.evaluate.tables import INPUT, Table, label


def format_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def format_over(outcome: Outcome) -> str:
    unit = "utterance" if outcome.units == outcome.utterances else "group"
    return f"{outcome.units} {unit}{'s' * (outcome.units > 1)}"


def _cells(section: Section, system: str, against: str, metric: str) -> list[str]:
    if not (found := section.comparisons.get((system, against, metric))):
        return ["is the best" if against == BEST and system in section.best[metric] else "–", ""]
    outcome, decimals = found.outcome, section.columns[metric].decimals
    margin = "" if outcome.margin is None else f" ± {outcome.margin:.{decimals}f}"
    return [f"{outcome.difference:+z.{decimals}f}{margin}", format_p(outcome.p)]


def difference_table(section: Section) -> Table | None:
    """A row for each system and metric. With one system, the best is itself or the input, and needs no columns."""
    several, rows = len(section.restorers) > 1, []
    for system in section.restorers:
        for metric, column in section.columns.items():
            tests = [test for against in (INPUT, BEST) if (test := section.comparisons.get((system, against, metric)))]
            if not tests:
                continue
            row = [label(system), column.heading, *_cells(section, system, INPUT, metric)]
            if several:
                row += [label(next(iter(section.best[metric]), "–")), *_cells(section, system, BEST, metric)]
            rows.append([*row, " and ".join(dict.fromkeys(format_over(test.outcome) for test in tests))])
    header = ["System", "Metric", "Less the input", "p", *["Best", "Less the best", "p"] * several, "Over"]
    return Table(header, rows, 2) if rows else None
