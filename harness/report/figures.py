"""Drawing a chart for a paper, with matplotlib."""

import math
import textwrap
import warnings
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.core.classes import TINTS
from harness.report.heat_figure import draw_heat_map
from harness.report.parts import HeatMap, Plot
from harness.report.style import (
    COLOURS,
    DASHES,
    GREY,
    MARKERS,
    WIDTH,
    brief,
    log_x_axis,
    new_figure,
    saved,
    styled,
)

_BLUES = ("#08519c", "#4292c6", "#9ecae1", "#d3e4f3")
# As in the pictures of classes, whose first is the ground.
_AREA_COLOURS = (GREY, *(np.divide(tint, 255).tolist() for tint in TINTS.values()))
_COLUMNS = 3
_PANEL_HEIGHT = 0.9  # Inches.


def figure_files(part: Plot | HeatMap) -> list[tuple[str, bytes]]:
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        files = saved(draw(part))
    return [(f"figures/{part.name}.{suffix}", data) for suffix, data in files.items()]


def draw(part: Plot | HeatMap) -> Figure:
    if isinstance(part, HeatMap):
        return draw_heat_map(part)
    by_panel: dict[str, list[dict[str, Any]]] = {}
    for series in part.chart["series"]:
        by_panel.setdefault(series.get("panel", ""), []).append(series)
    if not any(by_panel):
        return _one_plot(part.chart)
    are_areas = all(each["style"] != "line" for each in part.chart["series"])
    return _histograms(by_panel) if are_areas else _panels(by_panel)


def _panels(by_panel: dict[str, list[dict[str, Any]]]) -> Figure:
    columns = min(len(by_panel), _COLUMNS)
    rows = math.ceil(len(by_panel) / columns)
    figure = new_figure(0.8 + 1.7 * rows)
    for place, (title, own) in enumerate(by_panel.items(), 1):
        axes = figure.add_subplot(rows, columns, place)
        _draw_series(axes, own)
        axes.set_title(textwrap.fill(title, 26), loc="left")
        axes.grid(alpha=0.3)
    _legend_below(figure)
    return figure


def _legend_below(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if labels:
        longest = max(len(line) for label in labels for line in label.splitlines())
        columns = max(92 // (longest + 7), 1)
        figure.legend(
            handles, labels, loc="outside lower center", ncols=columns, fontsize=7
        )
        lines = sum(label.count("\n") + 1 for label in labels)
        figure.set_figheight(figure.get_figheight() + 0.14 * math.ceil(lines / columns))


def _histograms(by_panel: dict[str, list[dict[str, Any]]]) -> Figure:
    """Many small plots with one legend. Laid out by hand, which is several times quicker."""
    first = next(iter(by_panel.values()))
    rows, legend_rows = math.ceil(len(by_panel) / _COLUMNS), math.ceil(len(first) / 4)
    height = _PANEL_HEIGHT * rows + 0.2 * legend_rows + 0.1
    figure = Figure(figsize=(WIDTH, height))
    for place, (title, own) in enumerate(by_panel.items()):
        row, column = divmod(place, _COLUMNS)
        bottom = _PANEL_HEIGHT * (rows - 1 - row) + 0.25
        axes = figure.add_axes(
            ((column + 0.07) / _COLUMNS, bottom / height, 0.86 / _COLUMNS, 0.5 / height)
        )
        _draw_series(axes, own)
        axes.set_title(title, loc="left", size=7, pad=2, y=1)
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(labelsize=7, pad=1)
        axes.margins(0)
        axes.yaxis.set_visible(False)
        axes.spines["left"].set_visible(False)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(
        handles, labels, loc="upper center", ncols=4, fontsize=7, borderaxespad=0
    )
    return figure


def _one_plot(chart: dict[str, Any]) -> Figure:
    rows = list(map(brief, chart["rows"]))
    row_height = 0.24 if any("\n" in row for row in rows) else 0.16
    height = 0.6 + row_height * len(rows) if rows else 4.4 if chart["square"] else 3
    figure = new_figure(height)
    axes = figure.subplots()
    positive = [x for each in chart["series"] for x in each["x"] if x > 0] or [1]
    if chart["log_x"] and max(positive) > 5 * min(
        positive
    ):  # Or it would have no ticks.
        log_x_axis(axes)
    _draw_series(axes, chart["series"])
    axes.set(xlabel=chart["x_label"], ylabel=chart["y_label"])
    axes.set(xlim=chart["x_range"], ylim=chart["y_range"])
    if rows:
        axes.set_yticks(range(len(rows)), rows, size=7)
        axes.set_ylim(len(rows) - 0.4, -0.6)
    if chart["square"]:
        axes.set_aspect(1)
    else:
        axes.grid(axis="x" if rows else "both", alpha=0.3)
    _legend_below(figure)
    return figure


def _draw_series(axes: Axes, all_series: list[dict[str, Any]]) -> None:
    bars = [each for each in all_series if each["style"] == "bars"]
    left: Any = 0
    for number, series in enumerate(bars):
        colour = _BLUES[number % len(_BLUES)]
        axes.barh(
            series["y"], series["x"], left=left, color=colour, label=_label(series)
        )
        left = left + np.array(series["x"])
    for series in all_series:
        if series["style"] == "guide":
            _draw_guide(axes, series)
        elif series["style"] == "dots" and series["x"]:
            colour = GREY if series["muted"] else COLOURS[0]
            axes.scatter(series["x"], series["y"], color=colour, s=16, zorder=3)
            low, high = np.transpose(series["spans"])
            axes.hlines(series["y"], low, high, colors=colour, alpha=0.45, linewidth=3)
    areas = [each for each in all_series if each["style"] == "area"]
    for series, colour in zip(areas, cycle(_AREA_COLOURS), strict=False):
        x, y = series["x"], series["y"]
        axes.fill(
            [x[0], *x, x[-1]],
            [0, *y, 0],
            fc=(colour, 0.35),
            ec=colour,
            lw=0.7,
            ls="-",
            label=_label(series),
        )
    others = [each for each in all_series if each["style"] in ("line", "points")]
    # Blue would be lost on the bars.
    for number, series in enumerate(others, 1 if bars else 0):
        (_draw_line if series["style"] == "line" else _draw_points)(
            axes, series, number
        )


def _draw_line(axes: Axes, series: dict[str, Any], number: int) -> None:
    style: dict[str, Any] = {
        "color": COLOURS[number % len(COLOURS)],
        "linestyle": DASHES[number % len(DASHES)],
    }
    if series["marked"] is None:
        is_sparse = len(series["x"]) <= 12
        marker = MARKERS[number % len(MARKERS)] if is_sparse else ""
        axes.plot(
            series["x"], series["y"], marker=marker, ms=3, label=_label(series), **style
        )
    else:
        axes.plot(series["x"], series["y"], **style)
        marker = MARKERS[number % len(MARKERS)]
        axes.plot(
            *series["marked"],
            marker=marker,
            markersize=5,
            label=_label(series),
            **style,
        )


def _draw_points(axes: Axes, series: dict[str, Any], number: int) -> None:
    axes.scatter(
        series["x"],
        series["y"],
        s=20,
        color=COLOURS[number % (len(COLOURS) - 1)],  # The last is the guides' grey.
        marker=MARKERS[number % len(MARKERS)],
        edgecolors="white",
        linewidths=0.5,
        label=_label(series),
        zorder=3,
        clip_on=False,
    )


def _draw_guide(axes: Axes, series: dict[str, Any]) -> None:
    x, y = series["x"], series["y"]
    if len(x) == 1:
        axes.scatter(x, y, color=GREY, marker="x")
    else:
        axes.plot(x, y, color="#aab0b8", linestyle="-", linewidth=0.7, zorder=0)
    axes.annotate(
        series["label"],
        (x[-1], y[-1]),
        (5, 0),
        textcoords="offset points",
        color=GREY,
        fontsize=7,
        va="center",
    )


def _label(series: dict[str, Any]) -> str:
    """A legend leaves out a label that starts with an underscore."""
    return f" {brief(series['label'])}"
