"""Pictures of photos, edges and regions, as (H, W, 3) uint8."""

import math

import numpy as np

from harness.core.image import Photo
from harness.core.labels import label_means
from harness.jit.types import Array

SIDE = 1024


def shrink(values: Array, combine: np.ufunc | None = None, side: int = SIDE) -> Array:
    """By a whole factor, to at most `side`. Each block is combined, or gives one pixel."""
    step = math.ceil(max(values.shape[:2]) / side)
    if combine is None or step == 1:
        return values[::step, ::step]
    for axis in (0, 1):
        values = combine.reduceat(values, np.arange(0, values.shape[axis], step), axis)
    return values


def to_bytes(rgb: Array) -> Array:
    return np.rint(255 * np.clip(rgb, 0, 1)).astype(np.uint8)


def photo_picture(photo: Photo) -> Array:
    if max(photo.shape) <= SIDE and photo.pixels.dtype == np.uint8:
        return photo.pixels.copy()
    area = shrink(np.ones(photo.shape, np.float32), np.add)
    return to_bytes(np.dstack([shrink(plane, np.add) / area for plane in photo.planes]))


def edge_picture(strength: Array) -> Array:
    """Strengths or a boolean map, dark on white."""
    ink = shrink(strength, np.maximum).astype(np.float64) / (float(strength.max()) or 1)
    return to_bytes(np.dstack([1 - ink] * 3))


def edges_over(photo: Photo, strength: Array) -> Array:
    """The photo, faded, under its edges."""
    faded = photo_picture(photo) // 2 + 127
    return np.minimum(faded, edge_picture(strength))


def borders_when_shrunk(labels: Array) -> Array:
    small = shrink(labels)
    below = np.diff(small, axis=0, append=small[-1:])
    beside = np.diff(small, axis=1, append=small[:, -1:])
    return (below != 0) | (beside != 0)


def region_picture(photo: Photo, labels: Array) -> Array:
    """Each label in its mean colour, outlined to tell neighbours of one colour apart."""
    picture = to_bytes(label_means(labels, photo.planes))[shrink(labels)]
    border = borders_when_shrunk(labels)
    dimmed = picture[border] // 2
    is_dark = picture[border].sum(axis=1, keepdims=True) < 200
    picture[border] = np.where(is_dark, dimmed + 80, dimmed)
    return picture


def feature_picture(features: Array, shape: tuple[int, ...]) -> Array:
    """Four of the maps, or else the first, each stretched from black to white."""
    chosen = features[_evenly(len(features), 4)] if len(features) >= 4 else features[:1]
    maps = [(each - each.min()) / (np.ptp(each) or 1) for each in chosen]
    sheet = np.block([maps[:2], maps[2:]]) if len(maps) == 4 else maps[0]
    scale = min(SIDE / max(shape), 1)
    rows = _evenly(sheet.shape[0], math.ceil(scale * shape[0]))
    columns = _evenly(sheet.shape[1], math.ceil(scale * shape[1]))
    return to_bytes(np.dstack([sheet[rows][:, columns]] * 3))


def _evenly(size: int, count: int) -> Array:
    """So many indices, spread from the first to the last."""
    return np.linspace(0, size - 1, count).round().astype(int)
