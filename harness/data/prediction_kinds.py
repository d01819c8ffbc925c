"""Telling strengths, soft masks and labels apart, by the look of one file."""

from typing import Literal

import numpy as np
import scipy

from harness.core.labels import (
    components,
    is_whole,
    labels_and_values,
)
from harness.data.dataset import SavedMaps
from harness.data.label_maps import (
    Shape,
    are_strokes,
    depth,
    has_insides,
    is_marred_by_loss,
    off_ground,
    ramps,
    speckle,
)
from harness.data.predictions import Kind
from harness.jit.types import Array
from harness.scores.truth import widest_rim

Guess = Kind | Literal["unclear"] | None  # None for a map of one value.

_JPEG_RIPPLE = 16
_BLENDED = (
    "its values are blended, as JPEG, smooth resizing or a probability leaves them, so "
    "they are no labels. Save labels as PNG or .npy, resized by nearest neighbour. For one "
    "object's soft mask, pass --kind mask."
)


def guess_kind(saved: SavedMaps, shape: Shape) -> Guess:
    values = saved.maps[0]
    if len(saved.maps) > 1:
        return "labels"
    if values.shape != shape:
        return "strength"
    if not is_whole(values):
        if not _has_areas(values):
            return "strength"
        return "labels" if _has_middle_regions(saved) else "mask"
    labels, steps = labels_and_values(values)
    count = len(steps)
    if count == 1:
        return None
    is_image = values.dtype in (np.uint8, np.uint16)
    reaches_half = is_image and steps[-1] > np.iinfo(values.dtype).max // 2
    could_be_mask = count > 2 and not saved.is_colour and reaches_half
    if could_be_mask and _has_areas(values) and not _has_middle_regions(saved):
        is_soft = saved.is_lossy or _are_blended(labels, steps)
        return "mask" if is_soft else "labels"
    if has_insides(labels) or (saved.is_lossy and _has_plateaus(values)):
        return "labels"
    return "strength" if count == 2 else _kind_without_insides(saved, labels, steps)


def _kind_without_insides(saved: SavedMaps, labels: Array, steps: Array) -> Guess:
    """Strengths, unless its values are numbered as those of a speckled segmentation are."""
    values, count = saved.maps[0], len(steps)
    least, greatest = steps[0], steps[-1]
    is_numbered = count <= 64 and least in (0, 1) and greatest - least == count - 1
    is_lines = are_strokes(off_ground(labels))
    if is_numbered and not saved.is_lossy:
        return "unclear" if is_lines else "labels"
    is_image_like = values.dtype.itemsize <= 2 or values.dtype.kind == "f"
    if is_image_like or is_lines or _are_scattered(labels, count):
        return "strength"
    return "labels"


def _has_plateaus(values: Array) -> bool:
    """As `has_insides`, for values that JPEG has left a few levels off."""
    ripple = _ripple(values)
    is_off_ground = np.abs(values - np.median(values)) > _JPEG_RIPPLE
    return bool(
        is_off_ground.any() and (ripple[is_off_ground] < _JPEG_RIPPLE).mean() > 0.3
    )


def _has_areas(values: Array) -> bool:
    """Whether its high half and its low half are both solid, as no edges are."""
    is_high = values > (float(values.min()) + float(values.max())) / 2
    window = widest_rim(values.shape) | 1
    return depth(is_high, window) > 0.3 and depth(~is_high, window) > 0.3


def _has_middle_regions(saved: SavedMaps) -> bool:
    """Whether values between the ends are flat regions, and no mere slope between two."""
    values = saved.maps[0].astype(np.float32)
    shares = (values - values.min()) / np.ptp(values)
    is_between = (shares > 0.2) & (shares < 0.8)
    is_flat = _ripple(values) <= (_JPEG_RIPPLE if saved.is_lossy else 0)
    return bool(is_between.any() and is_flat[is_between].mean() > 0.3)


def _ripple(values: Array) -> Array:
    return scipy.ndimage.maximum_filter(values, 5) - scipy.ndimage.minimum_filter(
        values, 5
    )


def _are_blended(labels: Array, values: Array) -> bool:
    is_sprinkled = speckle(labels, values) is not None
    return is_sprinkled or ramps(labels) > 0 or _are_scattered(labels, len(values))


def _are_scattered(labels: Array, count: int) -> bool:
    """Whether most of many values are specks here and there, and none a solid segment."""
    if count < 8:
        return False
    pieces, piece_count = components(labels)
    areas = np.bincount(pieces.ravel())
    largest = np.zeros(count, np.int64)
    np.maximum.at(largest, labels.ravel(), areas[pieces.ravel()])
    share_in_largest = largest / np.bincount(labels.ravel())
    return bool(
        piece_count >= 3 * count
        and np.median(largest) < 25
        and np.median(share_in_largest) <= 0.5
    )


def why_not_labels(saved: SavedMaps, guess: Guess) -> tuple[str, str]:
    """A reason that stands, and one that ``--kind labels`` overrules. Either may be empty."""
    if len(saved.maps) > 1 or not is_whole(saved.maps[0]):
        return "", ""
    labels, values = labels_and_values(saved.maps[0])
    if guess == "mask" or is_marred_by_loss(values, saved.is_lossy):
        return _BLENDED, ""
    if guess == "labels" and _are_scattered(labels, len(values)):
        return "", f"{_BLENDED} If the specks are meant, pass --kind labels."
    return "", ""
