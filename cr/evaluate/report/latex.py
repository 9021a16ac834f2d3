"""The means as LaTeX tables for a paper."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from cr.evaluate.report.columns import all_columns, split_columns
from cr.evaluate.report.notes import SYNTHETIC, alignment_notes, best_note
from cr.evaluate.report.section import BEST, Section
from cr.evaluate.summary import Column
from cr.evaluate.tables import CLEAN, INPUT, label

MOST_ROWS, MOST_COLUMNS = 32, 9  # what a page holds, with a caption and in type that can be read
ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"}
ESCAPES |= {character: f"{{{character}}}" for character in "[]*"}  # after \\, these would be its options
ESCAPES |= {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
}
LEVEL, LOSS, MISSING = r"\dagger", r"\bigtriangledown", r"\S"
LEGEND = {
    LEVEL: "not significantly different from the best",
    LOSS: "significantly worse than the input",
    MISSING: "undefined for some utterances, which are left out",
}


def escape_latex(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(ESCAPES)).replace("--", "-{}-{}")


def _heading(column: Column) -> str:
    """On two lines, to keep the column narrow."""
    first, _, rest = column.heading.partition(" ")
    arrow = r"$\downarrow$" if column.lower_is_better else r"$\uparrow$"
    return rf"\shortstack[r]{{\strut {escape_latex(first)}\\\strut {escape_latex(rest)}{arrow}}}"


def _cell(section: Section, system: str, metric: str, column: Column) -> str:
    value = section.systems[system].mean.get(metric)
    if value is None or value.mean is None:
        return "--"
    text = f"{value.mean:z.{column.decimals}f}".replace("-", "$-$")
    leaders, loss = section.best[metric], section.loss(system, metric)
    best, behind = system in leaders, section.comparisons.get((system, BEST, metric))
    if system == INPUT and leaders:
        behind = section.comparisons.get((leaders[0], INPUT, metric))
    marks = LEVEL * bool(behind and not best and not behind.outcome.significant)
    marks += LOSS * bool(loss and loss.significant) + MISSING * bool(value.missing)
    return (rf"\textbf{{{text}}}" if best else text) + (rf"\rlap{{$^{{{marks}}}$}}" if marks else "")


def _table(sections: Sequence[Section], columns: Mapping[str, Column]) -> str:
    body = []
    for section in sections:
        body.append(r"\midrule")
        for index, (system, scores) in enumerate(section.systems.items()):
            if system == CLEAN and index:
                body.append(r"\addlinespace[2pt]")
            names = ["" if index else section.condition, label(system), str(len(scores.utterances))]
            cells = [*map(escape_latex, names), *(_cell(section, system, *item) for item in columns.items())]
            body.append(" & ".join(cells) + r" \\")
    caption = [escape_latex(f"Mean scores on {sections[0].set}, over N utterances. {best_note(sections)}")]
    used = [mark for mark in LEGEND if any(mark in line for line in body)]
    caption += [f"$^{{{mark}}}$~{LEGEND[mark].capitalize()}." for mark in used]
    if LEVEL in used or LOSS in used:
        caption.append(r"Tests are paired bootstrap tests at the 5\% level.")
    if any(section.synthetic for section in sections):
        caption.append(SYNTHETIC)
    lines = [
        r"\begin{table*}[tp]",
        r"\centering",
        rf"\caption{{{' '.join(caption)}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{llr{'r' * len(columns)}}}",
        r"\toprule",
        " & ".join(["Condition", "System", "N", *map(_heading, columns.values())]) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def _pages(sections: Sequence[Section]) -> Iterator[list[Section]]:
    """The conditions of one set, as many at a time as fit on a page."""
    for _, group in groupby(sections, lambda section: section.set):
        page: list[Section] = []
        for section in group:
            if page and sum(len(one.systems) for one in (*page, section)) > MOST_ROWS:
                yield page
                page = []
            page.append(section)
        yield page


def latex(sections: Sequence[Section]) -> str:
    opening = r"% Written by `cr report`. It needs \usepackage{booktabs,graphicx}. Copy this file before you edit it."
    comments = [f"% {escape_latex(f'{one.title}: {note}')}" for one in sections for note in alignment_notes(one)]
    tables = [
        _table(page, part) for page in _pages(sections) for part in split_columns(all_columns(page), MOST_COLUMNS)
    ]
    return "\n\n".join(["\n".join([opening, *comments]), *tables]) + "\n"
