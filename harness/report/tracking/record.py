"""Writing a sweep's runs through MLflow's client."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from harness.report.tracking.abandoned import end_abandoned_runs
from harness.report.tracking.connection import open_store
from harness.report.tracking.entries import PARENT_TAG, Entry, Sweep
from harness.report.tracking.experiments import experiment_to_write

if TYPE_CHECKING:
    from mlflow import MlflowClient

_LONGEST_DATA_NAME = 500


def record(sweep: Sweep) -> str:
    """Returns the parent run's id."""
    with open_store() as store:
        client, experiment = store.client, experiment_to_write(store)
        end_abandoned_runs(store, experiment)
        with _new_run(client, experiment, sweep.parent) as parent:
            for name, table in sweep.tables.items():
                client.log_table(parent, table, f"{name}.json")
            _log_data(client, parent, sweep.data)
            for name in sweep.files:
                subfolder = name.rpartition("/")[0] or None
                client.log_artifact(parent, str(sweep.folder / name), subfolder)
            _log_children(client, experiment, parent, sweep.cells)
    return parent


@contextmanager
def _new_run(client: MlflowClient, experiment: str, entry: Entry) -> Iterator[str]:
    from mlflow.entities import Metric, Param

    info = client.create_run(experiment, run_name=entry.name, tags=entry.tags).info
    run, now = info.run_id, int(1000 * time.time())
    try:
        client.log_batch(
            run,
            params=[Param(key, value) for key, value in entry.params.items()],
            metrics=[
                Metric(key, value, now, 0) for key, value in entry.metrics.items()
            ],
        )
        yield run
        client.set_terminated(run, entry.ending)
    except BaseException as error:
        ending = "FAILED" if isinstance(error, Exception) else "KILLED"
        client.set_terminated(run, ending)
        raise


def _log_children(
    client: MlflowClient, experiment: str, parent: str, cells: list[Entry]
) -> None:
    for cell in cells:
        child = cell._replace(tags=cell.tags | {PARENT_TAG: parent})
        with _new_run(client, experiment, child):
            pass  # It has no files.


def _log_data(client: MlflowClient, run: str, data: dict[str, Any]) -> None:
    """By its name and digest. Like the manifest, it holds no path."""
    from mlflow.entities import Dataset, DatasetInput, InputTag

    dataset = Dataset(
        name=data["name"][:_LONGEST_DATA_NAME],
        digest=data["digest"],
        source_type="code",
        source=json.dumps({"tags": {"credit": data["credit"]}}),
        profile=json.dumps({"num_rows": data["images"]}),
    )
    context = InputTag("mlflow.data.context", "evaluation")
    client.log_inputs(run, [DatasetInput(dataset, [context])])
