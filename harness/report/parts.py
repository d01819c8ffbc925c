"""Charts and heat maps as data. The page draws them in the browser, and matplotlib for papers."""

import re
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Plot:
    name: str
    chart: dict[str, Any]  # The fields of a `Chart`.
    scores: tuple[str, ...] = ()  # Those that it shows, for the page to explain.

    @staticmethod
    def stored(chart: dict[str, Any], scores: tuple[str, ...] = ()) -> Plot:
        name = "_".join(filter(None, [chart["finds"], chart["name"]]))
        return Plot(re.sub(r"\W", "_", name), chart, scores)

    @property
    def title(self) -> str:
        return str(self.chart["title"])

    @property
    def caption(self) -> str:
        return str(self.chart["caption"])


@dataclass(frozen=True)
class HeatMap:
    name: str
    title: str
    caption: str
    # A row for each space, and a column for each algorithm and distance.
    values: pd.DataFrame
    merit: pd.DataFrame  # From 0 for the worst to 1 for the best.
    cells: pd.DataFrame  # The name of the cell behind each value.
    labels: dict[tuple[str, str], str]  # Of each column.
    scores: tuple[str, ...] = ()

    @property
    def algorithms(self) -> dict[str, list[str]]:
        """The distances of each, in the order of the columns."""
        by_algorithm: dict[str, list[str]] = {}
        for algorithm, distance in self.values.columns:
            by_algorithm.setdefault(algorithm, []).append(distance)
        return by_algorithm
