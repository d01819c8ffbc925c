"""Work that the trials on one photo share, and what each would have cost alone."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from time import perf_counter
from typing import Any


@dataclass(slots=True)
class _Work:
    value: Any
    own_seconds: float  # Without those of the shared values that went into it.
    shared_seconds: dict[int, float]  # Of each of those, by serial number.
    key: object = None


class Shared:
    """Values in slots. A slot keeps only its latest, so memory does not grow with the grid."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, _Work] = {}
        self._used: dict[int, float] = {}  # By the computation that is under way.
        self._seconds_on_shared = 0.0
        self._serial = 0

    def get[T](self, slot: Hashable, key: object, compute: Callable[[], T]) -> T:
        """The value of `compute`, which runs only if the slot holds none for `key`."""
        work = self._slots.get(slot)
        if work is None or work.key != key:
            # Its memory, still in the CPU's cache, goes to the new value.
            del work
            self._slots.pop(slot, None)
            work = self._measure(compute)
            self._seconds_on_shared += work.own_seconds
            self._serial += 1
            work.shared_seconds[self._serial] = work.own_seconds
            work.key = key
            self._slots[slot] = work
        self._used.update(work.shared_seconds)
        return work.value

    def timed[T](self, compute: Callable[[], T]) -> tuple[T, float]:
        """The value, and the seconds that it would take with nothing shared."""
        work = self._measure(compute)
        return work.value, work.own_seconds + sum(work.shared_seconds.values())

    def _measure(self, compute: Callable[[], Any]) -> _Work:
        used_outside = self._used
        self._used = {}
        shared_before = self._seconds_on_shared
        start = perf_counter()
        try:
            value = compute()
            elapsed = perf_counter() - start
            on_shared = self._seconds_on_shared - shared_before
            return _Work(value, elapsed - on_shared, self._used)
        finally:
            self._used = used_outside
