"""Any space, turned and scaled so that one set of weights suits them all.

Both keep the space's own ratios of distances, which are what a sweep compares.
"""

import numpy as np

from harness.core.arrays import three_channels
from harness.core.image import ColourImage, Photo
from harness.jit.types import Array

_SPREAD = 2.8  # Of the reference colours: about that of Lab over 10.
_CHROMA = 0.05  # Each channel's deviation from grey.


def _reference_colours() -> tuple[Array, Array]:
    """Greys with a little colour, as most pixels of photos are; and those greys."""
    rng = np.random.default_rng(0)
    greys = rng.uniform(0.1, 0.9, (1024, 1))
    tints = rng.normal(0, _CHROMA, (1024, 3))
    colours = np.concatenate([greys + tints, greys - tints]).clip(0, 1)
    return colours[None].astype(np.float32), np.tile(greys[:, 0], 2)


_COLOURS, _GREYS = _reference_colours()


def principal_planes(image: ColourImage) -> Array:
    """(3, H, W), along the principal axes of the reference colours in the image's space.

    The first is lightness in a space that has one, and the other two are then chroma.
    """
    seen = Photo(_COLOURS).seen(image.view.space, image.view.distance)
    colours = seen.planes[: image.channels, 0].astype(np.float64)
    colours -= colours.mean(axis=1, keepdims=True)
    variances, vectors = np.linalg.eigh(colours @ colours.T / len(_GREYS))
    axes = vectors.T[::-1]
    axes *= np.where(axes @ colours @ _GREYS < 0, -1, 1)[:, None]  # Lighter is more.
    axes *= _SPREAD / (np.sqrt(variances.sum()) or 1)
    planes = image.planes[: image.channels]
    return three_channels(np.tensordot(axes.astype(np.float32), planes, axes=1))
