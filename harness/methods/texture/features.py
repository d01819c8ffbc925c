"""Texture features.

Each maps an enhanced plane to (features, rows, columns) on a grid of samples.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal

import numpy as np

from harness.core.image import Photo
from harness.core.parameters import Between, Share
from harness.jit.types import Array
from harness.methods.edges.operators import sobel
from harness.methods.texture.cooccurrence import glcm
from harness.methods.texture.fractal import Dimension, dimension_map, hurst_map
from harness.methods.texture.gabor import gabor
from harness.methods.texture.kasinski import (
    TAU,
    TYPE_COUNT,
    edge_types,
    intensity,
    kasinski_edges,
)
from harness.methods.texture.windows import window_means

Enhancement = Literal["none", "sobel", "kasinski"]
Feature = Literal["gabor", "fractal", "glcm", "edge_histogram"]
Step = Annotated[int, Between(1, 64)]
Side = Literal[16, 24, 32, 48, 64, 96, 128]


def fractal(
    plane: Array,
    step: int = 4,
    kind: Dimension | Literal["hurst"] = "information",
    window: Side = 16,
) -> Array:
    """A dimension of the plane made binary at Otsu's threshold.

    The kind "hurst" is the Hurst exponent of its grey levels instead.
    """
    from skimage.filters import threshold_otsu  # Slow to import.

    if kind == "hurst":
        return hurst_map(plane, window, step)[None]
    binary = plane > threshold_otsu(plane.ravel())
    return dimension_map(binary, kind, window, step)[None]


def edge_histogram(
    plane: Array, step: int = 4, window: Side = 16, tau: Share = TAU
) -> Array:
    """The share of each of Kasinski's nine types along rows, and then down columns."""
    shares = [
        window_means(types == edge_type, window, step)
        for types in edge_types(plane, tau)
        for edge_type in range(TYPE_COUNT)
    ]
    return np.array(shares)


FEATURES: dict[str, Callable[..., Array]] = {
    "gabor": gabor,
    "fractal": fractal,
    "glcm": glcm,
    "edge_histogram": edge_histogram,
}
# How each is set when it works together with colour.
BESIDE_COLOUR: dict[str, dict[str, Any]] = {
    "gabor": {"enhance": "none", "bank": "large"},
    "fractal": {"enhance": "kasinski"},
    "glcm": {"enhance": "none"},
    "edge_histogram": {"enhance": "none"},
}


def enhanced(grey: Array, enhance: str) -> Array:
    if enhance == "sobel":  # A grey step is √3 times as long in RGB.
        return sobel(Photo(grey).in_rgb()) / np.float32(3**0.5)
    if enhance == "kasinski":
        return kasinski_edges(grey).astype(np.float32)
    return grey


def measure(rgb: Array, feature: str, enhance: str, step: int, **options: Any) -> Array:
    """One of the FEATURES, of the enhanced intensity of (3, H, W) planes."""
    if options.get("kind") == "hurst":  # It describes the grey levels themselves.
        enhance = "none"
    plane = enhanced(intensity(rgb), enhance)
    return FEATURES[feature](plane, step, **options)
