"""Write the report: a page that needs no server, the figure, and the tables as CSV."""

import math
from pathlib import Path

import jinja2

from cr.io.atomic import atomic_dir
from cr.io.spreadsheet import write_csv
from cr.listen.plot import draw
from cr.listen.results import COUNTED, MEASURES, Results, estimate_row


def write_report(results: Results, folder: Path) -> None:
    means = [
        {"measure": measure, "version": version} | estimate_row(value)
        for measure, values in results.means.items()
        for version, value in values.items()
    ]
    tables = {
        "means": means,
        "pairs": results.pairs,
        "listeners": results.listeners,
        "ratings": results.ratings,
        "transcripts": results.transcripts,
    }
    tables = {name: rows for name, rows in tables.items() if rows}
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader("cr.listen", part) for part in ("templates", "static")])
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["number"] = format_number
    with atomic_dir(folder, "a listening report") as building:
        for name, rows in tables.items():
            write_csv(building / f"{name}.csv", rows[0], (row.values() for row in rows))
        if results.means:
            draw(results.means, [building / "figure.png", building / "figure.pdf"])
        page = environment.get_template("report.html").render(results=results, measures=MEASURES, tables=tables)
        (building / "index.html").write_text(page, encoding="utf-8")


def format_number(value: float, form: str = ".1f") -> str:
    return "–" if math.isnan(value) else format(value, form).replace("inf", "∞")


def summarise(results: Results) -> list[str]:
    """The means and the listeners who were left out, as lines for a terminal."""
    lines = []
    width = max(map(len, results.design.versions))
    for measure, values in results.means.items():
        lines.append(f"{MEASURES[measure]}: mean [95% interval]")
        for version, value in values.items():
            mean, low, high = map(format_number, (value.mean, value.low, value.high))
            figures = f"{mean:>5}  {f'[{low}, {high}]' if value.count > 1 else ''}" if value.count else "not heard"
            lines.append(f"  {version:{width}}  {figures:23} n={value.count}")
    return lines + [
        "Not counted: listener {listener}, {task}: {status}".format_map(row)
        for row in results.listeners
        if row["status"] != COUNTED
    ]
