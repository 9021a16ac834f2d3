#!/usr/bin/env python3
"""Plot the scores of `cr score` against a setting, with a panel for each metric, into the picture OUT.

Each POINT is `LINE:X=SCORES.json`, as in `trained:1=one_minute.json`. One without `:X`, such as `input=input.json`,
is drawn as a level line. Bars are 95% intervals.
"""

from collections import defaultdict
from pathlib import Path

import click
from matplotlib.figure import Figure

from cr.evaluate.plots import png
from cr.evaluate.summary import Scores
from cr.evaluate.tables import columns_of


@click.command(help=__doc__)
@click.argument("out", type=click.Path(path_type=Path))
@click.argument("points", metavar="POINT...", nargs=-1, required=True)
@click.option("--setting", required=True, help="The name of the horizontal axis.")
@click.option("--metrics", default="wer ovrl pesq estoi", show_default=True, help="One for each panel.")
def main(out: Path, points: tuple[str, ...], setting: str, metrics: str) -> None:
    lines: dict[str, dict[str, Scores]] = defaultdict(dict)
    for point in points:
        place, _, path = point.partition("=")
        name, _, value = place.partition(":")
        lines[name][value] = Scores.load(Path(path))
    known = columns_of(scores for line in lines.values() for scores in line.values())
    columns = {metric: known[metric] for metric in metrics.split()}
    figure = Figure((2.6 * len(columns), 2.7), layout="constrained")
    for axes, (metric, column) in zip(figure.subplots(1, len(columns), squeeze=False)[0], columns.items(), strict=True):
        for number, (name, line) in enumerate(lines.items()):
            means, margins = zip(*((s.mean[metric].mean, s.mean[metric].margin) for s in line.values()), strict=True)
            if "" in line:
                axes.axhline(means[0], color=f"C{number}", linestyle="--", label=name)
            else:
                axes.errorbar(list(map(float, line)), means, margins, fmt=f"o-C{number}", capsize=2, label=name)
        axes.set(xlabel=setting, title=column.heading)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(lines), frameon=False)
    out.write_bytes(png(figure))


if __name__ == "__main__":
    main()
