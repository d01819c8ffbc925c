"""Applying any distance, whether it is a compiled formula or a function in NumPy."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from harness.core.pairwise import per_pair
from harness.jit.pointer import Pointer, calling_back
from harness.jit.types import Array


class Metric:
    """A distance with its parameters set, for a space of so many channels."""

    def __init__(
        self,
        function: Callable[..., Array],
        options: dict[str, Any],
        channels: int,
        name: str,
    ) -> None:
        self.name = name
        self._function = function
        self._options = options
        self._channels = channels

    def __call__(self, a: Array, b: Array) -> Array:
        """The distances between colours, channels last."""
        is_planar = a.ndim == 2 and a.shape[1] == 3 and a.flags.f_contiguous
        is_compiled = isinstance(self._function, per_pair) and a.dtype == np.float32
        if is_compiled and is_planar and a.flags.writeable and b.shape == (3,):
            return self.to(a.T, b)
        a, b = _broadcast(a[..., : self._channels], b[..., : self._channels])
        result = np.asarray(self._function(a, b, **self._options), np.float32)
        if result.shape != a.shape[:-1]:
            raise ValueError(
                f"A distance must return shape {a.shape[:-1]} here, not {result.shape}."
            )
        if isinstance(self._function, per_pair):
            return result
        if not (np.isfinite(result) & (result >= 0)).all():
            raise ValueError(
                f"The distance {self.name} gave a negative value, NaN or infinity. "
                "Does it divide by 0 on black?"
            )
        return result

    def of_planes(self, a: Array, b: Array) -> Array:
        """The distances between two images of three planes."""
        if isinstance(self._function, per_pair):
            return self._function.of_planes(a, b, **self._options)
        return self(a.transpose(1, 2, 0), b.transpose(1, 2, 0))

    def to(self, flat: Array, colour: Array) -> Array:
        """The distance from each of (3, n) colours to one."""
        colour = colour.astype(np.float32)
        if isinstance(self._function, per_pair):
            return self._function.to(flat, colour, **self._options)
        return self(flat.T, colour)

    def pointer(self) -> AbstractContextManager[Pointer]:
        """For kernels that ask for one distance at a time, with `distance_between`."""
        if isinstance(self._function, per_pair):
            return nullcontext(self._function.pointer(**self._options))
        return calling_back(self)

    def cross(self, planes: Array, dy: int, dx: int, margin: int) -> Array:
        """Two read-only planes: d(p, p + (dy, dx)) and d(p, p + (dx, −dy)).

        They hold every p up to `margin` past each border.
        """
        if isinstance(self._function, per_pair):
            out = self._function.cross(planes, dy, dx, margin, **self._options)
        else:
            out = self._cross_in_numpy(planes, dy, dx, margin)
        out.setflags(write=False)
        return out

    def _cross_in_numpy(self, planes: Array, dy: int, dx: int, margin: int) -> Array:
        height = planes.shape[1] + 2 * margin
        width = planes.shape[2] + 2 * margin
        reach = max(dy, dx)
        far = margin + reach
        padded = np.pad(planes, ((0, 0), (margin, far), (far, far)), mode="edge")

        def shifted(down: int, right: int) -> Array:
            left = reach + right
            return padded[:, down : down + height, left : left + width]

        here = shifted(0, 0)
        straight = self.of_planes(here, shifted(dy, dx))
        turned = self.of_planes(here, shifted(dx, -dy))
        return np.ascontiguousarray([straight, turned])


def _broadcast(a: Array, b: Array) -> tuple[Array, Array]:
    """Read-only views of one shape."""
    shape = np.broadcast_shapes(a.shape, b.shape)
    return np.broadcast_to(a, shape), np.broadcast_to(b, shape)
