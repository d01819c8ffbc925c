"""Ending the runs whose process was killed before it could end them."""

import time

from harness.report.tracking.connection import Store
from harness.report.tracking.entries import PARENT_TAG

# With no lock, only age tells. A slower sweep loses nothing: its own ending overrules ours.
_LONGEST_RECORDING = 15 * 60  # Seconds.
_TAGS_OF_A_SWEEP = {"fingerprint", "data_digest"}
_TAGS_OF_A_CELL = {PARENT_TAG, "status", "reason"}


def end_abandoned_runs(store: Store, experiment: str) -> None:
    """Mark them KILLED. Other programs' runs are left alone."""
    client, query = store.client, "attributes.status = 'RUNNING'"
    if store.is_locked:
        experiments = [each.experiment_id for each in client.search_experiments()]
    else:
        experiments = [experiment]
        long_ago = int(1000 * (time.time() - _LONGEST_RECORDING))
        query += f" AND attributes.start_time < {long_ago}"
    for run in client.search_runs(experiments, query):
        tags = set(run.data.tags)
        if tags >= _TAGS_OF_A_SWEEP or tags >= _TAGS_OF_A_CELL:
            # Else it would seem to have run until it was found.
            client.set_terminated(run.info.run_id, "KILLED", run.info.start_time)
