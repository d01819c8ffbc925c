"""Distances that ignore shading as the angle does.

Unlike the angle, they do not magnify the noise of dark pixels.
"""

from math import sqrt

from harness.core.pairwise import per_pair
from harness.core.parameters import NonNegative, Share
from harness.core.registry import Space, distance
from harness.jit.compiler import formula
from harness.jit.elementary import ratio
from harness.jit.types import Colour
from harness.methods.colour.distances import (
    add,
    amounts,
    cross,
    difference,
    directions,
    dot,
    intensity,
    length,
    rgb_only,
    sine,
)


def _light(space: Space, channels: int) -> str | None:
    return directions(space, channels) or amounts(space, channels)


@formula
def _across(step: Colour, direction: Colour) -> float:
    """The length of the part of `step` that is at right angles to `direction`."""
    normal = cross(step, direction)
    return sqrt(ratio(dot(normal, normal), dot(direction, direction)))


@distance(needs=_light)
@per_pair
def angle_lifted(a: Colour, b: Colour, lift: NonNegative = 0.15) -> float:
    """The angle after adding `lift` to every channel.

    All dark colours then point nearly one way.
    """
    grey = lift, lift, lift
    return sine(add(a, grey), add(b, grey))


@distance(needs=_light)
@per_pair
def ray(
    a: Colour, b: Colour, euclidean: Share = 0.1, floor: NonNegative = 0.05
) -> float:
    """The distance to the colours' common ray, over the root of brightness.

    The share `euclidean` of the Euclidean distance is mixed in.
    """
    normal = cross(a, b)
    off_ray = sqrt(ratio(dot(normal, normal), dot(a, a) + dot(b, b)))
    mixed = (1.0 - euclidean) * off_ray + euclidean * length(a, b)
    brightness = 0.5 * (intensity(a) + intensity(b))
    # Photon noise grows with the root of the light.
    return ratio(mixed, sqrt(brightness + floor))


@distance(needs=directions)
@per_pair
def quasi_shadow(a: Colour, b: Colour) -> float:
    """The step across the mean colour's own direction.

    This is the shadow-shading quasi-invariant of van de Weijer et al. (2005).
    """
    return _across(difference(a, b), add(a, b))


@distance(needs=rgb_only)
@per_pair
def quasi_hue(a: Colour, b: Colour) -> float:
    """The step across the plane of the mean colour and white.

    This is the shadow-shading-specular quasi-invariant of van de Weijer et al. (2005).
    """
    white = 1.0, 1.0, 1.0
    hue = cross(add(a, b), white)
    return ratio(abs(dot(difference(a, b), hue)), sqrt(dot(hue, hue)))
