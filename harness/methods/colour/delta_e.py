"""The CIE's colour differences for Lab, with all parametric factors at 1."""

from math import sqrt

import numpy as np

from harness.core.pairwise import per_pair
from harness.core.registry import Space, distance
from harness.jit.compiler import formula
from harness.jit.elementary import PI, arctan2, exp, ratio, sin
from harness.jit.types import Colour

_Turn = tuple[float, float]  # An angle, as its cosine and sine.


def _cielab(space: Space, channels: int) -> str | None:
    return None if space.cielab else "it is defined in Lab spaces only"


@formula
def _norm(x: float, y: float) -> float:
    return sqrt(x * x + y * y)


@formula
def _add(first: _Turn, second: _Turn) -> _Turn:
    cos1, sin1 = first
    cos2, sin2 = second
    return cos1 * cos2 - sin1 * sin2, sin1 * cos2 + cos1 * sin2


@formula
def _vividness(chroma: float) -> float:
    """√(C⁷ / (C⁷ + 25⁷))."""
    seventh = (chroma * (1 / 25)) ** 7
    return sqrt(seventh / (seventh + 1.0))


@formula
def _hue_weight(hue: _Turn) -> float:
    """CIEDE2000's T."""
    twice = _add(hue, hue)
    cos1, _ = _add(hue, (0.866025404, -0.5))  # h − 30°
    cos2, _ = twice  # 2h
    cos3, _ = _add(_add(twice, hue), (0.994521895, 0.104528463))  # 3h + 6°
    cos4, _ = _add(_add(twice, twice), (0.453990500, -0.891006524))  # 4h − 63°
    return 1.0 - 0.17 * cos1 + 0.24 * cos2 + 0.32 * cos3 - 0.20 * cos4


@formula
def _chroma_and_hue(a_star: float, b_star: float) -> tuple[float, _Turn]:
    """The length and direction of (a*, b*). The direction of a grey is (0, 0)."""
    chroma = _norm(a_star, b_star)
    inverse = ratio(1.0, chroma)
    return chroma, (a_star * inverse, b_star * inverse)


@formula
def _hue_sign(a1: float, b1: float, a2: float, b2: float) -> float:
    """1 if the shorter way from the first hue to the second is anticlockwise, or −1."""
    # CIEDE2000 jumps at opposite hues. These products are exact in float64, so the side
    # of the jump is too.
    cross = np.float32(np.float64(a1) * b2 - np.float64(b1) * a2)
    first_below_180 = (b1 > 0.0) | ((b1 == 0.0) & (a1 > 0.0))
    return 1.0 if (cross > 0.0) | ((cross == 0.0) & first_below_180) else -1.0


@distance(needs=_cielab)
@per_pair
def cie94(a: Colour, b: Colour) -> float:
    """CIE 1994, weighted by the geometric mean of the chromas.

    It takes the mean because neither colour is the reference.
    """
    l1, a1, b1 = a
    l2, a2, b2 = b
    c1, c2 = _norm(a1, b1), _norm(a2, b2)
    chroma = sqrt(c1 * c2)
    hue_squared = max((a1 - a2) ** 2 + (b1 - b2) ** 2 - (c1 - c2) ** 2, 0.0)
    chroma_term = (c1 - c2) / (1.0 + 0.045 * chroma)
    hue_scale = 1.0 + 0.015 * chroma
    return sqrt((l1 - l2) ** 2 + chroma_term**2 + hue_squared / hue_scale**2)


@distance(needs=_cielab)
@per_pair
def ciede2000(a: Colour, b: Colour) -> float:
    """CIEDE2000, as Sharma, Wu and Dalal (2005) define it."""
    l1, a1, b1 = a
    l2, a2, b2 = b
    stretch = 1.5 - 0.5 * _vividness(0.5 * (_norm(a1, b1) + _norm(a2, b2)))  # 1 + G
    # Hues are unit vectors here, which spares all but one of the definition's
    # trigonometric calls.
    c1, (x1, y1) = _chroma_and_hue(stretch * a1, b1)
    c2, (x2, y2) = _chroma_and_hue(stretch * a2, b2)
    sign = _hue_sign(a1, b1, a2, b2)

    # The sum of the hues points along their bisector, and so does their chord turned
    # by 90°.
    bisector_x = x1 + x2 + sign * (y2 - y1)
    bisector_y = y1 + y2 - sign * (x2 - x1)
    _, mean_hue = _chroma_and_hue(bisector_x, bisector_y)
    mean_chroma = 0.5 * (c1 + c2)
    from_mid_grey = (0.5 * (l1 + l2) - 50.0) ** 2

    light_scale = 1.0 + 0.015 * from_mid_grey / sqrt(20.0 + from_mid_grey)
    chroma_scale = 1.0 + 0.045 * mean_chroma
    hue_scale = 1.0 + 0.015 * mean_chroma * _hue_weight(mean_hue)
    d_light = (l2 - l1) / light_scale
    d_chroma = (c2 - c1) / chroma_scale
    d_hue = sign * sqrt(c1 * c2 * ((x2 - x1) ** 2 + (y2 - y1) ** 2)) / hue_scale

    from_blue = arctan2(bisector_y, bisector_x) * (7.2 / PI) - 11.0  # (h − 275°) / 25°
    blueness = exp(-(from_blue**2))
    rotation = -2.0 * _vividness(mean_chroma) * sin(PI / 3.0 * blueness)
    squared = d_light**2 + d_chroma**2 + d_hue**2 + rotation * d_chroma * d_hue
    return sqrt(max(squared, 0.0))
