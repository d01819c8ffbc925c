"""Applying a model's read options to an array. Exported models include these functions."""

from collections.abc import Sequence

import numpy as np

from harness.jit.types import Array


def apply_read_options(
    values: Array,
    bits: int | None = None,
    linear: bool = False,
    bands: Sequence[int] | None = None,
) -> Array:
    """Convert a file's stored values to sRGB, as the run that made the model did."""
    values = np.atleast_3d(values)
    # With too few bands for that choice, it has been made already.
    if bands and max(bands) <= values.shape[2]:
        values = values[..., [band - 1 for band in bands]]
    is_scaled = values.dtype.kind == "f" and values.max() <= 2
    if bits and not is_scaled and (values.dtype != np.uint8 or bits < 8):
        values = values.astype(np.float32) / np.float32(2**bits - 1)
    if linear:
        if values.dtype.kind == "u":
            values = values / np.float32(256**values.itemsize - 1)
        values = encode_srgb(values)
    return values


def encode_srgb(linear: Array) -> Array:
    """Apply the transfer function of sRGB (IEC 61966-2-1)."""
    curved = 1.055 * linear ** (1 / 2.4) - 0.055
    return np.where(linear <= 0.0031308, 12.92 * linear, curved)


def holds_stored_values(values: Array) -> bool:
    """Return False for floats that could come from `read_image`, which are sRGB already."""
    if values.dtype.kind != "f":
        return True
    return values.shape[2:] not in ((), (1,), (3,)) or bool(values.max() > 2)
