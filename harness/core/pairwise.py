"""Applying a distance that is a formula for one pair of colours."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from threading import Lock
from typing import Any

import numpy as np

from harness.core.arrays import deinterleave, three_channels
from harness.core.filters import clamp
from harness.jit.compiler import inline, specialise
from harness.jit.pointer import SIGNATURE, Pointer, colour_at, pointer_to
from harness.jit.types import Array, Colour

# These two are bound by `specialise`.
FORMULA: Any = None
OPTION_COUNT = 0


class per_pair:
    """Turn a formula for two colours, each three floats, into a compiled distance."""

    def __init__(self, scalar: Callable[..., float]) -> None:
        self._scalar = scalar
        self._lock = Lock()
        update_wrapper(self, scalar)

    def __call__(self, a: Array, b: Array, **options: float) -> Array:
        """The distances between two arrays of colours of one shape, channels last."""
        distances = self.of_planes(_as_rows(a), _as_rows(b), **options)
        return distances.reshape(a.shape[:-1])

    def __reduce__(self) -> str:
        # Other processes import it by name, as they do a function.
        return self._scalar.__name__

    def of_planes(self, a: Array, b: Array, **options: float) -> Array:
        """The distances between two arrays of colours of one shape, channels first."""
        out = np.empty(a.shape[1:], np.float32)
        self._pair_loop(
            a.reshape(3, -1), b.reshape(3, -1), out.reshape(-1), _as_floats(options)
        )
        return out

    def to(self, flat: Array, colour: Array, **options: float) -> Array:
        """The distance from each of (3, n) colours to one."""
        out = np.empty(flat.shape[1], np.float32)
        self._against_loop(flat, tuple(colour), out, _as_floats(options))
        return out

    def cross(
        self, planes: Array, dy: int, dx: int, margin: int, **options: float
    ) -> Array:
        """The two planes of `Metric.cross`."""
        _, height, width = planes.shape
        out = np.empty((2, height + 2 * margin, width + 2 * margin), np.float32)
        self._neighbour_loop(planes, dy, dx, margin, out, _as_floats(options))
        return out

    def pointer(self, **options: float) -> Pointer:
        # If two threads each compiled it, one would hold the address of freed code.
        with self._lock:
            address = self._c_function.address
        return pointer_to(address, _as_floats(options))

    @cached_property
    def _pair_loop(self) -> Any:
        return specialise(_each_pair, self._scalar)

    @cached_property
    def _against_loop(self) -> Any:
        return specialise(_each_against, self._scalar)

    @cached_property
    def _neighbour_loop(self) -> Any:
        return specialise(_each_neighbour, self._scalar)

    @cached_property
    def _c_function(self) -> Any:
        option_count = self._scalar.__code__.co_argcount - 2  # All but the two colours.
        return specialise(_one_pair, self._scalar, SIGNATURE, OPTION_COUNT=option_count)


def _as_rows(colours: Array) -> Array:
    """(3, n) float32, from channels last."""
    channels = colours.shape[-1]
    if channels == 3 and colours.flags.c_contiguous and colours.dtype == np.float32:
        rows = np.empty((3, colours.size // 3), np.float32)
        deinterleave(colours.ravel(), np.float32(1), rows)
        return rows
    planes = np.array(np.moveaxis(colours, -1, 0), np.float32, order="C")
    return three_channels(planes.reshape(channels, -1))


def _as_floats(options: dict[str, float]) -> tuple[np.float32, ...]:
    return tuple(map(np.float32, options.values()))


def _each_pair(a: Array, b: Array, out: Array, options: tuple[float, ...]) -> None:
    for i in range(len(out)):
        out[i] = FORMULA(colour_at(a, i), colour_at(b, i), *options)


def _each_against(
    flat: Array, colour: Colour, out: Array, options: tuple[float, ...]
) -> None:
    for i in range(len(out)):
        out[i] = FORMULA(colour_at(flat, i), colour, *options)


def _one_pair(
    a0: float,
    a1: float,
    a2: float,
    b0: float,
    b1: float,
    b2: float,
    option0: float,
    option1: float,
    option2: float,
) -> float:
    options = (option0, option1, option2)[:OPTION_COUNT]
    return FORMULA((a0, a1, a2), (b0, b1, b2), *options)


@inline
def _pixel(planes: Array, y: Any, x: Any) -> Colour:
    return planes[0, y, x], planes[1, y, x], planes[2, y, x]


def _each_neighbour(
    planes: Array,
    down: int,
    right: int,
    margin: int,
    out: Array,
    options: tuple[float, ...],
) -> None:
    """Compare each pixel with the one at an offset, and at that offset turned 90°."""
    _, height, width = planes.shape
    offsets = (down, right), (right, -down)
    for row in range(out.shape[1]):
        for turn, (dy, dx) in enumerate(offsets):
            y = clamp(row - margin, height)
            other_y = clamp(row - margin + dy, height)

            # The inner columns need no clamping. Unsigned indices spare the test for
            # negative ones, which would stop the loop from vectorising.
            first_inner = min(max(-dx, 0), width)
            inner_count = max(width - abs(dx), 0)
            start = np.uint64(first_inner)
            other_start = np.uint64(max(dx, 0))
            out_start = np.uint64(margin + first_inner)
            for i in range(np.uint64(inner_count)):
                a = _pixel(planes, y, start + i)
                b = _pixel(planes, other_y, other_start + i)
                out[turn, row, out_start + i] = FORMULA(a, b, *options)

            # The columns to their left, and then those to their right.
            for outer in range(out.shape[2] - inner_count):
                column = outer if outer < margin + first_inner else outer + inner_count
                a = _pixel(planes, y, clamp(column - margin, width))
                b = _pixel(planes, other_y, clamp(column - margin + dx, width))
                out[turn, row, column] = FORMULA(a, b, *options)
