"""Applying a space that is a formula for one pixel."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from threading import Lock
from typing import Any, get_args

import numpy as np
from numba import carray, types

from harness.core.arrays import FULL_SCALE, deinterleave
from harness.core.cores import by_rows
from harness.jit.compiler import formula, kernel, specialise
from harness.jit.pointer import Pointer, call_at, colour_at, floats_at, pointer_to
from harness.jit.types import Array

# These three are bound by `specialise`.
FORMULA: Any = None
CURVE: Any = None
OPTION_COUNT = 0

# So many pixels stay in the nearest cache from one short loop to the next.
_BLOCK = 1024
_SIGNATURE = types.float32(*[types.int64] * 4, *[types.float32] * 3)


@formula
def _unchanged(value: float) -> float:
    return value


class per_pixel:
    """Turn a formula for one pixel's (r, g, b) into a compiled function of planes.

    A `curve` is a formula that each of r, g and b goes through first.
    """

    def __init__(self, scalar: Callable[..., Any], curve: Any = None) -> None:
        self._scalar = scalar
        self._lock = Lock()
        self._pointers: dict[tuple[Any, ...], Pointer] = {}  # By the options.
        self.curve = curve
        self.channels = len(get_args(scalar.__annotations__["return"]))
        update_wrapper(self, scalar)

    def __call__(self, r: Array, g: Array, b: Array, **options: Any) -> Array:
        return self.of(np.array([r, g, b], np.float32), **options)

    def __reduce__(self) -> str:
        # Other processes import it by name, as they do a function.
        return self._scalar.__name__

    def of(self, planes: Array, **options: Any) -> Array:
        """The space's planes, from (3, H, W) RGB planes."""
        out = np.empty((self.channels, *planes.shape[1:]), np.float32)
        self._convert(planes.reshape(3, -1), np.float32(1), out, options)
        return out

    def of_pixels(self, pixels: Array, **options: Any) -> Array:
        """The space's planes, from (H, W, 3) pixels with no RGB planes in between."""
        out = np.empty((self.channels, *pixels.shape[:2]), np.float32)
        self._convert(pixels.ravel(), FULL_SCALE[pixels.dtype], out, options)
        return out

    def _convert(
        self, source: Array, full_scale: np.float32, out: Array, options: dict[str, Any]
    ) -> None:
        rows = out.reshape(len(out), -1)
        values = tuple(options.values())
        space = self._pointers.get(values) or self._new_pointer(values)
        by_rows(partial(_in_blocks, space, source, full_scale, rows), rows.shape[1])

    def _new_pointer(self, options: tuple[Any, ...]) -> Pointer:
        # If two threads each compiled it, one would hold the address of freed code.
        with self._lock:
            address = self._c_function.address
        self._pointers[options] = pointer_to(address, tuple(map(np.float32, options)))
        return self._pointers[options]

    @cached_property
    def _c_function(self) -> Any:
        return specialise(
            _one_block,
            self._scalar,
            _SIGNATURE,
            CURVE=self.curve or _unchanged,
            OPTION_COUNT=self._scalar.__code__.co_argcount - 3,  # All but r, g and b.
        )


@kernel
def _in_blocks(
    space: Pointer, source: Array, full_scale: float, out: Array, begin: int, end: int
) -> None:
    """The source is either three rows, or one row in which r, g and b alternate."""
    block = np.empty((3, _BLOCK), np.float32)
    for first in range(begin, end, _BLOCK):
        count = min(_BLOCK, end - first)
        if source.ndim == 1:
            deinterleave(source[3 * first : 3 * (first + count)], full_scale, block)
        else:
            start = np.uint64(first)
            for c in range(3):
                for i in range(np.uint64(count)):
                    block[c, i] = source[c, start + i]
        target = np.int64(out.ctypes.data) + first * out.itemsize
        places = np.int64(block.ctypes.data), target, out.shape[1], count
        call_at(space.address, places + space.options)


def _one_block(
    source: int,
    target: int,
    row_length: int,
    count: int,
    option0: float,
    option1: float,
    option2: float,
) -> float:
    """From the address of a block to that of its place in the first row of the output."""
    block = carray(floats_at(source), (3, _BLOCK))
    out = carray(floats_at(target), (3, row_length))
    options = (option0, option1, option2)[:OPTION_COUNT]
    for i in range(count):
        r, g, b = colour_at(block, i)
        block[0, i], block[1, i], block[2, i] = CURVE(r), CURVE(g), CURVE(b)
    for i in range(count):
        colour = FORMULA(block[0, i], block[1, i], block[2, i], *options)
        for c in range(len(colour)):
            out[c, i] = colour[c]
    return 0.0
