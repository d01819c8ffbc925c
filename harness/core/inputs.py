"""Converting what callers pass as images, label maps and colours: the one place for that.

Arrays, lists, tensors, other array-likes, masked arrays and PIL images are accepted. A masked
or transparent pixel is void.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy

from harness.core.arrays import FULL_SCALE, as_pixels
from harness.core.labels import as_labels
from harness.errors import UsageError
from harness.jit.types import Array


class MaskedInput(NamedTuple):
    values: Array
    valid: Array | None = None  # (H, W), or None if no pixel is void.


def to_array(value: Any) -> MaskedInput:
    """Return the numbers of any array-like, and where they are valid."""
    if hasattr(value, "detach"):
        # A tensor may be on a GPU, need its gradient, or be of a type that NumPy lacks.
        value = value.detach().cpu()
        is_narrow = value.is_floating_point() and value.element_size() < 4
        value = value.float() if is_narrow else value
    if is_pil_image(value) and value.mode == "1":  # Pillow stores True as 255.
        return MaskedInput(np.asarray(value.convert("L")) > 0)
    try:
        values = np.asarray(value)
    except ValueError as error:
        raise UsageError(f"Expected a rectangular array: {error}") from None
    if not np.ma.is_masked(value):
        return MaskedInput(values)
    mask = np.ma.getmaskarray(value)
    valid = ~(mask.any(axis=2) if mask.ndim == 3 else mask)
    # What lies under the mask, such as NaN or a fill value, must not be validated or used.
    return MaskedInput(
        fill_void(np.where(mask, values.dtype.type(0), values), valid), valid
    )


def to_image(value: Any) -> MaskedInput:
    """Return (H, W, 3) sRGB pixels as `as_pixels` does. Void ones copy their nearest neighbour."""
    if not is_pil_image(value):
        values, valid = to_array(value)
        return MaskedInput(as_pixels(values), valid)
    pixels = as_pixels(convert_pil_image(value))
    if not value.has_transparency_data:
        return MaskedInput(pixels)
    has_alpha_band = value.mode[-1] in "Aa"
    valid = np.asarray(value if has_alpha_band else value.convert("RGBA"))[..., -1] > 0
    return MaskedInput(fill_void(pixels, valid), None if valid.all() else valid)


def to_map(value: Any, name: str) -> MaskedInput:
    """Return one (H, W) map. An axis of length 1 before or after those two is dropped."""
    values, valid = to_array(value)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    elif values.ndim == 3 and len(values) == 1 and valid is None:
        values = values[0]
    if values.ndim != 2 or not values.size:
        hint = ""
        if values.ndim == 3 and values.shape[2] in (3, 4):
            hint = " Give each colour a number, or pass colour-coded labels to harness.sweep."
        raise UsageError(
            f"{name} must have the shape (H, W), not {values.shape}.{hint}"
        )
    return MaskedInput(values, valid)


def to_levels(value: Any) -> Any:
    """Return a palette image as its grey levels, since its indices are no intensities."""
    return value.convert("L") if is_pil_image(value) and value.mode == "P" else value


def to_maps(value: Any, name: str, shape: tuple[int, ...]) -> list[MaskedInput]:
    """Return one map of this `shape`, or one for each annotator, as a list."""
    is_list = isinstance(value, Sequence) and all(
        is_pil_image(each) or len(np.shape(each)) >= 2 for each in value
    )
    is_stack = not is_list and np.shape(value)[1:] in (shape, (1, *shape))
    maps = [to_map(each, name) for each in (value if is_list or is_stack else [value])]
    shapes = [each.values.shape for each in maps]
    if set(shapes) != {shape}:
        raise UsageError(f"Expected {name} of the shape {shape}, not {shapes}.")
    return maps


def to_colours(value: Any) -> Array:
    """Return an array with channels last, and with NaN for masked values."""
    if is_pil_image(value):
        pixels, valid = to_image(value)
        value = mask_void(pixels, valid)
    if not np.ma.is_masked(value):
        return np.atleast_1d(to_array(value).values)
    return (value / FULL_SCALE.get(value.dtype, 1.0)).filled(np.nan)


def to_labels(values: Array, name: str) -> Array:
    """Return whole-number labels as `as_labels` does."""
    try:
        return as_labels(values)
    except ValueError as error:
        raise UsageError(f"{name}: {error}") from None


def intersect_valid(*inputs: MaskedInput) -> Array | None:
    """Return the pixels that are valid in all of `inputs`, or None if every pixel is."""
    masks = [each.valid for each in inputs if each.valid is not None]
    if not masks:
        return None
    valid = np.logical_and.reduce(masks)
    if not valid.any():
        raise UsageError("Every pixel is masked, so there is nothing to compute.")
    return valid


def reject_void(masked: MaskedInput, name: str) -> Array:
    """Return the values, for a function that cannot leave pixels out."""
    if masked.valid is not None:
        raise UsageError(
            f"{name} has masked pixels, which this function cannot leave out."
        )
    return masked.values


def mask_void(result: Array, valid: Array | None) -> Array:
    """Return an (H, W, ...) result, as a masked array if the input had void pixels."""
    if valid is None:
        return result
    mask = np.broadcast_to(~valid.T, result.T.shape).T
    return np.ma.masked_array(result, mask.copy())


def fill_void(values: Array, valid: Array | None) -> Array:
    """Give each void pixel the value of the nearest valid one, so that it makes no edge."""
    if valid is None or valid.ndim != 2 or valid.all() or not valid.any():
        return values
    return values[nearest_valid(valid)]


def nearest_valid(valid: Array) -> tuple[Array, Array]:
    """Return the row and column of the valid pixel that is nearest to each pixel."""
    rows, columns = scipy.ndimage.distance_transform_edt(
        ~valid, return_distances=False, return_indices=True
    )
    return rows, columns


def is_pil_image(value: Any) -> bool:
    return hasattr(value, "getbands")


def is_single_image(value: Any, truths: Any = None) -> bool:
    """Return whether `value` is one image, and not a list, mapping or batch of them."""
    if isinstance(value, list) and value and isinstance(value[0], list):
        shape = np.shape(value[0])
        # Nested lists three wide are rows of RGB, unless each has a ground truth map.
        has_map_for_each = isinstance(truths, list) and np.shape(truths[:1]) == (
            1,
            *shape,
        )
        return len(shape) == 1 or (shape[1:] == (3,) and not has_map_for_each)
    return is_pil_image(value) or len(getattr(value, "shape", ())) in (2, 3)


def convert_pil_image(image: Any) -> Array:
    """Return a PIL image's colours in sRGB, through its ICC profile if it has one."""
    # Exported models include this function, and need Pillow only if they call it.
    from io import BytesIO

    from PIL import ImageCms

    if image.mode == "F" or image.mode.startswith("I;16"):
        return np.asarray(image)
    if image.mode == "I":
        values = np.asarray(image)
        dtype = np.uint8 if values.max() <= 255 else np.uint16
        return (
            values.astype(dtype)
            if 0 <= values.min() <= values.max() <= 65535
            else values
        )
    profile = image.info.get("icc_profile") or b""
    mode = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}.get(profile[16:20])
    image = image.convert({"La": "LA", "RGBa": "RGBA"}.get(image.mode, image.mode))
    is_colour = mode == "RGB" and image.mode != "CMYK"
    if is_colour or mode == image.mode.removesuffix("A"):
        image = ImageCms.profileToProfile(
            image.convert(mode),
            BytesIO(profile),
            ImageCms.createProfile("sRGB"),
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            "RGB",
        )
    return np.asarray(image.convert("RGB"))
