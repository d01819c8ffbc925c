"""A heat map for a paper. Its columns are wrapped, so that it keeps a page's width."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.core.words import number
from harness.report.parts import HeatMap
from harness.report.style import new_figure

_MOST_COLUMNS = 10
_MOST_NUMBERS = 1000  # Past this they are too many to read, and slow to draw.


def draw_heat_map(heat_map: HeatMap) -> Figure:
    spaces = heat_map.values.index
    blocks = np.array_split(np.arange(len(spaces)), ceil(len(spaces) / _MOST_COLUMNS))
    parts = [heat_map.values.iloc[block].T.dropna(how="all") for block in blocks]
    heights = [len(part) for part in parts]
    figure = new_figure(0.1 + 0.17 * sum(heights) + 0.5 * len(parts))
    panels = figure.subplots(len(parts), squeeze=False, height_ratios=heights)[:, 0]
    with_numbers = heat_map.values.count().sum() <= _MOST_NUMBERS
    for axes, values in zip(panels, parts, strict=True):
        merit = heat_map.merit.T.loc[values.index, values.columns].to_numpy(float)
        axes.pcolormesh(
            merit, vmin=0, vmax=1, cmap="viridis", edgecolors="white", lw=0.6
        )
        if with_numbers:
            _write_numbers(axes, values, merit)
        names = [heat_map.labels[pair] for pair in values.index]
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.set_xticks(
            np.arange(values.shape[1]) + 0.5, values.columns, rotation=30, ha="right"
        )
        axes.invert_yaxis()
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    return figure


def _write_numbers(axes: Axes, values: pd.DataFrame, merit: np.ndarray) -> None:
    for (y, x), value in np.ndenumerate(values.to_numpy(float)):
        if not np.isnan(value):
            axes.text(
                x + 0.5,
                y + 0.5,
                number(value),
                ha="center",
                va="center",
                color="black" if merit[y, x] > 0.55 else "white",
                size=7,
                in_layout=False,
            )
