"""Which experiment a sweep goes to, and which one the UI opens on."""

import os

from harness.report.tracking.connection import Store

EXPERIMENT = "colour-harness"
# Without a kind, the UI takes an experiment for one of chat traces.
_KIND = {"mlflow.experimentKind": "custom_model_development"}
_LONGEST_NAME = 200


def experiment_to_write(store: Store) -> str:
    """The id of the experiment that the environment names, or of ours. Made if need be."""
    from mlflow.exceptions import MlflowException

    if chosen := _chosen_id():
        return chosen
    client, name = store.client, _chosen_name() or EXPERIMENT
    found = client.get_experiment_by_name(name)
    if found and found.lifecycle_stage == "active":
        return found.experiment_id
    if found:
        _free_name(store, found.experiment_id, name)
    try:
        return client.create_experiment(name, store.artifacts, _KIND)
    except MlflowException:
        # On a server, a sweep that ended at the same time may have made it.
        if found := client.get_experiment_by_name(name):
            return found.experiment_id
        raise


def experiment_to_show(store: Store) -> str | None:
    """The one that the environment names; else the project's latest sweep's; else ours."""
    client = store.client
    if chosen := _chosen_id():
        return chosen
    if store.is_locked and not _chosen_name():
        ids = [each.experiment_id for each in client.search_experiments()]
        for latest in client.search_runs(ids, "tags.fingerprint != ''", max_results=1):
            return latest.info.experiment_id
    found = client.get_experiment_by_name(_chosen_name() or EXPERIMENT)
    return found.experiment_id if found and found.lifecycle_stage == "active" else None


def _chosen_name() -> str | None:
    return os.environ.get("MLFLOW_EXPERIMENT_NAME")


def _chosen_id() -> str | None:
    return None if _chosen_name() else os.environ.get("MLFLOW_EXPERIMENT_ID")


def _free_name(store: Store, deleted: str, name: str) -> None:
    """A deleted experiment keeps its name, and MLflow renames only active ones."""
    try:
        store.client.restore_experiment(deleted)
        store.client.rename_experiment(
            deleted, f"{name[:_LONGEST_NAME]} (deleted {deleted})"
        )
    finally:
        store.client.delete_experiment(deleted)
