"""The limit on size, which is checked from a file's headers before anything is loaded."""

import math
from collections.abc import Iterable

from harness.data.options import MEGAPIXELS
from harness.errors import UsageError

Shape = tuple[int, ...]

_VALUES_PER_PIXEL = 16
# Each page or cell costs time and memory, however small it is.
_ARRAYS_PER_MEGAPIXEL = 100


def check_size(pixels: int, megapixels: float) -> None:
    if pixels > megapixels * 1e6:
        raise UsageError(
            f"it has {pixels / 1e6:.4g} megapixels, past the limit of {megapixels:g}. "
            f"Raise it with limits.megapixels={int(pixels / 1e6) + 1}."
        )


def check_shapes(shapes: Iterable[Shape], megapixels: float) -> None:
    """Bound each array's pixels, all their values, and their number.

    `shapes` is followed only as far as the first limit, so it may have no end.
    """
    values = 0
    for count, shape in enumerate(shapes, 1):
        # An empty array of shape (0, n) can still cost n.
        sides = sorted(max(int(side), 1) for side in shape)
        check_size(math.prod(sides[-2:]), megapixels)
        values += math.prod(sides)
        if values > _VALUES_PER_PIXEL * megapixels * 1e6:
            needed = int(values / _VALUES_PER_PIXEL / 1e6) + 1
            raise UsageError(
                f"it holds at least {values:,} values, past the limit of "
                f"{_VALUES_PER_PIXEL} for each of {megapixels:g} million pixels. "
                f"Raise it with limits.megapixels={needed} or more."
            )
        check_count(count, megapixels)


def check_count(arrays: int, megapixels: float) -> None:
    most = _ARRAYS_PER_MEGAPIXEL * max(megapixels, MEGAPIXELS)
    if arrays > most:
        raise UsageError(
            f"it holds more than {most:,.0f} pages, cells or arrays. Raise the limit "
            f"with limits.megapixels={arrays // _ARRAYS_PER_MEGAPIXEL + 1} or more."
        )
