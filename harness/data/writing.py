"""Encoding maps and pictures as files."""

from io import BytesIO

import numpy as np
import pyvips
from PIL import Image

from harness.core.classes import Classes
from harness.data.layers import BLACK_AND_WHITE
from harness.jit.types import Array

_SMALL_SIDE = 512


def encode_picture(picture: Array, lossy: bool, small: bool = False) -> bytes:
    """An (H, W, 3) or (H, W) uint8 picture as WebP, at its own size unless it is to be small."""
    image, webp = Image.fromarray(picture), BytesIO()
    if small:
        image.thumbnail((_SMALL_SIDE, _SMALL_SIDE))
    # The quickest method saves a third of the time, for a tenth more bytes.
    image.save(webp, "WEBP", lossless=not lossy, quality=80 if lossy else 20, method=0)
    return webp.getvalue()


def decode_picture(webp: bytes) -> Array:
    """(H, W, 3) uint8."""
    return np.array(Image.open(BytesIO(webp)))


def encode_map(values: Array) -> tuple[str, bytes]:
    """The suffix and content of the smallest plain file that holds a map.

    Edges are white on black. Strengths in [0, 1] take 16 bits, and labels 8 if they fit.
    """
    if values.dtype == bool:
        return ".png", _png(values * np.uint8(255))
    if values.dtype.kind == "f":
        return ".png", _png(np.rint(65535 * values).astype(np.uint16))
    if values.max() <= 65535:
        return ".png", _png(values.astype(np.min_scalar_type(values.max())))
    return ".npy", _npy(values)


def encode_classes(indices: Array, classes: Classes) -> tuple[str, bytes]:
    """In the truth's own values, and with its palette if it had one."""
    values = classes.own_values.take(indices, axis=0)
    if values.dtype not in (np.uint8, np.uint16):
        return ".npy", _npy(values)
    if not classes.palette:
        return ".png", _png(values)
    palette = np.zeros((classes.own_values.max() + 1, 3), np.uint8)
    palette[classes.own_values] = classes.palette
    if palette.tolist() == BLACK_AND_WHITE.tolist():
        image = Image.fromarray(values > 0)
    else:
        image = Image.fromarray(values)
        image.putpalette(palette.tobytes())
    buffer = BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return ".png", buffer.getvalue()


def _npy(values: Array) -> bytes:
    buffer = BytesIO()
    np.save(buffer, values)
    return buffer.getvalue()


def _png(values: Array) -> bytes:
    kinds = ("b-w", "grey16") if values.ndim == 2 else ("srgb", "rgb16")
    interpretation = kinds[values.itemsize - 1]
    image = pyvips.Image.new_from_array(values, interpretation=interpretation)
    return image.pngsave_buffer(compression=3)
