"""Plots of means over seeds, in one style that survives colour blindness and grey print."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cqaal.quality.arrays import Floats
from simulators.shared.statistics import Estimate

_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#888888")
_MARKERS = "osD^vPX*"


def panels(
    titles: Sequence[str], x_label: str, y_label: str, columns: int = 3
) -> tuple[Figure, list[Axes]]:
    """A figure with one panel for each title."""
    columns = min(columns, len(titles))
    rows = math.ceil(len(titles) / columns)
    size = (7.0, 4.4) if len(titles) == 1 else (10.5, 0.7 + 3.1 * rows)
    figure = Figure(figsize=size, layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(len(titles))]
    for place, (panel, title) in enumerate(zip(axes, titles, strict=True)):
        panel.set_title(title, fontsize=11)
        panel.set_xlabel(x_label if place + columns >= len(titles) else "")
        panel.set_ylabel(y_label if place % columns == 0 else "")
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", color="#e6e6e6")
        panel.set_axisbelow(True)
    return figure, axes


def draw_curves(
    panel: Axes,
    curves: Mapping[str, tuple[Sequence[float], Sequence[Estimate]]],
    *,
    intervals: bool = True,
) -> None:
    """One line for each name, from its x values and the estimates there, in its 95% band."""
    for place, (name, (x, y)) in enumerate(curves.items()):
        colour, marker = _style(place)
        means, margins = _means_and_margins(y)
        panel.plot(x, means, label=name, color=colour, marker=marker, markersize=3.5, linewidth=1.4)
        if intervals:
            panel.fill_between(
                x, means - margins, means + margins, color=colour, alpha=0.12, linewidth=0
            )


def draw_bars(
    panel: Axes, categories: Sequence[str], bars: Mapping[str, Sequence[Estimate]]
) -> None:
    """For each category one bar of each name, with its 95% interval."""
    width = 0.8 / len(bars)
    centres = np.arange(len(categories))
    for place, (name, heights) in enumerate(bars.items()):
        means, margins = _means_and_margins(heights)
        x = centres + (place - (len(bars) - 1) / 2) * width
        lines = {"elinewidth": 0.8, "ecolor": "#333333"}
        panel.bar(x, means, width, yerr=margins, label=name, color=_style(place)[0], error_kw=lines)
    panel.set_xticks(centres, categories)


def add_legend(figure: Figure) -> None:
    """One legend under all the panels."""
    entries: dict[str, Artist] = {}
    for panel in figure.axes:
        handles, names = panel.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    if entries:
        columns = min(len(entries), 6 if max(map(len, entries)) < 13 else 3)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def _style(place: int) -> tuple[str, str]:
    return _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)]


def _means_and_margins(estimates: Sequence[Estimate]) -> tuple[Floats, Floats]:
    margins = np.array([each.margin for each in estimates])
    return np.array([each.mean for each in estimates]), np.where(np.isinf(margins), 0, margins)
