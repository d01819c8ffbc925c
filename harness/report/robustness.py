"""Scores against the strength of each change to the photos."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from harness.report.parts import Plot
from harness.report.plots import plot_of
from harness.results.results import Results
from harness.scores.charts import Chart, Series

_MOST_METHODS = 8
_PREFIX = "change."


class _Panel(NamedTuple):
    change: str
    score: str
    cells: pd.DataFrame  # With each one's method, and its amount of this change.


def robustness(results: Results, family: str) -> Iterator[Plot]:
    summary = results.summary
    cells = summary[(summary["finds"] == family) & (summary["status"] == "ok")]
    if cells["change"].nunique() < 2:
        return
    names = zip(cells["cell"], cells["change"], strict=True)
    cells = cells.assign(
        method=[name.removesuffix(change).strip() for name, change in names]
    )
    by_change = _varying_one_change(cells, results.manifest["unchanged"])
    methods = list(cells["method"].unique()[:_MOST_METHODS])

    by = results.rankings[family]["by"]
    panels = [_Panel(change, by, some) for change, some in by_change.items()]
    caption = f"{by} of the leading methods as the photos are changed. The truth stays the same."
    yield _plot(panels, methods, family, "robustness", caption)

    by_scorer: dict[str, list[_Panel]] = {}
    for name, score in results.scores.items():
        change = score["follows_change"]
        if change in by_change and name in cells and cells[name].notna().any():
            by_scorer.setdefault(score["scorer"], []).append(
                _Panel(change, name, by_change[change])
            )
    for scorer, panels in by_scorer.items():
        caption = "The same methods, by the scores that follow each change."
        yield _plot(panels, methods, family, scorer, caption)


def _varying_one_change(
    cells: pd.DataFrame, unchanged: dict[str, float]
) -> dict[str, pd.DataFrame]:
    """For each change, the cells in which all other changes have their commonest values."""
    changes = [
        {
            key.removeprefix(_PREFIX): value
            for key, value in params.items()
            if key.startswith(_PREFIX)
        }
        for params in map(json.loads, cells["params"])
    ]
    amounts = pd.DataFrame(changes, cells.index).fillna(unchanged)
    is_commonest = amounts.eq(amounts.mode().iloc[0])
    by_change = {}
    for change in amounts:
        if amounts[change].nunique() > 1:
            others_are_commonest = is_commonest.drop(columns=change).all(axis=1)
            by_change[change] = cells[others_are_commonest].assign(
                amount=amounts[change]
            )
    return by_change


def _plot(
    panels: list[_Panel], methods: list[str], family: str, name: str, caption: str
) -> Plot:
    series = []
    for change, score, cells in panels:
        for method in methods:
            line = cells[cells["method"] == method].sort_values("amount")
            panel = f"{score} against {change}"
            series.append(Series(method, line["amount"], line[score], panel=panel))
    chart = Chart(name, name.replace("_", " ").capitalize(), series, caption=caption)
    return plot_of(chart, family, tuple(each.score for each in panels))
