"""Processes beside a run, for Python that would hold the GIL for seconds.

They import their slow library while the run is busy, and stay for a while after it, so that
a notebook's next run finds them ready.
"""

import gc
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from threading import Thread
from typing import Any

from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

Prepare = Callable[[], object]

_IDLE_SECONDS = 300
_PARENT_POLL_SECONDS = 0.2


class _ProcessPool:
    """A loky executor whose workers can be terminated while calls are queued.

    loky's own ``shutdown(kill_workers=True)`` raises in its manager thread in that case, so
    the workers watch a pipe and exit when it becomes readable.
    """

    def __init__(self, prepare: Prepare, worker_count: int) -> None:
        stop_receiver, self._stop_sender = multiprocessing.Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(
            worker_count,
            timeout=_IDLE_SECONDS,
            initializer=_initialize_worker,
            initargs=(os.getpid(), stop_receiver, prepare),
            env={"OPENBLAS_NUM_THREADS": "1"},
        )
        self.start_workers()

    def start_workers(self) -> bool:
        """Start any idle workers, and return False if a worker has been killed."""
        try:
            self.executor.submit(os.getpid)
        except BrokenExecutor:
            return False
        return True

    def terminate(self) -> None:
        self._stop_sender.send(None)
        self.executor.shutdown()


_pools: dict[tuple[Prepare, int], _ProcessPool] = {}


@dataclass(frozen=True)
class Background:
    """With no pool, work is done in this process, once its result is asked for."""

    pool: ProcessPoolExecutor | None = None

    def submit[T](self, function: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        """Start a call. What is returned waits for its result."""
        call = partial(function, *arguments)
        if self.pool is None:
            return call
        return self.pool.submit(_call_as_in, Path.cwd(), dict(os.environ), call).result


@contextmanager
def in_background(prepare: Prepare, count: int) -> Iterator[Background]:
    """So many processes, each of which first calls `prepare`. An error ends them at once."""
    if count < 1 or not may_start_processes():
        yield Background()
        return
    key = prepare, count
    if key not in _pools or not _pools[key].start_workers():
        _pools[key] = _ProcessPool(prepare, count)
    try:
        yield Background(_pools[key].executor)
    except BaseException:
        if pool := _pools.pop(key, None):
            pool.terminate()
        raise


def cores_for(jobs: int) -> int:
    """Those that so many workers can keep busy. As in joblib, −1 is all and −2 all but one."""
    cores = cpu_count()
    return min(jobs, cores) if jobs > 0 else max(cores + 1 + jobs, 1)


def may_start_processes() -> bool:
    """The workers of a `multiprocessing.Pool` may not."""
    return not multiprocessing.current_process().daemon


def exit_with_parent(parent_pid: int, stop_receiver: Connection | None = None) -> None:
    """Exit this process when its parent dies or `stop_receiver` becomes readable."""
    receivers = [stop_receiver] if stop_receiver else []

    def wait_and_exit() -> None:
        while os.getppid() == parent_pid and not wait(receivers, _PARENT_POLL_SECONDS):
            pass
        os._exit(1)

    Thread(target=wait_and_exit, daemon=True).start()


def _initialize_worker(
    parent_pid: int, stop_receiver: Connection, prepare: Prepare
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    exit_with_parent(parent_pid, stop_receiver)
    # The collector would walk all of a library's objects, again and again.
    gc.disable()
    prepare()
    gc.freeze()
    gc.enable()


def _call_as_in[T](
    folder: Path, environment: dict[str, str], call: Callable[[], T]
) -> T:
    """The parent may have moved, or changed its settings, since this process started."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    return call()
