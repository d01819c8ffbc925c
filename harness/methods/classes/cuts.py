"""Where a channel may be cut: at round numbers, or between two of OpenCV's levels."""

import math
from typing import NamedTuple

import numpy as np

from harness.core.registry import Space
from harness.core.words import figure
from harness.jit.types import Array
from harness.methods.classes.declaration import Examples
from harness.methods.classes.opencv import CONVERSIONS

MOST_BINS = 256
_HUE_BINS = 180


class Cuts(NamedTuple):
    """Bins of one width. Bin b runs from just above cut b up to cut b + 1."""

    first: float
    step: float
    bins: int
    is_hue: bool = False  # The last bin meets the first.

    def bins_of(self, values: Array) -> Array:
        places = np.ceil((values - np.float32(self.first)) / np.float32(self.step)) - 1
        if self.is_hue:
            return (places.astype(np.int32) % self.bins).astype(np.uint8)
        return places.clip(0, self.bins - 1).astype(np.uint8)

    def value(self, cut: int) -> float:
        if self.is_hue:
            return (self.first + cut * self.step) % math.tau
        return round(
            self.first + cut * self.step, 1 - math.floor(math.log10(self.step))
        )


def cuts_of(examples: Examples) -> list[Cuts]:
    conversion = CONVERSIONS.get(examples.space.name)
    cuts = []
    for channel, (low, high) in enumerate(zip(*examples.extent(), strict=True)):
        if examples.space.hue and channel == 0:
            # Just under odd degrees, which OpenCV rounds up.
            step = math.tau / _HUE_BINS
            cuts.append(Cuts(-0.505 * step, step, _HUE_BINS, is_hue=True))
            continue
        if conversion:
            _, scale, offset = conversion.levels[channel]
            step, origin = 1 / scale, (0.5 - offset) / scale
        else:
            step, origin = _round_step(float(high - low) / (MOST_BINS - 2)), 0
        first = origin + step * (math.ceil((low - origin) / step) - 1)
        bins = math.ceil((high - first) / step)
        cuts.append(Cuts(first, step, min(max(bins, 1), MOST_BINS)))
    return cuts


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(max(least, 1e-6)))
    return next(each * power for each in (1, 2, 5, 10) if each * power >= least)


def spoken(value: float, space: Space, channel: int) -> str:
    """A channel's value as people know it: a hue in degrees, and a level out of 255."""
    if space.hue and channel == 0:
        return f"{math.degrees(value):.0f}°"
    conversion = CONVERSIONS.get(space.name)
    if conversion and conversion.levels[channel][1:] == (255, 0):
        return f"{255 * value:.1f} of 255"
    return figure(value)
