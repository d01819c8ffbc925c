"""Photos as planes, over which loops vectorise.

Planes are contiguous float32 arrays of shape (channels, height, width).
"""

import numpy as np
from numba import carray
from numpy.typing import ArrayLike

from harness.errors import UsageError
from harness.jit.compiler import inline, kernel
from harness.jit.pointer import floats_at
from harness.jit.types import Array

FULL_SCALE: dict[np.dtype, np.float32] = {
    np.dtype(np.uint8): np.float32(255),
    np.dtype(np.uint16): np.float32(65535),
    np.dtype(np.float32): np.float32(1),
}
# Resizing or converting a float image leaves it this far outside [0, 1].
_ROUNDING = 1e-4


def as_pixels(image: ArrayLike) -> Array:
    """An (H, W, 3) or grey (H, W) image as contiguous (H, W, 3).

    The result is uint8, uint16, or float32 in [0, 1].
    """
    pixels = np.asarray(image)
    if pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] == 1):
        pixels = np.repeat(np.atleast_3d(pixels), 3, axis=2)
    if pixels.ndim != 3 or pixels.shape[2] != 3 or pixels.size == 0:
        raise UsageError(
            f"Expected an image of shape (H, W, 3) or (H, W), not {np.shape(image)}."
        )
    if pixels.dtype.kind == "f":
        pixels = _within_range(np.ascontiguousarray(pixels, np.float32))
    elif pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise UsageError(
            "Expected an image of uint8, uint16 or float in [0, 1], "
            f"not {pixels.dtype}."
        )
    # numba would compile each kernel again for an array that is read-only.
    if pixels.flags.carray and pixels.dtype.isnative:
        return pixels
    return np.array(pixels, pixels.dtype.type, order="C")


def _within_range(pixels: Array) -> Array:
    if not _any_out_of_range(pixels.ravel()):
        return pixels
    low, high = pixels.min(), pixels.max()
    if not np.isfinite([low, high]).all():
        raise UsageError(
            "Expected a float image in [0, 1], but it holds NaN or infinity."
        )
    if low < -_ROUNDING or high > 1 + _ROUNDING:
        raise UsageError(
            f"Expected a float image in [0, 1], but it runs from {low:g} to {high:g}. "
            "If it is on the scale 0 to 255, divide it by 255."
        )
    return pixels.clip(0, 1)


@kernel
def _any_out_of_range(values: Array) -> bool:
    found = False
    for i in range(len(values)):
        in_range = (values[i] >= 0) & (values[i] <= 1)  # False for NaN too.
        found |= not in_range
    return found


def as_planes(image: ArrayLike) -> Array:
    """The RGB planes, in [0, 1], of any image that `as_pixels` takes."""
    return planes_of(as_pixels(image))


def planes_of(pixels: Array) -> Array:
    """The RGB planes, in [0, 1], of what `as_pixels` returns."""
    planes = np.empty((3, *pixels.shape[:2]), np.float32)
    deinterleave(pixels.ravel(), FULL_SCALE[pixels.dtype], planes.reshape(3, -1))
    return planes


@kernel
def deinterleave(values: Array, full_scale: float, out: Array) -> None:
    """Deal r, g, b, r, g, b, … out to three rows, and divide by the full scale."""
    for i in range(len(values) // 3):
        for c in range(3):
            out[c, i] = np.float32(values[3 * i + c]) / full_scale


@inline
def row(window: Array, y: int) -> Array:
    """A row of a window on a float32 plane.

    Unlike ``window[y]``, it is typed as contiguous, so that loops over it vectorise.
    """
    address = np.int64(window.ctypes.data) + y * window.strides[0]
    return carray(floats_at(address), window.shape[1])


def three_channels(planes: Array) -> Array:
    """Fill up with channels of zeros, which change no built-in distance."""
    if len(planes) == 3:
        return planes
    zeros = np.zeros((3 - len(planes), *planes.shape[1:]), np.float32)
    return np.concatenate([planes, zeros])


def bordered(planes: Array, margin: int = 1) -> Array:
    """A plane, or a stack of planes, with its edge pixels repeated on all sides."""
    unpadded_axes = [(0, 0)] * (planes.ndim - 2)
    sides = (margin, margin)
    return np.pad(planes, [*unpadded_axes, sides, sides], mode="edge")
