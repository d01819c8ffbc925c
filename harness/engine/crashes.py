"""Telling a worker's death from other errors."""

import re
from concurrent.futures import BrokenExecutor, CancelledError

from joblib.externals.loky.process_executor import TerminatedWorkerError


class Crashed(RuntimeError):
    """A cell ended the process that ran it."""


def lost_a_worker(error: Exception) -> bool:
    """It died, or cannot be reached or used."""
    is_dasks = type(error).__module__.startswith("distributed")
    return is_dasks or isinstance(error, BrokenExecutor | CancelledError)


def killed_a_worker(error: Exception) -> bool:
    """It died with a task in hand. Dask is optional, so its error is known by name."""
    is_dasks = type(error).__name__ == "KilledWorker"
    return is_dasks or isinstance(error, TerminatedWorkerError)


def crash_of(error: Exception, when: str) -> Crashed:
    """With the signal or the exit status, which loky gives as in {SIGSEGV(-11)}."""
    ending = re.search(r"\{(\w+\(-?\d+\))", str(error))
    how = f" with {ending[1]}" if ending else ""
    hint = ", perhaps for lack of memory" if "SIGKILL" in how else ""
    return Crashed(f"its worker process died{how} {when}{hint}")
