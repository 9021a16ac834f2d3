"""The figure: a row per measure, with plain versions on the left and each condition's systems on the right."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from cr.listen.results import MEASURES, split_name
from cr.listen.statistics import Estimate

STYLE: dict[Any, bool] = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}
PLAIN_COLOUR = "#9aa3b2"


def draw(means: dict[str, dict[str, Estimate]], paths: list[Path]) -> None:
    """Draw `means`, keyed by measure and then version, into each file."""
    names = {version: split_name(version) for version in next(iter(means.values()))}
    plain = [version for version, (condition, _) in names.items() if not condition]
    conditions = list(dict.fromkeys(condition for condition, _ in names.values() if condition))
    systems = list(dict.fromkeys(system for condition, system in names.values() if condition))
    widths = [len(plain)] + ([len(conditions) * (len(systems) + 1) * 0.6] if conditions else [])
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(max(6.0, 1.5 + 0.7 * sum(widths)), 0.6 + 2.3 * len(means)), layout="constrained")
        rows = figure.subplots(len(means), len(widths), sharey=True, squeeze=False, width_ratios=widths)
        legend = {}
        for (measure, estimates), axes in zip(means.items(), rows, strict=True):
            axes[0].set(ylabel=MEASURES[measure], ylim=(0, 105))
            for place, version in enumerate(plain):
                _bar(axes[0], place, 0.7, estimates[version], PLAIN_COLOUR)
            _label(axes[0], plain)
            for version, (condition, system) in names.items():
                if condition:
                    index, width = systems.index(system), 0.8 / len(systems)
                    place_in_group = conditions.index(condition) + (index + 0.5) * width - 0.4
                    legend[system] = _bar(axes[1], place_in_group, width, estimates[version], f"C{index}")
            if conditions:
                _label(axes[1], conditions)
        if legend:
            figure.legend(legend.values(), legend.keys(), loc="outside upper right", ncols=4, frameon=False)
        for path in paths:
            figure.savefig(path, dpi=150)


def _bar(axes: Axes, place: float, width: float, value: Estimate, colour: str) -> Rectangle:
    if value.count > 1:
        axes.errorbar(place, value.mean, value.high - value.mean, color="black", capsize=3, linewidth=1)
    return axes.bar(place, value.mean, width, color=colour)[0]


def _label(axes: Axes, labels: list[str]) -> None:
    slanted = max(map(len, labels)) > 10
    axes.set_xticks(range(len(labels)), labels, rotation=25 if slanted else 0, ha="right" if slanted else "center")
    axes.grid(axis="y", color="0.9")
