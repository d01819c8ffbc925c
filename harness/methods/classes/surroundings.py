"""Each pixel's surroundings: blurs, contrasts, slopes and roughness at six scales.

The blurs are those of the à trous wavelet transform: each filters the last with
[1 4 6 4 1] / 16, whose taps lie twice as far apart as before. Their σ runs from 1 to 37.
"""

from collections.abc import Iterator

import numpy as np

from harness.core.filters import clamp, repeat_ends
from harness.core.tiles import Window, widened
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

SCALES = 6
ROUGH_SCALES = 4
_FEATURES_A_CHANNEL = 1 + 4 * SCALES + ROUGH_SCALES - 1
REACH = 2 * (2**SCALES - 1) + 2 ** (SCALES - 1)
_PIXELS_AT_ONCE = 8192


def surroundings(planes: Array, window: Window) -> Iterator[Array]:
    """The (features, n) of a window on (channels, H, W) planes, a few rows at a time."""
    outer, (rows, columns) = widened(window, REACH, planes.shape[1:])
    blurs = _cascade(planes[:, *outer], SCALES)
    roughness = _cascade(abs(blurs[0] - blurs[1]), ROUGH_SCALES)
    width = columns.stop - columns.start
    step = max(_PIXELS_AT_ONCE // width, 1)
    for top in range(rows.start, rows.stop, step):
        height = min(step, rows.stop - top)
        out = np.empty((len(planes) * _FEATURES_A_CHANNEL, height, width), np.float32)
        _features(blurs, roughness, top, columns.start, out)
        yield out.reshape(len(out), -1)


def _cascade(planes: Array, scales: int) -> Array:
    """The planes, and then each blur of them."""
    blurs = np.empty((scales + 1, *planes.shape), np.float32)
    blurs[0] = planes
    for scale in range(scales):
        _blur(blurs[scale], 2**scale, blurs[scale + 1])
    return blurs


@inline
def _binomial(a: float, b: float, c: float, d: float, e: float) -> np.float32:
    total = np.float32(6) * c + np.float32(4) * (b + d) + (a + e)
    return total * np.float32(1 / 16)


@kernel
def _blur(planes: Array, gap: int, out: Array) -> None:
    channels, height, width = planes.shape
    padded = np.empty(width + 4 * gap, np.float32)
    middle = padded[2 * gap :]
    for channel in range(channels):
        for y in range(height):
            a = planes[channel, clamp(y - 2 * gap, height)]
            b = planes[channel, clamp(y - gap, height)]
            c = planes[channel, y]
            d = planes[channel, clamp(y + gap, height)]
            e = planes[channel, clamp(y + 2 * gap, height)]
            for x in range(width):
                middle[x] = _binomial(a[x], b[x], c[x], d[x], e[x])
            repeat_ends(padded, 2 * gap)
            b, d, e = padded[gap:], padded[3 * gap :], padded[4 * gap :]
            for x in range(width):
                out[channel, y, x] = _binomial(padded[x], b[x], middle[x], d[x], e[x])


@kernel
def _features(blurs: Array, roughness: Array, top: int, left: int, out: Array) -> None:
    _, channels, height, whole_width = blurs.shape
    _, rows, width = out.shape
    padded = np.empty(whole_width + 2**SCALES, np.float32)
    for row in range(rows):
        y, feature = top + row, 0
        for channel in range(channels):
            _copy(blurs[0, channel, y, left:], out[feature, row])
            feature += 1
            for scale in range(SCALES):
                gap, plane = 2**scale, blurs[scale + 1, channel]
                _copy(plane[y], padded[gap : gap + whole_width])
                repeat_ends(padded[: whole_width + 2 * gap], gap)
                west, east = padded[left:], padded[left + 2 * gap :]
                north = plane[clamp(y - gap, height), left:]
                south = plane[clamp(y + gap, height), left:]
                here, finer = plane[y, left:], blurs[scale, channel, y, left:]
                _copy(here, out[feature, row])
                for x in range(width):
                    out[feature + 1, row, x] = finer[x] - here[x]
                for x in range(width):
                    out[feature + 2, row, x] = south[x] - north[x]
                for x in range(width):
                    down, across = south[x] - north[x], east[x] - west[x]
                    out[feature + 3, row, x] = down * down + across * across
                feature += 4
            for scale in range(2, ROUGH_SCALES + 1):
                _copy(roughness[scale, channel, y, left:], out[feature, row])
                feature += 1


@inline
def _copy(source: Array, out: Array) -> None:
    """Numba's assignment to a slice is several times slower."""
    for x in range(len(out)):
        out[x] = source[x]


def jittered(features: Array, share: float, rng: np.random.Generator) -> Array:
    """(features, n) as if every second pixel's photo had a colour cast of its own.

    The cast's deviation is this share of the channel's. It moves a channel and its blurs
    alike, and leaves their differences alone.
    """
    by_channel = features.reshape(-1, _FEATURES_A_CHANNEL, features.shape[1]).copy()
    levels = [0, *range(1, 1 + 4 * SCALES, 4)]
    for channel in range(len(by_channel)):
        cast: Array = rng.standard_normal(features.shape[1:], np.float32)
        cast[::2] = 0  # These keep the fine differences of colour in sight.
        deviation = np.float32(share * by_channel[channel, 0].std())
        by_channel[channel, levels] += deviation * cast
    return by_channel.reshape(features.shape)
