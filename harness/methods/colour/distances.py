"""Distances between two colours. "W" is Wesolkowski's thesis of 1999."""

from math import sqrt
from typing import Annotated

from harness.core.pairwise import per_pair
from harness.core.parameters import Between, NonNegative
from harness.core.registry import Space, distance
from harness.jit.compiler import formula
from harness.jit.elementary import arctan2, exp, power, ratio
from harness.jit.types import Colour
from harness.methods.colour.spaces import chroma_axes

# Each of these says why a distance has no meaning in a space, or None if it has one.


def _straight_axes(space: Space, channels: int) -> str | None:
    return "its hue is an angle, not a coordinate" if space.hue else None


def directions(space: Space, channels: int) -> str | None:
    if channels < 2:
        return "one channel has no direction"
    return _straight_axes(space, channels)


def amounts(space: Space, channels: int) -> str | None:
    if space.signed and not space.hue:
        return "its channels can be negative"
    return _straight_axes(space, channels)


def rgb_only(space: Space, channels: int) -> str | None:
    return None if space.name == "rgb" else "it is defined in rgb only"


@formula
def dot(a: Colour, b: Colour) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@formula
def cross(a: Colour, b: Colour) -> Colour:
    return (
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    )


@formula
def add(a: Colour, b: Colour) -> Colour:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@formula
def difference(a: Colour, b: Colour) -> Colour:
    return b[0] - a[0], b[1] - a[1], b[2] - a[2]


@formula
def length(a: Colour, b: Colour) -> float:
    step = difference(a, b)
    return sqrt(dot(step, step))


@formula
def _city_block(a: Colour, b: Colour) -> float:
    x, y, z = difference(a, b)
    return abs(x) + abs(y) + abs(z)


@formula
def sine(a: Colour, b: Colour) -> float:
    """‖a × b‖ / (‖a‖ ‖b‖), which keeps the small angles that √(1 − cos²) loses."""
    normal = cross(a, b)
    squared = ratio(dot(normal, normal), dot(a, a) * dot(b, b))
    # Below 3e-7 the angle is float32's rounding, which scaling a map to its maximum
    # would turn into edges.
    return sqrt(min(squared, 1.0)) if squared > 1e-13 else 0.0


@formula
def _cosine(a: Colour, b: Colour) -> float:
    lengths = sqrt(dot(a, a) * dot(b, b))
    return dot(a, b) / lengths if lengths > 0.0 else 1.0


@formula
def intensity(a: Colour) -> float:
    return (a[0] + a[1] + a[2]) * (1 / 3)


@formula
def _saturation(a: Colour) -> float:
    c1, c2 = chroma_axes(*a)
    return sqrt(c1 * c1 + c2 * c2)


@formula
def _trade_off(first: float, second: float, offset: float, slope: float) -> float:
    """ρ, the geometric mean of two sigmoids (W eqs. 22 and 23)."""
    return 1.0 / sqrt(
        (1.0 + exp(slope * (offset - first))) * (1.0 + exp(slope * (offset - second)))
    )


@formula
def _mix(a: Colour, b: Colour, rho: float) -> float:
    return rho * sine(a, b) + (1.0 - rho) * length(a, b) * sqrt(1 / 3)


@distance
@per_pair
def euclidean(a: Colour, b: Colour) -> float:
    """‖a − b‖; in a space with a hue, the straight line through its cylinder (W eq. 14)."""
    return length(a, b)


@distance(needs=directions)
@per_pair
def angle(a: Colour, b: Colour) -> float:
    """The sine of the angle between two colours, which ignores shading (W eq. 19)."""
    return sine(a, b)


@distance(needs=directions)
@per_pair
def angle_signed(a: Colour, b: Colour) -> float:
    """The sine up to 90°, then 2 − sin θ, which tells opposite colours apart (W eq. 41)."""
    return sine(a, b) if dot(a, b) >= 0.0 else 2.0 - sine(a, b)


@distance(needs=directions)
@per_pair
def angle_radians(a: Colour, b: Colour) -> float:
    """The angle θ itself (W 7.2.1)."""
    return arctan2(sine(a, b), _cosine(a, b))


@distance(needs=directions)
@per_pair
def cosine(a: Colour, b: Colour) -> float:
    """1 − cos θ (W 7.2.1)."""
    sin, cos = sine(a, b), _cosine(a, b)
    # The first form does not cancel at small angles.
    return sin * sin / (1.0 + cos) if cos > 0.0 else 1.0 - cos


@distance(needs=rgb_only)
@per_pair
def mix_intensity(
    a: Colour, b: Colour, offset: float = 0.85, slope: NonNegative = 1.0
) -> float:
    """The angle where both colours are bright, and Euclidean where either is dark (W 3.5.1)."""
    rho = _trade_off(intensity(a), intensity(b), offset, slope)
    return _mix(a, b, rho)


@distance(needs=rgb_only)
@per_pair
def mix_saturation(
    a: Colour, b: Colour, offset: float = 0.85, slope: NonNegative = 1.0
) -> float:
    """The angle where both colours are saturated, and Euclidean where either is grey (W 3.5.2)."""
    rho = _trade_off(_saturation(a), _saturation(b), offset, slope)
    return _mix(a, b, rho)


@distance(needs=rgb_only)
@per_pair
def mix_product(
    a: Colour, b: Colour, offset: float = 0.85, slope: NonNegative = 1.0
) -> float:
    """1 − (1 − angle)^ρ (1 − euclidean / √3)^(1 − ρ), with ρ from intensity (W eq. 42)."""
    rho = _trade_off(intensity(a), intensity(b), offset, slope)
    angle_likeness = power(1.0 - sine(a, b), rho)
    euclidean_likeness = power(1.0 - length(a, b) / sqrt(3.0), 1.0 - rho)
    return 1.0 - angle_likeness * euclidean_likeness


@distance(needs=_straight_axes)
@per_pair
def manhattan(a: Colour, b: Colour) -> float:
    """Σ |a − b|."""
    return _city_block(a, b)


@distance(needs=_straight_axes)
@per_pair
def minkowski(a: Colour, b: Colour, p: Annotated[float, Between(1)] = 3.0) -> float:
    """(Σ |a − b|^p)^(1/p)."""
    x, y, z = difference(a, b)
    largest = max(abs(x), abs(y), abs(z))
    scale = ratio(1.0, largest)  # So that no power overflows.
    total = (
        power(abs(x) * scale, p) + power(abs(y) * scale, p) + power(abs(z) * scale, p)
    )
    return largest * power(total, 1.0 / p)


@distance(needs=_straight_axes)
@per_pair
def canberra(a: Colour, b: Colour) -> float:
    """Σ |a − b| / (|a| + |b|)."""
    total = 0.0
    for c in range(3):
        total += ratio(abs(a[c] - b[c]), abs(a[c]) + abs(b[c]))
    return total


@distance(needs=amounts)
@per_pair
def czekanowski(a: Colour, b: Colour) -> float:
    """1 − 2 Σ min(a, b) / Σ (a + b), which equals Σ |a − b| / Σ (a + b)."""
    return ratio(_city_block(a, b), 3.0 * (intensity(a) + intensity(b)))
