"""Where trials run: joblib's threads, its processes, or a Dask cluster through its backend."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from pickle import PicklingError
from typing import Any, Literal

from joblib import effective_n_jobs, parallel_config
from threadpoolctl import threadpool_limits

from harness.core.cores import using_cores
from harness.core.parameters import checked
from harness.data.dataset import Item, Sample
from harness.engine.background import cores_for, exit_with_parent
from harness.engine.file_reads import start_recording
from harness.engine.pickling import prepare_for_pickling
from harness.errors import UsageError

Backend = Literal["auto", "threads", "processes"]
_PATIENCE = 60  # Seconds for a scheduler that was started with us to come up.
_WAIT_FOR_WORKERS = 600  # Seconds, for the first.


@dataclass(frozen=True)
class Workers:
    jobs: int = -1
    backend: Backend = "auto"
    scheduler: str | None = None

    def __post_init__(self) -> None:
        checked("--backend", self.backend, Backend)
        if self.jobs == 0:
            raise UsageError("--jobs must be a number of workers, or -1 for all cores.")

    @property
    def cores(self) -> int:
        """Those of this machine that the workers can keep busy."""
        return cores_for(self.jobs)

    @contextmanager
    def started(self) -> Iterator[int]:
        """Configure joblib, and give the number of workers to share the work among."""
        with ExitStack() as stack:
            if self.scheduler:
                cluster = stack.enter_context(_connect(self.scheduler))
                config = parallel_config(cluster, n_jobs=-1)
            elif self.backend == "processes":
                config = parallel_config(
                    "loky",
                    n_jobs=self.jobs,
                    initializer=_initialize_worker,
                    # joblib reuses its processes only while these are unchanged.
                    initargs=(os.getpid(), Path.cwd()),
                )
            else:
                config = parallel_config("threading", n_jobs=self.jobs)
            stack.enter_context(config)
            stack.enter_context(threadpool_limits(1))
            stack.enter_context(using_cores(1))  # A lone worker runs on this thread.
            yield max(effective_n_jobs(None), 1)

    def check_sendable(self, work: object) -> None:
        """Dask would wait for ever on a task that it cannot pickle."""
        if self.backend != "processes" and not self.scheduler:
            return
        try:
            prepare_for_pickling(work)
        except (TypeError, PicklingError) as error:
            raise UsageError(
                f"A method cannot be sent to other processes: {error}. "
                "Build that object inside the method, or use --backend threads."
            ) from None

    def loader(self, item: Item) -> Callable[[], Sample]:
        """A cluster's workers may not see the data, so they are sent it."""
        return _Parcel(item.load()) if self.scheduler else item.load


def _initialize_worker(parent_pid: int, working_directory: Path) -> None:
    os.chdir(working_directory)
    start_recording()  # A user's classifier is fitted here before any trial runs.
    exit_with_parent(parent_pid)


@dataclass(frozen=True)
class _Parcel:
    """Dask takes this for small, and keeps it in the task. Scattered data dies with a worker."""

    sample: Sample

    def __call__(self) -> Sample:
        return self.sample


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    """Gives the backend for joblib."""
    try:
        from dask import config
        from distributed import Client

        from harness.engine.dask_backend import ClusterBackend
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask. Install this package with its [dask] extra."
        ) from None
    try:
        if address.endswith(".json"):
            _wait_for_file(address)
            client = Client(scheduler_file=address, timeout=_PATIENCE)
        else:
            client = Client(address, timeout=15)
    except UsageError:
        raise
    except (OSError, ValueError) as error:
        raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
    # Tasks carry their pixels on purpose, so Dask's advice to scatter them is of no use.
    quiet = {"distributed.admin.large-graph-warning-threshold": "1 TB"}
    with client, config.set(quiet):
        yield ClusterBackend(client=client, wait_for_workers_timeout=_WAIT_FOR_WORKERS)


def _wait_for_file(address: str) -> None:
    """Dask would wait for it for ever, whatever its timeout."""
    deadline = time.monotonic() + _PATIENCE
    while not Path(address).exists():
        if time.monotonic() > deadline:
            raise UsageError(
                f"No Dask scheduler has written {address} in {_PATIENCE} s. "
                "Check its --scheduler-file."
            )
        time.sleep(0.1)
