"""Pixels as points to cluster, and the search for each one's nearest prototype.

The search takes four prototypes and three coordinates at a time, which is all that the
registers hold. Its indices are unsigned so that its loops vectorise.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harness.core.arrays import bordered
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array, Colour
from harness.methods.clustering.moments import add_colour, add_point

_BLOCK = 1024  # Points that are labelled together.
_RUN = 32  # Labels that are checked together for a change.

type _FourScores = tuple[float, float, float, float]
type _FourWeights = tuple[Colour, Colour, Colour, Colour]


class Points(NamedTuple):
    """Coordinate d of the point at (y, x) is ``values[offsets[d] + y * pitch + x]``.

    So 3×3 neighbourhoods are 27 views of one image, and no copy. Coordinates come in
    threes.
    """

    values: Array
    offsets: Array
    height: int
    width: int
    pitch: int

    @property
    def size(self) -> int:
        """The number of points."""
        return self.height * self.width

    def take(self, indices: Array) -> Array:
        """The points at these flat indices, as (coordinates, n)."""
        if self.pitch != self.width:
            rows = indices // self.width
            indices = indices + rows * (self.pitch - self.width)
        return self.values[self.offsets[:, None] + indices]

    def stratified(self, count: int, rng: np.random.Generator) -> Array:
        """A random index from each of `count` equal stretches, or all if no more."""
        if count >= self.size:
            return np.arange(self.size)
        stretch = self.size / count
        return ((np.arange(count) + rng.random(count)) * stretch).astype(np.int64)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """A stratified sample, as (coordinates, n)."""
        return self.take(self.stratified(count, rng))


class _Discriminant(NamedTuple):
    """Prototype j scores ``weights[j] · (x − origin) + bias[j]``. The highest wins."""

    origin: Array
    weights: Array  # Padded to a multiple of four prototypes, with some that never win.
    bias: Array
    mirror: np.float32  # −1 to compare the scores' magnitudes, or 1 to keep the signs.


def points_of(planes: Array, window: int = 1) -> Points:
    """From (C, H, W) or (C, n). A window of 3 adds each pixel's neighbours' values."""
    missing = -len(planes) % 3
    if missing:
        zeros = np.zeros((missing, *planes.shape[1:]), np.float32)
        planes = np.concatenate([planes, zeros])
    if window == 1:
        size = planes[0].size
        starts = np.arange(0, planes.size, size)
        return Points(planes.ravel(), starts, height=1, width=size, pitch=size)
    channels, height, width = planes.shape
    padded = bordered(planes)
    channel, dy, dx = np.indices((channels, 3, 3)).reshape(3, -1)
    offsets: Any = np.ravel_multi_index((channel, dy, dx), padded.shape)
    return Points(padded.ravel(), offsets, height, width, pitch=padded.shape[2])


def nearest(points: Points, prototypes: Array, by_angle: bool) -> Array:
    """Each point's prototype: the nearest or, by angle, that of greatest abs(w · x)."""
    labels = np.empty(points.size, np.int32)
    no_moments = np.empty((0, 0))
    assign(points, prototypes, by_angle, labels, no_moments)
    return labels


@kernel
def assign(
    points: Points, prototypes: Array, by_angle: bool, labels: Array, moments: Array
) -> int:
    """Relabel the points. Given `moments`, update them and return how many moved."""
    discriminant = _discriminant(prototypes, by_angle)
    best = np.empty(_BLOCK, np.float32)
    winners = np.empty(_BLOCK, np.int32)
    totals = np.empty((4, _BLOCK), np.float32)
    indices = np.empty(_BLOCK, np.uint32)
    moved = 0
    for y in range(points.height):
        for x in range(0, points.width, _BLOCK):
            start = y * points.pitch + x
            count = min(_BLOCK, points.width - x)
            best[:] = -np.inf
            if len(discriminant.origin) == 3:
                _label_colours(points, start, count, discriminant, best, winners)
            else:
                _label_vectors(
                    points, start, count, discriminant, best, winners, totals
                )
            own = labels[y * points.width + x :]
            if len(moments):
                changed = _changes(own, winners, count, indices)
                _transfer(points, start, changed, own, winners, by_angle, moments)
                moved += len(changed)
            for i in range(count):
                own[i] = winners[i]
    return moved


@inline
def _discriminant(prototypes: Array, by_angle: bool) -> _Discriminant:
    """|x − c|² is least where x · c − |c|² / 2 is greatest."""
    k, dimensions = prototypes.shape
    padded_k = (k + 3) // 4 * 4
    origin = np.zeros(dimensions, np.float32)
    weights = np.zeros((padded_k, dimensions), np.float32)
    bias = np.zeros(padded_k, np.float32)
    if not by_angle:
        bias[k:] = -np.inf
        # Measuring from near the data keeps float32 precise.
        for d in range(dimensions):
            origin[d] = prototypes[0, d]
    for j in range(k):
        for d in range(dimensions):
            weights[j, d] = prototypes[j, d] - origin[d]
            if not by_angle:
                bias[j] -= weights[j, d] ** 2 / 2
    return _Discriminant(origin, weights, bias, np.float32(-1 if by_angle else 1))


@inline
def _label_colours(
    points: Points,
    start: int,
    count: int,
    discriminant: _Discriminant,
    best: Array,
    winners: Array,
) -> None:
    """Label a block of points with three coordinates, whose scores take one step."""
    origin, weights, bias, mirror = discriminant
    places = _places(points.offsets, 0, start)
    centre = origin[0], origin[1], origin[2]
    for j in range(0, len(weights), 4):
        biases = bias[j], bias[j + 1], bias[j + 2], bias[j + 3]
        four = _four_weights(weights, j, 0)
        for i in range(np.uint64(count)):
            x = _centred(points.values, places, i, centre)
            _challenge(_plus_products(biases, four, x), j, mirror, best, winners, i)


@inline
def _label_vectors(
    points: Points,
    start: int,
    count: int,
    discriminant: _Discriminant,
    best: Array,
    winners: Array,
    totals: Array,
) -> None:
    """Label a block of points with more coordinates, summing scores in `totals`."""
    origin, weights, bias, mirror = discriminant
    for j in range(0, len(weights), 4):
        for m in range(4):
            totals[m, :count] = bias[j + m]
        for d in range(0, len(origin), 3):
            places = _places(points.offsets, d, start)
            centre = origin[d], origin[d + 1], origin[d + 2]
            four = _four_weights(weights, j, d)
            for i in range(np.uint64(count)):
                x = _centred(points.values, places, i, centre)
                scores = _plus_products(_scores_at(totals, i), four, x)
                totals[0, i], totals[1, i], totals[2, i], totals[3, i] = scores
        for i in range(count):
            _challenge(_scores_at(totals, i), j, mirror, best, winners, i)


@inline
def _places(offsets: Array, d: int, at: int) -> tuple[Any, ...]:
    """Where coordinates d, d + 1 and d + 2 of a point lie."""
    return (
        np.uint64(offsets[d] + at),
        np.uint64(offsets[d + 1] + at),
        np.uint64(offsets[d + 2] + at),
    )


@inline
def _centred(values: Array, places: tuple[Any, ...], i: int, centre: Colour) -> Colour:
    return (
        values[places[0] + i] - centre[0],
        values[places[1] + i] - centre[1],
        values[places[2] + i] - centre[2],
    )


@inline
def _four_weights(w: Array, j: int, d: int) -> _FourWeights:
    """``w[j : j + 4, d : d + 3]``, as tuples that stay in registers."""
    return (
        (w[j, d], w[j, d + 1], w[j, d + 2]),
        (w[j + 1, d], w[j + 1, d + 1], w[j + 1, d + 2]),
        (w[j + 2, d], w[j + 2, d + 1], w[j + 2, d + 2]),
        (w[j + 3, d], w[j + 3, d + 1], w[j + 3, d + 2]),
    )


@inline
def _scores_at(totals: Array, i: int) -> _FourScores:
    return totals[0, i], totals[1, i], totals[2, i], totals[3, i]


@partial(inline, fastmath={"contract"})
def _plus_products(totals: _FourScores, w: _FourWeights, x: Colour) -> _FourScores:
    """``totals + w @ x``."""
    return (
        totals[0] + w[0][0] * x[0] + w[0][1] * x[1] + w[0][2] * x[2],
        totals[1] + w[1][0] * x[0] + w[1][1] * x[1] + w[1][2] * x[2],
        totals[2] + w[2][0] * x[0] + w[2][1] * x[1] + w[2][2] * x[2],
        totals[3] + w[3][0] * x[0] + w[3][1] * x[1] + w[3][2] * x[2],
    )


@inline
def _challenge(
    scores: _FourScores, first: int, mirror: float, best: Array, winners: Array, i: int
) -> None:
    """Let the four prototypes from `first` on compete with point i's winner so far."""
    top = best[i]
    winner = winners[i]
    for j in range(4):
        score = max(scores[j], mirror * scores[j])
        winner = np.int32(first + j) if score > top else winner
        top = max(top, score)
    best[i] = top
    winners[i] = winner


@inline
def _changes(old: Array, new: Array, count: int, indices: Array) -> Array:
    """Where the first `count` labels differ, as a part of the buffer `indices`."""
    found = 0
    for first in range(0, count, _RUN):
        run = range(np.uint64(first), np.uint64(min(first + _RUN, count)))
        differences = 0
        for i in run:
            differences += old[i] != new[i]
        if differences:
            # Every index is written, and only a change keeps it, so nothing branches.
            for i in run:
                indices[np.uint64(found)] = i
                found += old[i] != new[i]
    return indices[:found]


@inline
def _transfer(
    points: Points,
    start: int,
    changed: Array,
    old: Array,
    new: Array,
    by_angle: bool,
    moments: Array,
) -> None:
    """Move the changed points of a block between their classes' moments.

    A point that had no class has the old label −1.
    """
    values, offsets = points.values, points.offsets
    if len(offsets) == 3:
        r, g, b = _places(offsets, 0, start)
        for i in changed:
            colour = values[r + i], values[g + i], values[b + i]
            add_colour(moments, new[i], 1.0, colour, by_angle)
            if old[i] >= 0:
                add_colour(moments, old[i], -1.0, colour, by_angle)
        return
    point = np.empty(len(offsets), values.dtype)
    for i in changed:
        for d in range(len(offsets)):
            point[d] = values[np.uint64(offsets[d] + start) + i]
        add_point(moments, new[i], 1.0, point, by_angle)
        if old[i] >= 0:
            add_point(moments, old[i], -1.0, point, by_angle)
