"""Toys on coloured paper, seen from above, in Shafer's (1985) dichromatic model.

A pixel is its surface's colour times the light on it, plus a highlight in the colour of
the light. Directions are vectors of y, x and up.
"""

from colorsys import rgb_to_hsv
from typing import Annotated

import numpy as np

from harness.core.filters import gaussian
from harness.core.parameters import Between, Share
from harness.data.changes import (
    LEAST_HIGHLIGHT,
    LEAST_SHADOW,
    encoded,
    quantised,
    softened,
)
from harness.data.dataset import HowRead, Label, Sample
from harness.data.generated.stage import Stage, set_stage
from harness.jit.types import Array
from harness.scores.trial import Lighting
from harness.scores.truth import Annotation

Side = Annotated[int, Between(16, 8192)]


def staged_scene(
    seed: int | tuple[int, ...],
    width: Side = 320,
    height: Side = 240,
    objects: Annotated[int, Between(0, 100)] = 6,
    shading: Share = 1.0,
    shadows: Share = 0.8,
    highlights: Annotated[float, Between(0, 4)] = 1.0,
    dark: Share = 0.15,
    same_hue: Share = 0.2,
    blur: Annotated[float, Between(0, 20)] = 0.7,
    noise: Share = 0.01,
    linear: bool = False,
) -> Sample:
    """Draw toys on coloured paper under one lamp, with their exact regions.

    Changing one effect changes nothing else.

    Parameters
    ----------
    seed : int or tuple of int
        Not negative. The same seed gives the same scene.
    width, height : int
        In pixels, from 16 to 8192.
    objects : int
        The number of toys, from 0 to 100. Each is a ball, a rod, a ring or a block.
    shading : float
        The depth of shading, in [0, 1].
    shadows : float
        The depth of cast shadows, in [0, 1].
    highlights : float
        The gain of highlights, in [0, 4].
    dark : float
        The share of surfaces that are nearly black, in [0, 1].
    same_hue : float
        The share of toys with the hue of the paper under them, in [0, 1].
    blur : float
        A Gaussian's σ in pixels, in [0, 20].
    noise : float
        The sensor's deviation at mid-grey, in [0, 1].
    linear : bool
        Whether to leave out sRGB's curve.

    Returns
    -------
    Sample
        Its ``pixels`` are uint8 of shape (height, width, 3), and ``truths[0].labels``
        int32 of shape (height, width). Its ``lighting`` holds a mask of the shadows and
        one of the highlights.

    References
    ----------
    Shafer (1985). Using color to separate reflection components. Color Research and
    Application 10, 210-218.

    Examples
    --------
    >>> import harness
    >>> scene = harness.staged_scene(0, width=64, height=48)
    >>> scene.pixels.shape
    (48, 64, 3)
    >>> matte = harness.staged_scene(0, width=64, height=48, highlights=0)
    >>> bool((matte.truths[0].labels == scene.truths[0].labels).all())
    True
    """
    rng = np.random.default_rng(seed)
    stage = set_stage(rng, (height, width), objects, dark, same_hue)
    lamp = _towards_lamp(rng)

    shadow = _cast_shadows(stage, lamp)
    unshadowed = 1 + shading * (_diffuse(stage, lamp) - 1)
    in_shadow = shadow * (1 - shadows) * np.maximum(unshadowed, 0.4)
    light = np.minimum(unshadowed, unshadowed * (1 - shadow) + in_shadow)

    gloss = np.array(stage.gloss, np.float32)[stage.labels]
    glint = highlights * gloss * (1 - shadow)
    glint *= _specular(stage, lamp)

    colours = np.array(stage.colours, np.float32).T[:, stage.labels]
    radiance = np.ascontiguousarray(colours * light + glint, np.float32)
    if blur:
        radiance = gaussian(radiance, blur)
    return Sample(
        _expose(radiance, rng, noise, linear),
        (Annotation(stage.labels),),
        how=HowRead(labels=tuple(map(_class_of, stage.colours))),
        lighting=Lighting(shadows * shadow > LEAST_SHADOW, glint > LEAST_HIGHLIGHT),
    )


def _class_of(colour: Array) -> Label:
    """A surface is green if its own hue, in white light, is within 60° of green's."""
    hue, _, _ = rgb_to_hsv(*colour)
    if abs(hue - 1 / 3) < 1 / 6:
        return Label("green", 255, is_named=True)
    return Label("background", 0, is_named=True)


def _towards_lamp(rng: np.random.Generator) -> Array:
    azimuth = rng.uniform(0, 2 * np.pi)
    elevation = rng.uniform(0.65, 0.95)
    y = np.sin(azimuth) * np.cos(elevation)
    x = np.cos(azimuth) * np.cos(elevation)
    return np.array([y, x, np.sin(elevation)])


def _cosines(stage: Stage, direction: Array) -> Array:
    """Of the angle between each pixel's normal and a unit vector."""
    return np.tensordot(direction.astype(np.float32), stage.normal, 1)


def _diffuse(stage: Stage, lamp: Array) -> Array:
    """Ambient and Lambertian light, which is 1 on the paper at the centre."""
    height, width = stage.labels.shape
    lamp_y, lamp_x, lamp_up = lamp.tolist()
    facing = np.maximum(_cosines(stage, lamp), 0) / lamp_up
    towards = (stage.y - height / 2) * lamp_y + (stage.x - width / 2) * lamp_x
    nearness = towards / max(width, height)
    return (0.18 + 0.82 * facing) * (1 + 0.7 * nearness)


def _specular(stage: Stage, lamp: Array) -> Array:
    """A sharp lobe and a broad one, about the direction halfway to the camera."""
    halfway = lamp + np.array([0, 0, 1])
    halfway /= np.linalg.norm(halfway)
    alignment = np.clip(_cosines(stage, halfway), 0.3, 1)
    return 0.75 * np.maximum(alignment, 0.7) ** 150 + 0.1 * alignment**30


def _cast_shadows(stage: Stage, lamp: Array) -> Array:
    """1 where the ray from a pixel to the lamp goes through a toy, with a soft rim."""
    height, width = stage.top.shape
    lamp_y, lamp_x, lamp_up = lamp
    lamp_level = np.hypot(lamp_y, lamp_x)
    heading = np.array([lamp_y, lamp_x]) / lamp_level
    reach = int(stage.top.max() * lamp_level / lamp_up) + 1  # The longest shadow.
    top = np.pad(stage.top, reach)
    bottom = np.pad(stage.bottom, reach)

    hidden = np.zeros((height, width), bool)
    for distance in np.linspace(2, max(reach, 2), 48):
        dy, dx = np.rint(heading * min(distance, reach)).astype(int)
        there = np.s_[reach + dy : reach + dy + height, reach + dx : reach + dx + width]
        ray_height = stage.top + float(np.hypot(dy, dx) * lamp_up / lamp_level)
        hidden |= (ray_height + 1 < top[there]) & (ray_height > bottom[there])
    shadow = softened(hidden, max(height, width) / 250)

    # A toy's own far side is darkened by its shading, and not twice.
    near_side = np.clip(3 * _cosines(stage, lamp), 0, 1)
    return shadow * np.where(stage.top > 0, near_side, 1)


def _expose(
    radiance: Array, rng: np.random.Generator, noise: float, linear: bool
) -> Array:
    """What an 8-bit sensor records."""
    # Photon noise grows with the root of the light, and the floor of read noise is what
    # spoils dark hues. On encoded mid-grey the two come to `noise`.
    deviation = noise * np.sqrt(0.88 * radiance + 0.02)
    sensed = radiance + deviation * rng.standard_normal(radiance.shape, np.float32)
    return quantised(sensed if linear else encoded(sensed), np.uint8)
