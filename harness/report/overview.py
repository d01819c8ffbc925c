"""Figures of a family's ranking score: the best cells, their gaps, and the whole grid."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from harness.core.registry import AXES, NONE
from harness.report.parts import HeatMap, Plot
from harness.report.plots import plot_of
from harness.results.answer import hide_conflicting_interval
from harness.results.results import Results
from harness.scores.charts import Chart, Series

_MOST_ROWS = 20


def dots(
    values: pd.Series, low: pd.Series, high: pd.Series, is_muted: Sequence[bool]
) -> list[Series]:
    """A row for each value, with its interval."""
    table = np.column_stack([values, np.arange(len(values)), low, high]).astype(float)
    series = []
    for muted in (False, True):
        own = table[np.asarray(is_muted, bool) == muted]
        series.append(
            Series("", own[:, 0], own[:, 1], "dots", spans=own[:, 2:], muted=muted)
        )
    return series


def ranking(results: Results, family: str) -> Plot | None:
    by, best = results.rankings[family]["by"], results.cells(family)[:_MOST_ROWS]
    if len(best) < 2 or not results.names_winner(family):
        return None
    baselines = results.baselines_of(family)
    shown = pd.concat([best, baselines]).reindex(
        columns=["cell", by, f"{by}_low", f"{by}_high"]
    )
    shown = hide_conflicting_interval(results, family, shown, f"{by}_")
    caption = f"The best {len(best)} cells by {by}."
    if shown[f"{by}_low"].notna().any():
        caption += (
            " The bars are 95% intervals for the score on other photos. To tell two cells "
            "apart, see their gap: they met the same photos."
        )
    if len(baselines):
        caption += " Baselines are grey."
    is_baseline = [False] * len(best) + [True] * len(baselines)
    series = dots(shown[by], shown[f"{by}_low"], shown[f"{by}_high"], is_baseline)
    chart = Chart(
        "ranking", "The leaders", series, by, caption=caption, rows=list(shown["cell"])
    )
    return plot_of(chart, family)


def gaps(results: Results, family: str) -> Plot | None:
    leaders = results.leaders(family)
    if leaders is None:
        return None
    first, by = leaders.cells[0], results.rankings[family]["by"]
    rows = leaders.table()[: _MOST_ROWS - 1]
    names = rows["cell"].where(rows["behind"] == first, rows["cell"] + " *")
    caption = (
        f"How far each cell is behind {first}, photo by photo, with 95% intervals that allow "
        "for all the comparisons. A blue cell's reaches 0, so it could be the best."
    )
    if (rows["behind"] != first).any():
        caption += " For a cell with *, the gap is to another leader, which beats it."
    series = dots(rows["gap"], rows["low"], rows["high"], list(~rows["could_be_best"]))
    series.append(Series("", [0, 0], [-1, len(rows)], "guide"))
    chart = Chart(
        "leaders",
        "Which could be the best?",
        series,
        x_label=f"gap in {by} behind the first",
        caption=caption,
        rows=list(names),
    )
    return plot_of(chart, family)


def heat_map(results: Results, family: str) -> HeatMap | None:
    by, cells = results.rankings[family]["by"], results.cells(family)
    cells = cells[cells["space"] != NONE].dropna(subset=by)
    best = cells.drop_duplicates(list(AXES))  # They come best first.
    if len(best.drop_duplicates(["space", "distance"])) < 2:
        return None
    pairs = best[["algorithm", "distance"]].drop_duplicates()
    places = pd.factorize(pairs["algorithm"])[0]
    columns = pd.MultiIndex.from_frame(pairs.iloc[np.argsort(places, kind="stable")])

    def grid(values: str) -> pd.DataFrame:
        table = best.pivot(
            index="space", columns=["algorithm", "distance"], values=values
        )
        return table.reindex(index=best["space"].unique(), columns=columns)

    signed = results.sign(by) * best[by]
    merit = (results.sign(by) * grid(by) - signed.min()) / (np.ptp(signed) or 1)
    caption = f"{by} for each space and distance; brighter is better. Blank cells were not run."
    if len(best) < len(cells):
        caption += " Each shows its best parameters."
    name = f"{family}_heat_maps"
    labels = {pair: " ".join(each for each in pair if each != NONE) for pair in columns}
    title = "Space × distance"
    return HeatMap(name, title, caption, grid(by), merit, grid("cell"), labels)
