"""Sharing one large photo among the cores."""

import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise

import numba

_LEAST_PIXELS = 1 << 19  # For a thread. With fewer, starting it costs much of its gain.
_allowed: ContextVar[int | None] = ContextVar("cores", default=None)


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """Let the calls in this block, on this thread, use so many."""
    token = _allowed.set(count)
    try:
        yield
    finally:
        _allowed.reset(token)


def for_each[T](work: Callable[[T], object], parts: Iterable[T]) -> None:
    """Do work whose parts write to different places, on the cores that this thread may use."""
    parts = list(parts)
    threads = min(_cores(), len(parts)) if len(parts) > 1 else 1
    if threads == 1:
        for part in parts:
            work(part)
        return
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, parts))


def by_rows(work: Callable[[int, int], object], height: int, width: int = 1) -> None:
    """Call ``work(top, bottom)`` on spans that cover all rows. A small photo is one span."""
    most = height * width // _LEAST_PIXELS
    if most < 2:
        work(0, height)
        return
    count = min(_cores(), most, height)
    ends = [height * span // count for span in range(count + 1)]
    for_each(lambda span: work(*span), pairwise(ends))


def _cores() -> int:
    """A worker thread or process has siblings, which are busy with the other cores."""
    if allowed := _allowed.get():
        return allowed
    is_main_thread = threading.current_thread() is threading.main_thread()
    is_alone = is_main_thread and multiprocessing.parent_process() is None
    return int(numba.config.NUMBA_NUM_THREADS) if is_alone else 1
