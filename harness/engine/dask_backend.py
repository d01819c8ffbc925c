"""joblib's Dask backend, for a cluster whose workers come and go."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from joblib._dask import DaskDistributedBackend

# joblib keeps two tasks in flight for each, and every task holds a photo.
_FEWEST_WORKERS = 8


class ClusterBackend(DaskDistributedBackend):
    def effective_n_jobs(self, n_jobs: int | None) -> int:
        """More workers may be on their way. Told of one, joblib would work in the client."""
        return max(super().effective_n_jobs(n_jobs), _FEWEST_WORKERS)

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Future[Any]:
        """When Dask gives up on a task, joblib is not told, and would wait for ever."""

        def pass_on_error(done: Future[Any]) -> None:
            if done.exception():
                callback(done.exception())

        future = super().submit(func, callback)
        future.add_done_callback(pass_on_error)
        return future
