"""Tables of results, as text cells that Markdown and HTML share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cr.evaluate.summary import Column, Estimate, Scores

INPUT, CLEAN = "input", "clean"
COLUMNS = {
    "words": Column("Words %", 1),
    "keywords": Column("Keywords %", 1),
    "wer": Column("WER %", 1, lower_is_better=True),
    "cer": Column("CER %", 1, lower_is_better=True),
    "ovrl": Column("DNSMOS OVRL", 2),
    "sig": Column("DNSMOS SIG", 2),
    "bak": Column("DNSMOS BAK", 2),
    "p808": Column("DNSMOS P808", 2),
    "estoi": Column("ESTOI", 3),
    "stoi": Column("STOI", 3),
    "pesq": Column("PESQ", 2),
    "csig": Column("CSIG", 2),
    "cbak": Column("CBAK", 2),
    "covl": Column("COVL", 2),
    "speaker": Column("Speaker similarity", 3),
    "si_sdr": Column("SI-SDR dB", 2),
    "lsd": Column("LSD dB", 2, lower_is_better=True),
    "high_lsd": Column("LSD above 4 kHz", 2, lower_is_better=True),
}
SHORTLISTED = ("paired", "paired_notrans")


@dataclass(frozen=True)
class Table:
    """The first `labels` columns hold names, and the others numbers."""

    header: list[str]
    rows: list[list[str]]
    labels: int


def label(system: str) -> str:
    return system + " (shortlist)" * (system in SHORTLISTED)


def format_estimate(value: Estimate | None, decimals: int, sign: str = "") -> str:
    if value is None:
        return "–"
    text = "–" if value.mean is None else f"{value.mean:{sign}.{decimals}f}"
    text += "" if value.margin is None else f" ± {value.margin:.{decimals}f}"
    notes = [f"{value.observations} groups"] * (1 < value.observations < value.count)
    notes += [f"{value.missing} missing"] * (value.missing > 0)
    return text + (f" ({', '.join(notes)})" if notes else "")


def columns_of(every: Iterable[Scores]) -> dict[str, Column]:
    """The built-in metrics' columns, and after them those of the user's own that any of these scores have."""
    return COLUMNS | {name: column for scores in every for name, column in scores.columns.items()}


def describe(values: Mapping[str, float | None], columns: Mapping[str, Column]) -> str:
    """Scores on one line."""
    return ", ".join(
        f"{column.heading} " + ("missing" if values[metric] is None else f"{values[metric]:.{column.decimals}f}")
        for metric, column in columns.items()
        if metric in values
    )


def score_table(
    labels: list[str], rows: Sequence[tuple[list[str], dict[str, Estimate]]], columns: Mapping[str, Column] = COLUMNS
) -> Table:
    metrics = [metric for metric in columns if any(metric in means for _, means in rows)]
    cells = []
    for names, means in rows:
        size = max(value.count + value.missing for value in means.values())
        cells.append([*names, str(size), *(format_estimate(means.get(m), columns[m].decimals) for m in metrics)])
    return Table([*labels, "Utterances", *(columns[metric].heading for metric in metrics)], cells, len(labels))


def condition_tables(systems: Mapping[str, Scores]) -> list[Table]:
    """One condition's systems side by side and, if there are several SNRs, the same for each."""
    columns = columns_of(systems.values())
    tables = [score_table(["System"], [([label(name)], scores.mean) for name, scores in systems.items()], columns)]
    snrs = sorted({snr for scores in systems.values() for snr in scores.by_snr}, key=float)
    if len(snrs) > 1:
        rows = [([snr, label(name)], s.by_snr[snr]) for snr in snrs for name, s in systems.items() if snr in s.by_snr]
        clean = [(["–", CLEAN], systems[CLEAN].mean)] if CLEAN in systems else []
        tables.append(score_table(["SNR dB", "System"], rows + clean, columns))
    return tables


def escape_markdown(text: str) -> str:
    """An underscore inside a word means nothing to Markdown, and is left alone."""
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def markdown_table(table: Table) -> str:
    rule = ["---"] * table.labels + ["---:"] * (len(table.header) - table.labels)
    return "\n".join(f"| {' | '.join(map(escape_markdown, row))} |" for row in [table.header, rule, *table.rows])
