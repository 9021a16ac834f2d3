"""Which metrics a table has, and how one that is too wide is divided."""

import math
from collections.abc import Iterable, Mapping

from cr.evaluate.report.section import Section
from cr.evaluate.summary import Column
from cr.evaluate.tables import COLUMNS

LONGEST_WORD = 8  # characters of a heading that fit in a column of the usual width


def all_columns(sections: Iterable[Section]) -> dict[str, Column]:
    """The built-in metrics in their usual order, and then the user's own."""
    scored = {name: column for section in sections for name, column in section.columns.items()}
    return {name: scored[name] for name in (*COLUMNS, *scored) if name in scored}


def split_columns(columns: Mapping[str, Column], most: int) -> list[dict[str, Column]]:
    """Parts of about one width, which is at most that of `most` usual columns. A long heading takes more room."""
    widths = {name: max([LONGEST_WORD, *map(len, one.heading.split())]) / LONGEST_WORD for name, one in columns.items()}
    total = sum(widths.values())
    share, used = total / max(1, math.ceil(total / most)), math.inf
    parts: list[dict[str, Column]] = []
    for name, width in widths.items():
        if used >= share or used + width > most:
            parts.append({})
            used = 0
        parts[-1][name] = columns[name]
        used += width
    return parts
