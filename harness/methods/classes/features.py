"""What a classifier sees of a photo."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from harness.core.cell import Cell
from harness.core.image import Photo, cartesian
from harness.core.method import Choice
from harness.core.pointwise import per_pixel
from harness.core.registry import Space
from harness.core.tiles import Window, tiles
from harness.jit.types import Array
from harness.methods.classes.declaration import Classifier, Sight
from harness.methods.classes.surroundings import surroundings

_PIXELS_AT_ONCE = 1 << 16


def classifier_of(cell: Cell) -> Classifier:
    method = cell.algorithm.method
    assert isinstance(method, Classifier)
    return method


class Features(NamedTuple):
    """Cells with the same features share their examples."""

    space: Choice[Space]
    sees: Sight
    is_straightened: bool  # Hue and saturation become a point in a plane.

    @staticmethod
    def of(cell: Cell) -> Features:
        method = classifier_of(cell)
        is_straightened = cell.space.method.hue and not method.keeps_hue
        return Features(cell.space, method.sees, is_straightened)

    @property
    def key(self) -> str:
        return repr((self.space.method.name, self.space.settings, *self[1:]))

    @property
    def need_no_neighbours(self) -> bool:
        """Any other space may depend on the whole photo, as pca does."""
        is_pointwise = isinstance(self.space.method.function, per_pixel)
        return is_pointwise and self.sees != "surroundings"

    @property
    def are_pixelwise(self) -> bool:
        """Whether a colour has one class, wherever it stands."""
        return self.need_no_neighbours and self.sees == "colour"

    def planes(self, photo: Photo) -> Array:
        """(channels, H, W)."""

        def convert() -> Array:
            planes = photo.in_space(self.space)
            return cartesian(planes) if self.is_straightened else planes

        slot = "channels", self.is_straightened
        return photo.shared.get(slot, self.space, convert)

    def of_all(self, photo: Photo) -> Array:
        """(n, channels), without any surroundings."""
        planes = self.planes(photo)
        return planes.reshape(len(planes), -1).T

    def in_window(self, photo: Photo, window: Window) -> Iterator[Array]:
        """(features, n), a few rows at a time."""
        planes = self.planes(photo)
        if self.sees == "surroundings":
            yield from surroundings(planes, window)
            return
        part = planes[:, *window]
        step = max(_PIXELS_AT_ONCE // part.shape[2], 1)
        for top in range(0, part.shape[1], step):
            yield np.ascontiguousarray(part[:, top : top + step]).reshape(len(part), -1)

    def at(self, photo: Photo, places: Array) -> Array:
        """(features, n) at these rising flat indices."""
        if self.sees != "surroundings":
            return self.of_all(photo).T.take(places, axis=1)
        y, x = np.divmod(places, photo.shape[1])
        parts, order = [], []
        for rows, columns in tiles(photo.shape):
            across = (columns.start <= x) & (x < columns.stop)
            here = np.flatnonzero(across & (rows.start <= y) & (y < rows.stop))
            if not len(here):
                continue
            width = columns.stop - columns.start
            waiting = (y[here] - rows.start) * width + x[here] - columns.start
            for chunk in self.in_window(photo, (rows, columns)):
                count = np.searchsorted(waiting, chunk.shape[1])
                parts.append(chunk.take(waiting[:count], axis=1))
                waiting = waiting[count:] - chunk.shape[1]
            order.append(here)
        return np.hstack(parts).take(np.argsort(np.concatenate(order)), axis=1)
