"""One page of an image file: its stored numbers, and what the file says they mean."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from harness.jit.types import Array

# "light" is grey, RGB or any other bands in which more is brighter.
Model = Literal["light", "white_is_zero", "cmyk", "cielab", "icclab"]


@dataclass(frozen=True)
class Page:
    values: Array  # (H, W, bands), upright and without alpha.
    alpha: Array | None = None  # (H, W)
    palette: Array | None = None  # (n, 3) uint8, if the values are indices into it.
    model: Model = "light"
    full_scale: int | None = None  # The largest possible value, if the file gives it.
    profile: bytes | None = None  # ICC.
    exif: bytes | None = None
    cicp: tuple[int, int] | None = None  # Primaries and transfer, by ITU-T H.273.
    is_premultiplied: bool = False
    is_lossy: bool = False
    is_frame: bool = False  # A moment or a depth, and so not a channel.


def split_alpha(values: Array, has_alpha: bool) -> tuple[Array, Array | None]:
    """(H, W, bands), and the last band apart if it is alpha."""
    values = np.atleast_3d(values)
    return (values[..., :-1], values[..., -1]) if has_alpha else (values, None)


def upright(values: Array, orientation: int) -> Array:
    """Undo an EXIF or TIFF orientation, which runs from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values
