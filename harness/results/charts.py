"""Asking each scorer for its figure."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from harness.results.results import Results
from harness.scores.charts import Chart, RankedCell, Ranking, Series, Sheet
from harness.scores.declaration import Scorer

_MOST_LINES = 8


def varied_leaders(results: Results, family: str, most: int = _MOST_LINES) -> list[str]:
    """The first two, then the best of each algorithm and of each space, in rank order."""
    cells = results.cells(family)
    by_kind = [cells.drop_duplicates(axis) for axis in ("algorithm", "space")]
    chosen = pd.concat([cells[:2], *by_kind, cells]).drop_duplicates("cell")[:most]
    return list(cells["cell"][cells["cell"].isin(chosen["cell"])])


def charts_of(
    results: Results, scorers: Sequence[Scorer], others: Sequence[Series] = ()
) -> list[dict[str, Any]]:
    """As charts.json holds them."""
    charts = []
    for family in results.families:
        for scorer in scorers:
            if not (scorer.chart or scorer.sheets) or family not in scorer.judges:
                continue
            ranking = replace(_ranking(results, family, scorer), others=others)
            if not ranking.cells:
                continue
            parts: list[Any] = scorer.sheets(ranking) if scorer.sheets else []
            parts += [scorer.chart(ranking)] if scorer.chart else []
            charts += [as_data(part, family) for part in parts if part]
    return charts


def _ranking(results: Results, family: str, scorer: Scorer) -> Ranking:
    tallies = results.tallies(scorer.name)
    first_score = next(iter(scorer.scores), scorer.name)

    def scored(rows: pd.DataFrame) -> list[RankedCell]:
        if first_score in rows:
            rows = rows.dropna(subset=first_score)
        return [
            RankedCell(row["cell"], row["algorithm"], row, tallies.get(row["cell"]))
            for row in rows.to_dict("records")
            if not scorer.scores or first_score in row
        ]

    cells, leading = scored(results.cells(family)), varied_leaders(results, family)
    leaders = [cell for cell in cells if cell.name in leading]
    baselines = scored(results.baselines_of(family))
    options = results.manifest["config"].get(scorer.name, {})
    return Ranking(family, cells, leaders, baselines, len(results.images), options)


def as_data(part: Chart | Sheet, family: str) -> dict[str, Any]:
    data: dict[str, Any] = asdict(part) | {"finds": family}
    if isinstance(part, Sheet):
        columns = {
            name: np.asarray(each).tolist() for name, each in part.columns.items()
        }
        return data | {"columns": columns}
    data["rows"] = list(map(str, part.rows))
    for series in data["series"]:
        x, y = np.broadcast_arrays(np.ravel(series["x"]), np.ravel(series["y"]))
        series["x"], series["y"] = x.astype(float).tolist(), y.astype(float).tolist()
        series["names"] = list(map(str, series["names"]))
        series["spans"] = np.asarray(series["spans"], float).tolist()
        series["marked"] = series["marked"] and list(map(float, series["marked"]))
    return data
