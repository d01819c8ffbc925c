"""Picking cells by their methods and parameters, as claims and published tables name them."""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from harness.core.registry import AXES
from harness.study.grid import CHANGES


def attributes(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each cell, by name: its methods, and its parameters by full and short name."""
    params = [json.loads(each) for each in summary["params"]]
    table = pd.DataFrame(params, summary["cell"].to_numpy(), dtype=object)
    for name in list(table):
        axis, _, short = name.rpartition(".")
        if not axis:
            table[f"algorithm.{name}"] = table[name]
        elif axis in AXES and short not in table:
            table[short] = table[name]
    return table.assign(**{key: summary[key].to_numpy() for key in (*AXES, "cell")})


def select(cells: pd.DataFrame, selector: Mapping[str, Any]) -> pd.DataFrame:
    """Each key of the selector has a value, or a list of those that will do."""
    for key, wanted in selector.items():
        values = wanted if isinstance(wanted, list) else [wanted]
        cells = cells[cells[key].isin(values)] if key in cells else cells[:0]
    return cells


def select_published(cells: pd.DataFrame, selector: Mapping[str, Any]) -> pd.DataFrame:
    """A published figure is of unchanged photos, but for the changes that its row names."""
    selector = dict(selector)
    for key, change in CHANGES.items():
        if (
            "cell" not in selector
            and selector.get(key, change.default) == change.default
        ):
            selector.pop(key, None)
            cells = cells[cells[key].isna()] if key in cells else cells
    return select(cells, selector)
