"""Mosaics of textures and colours, with irregular borders and exact truth.

A seed's mosaic depends on the order of the random draws.
"""

from functools import cache
from importlib.resources import files
from typing import Annotated, Literal

import numpy as np
import scipy

from harness.core.parameters import Between, Share
from harness.data.changes import quantised
from harness.data.dataset import Sample
from harness.data.generated.staged import Side
from harness.data.reading import read_image
from harness.jit.types import Array
from harness.scores.truth import Annotation

_FAMILIES = ("texture", "colour", "both")
_TEXTURES = (
    "fine grating",
    "coarse grating",
    "weave",
    "rough",
    "smooth",
    "brick",
    "grass",
    "gravel",
)
# The shortest and the longest, in pixels.
_GRATING_PERIODS = {"fine grating": (4, 6), "coarse grating": (9, 14)}
_HURST_EXPONENTS = {"rough": 0.15, "smooth": 0.85}
_PHOTO_SIDE = 512


def mosaic(
    seed: int | tuple[int, ...],
    family: Literal["texture", "colour", "both", "mixed"] = "mixed",
    width: Side = 256,
    height: Side = 256,
    regions: Annotated[int, Between(2, 8)] = 4,
    contrast: Share = 0.25,
    chroma: Annotated[float, Between(0, 0.3)] = 0.12,
    noise: Share = 0.01,
) -> Sample:
    """Draw regions that differ in texture only, in colour only, or in both.

    The textures are gratings, a weave, Brownian surfaces, and scikit-image's photos of
    brick, grass and gravel. Every texture has the same mean.

    Parameters
    ----------
    seed : int or tuple of int
        Not negative. The same seed gives the same mosaic.
    family : {"texture", "colour", "both", "mixed"}
        What the regions differ in. "mixed" takes the other three in turn, by the seed
        or its last number.
    width, height : int
        In pixels, from 16 to 8192.
    regions : int
        The number of regions, from 2 to 8.
    contrast : float
        Each texture's deviation over its mean, in [0, 1].
    chroma : float
        How far the colours are from grey, in [0, 0.3].
    noise : float
        The deviation of the Gaussian noise on each channel, in [0, 1].

    Returns
    -------
    Sample
        Its ``pixels`` are uint8 of shape (height, width, 3), and ``truths[0].labels``
        int32 of shape (height, width).

    Examples
    --------
    >>> import harness
    >>> sample = harness.mosaic(0, "texture", width=64, height=48, regions=3)
    >>> sample.pixels.shape
    (48, 64, 3)
    >>> sorted(set(sample.truths[0].labels.ravel().tolist()))
    [0, 1, 2]
    """
    rng = np.random.default_rng(seed)
    differs = _FAMILIES[np.ravel(seed)[-1] % 3] if family == "mixed" else family
    labels = _partition(rng, (height, width), regions)
    kinds = rng.permutation(_TEXTURES)[:regions]
    textures = [_texture(rng, kind, labels.shape) for kind in kinds]
    hues = 2 * np.pi * (rng.random() + rng.permutation(regions) / regions)
    channel_hues = np.arange(3) * 2 * np.pi / 3

    pixels = np.empty((height, width, 3))
    for region in range(regions):
        texture = textures[0] if differs == "colour" else textures[region]
        hue = hues[0] if differs == "texture" else hues[region]
        inside = labels == region
        pattern = texture[inside]
        brightness = 1 + contrast * (pattern - pattern.mean()) / (pattern.std() or 1)
        colour = 0.5 + chroma * np.cos(hue - channel_hues)
        pixels[inside] = np.outer(brightness, colour)
    pixels += rng.normal(0, noise, pixels.shape)
    planes = pixels.transpose(2, 0, 1)
    return Sample(quantised(planes, np.uint8), (Annotation(labels),))


def brownian_surface(
    rng: np.random.Generator, shape: tuple[int, ...], hurst: float
) -> Array:
    """A periodic fractional Brownian surface of deviation 1, by spectral synthesis."""
    height, width = shape
    v = np.fft.fftfreq(height)[:, None]
    u = np.fft.rfftfreq(width)
    # Sampling folds the higher frequencies back in. Without them a rough surface would
    # be too smooth. The nearest 5×5 aliases are summed, and the rest are integrated
    # outside a disc of the same area.
    power = np.zeros((len(v), len(u)))
    for i in range(-2, 3):
        for j in range(-2, 3):
            squared_frequency = np.maximum((v + i) ** 2 + (u + j) ** 2, 1e-30)
            power += squared_frequency ** (-1 - hurst)
    disc_radius = 5 / np.pi**0.5
    power += np.pi / hurst * disc_radius ** (-2 * hurst)
    power[0, 0] = 0
    spectrum = np.fft.rfft2(rng.standard_normal(shape)) * np.sqrt(power)
    surface = np.fft.irfft2(spectrum, shape, axes=(0, 1))
    return surface / surface.std()


def _partition(rng: np.random.Generator, shape: tuple[int, int], regions: int) -> Array:
    """The Voronoi cells of well-spread points, on a warped plane."""
    centres = _spread_points(rng, shape, regions)
    rows, columns = np.indices(shape)
    y = rows + _warp(rng, shape)
    x = columns + _warp(rng, shape)
    distances = [np.hypot(y - centre_y, x - centre_x) for centre_y, centre_x in centres]
    return np.argmin(distances, axis=0).astype(np.int32)


def _spread_points(
    rng: np.random.Generator, shape: tuple[int, int], count: int
) -> Array:
    """(count, 2): the best spread of 30 random layouts, by its closest two points."""
    layouts = rng.uniform(0.15, 0.85, (30, count, 2)) * shape
    gaps = np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=3)
    gaps[:, np.eye(count, dtype=bool)] = np.inf  # From a point to itself.
    closest = gaps.min(axis=(1, 2))
    return layouts[closest.argmax()]


def _warp(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    """A smooth random displacement along one axis, in pixels."""
    knots = rng.normal(0, 0.03 * min(shape), (7, 7))
    return scipy.ndimage.zoom(knots, np.divide(shape, 7))


def _texture(rng: np.random.Generator, kind: str, shape: tuple[int, ...]) -> Array:
    y, x = np.indices(shape)
    turn = rng.uniform(0, np.pi)
    along = x * np.cos(turn) + y * np.sin(turn)
    across = y * np.cos(turn) - x * np.sin(turn)
    if kind in _GRATING_PERIODS:
        period = rng.uniform(*_GRATING_PERIODS[kind])
        return np.sin(2 * np.pi * along / period)
    if kind == "weave":
        thread = rng.uniform(4, 6)
        warp = np.sin(np.pi * along / thread)
        weft = np.sin(np.pi * across / thread)
        return np.where(warp * weft > 0, abs(warp), 0.6 * abs(weft))
    if kind in _HURST_EXPONENTS:
        surface = brownian_surface(rng, shape, _HURST_EXPONENTS[kind])
    else:
        top = rng.integers(_PHOTO_SIDE // 2)
        left = rng.integers(_PHOTO_SIDE // 2)
        surface = _bundled(kind)[(top + y) % _PHOTO_SIDE, (left + x) % _PHOTO_SIDE]
    # Slow drift would let brightness tell regions apart.
    return surface - scipy.ndimage.uniform_filter(surface, 17)


@cache
def _bundled(name: str) -> Array:
    """One of the grey photos that come with scikit-image."""
    path = files("skimage") / "data" / f"{name}.png"
    return read_image(str(path))[..., 0]
