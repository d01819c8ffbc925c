"""What is to be recorded, as plain data that another process can be sent."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

PARENT_TAG = "mlflow.parentRunId"


class Entry(NamedTuple):
    """One MLflow run. Its keys and values are all within MLflow's limits."""

    name: str
    tags: dict[str, str]
    params: dict[str, str]
    metrics: dict[str, float]
    ending: str = "FINISHED"


class Sweep(NamedTuple):
    parent: Entry
    cells: list[Entry]  # The best comes last, since the UI lists the newest first.
    data: dict[str, Any]  # As in the manifest.
    tables: dict[str, pd.DataFrame]
    folder: Path
    files: list[str]
