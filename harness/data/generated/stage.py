"""The things in a staged scene: sheets of coloured paper, and toys that lie on them.

A seed's scene depends on the order of the random draws.
"""

from colorsys import hsv_to_rgb
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from harness.jit.types import Array

_SHEETS = 3
_PAPER_SATURATION = (0.3, 0.65)
_TOY_SATURATION = (0.65, 0.92)


@dataclass
class Stage:
    """What the camera sees at each pixel. Lengths are in pixels."""

    y: Array
    x: Array
    labels: Array
    top: Array  # A toy spans the heights from `bottom` to `top`.
    bottom: Array
    normal: Array  # (3, H, W): y, x and up.
    colours: list[Array] = field(default_factory=list)  # Each label's, in linear RGB.
    gloss: list[float] = field(default_factory=list)

    def paint(self, where: Array, colour: Array, gloss: float) -> None:
        """Make a new region."""
        self.labels[where] = len(self.colours)
        self.colours.append(colour)
        self.gloss.append(gloss)

    def turned(self, centre: Array, turn: float) -> tuple[Array, Array]:
        """Each pixel's coordinates along and across an axis through `centre`."""
        y = self.y - float(centre[0])
        x = self.x - float(centre[1])
        sin, cos = float(np.sin(turn)), float(np.cos(turn))
        return y * sin + x * cos, y * cos - x * sin


class _Footprint(NamedTuple):
    centre: Array
    size: float


class _Form(NamedTuple):
    """All the points within `radius` of a flat skeleton, in units of the toy's size.

    The skeleton is a circle, if one is given, and otherwise a filled rectangle.
    """

    radius: float
    half_length: float = 0
    half_breadth: float = 0
    circle: float = 0  # Its radius.


_FORMS = (
    _Form(radius=0.36, circle=0.8),  # A ring.
    _Form(radius=0.9),  # A ball.
    _Form(radius=0.48, half_length=0.95),  # A rod.
    _Form(radius=0.3, half_length=0.65, half_breadth=0.45),  # A block.
)


def set_stage(
    rng: np.random.Generator,
    shape: tuple[int, int],
    toys: int,
    dark: float,
    same_hue: float,
) -> Stage:
    """Lay the paper, and place the toys on it one by one."""
    stage = _bare_stage(shape)
    _lay_paper(stage, rng, dark)
    placed: list[_Footprint] = []
    for _ in range(toys):
        footprint = _find_room(rng, shape, placed, toys)
        placed.append(footprint)
        _place_toy(stage, rng, footprint, dark, same_hue)
    return stage


def _bare_stage(shape: tuple[int, int]) -> Stage:
    y, x = np.indices(shape, np.float32)
    level = np.zeros(shape, np.float32)
    return Stage(
        y=y,
        x=x,
        labels=np.zeros(shape, np.int32),
        top=level.copy(),
        bottom=level.copy(),
        normal=np.stack([level, level, level + 1]),
    )


def _lay_paper(stage: Stage, rng: np.random.Generator, dark: float) -> None:
    """The first sheet fills the view and is never dark. The others show one corner."""
    height, width = stage.labels.shape
    first_hue = rng.random()
    first_turn = rng.uniform(0, 2 * np.pi)
    for sheet in range(_SHEETS):
        centre = np.array([height, width]) * rng.uniform(0.35, 0.65, 2)
        hue = first_hue + 0.3 * sheet
        if sheet == 0:
            covered = np.ones((height, width), bool)
            colour = _colour(rng, hue, _PAPER_SATURATION, dark=0)
        else:
            along, across = stage.turned(centre, first_turn + 2.4 * sheet)
            covered = (along > 0.1 * height) & (across > -0.3 * width)
            colour = _colour(rng, hue, _PAPER_SATURATION, dark)
        stage.paint(covered, colour, gloss=0)


def _colour(
    rng: np.random.Generator, hue: float, saturations: tuple[float, float], dark: float
) -> Array:
    """A colour in linear RGB, which is nearly black with the probability `dark`."""
    saturation = rng.uniform(*saturations)
    value = rng.uniform(0.65, 0.88)
    colour = np.array(hsv_to_rgb(hue % 1, saturation, value)) ** 2.2
    return colour * 0.05 if rng.random() < dark else colour


def _find_room(
    rng: np.random.Generator,
    shape: tuple[int, int],
    placed: list[_Footprint],
    toys: int,
) -> _Footprint:
    """A toy's size, and the one of a few random spots that is farthest from others."""

    def clearance(spot: Array) -> float:
        gaps = [np.hypot(*(spot - other.centre)) - other.size for other in placed]
        return min(gaps, default=0)

    height, width = shape
    area_each = height * width / max(toys, 4)
    size = float(rng.uniform(0.24, 0.36) * np.sqrt(area_each))
    spots = rng.uniform(0.13, 0.87, (12, 2)) * shape
    return _Footprint(max(spots, key=clearance), size)


def _place_toy(
    stage: Stage,
    rng: np.random.Generator,
    footprint: _Footprint,
    dark: float,
    same_hue: float,
) -> None:
    centre, size = footprint
    form = _FORMS[rng.integers(len(_FORMS))]
    turn = rng.uniform(0, np.pi)
    along, across = stage.turned(centre, turn)
    u, v = _from_skeleton(form, size, along, across)
    seen = _raise_surface(stage, u, v, form.radius * size, turn)

    row, column = centre.astype(int)
    beneath = stage.colours[stage.labels[row, column]]
    colour = _colour(rng, rng.random(), _TOY_SATURATION, dark)
    band_colour = _colour(rng, rng.random(), _TOY_SATURATION, dark)
    if rng.random() < same_hue:
        colour = beneath * (0.4 if beneath.max() > 0.2 else 6)
    gloss = rng.uniform(0.6, 1.2)
    stage.paint(seen, colour, gloss)
    if rng.random() < 0.4:  # A painted band: an edge of colour with no edge of shape.
        stage.paint(seen & (abs(along) < 0.3 * size), band_colour, gloss)


def _from_skeleton(
    form: _Form, size: float, along: Array, across: Array
) -> tuple[Array, Array]:
    """Each pixel's offset from the nearest point of the skeleton, along and across."""
    if form.circle:
        from_centre = np.maximum(np.hypot(along, across), 1e-3)
        outward = 1 - form.circle * size / from_centre
        return along * outward, across * outward
    half_length = form.half_length * size
    half_breadth = form.half_breadth * size
    u = along - np.clip(along, -half_length, half_length)
    v = across - np.clip(across, -half_breadth, half_breadth)
    return u, v


def _raise_surface(
    stage: Stage, u: Array, v: Array, radius: float, turn: float
) -> Array:
    """Set the heights and normals where a toy is uppermost, and give those pixels.

    The skeleton is at the height `radius`, and (u, v) is the offset from it.
    """
    rise = np.sqrt(np.maximum(radius**2 - u * u - v * v, 0))
    seen = (rise > 0) & (radius + rise > stage.top)
    u, v, rise = u[seen], v[seen], rise[seen]
    over_another = stage.top[seen] > 0
    stage.bottom[seen] = np.where(over_another, 0, radius - rise)
    stage.top[seen] = radius + rise
    dy = u * np.sin(turn) + v * np.cos(turn)
    dx = u * np.cos(turn) - v * np.sin(turn)
    stage.normal[:, seen] = np.stack([dy, dx, rise]) / radius
    return seen
