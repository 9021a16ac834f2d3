"""CSV files that open as they should in a spreadsheet."""

import csv
import math
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

FORMULA_STARTS = ("=", "+", "-", "@")


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
        return "'" + value
    return None if isinstance(value, float) and math.isnan(value) else value


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Text is quoted and numbers are not. None and NaN leave their cells empty."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in chain([header], rows))
