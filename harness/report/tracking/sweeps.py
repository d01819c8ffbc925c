"""A sweep as MLflow runs: a parent with all its files, and a child for each cell."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.core.registry import AXES
from harness.report.tracking.entries import Entry, Sweep
from harness.report.tracking.names import (
    on_data,
    shared_tags,
    sweep_name,
    with_legal_keys,
)
from harness.results.results import Results

_MOST_CHILDREN = 1000
_LONGEST_PARAM, _LONGEST_TAG = 6000, 1000


def sweep_of(results: Results, folder: Path, files: list[str]) -> Sweep:
    """With these files of the results' folder."""
    tags = {"kind": "sweep", "fingerprint": results.manifest["fingerprint"]}
    config = pd.json_normalize(results.manifest["config"]).iloc[0].to_dict()
    parent = _entry(
        sweep_name(results), shared_tags(results) | tags, config, results.headlines()
    )
    tables = {"summary": results.summary}
    if "claims" in results.extras:
        tables["claims"] = results.extras["claims"]
    data = results.manifest["data"]
    return Sweep(parent, _cells(results), data, tables, folder, files)


def _cells(results: Results) -> list[Entry]:
    scores = list(results.summary.select_dtypes("number"))
    best = results.summary.sort_values("rank", kind="stable")[:_MOST_CHILDREN]
    entries = []
    for cell in reversed(best.to_dict("records")):
        tags = shared_tags(results) | {"kind": "cell"}
        tags |= {key: cell[key] for key in ("cell", "finds", "status", "reason")}
        params = {axis: cell[axis] for axis in AXES} | json.loads(cell["params"])
        metrics = {score: cell[score] for score in scores}
        entry = _entry(on_data(cell["cell"], results), tags, params, metrics)
        has_failed = cell["status"] == "failed"
        entries.append(entry._replace(ending="FAILED") if has_failed else entry)
    return entries


def _entry(
    name: str, tags: dict[str, str], params: dict[str, Any], metrics: dict[str, Any]
) -> Entry:
    return Entry(
        name,
        tags={key: value[:_LONGEST_TAG] for key, value in tags.items()},
        params={
            key: str(value)[:_LONGEST_PARAM]
            for key, value in with_legal_keys(params).items()
        },
        metrics={
            key: float(np.nan_to_num(float(value)))  # MLflow stores no infinity.
            for key, value in with_legal_keys(metrics).items()
            if pd.notna(value)
        },
    )
