"""The part of an exported model that reads its input as the run did."""

import inspect
from collections.abc import Mapping
from typing import Any

from harness.core.inputs import convert_pil_image
from harness.core.stored_values import apply_read_options, holds_stored_values
from harness.results.export.source import Source

READER_NAMES = (
    "read_image",
    "to_srgb",
    "to_8_bits",
    "convert_pil_image",
    "READ_OPTIONS",
)

_READ_WITH_PILLOW = '''\
def read_image(path):
    """Read a file upright and in sRGB, through its colour profile. This needs Pillow."""
    from PIL import ExifTags, Image, ImageOps

    with Image.open(path) as image:
        exif = image.getexif()
        space = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        is_adobe_rgb = space == 2 or (space == 0xFFFF and b"R03" in image.info.get("exif", b""))
        if is_adobe_rgb and "icc_profile" not in image.info:
            raise ValueError(f"{path} is Adobe RGB with no profile. Use harness.read_image.")
        return to_srgb(ImageOps.exif_transpose(image))'''
_READ_WITH_HARNESS = '''\
def read_image(path):
    """Read a file with the run's options. This needs colour-harness, which arrays do not."""
    import harness

    return harness.read_image(path, **READ_OPTIONS)'''
_APPLY_READ_OPTIONS = """\
    # Integers are a file's stored values, and floats are from read_image, unless stated.
    if stored or (stored is None and holds_stored_values(values)):
        values = apply_read_options(values, **READ_OPTIONS)
"""
_TO_SRGB = '''\
def to_srgb(image, stored=None):
    """Return (H, W, 3) sRGB, as uint8 or as float32 in [0, 1]."""
    if isinstance(image, str) or hasattr(image, "__fspath__"):
        return read_image(image)
    values = {to_array}
{apply_read_options}\
    values = np.atleast_3d(values)
    if values.dtype.kind == "u" and values.itemsize == 2:
        values = values / np.float32(65535)
    is_unit = values.dtype.kind == "f" and -1e-4 <= values.min() <= values.max() <= 1.0001
    if values.shape[2:] not in ((1,), (3,)) or not (is_unit or values.dtype == np.uint8):
        raise ValueError(
            "Expected (H, W, 3) of uint8, uint16, or float in [0, 1], "
            f"not {{values.shape}} of {{values.dtype}}."
        )
    values = values.clip(0, 1).astype(np.float32) if is_unit else values
    return np.broadcast_to(values, (*values.shape[:2], 3))'''
_TO_8_BITS = '''\
def to_8_bits(rgb):
    """Round what to_srgb returns to uint8."""
    return rgb if rgb.dtype == np.uint8 else np.rint(255 * rgb).astype(np.uint8)'''


def write_reader(source: Source, read_options: Mapping[str, Any]) -> list[str]:
    """Return the source of `read_image` and `to_srgb`, and add their helpers to `source`."""
    if read_options:  # Pillow cannot read deep or multi-band files.
        source.add(holds_stored_values)
        source.add(apply_read_options)
        source.constants.append(f"READ_OPTIONS = {dict(read_options)!r}")
        to_srgb = _TO_SRGB.format(
            to_array="np.asarray(image)", apply_read_options=_APPLY_READ_OPTIONS
        )
        return [_READ_WITH_HARNESS, to_srgb, _TO_8_BITS]
    to_srgb = _TO_SRGB.format(
        to_array='convert_pil_image(image) if hasattr(image, "getbands") else np.asarray(image)',
        apply_read_options="",
    )
    converter = inspect.getsource(convert_pil_image).replace(": Any) -> Array", ")")
    return [_READ_WITH_PILLOW, to_srgb, _TO_8_BITS, converter.rstrip()]
