"""Whether threads are held back by the GIL, so that processes would finish sooner."""

from time import perf_counter, process_time
from typing import NamedTuple

_SETTLING = 2.0  # Seconds, in which kernels are loaded and other processes start.
_WINDOW = 1.5
_STARTING_PROCESSES = 3.0
_LEAST_GAIN = 1.25


class Moment(NamedTuple):
    seconds: float
    cpu_seconds: float  # Of all threads together.
    trials_left: int

    @staticmethod
    def now(trials_left: int) -> Moment:
        return Moment(perf_counter(), process_time(), trials_left)


class Pace:
    """It judges by the cores that the threads have kept busy of late."""

    def __init__(self, cores: int, start: Moment) -> None:
        self._cores = cores
        self._settled_at = start.seconds + _SETTLING
        self._since = start

    def favours_processes(self, now: Moment) -> bool:
        """To be asked whenever trials have finished."""
        since = self._since
        if since.seconds < self._settled_at:
            self._since = now
            return False
        seconds = now.seconds - since.seconds
        if seconds < _WINDOW:
            return False
        self._since = now
        busy_share = (now.cpu_seconds - since.cpu_seconds) / seconds / self._cores
        on_threads = seconds * now.trials_left / (since.trials_left - now.trials_left)
        on_processes = _STARTING_PROCESSES + on_threads * busy_share
        return on_threads > _LEAST_GAIN * on_processes
