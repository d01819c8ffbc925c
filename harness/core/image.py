"""A photo, and a photo as an algorithm sees it: in one space, under one distance."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.core.arrays import as_pixels, planes_of, three_channels
from harness.core.cores import for_each
from harness.core.filters import box_mean, gaussian
from harness.core.method import Choice
from harness.core.metric import Metric
from harness.core.pointwise import per_pixel
from harness.core.registry import DISTANCES, SPACES, Algorithm, Distance, Space
from harness.core.rule import Rule
from harness.core.shared import Shared
from harness.errors import Meaningless
from harness.jit.types import Array

Offset = tuple[int, int]

_WHOLE_PIXELS = 1 << 20  # A larger photo goes through local operators in bands.
_BAND_PIXELS = 1 << 18


class View(NamedTuple):
    """All that makes one `ColourImage` of a photo differ from another."""

    space: Choice[Space]
    distance: Choice[Distance]
    smooth: int
    blurs: tuple[float, ...] = ()


class Photo:
    """The pixels of one photo, and the work on them that its trials share."""

    def __init__(self, image: ArrayLike) -> None:
        self.pixels = as_pixels(image)
        self.shape = self.pixels.shape[:2]
        self.shared = Shared()

    @property
    def planes(self) -> Array:
        """(3, H, W) in [0, 1]."""
        return self.shared.get("planes", None, lambda: planes_of(self.pixels))

    @property
    def rgb(self) -> Array:
        """(H, W, 3) in [0, 1]."""
        return _channels_last(self.planes)

    def copy(self) -> Photo:
        """The same pixels, sharing no memory and no work with this photo."""
        return Photo(self.pixels.copy())

    def smoothed(self, size: int) -> Array:
        if size == 1:
            return self.planes
        return self.shared.get("smoothed", size, lambda: box_mean(self.pixels, size))

    def in_space(self, space: Choice[Space], smooth: int = 1) -> Array:
        """The (channels, H, W) planes of a space."""
        function = space.method.function
        if space.method.name == "rgb":
            return self.smoothed(smooth)
        if not isinstance(function, per_pixel):
            return _convert_whole(space, self.smoothed(smooth))
        if smooth == 1:
            return function.of_pixels(self.pixels, **space.options)
        return function.of(self.smoothed(smooth), **space.options)

    def in_rgb(self, smooth: int = 1) -> ColourImage:
        """Under the Euclidean distance."""
        rgb = Choice(SPACES["rgb"], ())
        return self.seen(rgb, Choice(DISTANCES["euclidean"], ()), smooth)

    def seen(
        self, space: Choice[Space], distance: Choice[Distance], smooth: int = 1
    ) -> ColourImage:
        function = space.method.function
        if isinstance(function, per_pixel):
            channels = min(function.channels, 3)
        else:
            channels = self._converted(space, smooth).channels
        return ColourImage(
            self,
            lambda: self._converted(space, smooth).planes,
            channels,
            metric(space.method, channels, distance),
            View(space, distance, smooth),
        )

    def _converted(self, space: Choice[Space], smooth: int) -> _Converted:
        def convert() -> _Converted:
            planes = self.in_space(space, smooth)[:3]  # Distances take three.
            straight = cartesian(planes) if space.method.hue else planes
            return _Converted(three_channels(straight), len(planes))

        # RGB is shared already, and would push the trial's own space out of the slot.
        if space.method.name == "rgb":
            return convert()
        return self.shared.get(("space", smooth), space, convert)


class _Converted(NamedTuple):
    planes: Array  # Always three.
    channels: int  # Those that are not padding.


def _convert_whole(space: Choice[Space], rgb: Array) -> Array:
    """Apply a space that is a function of whole planes, as users' are."""
    method, shape = space.method, rgb.shape[1:]
    result = method.function(*_read_only(rgb), **space.options)
    # A user's function may keep the array that it returns, and write to it later.
    copy = None if method.is_built_in else True
    planes = np.array(result, np.float32, order="C", copy=copy)
    if planes.shape == shape:
        planes = planes[None]
    if planes.shape[1:] != shape or len(planes) > 3:
        raise ValueError(
            f"A space must return 1 to 3 planes of shape {shape}, not {planes.shape}."
        )
    if not method.is_built_in and not np.isfinite(planes).all():
        raise ValueError(
            f"The space {method.name} gave NaN or infinity. "
            "Does it divide by 0 on black?"
        )
    return planes


@dataclass(slots=True)
class ColourImage:
    """What an algorithm is given: a photo in the cell's space, under its distance.

    A space with a hue arrives in its cylinder's Cartesian coordinates.

    Attributes
    ----------
    photo : Photo
        The photo as it was read. ``photo.rgb`` is (H, W, 3), float32 in [0, 1].
    pixels : ndarray of shape (H, W, channels)
        The colours in the cell's space, read-only.
    channels : int
        From 1 to 3.
    distance : callable
        ``distance(a, b)`` for arrays of colours, channels last.
    typical_distance : float
        The mean distance between random pixels, as a unit for thresholds.

    Examples
    --------
    >>> import harness
    >>> @harness.algorithm(finds="regions")
    ... def unlike_the_corner(image: harness.ColourImage):
    ...     gaps = image.distance(image.pixels, image.pixels[0, 0])
    ...     return gaps > image.typical_distance
    >>> harness.segment([[0.0, 0.0, 1.0, 1.0]], "lab", algorithm="unlike_the_corner")
    array([[0, 0, 1, 1]], dtype=int32)
    """

    photo: Photo
    _planes: Callable[[], Array]  # Work in bands never needs them whole.
    channels: int
    distance: Metric
    view: View
    rule: Rule | None = None  # What the algorithm has learnt, if it is fitted.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.photo.shape

    @property
    def space(self) -> Space:
        return self.view.space.method

    @property
    def smooth(self) -> int:
        return self.view.smooth

    @property
    def planes(self) -> Array:
        """(3, H, W); those past `channels` are zero. Other trials share them."""
        return self._planes()

    @property
    def pixels(self) -> Array:
        """(H, W, channels)."""
        return _channels_last(self.planes[: self.channels])

    @property
    def typical_distance(self) -> float:
        """The unit of thresholds, which makes them fair across spaces."""

        def measure() -> float:
            colours = self.planes.reshape(3, -1)
            firsts, seconds = random_pairs(colours.shape[1])
            distances = self.distance(
                colours.take(firsts, axis=1).T, colours.take(seconds, axis=1).T
            )
            return float(distances.mean(dtype=np.float64))

        return self.photo.shared.get("typical", self.view, measure)

    def cross(self, dy: int, dx: int, margin: int = 1) -> Array:
        """Two planes: d(p, p + (dy, dx)) and d(p, p + (dx, −dy)), for dy ≥ 0 and dx > 0.

        They reach `margin` pixels past each border. Operators need both, and share them.
        """
        return self.photo.shared.get(
            ("cross", dy, dx, margin),
            self.view,
            lambda: self.distance.cross(self.planes, dy, dx, margin),
        )

    def between(self, p: Offset, q: Offset) -> Array:
        """At every pixel, the distance between its neighbours at the (y, x) offsets p and q."""
        (y, x), (other_y, other_x) = (p, q) if p <= q else (q, p)
        down, across = other_y - y, other_x - x
        margin = max(abs(y), abs(x), 1)
        if across > 0:
            plane = self.cross(down, across, margin)[0]
        else:  # This step is a quarter turn from one to the right.
            plane = self.cross(-across, down, margin)[1]
        height, width = self.shape
        top, left = margin + y, margin + x
        return plane[top : top + height, left : left + width]

    def blurred(self, sigma: float) -> ColourImage:
        planes = three_channels(gaussian(self.planes[: self.channels], sigma))
        view = self.view._replace(blurs=(*self.view.blurs, sigma))
        return replace(self, _planes=lambda: planes, view=view)

    def in_bands(self, operator: Callable[[ColourImage], Array], reach: int) -> Array:
        """The plane made by an operator that looks `reach` rows up and down.

        A large photo goes through it in bands, which stay in the CPU's cache.
        """
        height, width = self.shape
        if height * width <= _WHOLE_PIXELS:
            return operator(self)
        margin = reach + self.smooth // 2
        band_height = max(_BAND_PIXELS // width, 8 * margin)
        out = np.empty(self.shape, np.float32)

        def fill_band(top: int) -> None:
            first, bottom = max(top - margin, 0), top + band_height
            with_margins = operator(self._band(slice(first, bottom + margin)))
            out[top:bottom] = with_margins[top - first : bottom - first]

        fill_band(0)  # Alone, since it may make planes that the others share.
        for_each(fill_band, range(band_height, height, band_height))
        return out

    def given_to(self, method: Algorithm, **options: Any) -> Any:
        """Run an algorithm. A user's gets a copy, so that it can harm no other trial."""
        if method.is_built_in:
            return method.function(self, **options)
        planes = self.planes.copy()
        private = replace(self, photo=self.photo.copy(), _planes=lambda: planes)
        return method.function(private, **options)

    def _band(self, rows: slice) -> ColourImage:
        photo, view = Photo(self.photo.pixels[rows]), self.view
        if isinstance(self.space.function, per_pixel) and not view.blurs:
            return photo.seen(view.space, view.distance, view.smooth)
        # A blur, or a space such as pca, depends on pixels outside the band.
        planes = self.planes[:, rows].copy()
        return replace(self, photo=photo, _planes=lambda: planes)


@lru_cache(8)
def random_pairs(size: int) -> Array:
    """(2, n) indices. They are fixed, so that a threshold does not depend on the seed."""
    return np.random.default_rng(0).integers(size, size=(2, 8192))


def cartesian(cylinder: Array) -> Array:
    hue, radius, *height = cylinder
    return np.stack([radius * np.cos(hue), radius * np.sin(hue), *height])


def metric(space: Space, channels: int, distance: Choice[Distance]) -> Metric:
    method = distance.method
    reason = method.needs(space, channels) if method.needs else None
    if reason:
        raise Meaningless(f"{method.name} has no meaning in {space.name}: {reason}")
    return Metric(method.function, distance.options, min(channels, 3), method.name)


def _channels_last(planes: Array) -> Array:
    return _read_only(planes).transpose(1, 2, 0)


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
