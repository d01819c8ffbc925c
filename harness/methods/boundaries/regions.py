"""What adds up over a region, and how two regions that meet differ."""

import numpy as np

from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.methods.boundaries.cues import COLOURS, ENERGIES, TEXTONS, Appearance
from harness.methods.regions.agglomeration import AREA
from harness.methods.regions.graph import Borders

# The columns of a region's sums. The last four are the starts of runs.
_SQUARED_COLOUR, _RELIEF, _ROW, _COLUMN, _SQUARED_PLACE, _FRAME, _COLOUR = range(7)
_ENERGY = _COLOUR + 3
_COLOUR_BINS = _ENERGY + ENERGIES
_TEXTON_BINS = _COLOUR_BINS + COLOURS
_END = _TEXTON_BINS + TEXTONS


def region_sums(labels: Array, appearance: Appearance, relief: Array) -> Array:
    sums = np.zeros((int(labels.max()) + 1, _END + 1))
    _add_pixels(labels, appearance, relief, sums)
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    sums[:, _FRAME] = np.bincount(frame, minlength=len(sums))
    return sums


@kernel
def _add_pixels(
    labels: Array, appearance: Appearance, relief: Array, sums: Array
) -> None:
    planes, colours, energies, textons = appearance
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            region = np.uint32(labels[y, x])
            for c in range(3):
                sums[region, _COLOUR + c] += planes[c, y, x]
                sums[region, _SQUARED_COLOUR] += np.float64(planes[c, y, x]) ** 2
            for c in range(ENERGIES):
                sums[region, _ENERGY + c] += energies[c, y // 2, x // 2]
            sums[region, _RELIEF] += relief[y, x]
            sums[region, _ROW] += y
            sums[region, _COLUMN] += x
            sums[region, _SQUARED_PLACE] += y * y + x * x
            sums[region, _COLOUR_BINS + colours[y, x]] += 1
            sums[region, _TEXTON_BINS + textons[y // 2, x // 2]] += 1
            sums[region, _END] += 1


@kernel
def colour_contrast(borders: Borders, sums: Array) -> Array:
    """The distance between the mean colours."""
    contrast = np.zeros(len(borders.first))
    for i in range(len(contrast)):
        a, b = borders.first[i], borders.second[i]
        for c in range(_COLOUR, _ENERGY):
            gap = sums[a, c] / sums[a, AREA] - sums[b, c] / sums[b, AREA]
            contrast[i] += gap * gap
    return np.sqrt(contrast)


@kernel
def histogram_contrast(borders: Borders, sums: Array) -> Array:
    """The squared Hellinger distances of colours and of textons, added: from 0 to 2."""
    roots = np.empty((len(sums), COLOURS + TEXTONS), np.float32)
    for region in range(len(sums)):
        per_pixel = np.float32(1 / sums[region, AREA])
        for k in range(COLOURS + TEXTONS):
            count = np.float32(sums[region, _COLOUR_BINS + k])
            roots[region, k] = np.sqrt(count * per_pixel)
    contrast = np.empty(len(borders.first))
    for i in range(len(contrast)):
        contrast[i] = _squared_gap(roots, borders.first[i], borders.second[i]) / 2
    return contrast


@inline
def _squared_gap(rows: Array, a: int, b: int) -> np.float32:
    total = np.float32(0)
    for k in range(COLOURS + TEXTONS):
        total += (rows[a, k] - rows[b, k]) ** 2
    return total


@kernel
def meetings(borders: Borders, sums: Array, wanted: Array) -> Array:
    """(wanted, measures): each such border, and its smaller and its larger region."""
    perimeters = sums[:, _FRAME].copy()
    for border, length in enumerate(borders.length):
        perimeters[borders.first[border]] += length
        perimeters[borders.second[border]] += length

    out = np.empty((wanted.sum(), _MEASURES), np.float32)
    for row, i in enumerate(np.flatnonzero(wanted)):
        small, large = borders.first[i], borders.second[i]
        if sums[small, AREA] > sums[large, AREA]:
            small, large = large, small
        length = borders.length[i]
        measures = (
            np.sqrt(borders.total[i] / length),
            np.log(length),
            *_differences(sums[small], sums[large]),
            *_traits(sums[small], perimeters[small], length),
            *_traits(sums[large], perimeters[large], length),
        )
        for k, measure in enumerate(measures):
            out[row, k] = measure
    return out


_MEASURES = 2 + 6 + 2 * 8


@inline
def _differences(a: Array, b: Array) -> tuple[float, ...]:
    lighter = a[_COLOUR] / a[AREA] - b[_COLOUR] / b[AREA]
    return (
        lighter,
        np.sqrt(abs(lighter)),
        np.sqrt(_gap_of_means(a, b, _COLOUR + 1, _ENERGY)),
        np.sqrt(_gap_of_means(a, b, _ENERGY, _COLOUR_BINS)),
        _hellinger(a, b, _COLOUR_BINS, _TEXTON_BINS),
        _hellinger(a, b, _TEXTON_BINS, _END),
    )


@inline
def _gap_of_means(a: Array, b: Array, start: int, end: int) -> float:
    total = 0.0
    for k in range(start, end):
        total += (a[k] / a[AREA] - b[k] / b[AREA]) ** 2
    return np.sqrt(total)


@inline
def _hellinger(a: Array, b: Array, start: int, end: int) -> float:
    overlap = 0.0
    for k in range(start, end):
        overlap += np.sqrt(np.float32(a[k] * b[k]))
    return np.sqrt(max(1 - overlap / np.sqrt(a[AREA] * b[AREA]), 0.0))


@inline
def _traits(sums: Array, perimeter: float, border_length: float) -> tuple[float, ...]:
    area = sums[AREA]
    colour_variance = sums[_SQUARED_COLOUR] / area
    for c in range(_COLOUR, _ENERGY):
        colour_variance -= (sums[c] / area) ** 2
    energy = 0.0
    for c in range(_ENERGY, _COLOUR_BINS):
        energy += sums[c] / area / ENERGIES
    squared_centre = (sums[_ROW] / area) ** 2 + (sums[_COLUMN] / area) ** 2
    place_variance = sums[_SQUARED_PLACE] / area - squared_centre
    return (
        np.log(area),
        np.log(perimeter**2 / area),  # How ragged it is.
        np.log(place_variance / area + 0.1),  # How drawn out.
        border_length / perimeter,
        np.log1p(sums[_FRAME]),
        np.sqrt(sums[_RELIEF] / area),
        np.sqrt(np.sqrt(max(colour_variance, 0.0))),
        energy,
    )
