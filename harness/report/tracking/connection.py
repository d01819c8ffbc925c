"""Reaching the store: the project's own, or the one that MLFLOW_TRACKING_URI names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from harness.report.tracking.database import prepare_database, sqlite_uri
from harness.report.tracking.relocation import point_artifacts_at, retrieve_misplaced
from harness.report.tracking.settings import quiet_mlflow

if TYPE_CHECKING:
    from mlflow import MlflowClient

STORE = Path("results/mlflow")
DATABASE = STORE / "mlflow.db"
ARTIFACTS = STORE / "artifacts"


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    uri: str
    # Where new experiments keep their files. None leaves that to MLflow.
    artifacts: str | None = None
    is_locked: bool = False  # No other sweep is writing to it.


def foreign_uri() -> str | None:
    """MLFLOW_TRACKING_URI, unless it only names the project's own store."""
    uri = os.environ.get("MLFLOW_TRACKING_URI")
    if not uri or Path(uri.removeprefix("sqlite:///")).resolve() == DATABASE.resolve():
        return None
    return uri


@contextmanager
def open_store() -> Iterator[Store]:
    """The project's own store is first made, mended or told of its move, as it needs."""
    with quiet_mlflow():
        from mlflow import MlflowClient

        if uri := foreign_uri():
            yield Store(MlflowClient(uri), uri)
            return
        ARTIFACTS.mkdir(parents=True, exist_ok=True)
        database, artifacts = DATABASE.resolve(), ARTIFACTS.resolve().as_uri()
        with FileLock(STORE / "lock"):
            retrieve_misplaced(database, ARTIFACTS)
            prepare_database(database)
            point_artifacts_at(artifacts, database)
            uri = sqlite_uri(database)
            yield Store(MlflowClient(uri), uri, artifacts, is_locked=True)
