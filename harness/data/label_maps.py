"""Arrays that may be label maps: their layouts, and what their shapes give away."""

from collections.abc import Sequence

import numpy as np
import scipy

from harness.core.borders import both_sides
from harness.core.labels import is_whole, number_labels
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.thinning import thin
from harness.scores.truth import widest_rim

Shape = tuple[int, ...]
_MOST_VALUES_COMPARED = 256


def check_shape(values: Array, shape: Shape | None, of: str = "photo") -> None:
    if values.ndim != 2 or not values.size:
        raise UsageError(f"expected a map of shape (H, W), not {values.shape}.")
    if shape is None or values.shape == shape:
        return
    if values.shape == shape[::-1]:
        fix = "It is transposed: rotate it to match"
    else:
        fix = "Save it at that size, and resize any labels by nearest neighbour"
    raise UsageError(
        f"it is {values.shape[1]}×{values.shape[0]}, "
        f"but its {of} is {shape[1]}×{shape[0]}. {fix}."
    )


def planes_of(values: Array, shape: Shape | None) -> list[Array]:
    """The (H, W) planes of an array, with its channels first or last."""
    while values.ndim > 3 and len(values) == 1:  # A batch of one.
        values = values[0]
    if values.ndim != 3:
        return [values]
    if shape in (values.shape[:2], values.shape[1:]):
        is_first = values.shape[:2] != shape
    else:
        is_first = values.shape[0] < min(values.shape[1:])
    return list(values if is_first else np.moveaxis(values, 2, 0))


def is_colour(values: Array, planes: Sequence[Array]) -> bool:
    """Three channels, last, of whole numbers."""
    return len(planes) == 3 == values.shape[-1] and is_whole(values)


def is_marred_by_loss(values: Array, is_lossy: bool) -> bool:
    """Only a mask that is still pure black and white has come through JPEG unharmed."""
    return is_lossy and not np.isin(values, (0, 255)).all()


def colour_code(red: Array, green: Array, blue: Array) -> Array:
    """One number for a colour. A grey keeps its level, so that 255 is white."""
    is_grey = (red == green) & (green == blue)
    if is_grey.all():
        return red
    code = (red.astype(np.int64) << 32) + (green.astype(np.int64) << 16)
    return np.where(is_grey, red, code + blue.astype(np.int64) + (1 << 48))


def colour_of(code: int) -> list[int]:
    if code < 1 << 48:
        return [code] * 3
    return [(code >> shift) & 0xFFFF for shift in (32, 16, 0)]


def colour_name(code: int) -> str:
    """As `data.ignore` takes it."""
    return f"[{','.join(map(str, colour_of(code)))}]"


def joined(masks: Sequence[Array]) -> Array | None:
    """Boolean masks as one label map, from 1; or None if they overlap as annotators do."""
    labels = np.zeros(masks[0].shape, np.int32)
    twice = 0
    for label, mask in enumerate(masks, 1):
        twice += int(np.count_nonzero(labels[mask]))
        labels[mask] = label
    # Outlines that were drawn one at a time cross a little.
    return labels if twice <= 0.25 * np.count_nonzero(labels) else None


def depth(marks: Array, window: int = 5) -> float:
    """The share of the marked pixels that lie deep inside. Strokes have next to none."""
    deep = int(np.count_nonzero(scipy.ndimage.minimum_filter(marks, window)))
    return deep / max(int(np.count_nonzero(marks)), 1)


def off_ground(labels: Array) -> Array:
    """The pixels that do not have the commonest label."""
    return labels != np.bincount(labels.ravel()).argmax()


def has_insides(labels: Array) -> bool:
    """Regions have insides. Edges, apart from their ground, have few."""
    solid = scipy.ndimage.minimum_filter(labels, 5) == scipy.ndimage.maximum_filter(
        labels, 5
    )
    return bool(solid[off_ground(labels)].mean() > 0.3)


def are_strokes(marks: Array) -> bool:
    """Whether the marks are few, narrow, long and even, as lines and scribbles are."""
    area = int(np.count_nonzero(marks))
    if not 0 < area < 0.3 * marks.size:
        return False
    length = max(int(np.count_nonzero(thin(marks))), 1)
    width = area / length
    _, pieces = scipy.ndimage.label(marks, np.ones((3, 3)))
    if width > widest_rim(marks.shape) or length / pieces < 5 * width:
        return False
    # A pen has one width. Leaves and vessels swell here and there.
    return depth(marks, (int(1.5 * width) + 2) | 1) < 0.02


def rim_label(labels: Array, count: int) -> int | None:
    """The label, if any, that is a thin band on nearly every border between the others."""
    across, down = labels[:, 1:] != labels[:, :-1], labels[1:] != labels[:-1]
    sides = (
        labels[:, 1:][across],
        labels[:, :-1][across],
        labels[1:][down],
        labels[:-1][down],
    )
    touches = np.bincount(np.concatenate(sides), minlength=count)
    label = int(touches.argmax())
    if count < 3 or touches[label] < 0.9 * touches.sum() / 2:
        return None
    band = labels == label
    is_thin = band.mean() < 0.3 and depth(band, widest_rim(labels.shape) | 1) < 0.05
    return label if is_thin else None


def looks_like_labels(image: Array) -> bool:
    """A photo's pixels differ from their neighbours, and those of a label map do not."""
    planes = planes_of(image, image.shape[:2])
    if not is_whole(image) or len(planes) not in (1, 3):
        return False
    labels, count = number_labels(colour_code(*planes) if planes[1:] else planes[0])
    if count <= 8:
        return True
    is_flat = labels[:, 1:] == labels[:, :-1]
    return bool(is_flat[off_ground(labels)[:, 1:]].mean() > 0.8)


def blending(labels: Array, count: int) -> str | None:
    """Blending makes values that lie only along borders, and lone pixels. Regions are solid."""
    border = both_sides(labels)
    is_solid = np.zeros(count, bool)
    is_solid[labels[~border]] = True
    y, x = np.nonzero(border)
    here = labels[y, x]
    framed = np.pad(labels, 1, constant_values=-1)
    is_lone = np.ones(len(y), bool)
    for down, across in ((-1, 0), (1, 0), (0, -1), (0, 1)):
        is_lone &= framed[y + 1 + down, x + 1 + across] != here
    strays = here[is_lone | ~is_solid[here]]
    values = len(np.unique(strays))
    if values < 8 or len(strays) <= max(0.1 * len(y), 50):
        return None
    return f"{len(strays):,} pixels hold {values:,} stray values"


def ramps(labels: Array) -> int:
    """The border pixels whose label lies between their neighbours', or 0 if they are few."""
    steps = on_ramps = 0
    for axis in (0, 1):
        slope = np.moveaxis(np.sign(np.diff(labels, axis=axis)), axis, 0)
        steps += int(np.count_nonzero(slope))
        on_ramps += int(np.count_nonzero(slope[1:] * slope[:-1] > 0))
    is_solid = steps < 0.25 * labels.size
    return on_ramps if is_solid and on_ramps > max(0.2 * steps, 50) else 0


def speckle(labels: Array, values: Array) -> int | None:
    """The label, if any, that is sprinkled about and is another's value but for rounding."""
    if len(values) > _MOST_VALUES_COMPARED:
        return None
    colours = np.array([colour_of(int(each)) for each in values], np.float64)
    gaps = np.abs(colours[:, None] - colours).max(axis=2)
    if gaps.max() < max(32, 2 * len(values)):  # Class numbers all lie close together.
        return None
    np.fill_diagonal(gaps, np.inf)
    for label in np.flatnonzero(gaps.min(axis=1) <= 3).tolist():
        marks = labels == label
        if depth(marks, 3) < 0.1 and scipy.ndimage.label(marks)[1] >= 30:
            return label
    return None
