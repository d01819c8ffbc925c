"""From a photo's stored numbers to sRGB. Each step adds what it did to `readings`."""

from contextlib import suppress

import numpy as np
import pyvips
from PIL import ExifTags, Image

from harness.core.arrays import FULL_SCALE, as_pixels
from harness.core.stored_values import encode_srgb
from harness.data.formats.page import Page
from harness.data.options import Reading
from harness.errors import UsageError
from harness.jit.types import Array

# The colour space in an ICC profile's header, for each number of bands.
_PROFILE_SPACES = {1: b"GRAY", 3: b"RGB ", 4: b"CMYK"}
# Codes of ITU-T H.273. Viewers show the first two sets as sRGB.
_SRGB_PRIMARIES = (1, 2, 5, 6)
_SRGB_TRANSFERS = (1, 2, 6, 13, 14, 15)
_P3_PRIMARIES = 12


def in_srgb(page: Page, reading: Reading, readings: list[str]) -> Array:
    """(H, W, 3), as `as_pixels` gives them."""
    if page.model in ("cielab", "icclab"):
        return as_pixels(_from_lab(page, readings))
    values = _at_full_scale(page, reading.bits, readings)
    if page.model == "white_is_zero":
        values = values.dtype.type(FULL_SCALE[values.dtype]) - values
    if page.is_premultiplied and page.alpha is not None:
        values = _unpremultiplied(values, page.alpha)
    if profile := _profile(page, readings):
        return as_pixels(_through_profile(values, profile))
    if reading.linear:
        readings.append("read as linear light, by data.linear")
        return as_pixels(encode_srgb(values / FULL_SCALE[values.dtype]))
    if page.values.dtype.kind == "f":
        readings.append("floats read as sRGB; data.linear=true reads linear light")
    return as_pixels(values)


def bits_used(page: Page, reading: Reading) -> int | None:
    """The bits that its largest value needs, if nothing says how many of 16 are used."""
    is_open = page.full_scale is None and reading.bits is None and page.model == "light"
    if is_open and page.values.dtype == np.uint16:
        return int(page.values.max()).bit_length()
    return None


def _at_full_scale(page: Page, bits: int | None, readings: list[str]) -> Array:
    """uint8, uint16 or float32, with white at the top of the type's range."""
    values, top = page.values, page.full_scale
    if values.dtype == bool:
        return values * np.uint8(255)
    source = "as their files say"
    if top is None and bits is not None and _could_use(values, bits):
        top, source = 2**bits - 1, "by data.bits"
        if values.max() > top:
            raise UsageError(
                f"it holds the value {values.max():g}, which is more than data.bits={bits} "
                f"allows. Set data.bits={_bits_needed(values)} or more."
            )
    if top is None:
        return _at_own_scale(values)
    if top == FULL_SCALE.get(values.dtype):
        return values
    if values.min() < 0:
        raise _negative(values)
    readings.append(f"read on a scale of 0 to {top}, {source}")
    return _at_own_scale(values.astype(np.float32) / np.float32(top))


def _could_use(values: Array, bits: int) -> bool:
    """Whether data.bits applies. A folder of deep photos may hold ordinary ones too."""
    if values.dtype.kind == "f":
        return bool(values.max() > 2)
    return values.dtype != np.uint8 or bits < 8


def _at_own_scale(values: Array) -> Array:
    if values.dtype in (np.uint8, np.uint16):
        return values
    if not np.isfinite(values).all():
        raise UsageError("it holds NaN or infinity. Replace them, and save it again.")
    if values.dtype.kind != "f":
        if values.min() < 0:
            raise _negative(values)
        raise UsageError(
            f"it holds {values.dtype} values up to {values.max()}, and does not say "
            f"which is white. Give its depth, such as data.bits={_bits_needed(values)}."
        )
    if values.max() > 2:
        raise UsageError(
            f"it holds floats up to {values.max():g}, and white should be 1. Give its "
            f"depth, such as data.bits={_bits_needed(values)}, or tone-map it if it is HDR."
        )
    if values.shape[2] == 3:
        return as_pixels(values)
    # As one wide band, since as_pixels would make three of one, and refuse four.
    in_range = as_pixels(values.reshape(len(values), -1))[..., 0]
    return in_range.reshape(values.shape)


def _bits_needed(values: Array) -> int:
    return max(int(np.ceil(values.max())).bit_length(), 8)


def _negative(values: Array) -> UsageError:
    return UsageError(
        f"it holds values down to {values.min():g}, so black is not known. "
        "Rescale it, and save it with 8 or 16 unsigned bits."
    )


def _unpremultiplied(values: Array, alpha: Array) -> Array:
    cover = (alpha / FULL_SCALE.get(alpha.dtype, 1))[..., None]
    light = values / FULL_SCALE[values.dtype] / np.where(cover > 0, cover, 1)
    return light.clip(0, 1).astype(np.float32)


def _profile(page: Page, readings: list[str]) -> bytes | str | None:
    """An ICC profile, the name of one that libvips has, or None for sRGB."""
    bands = page.values.shape[2]
    if page.profile:
        if _fits(page.profile, bands):
            readings.append("converted to sRGB by their colour profiles")
            return page.profile
        readings.append("read without their colour profiles, which are broken or unfit")
    if page.model == "cmyk":
        readings.append("converted from CMYK by a generic profile")
        return "cmyk"
    if page.exif and bands == 3 and _says_adobe_rgb(page.exif):
        import imagecodecs

        readings.append("read as Adobe RGB, as their EXIF says")
        return imagecodecs.cms_profile("adobergb")
    primaries, transfer = page.cicp or (_SRGB_PRIMARIES[0], _SRGB_TRANSFERS[0])
    if transfer not in _SRGB_TRANSFERS or primaries not in (
        *_SRGB_PRIMARIES,
        _P3_PRIMARIES,
    ):
        raise UsageError(
            "its colours are HDR or of a wide gamut, with no ICC profile. "
            "Export it in sRGB as PNG or TIFF."
        )
    if primaries == _P3_PRIMARIES and bands == 3:
        readings.append("read as Display P3, as their files say")
        return "p3"
    return None


def _fits(profile: bytes, bands: int) -> bool:
    """By its header. libvips would pass over one that does not, and say nothing."""
    size, space, signature = int.from_bytes(profile[:4]), profile[16:20], profile[36:40]
    is_whole = signature == b"acsp" and size <= len(profile)
    is_grey_as_rgb = bands == 1 and space == b"RGB "
    return is_whole and (space == _PROFILE_SPACES[bands] or is_grey_as_rgb)


def _says_adobe_rgb(data: bytes) -> bool:
    """By DCF's rule: an uncalibrated ColorSpace, with the index R03. Some cameras write 2."""
    with suppress(Exception):  # A viewer shows a photo whose EXIF is broken.
        exif = Image.Exif()
        exif.load(data)
        space = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        if space in (1, 2):
            return space == 2
        index = exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex)
        return index == "R03"
    return False


def _through_profile(values: Array, profile: bytes | str) -> Array:
    is_grey = profile[16:20] == b"GRAY"
    if isinstance(profile, bytes) and is_grey and values.dtype != np.uint8:
        return _through_grey_profile(values, profile)
    if values.dtype == np.float32:  # libvips would take floats to run to 255.
        values = np.rint(values * 65535).astype(np.uint16)
    if profile[16:20] == b"RGB ":
        values = as_pixels(values)
    is_deep = values.dtype == np.uint16
    kinds = {1: ("b-w", "grey16"), 3: ("srgb", "rgb16"), 4: ("cmyk", "cmyk")}
    kind = kinds[values.shape[2]][is_deep]
    image = pyvips.Image.new_from_array(values, interpretation=kind)
    depth = 16 if is_deep else 8
    if isinstance(profile, str):
        return _array(image.icc_transform("srgb", input_profile=profile, depth=depth))
    image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
    return _array(image.icc_transform("srgb", embedded=True, depth=depth))


def _through_grey_profile(values: Array, profile: bytes) -> Array:
    """In floats, since libvips samples a grey curve too coarsely for deep shadows."""
    import imagecodecs

    grey = values[..., 0] / FULL_SCALE[values.dtype]
    srgb = imagecodecs.cms_profile("srgb")
    rgb = imagecodecs.cms_transform(
        grey, profile, srgb, colorspace="gray", outcolorspace="rgb"
    )
    return rgb.clip(0, 1)


def _from_lab(page: Page, readings: list[str]) -> Array:
    values = page.values
    lab = np.zeros((*values.shape[:2], 3), np.float32)  # A file may hold L* alone.
    if values.dtype.kind == "f":  # As libvips and scikit-image compute it.
        readings.append("converted from CIELAB under D65")
        lab[..., : values.shape[2]] = values
        image = pyvips.Image.new_from_array(lab, interpretation="lab")
        return _array(image.colourspace("rgb16"))
    readings.append("converted from CIELAB under D50")  # As Photoshop and ICC store it.
    levels = 256**values.itemsize
    unsigned, signed = (values.view(f"{kind}{values.itemsize}") for kind in "ui")
    chroma = signed if page.model == "cielab" else unsigned - levels / 2
    lab[..., 0] = unsigned[..., 0] * (100 / (levels - 1))
    lab[..., 1 : values.shape[2]] = chroma[..., 1:] * (256 / levels)
    image = pyvips.Image.new_from_array(lab, interpretation="lab")
    return _array(image.icc_export(output_profile="srgb", depth=16))


def _array(image: pyvips.Image) -> Array:
    return image.numpy().reshape(image.height, image.width, -1)
