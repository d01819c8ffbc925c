"""Changes to a photo that leave its truth as it is, for measuring robustness.

Light is changed in linear RGB.
"""

import zlib
from dataclasses import replace
from typing import Annotated

import numpy as np
import pyvips
import scipy

from harness.core.arrays import as_planes
from harness.core.filters import gaussian
from harness.core.parameters import Between, Share
from harness.core.stored_values import encode_srgb
from harness.data.dataset import Sample
from harness.jit.types import Array
from harness.methods.colour.cie import linear_rgb
from harness.scores.trial import Lighting

# Past these, a pixel is marked as in a shadow or in a highlight.
LEAST_SHADOW = 0.05
LEAST_HIGHLIGHT = 0.03

_SPOTS = 12


def changed(
    sample: Sample,
    seed: int,
    shadow: Share = 0.0,
    highlight: Annotated[float, Between(0, 10)] = 0.0,
    exposure: Annotated[float, Between(-10, 10)] = 0.0,
    cast: Annotated[float, Between(-3, 3)] = 0.0,
    blur: Annotated[float, Between(0, 50)] = 0.0,
    noise: Share = 0.0,
    jpeg: Annotated[int, Between(1, 100)] = 100,
) -> Sample:
    """Changes to the photos, such as change.noise=0,0.05.

    They apply in this order, as light meets a camera. `shadow` is the share of light
    lost under random blobs, and `highlight` the white added at the peaks of random
    spots. `exposure` is in stops, and `cast` in stops from blue to red. `blur` is a
    Gaussian's σ in pixels, and `noise` a deviation on the encoded scale. `jpeg` is a
    quality, and 100 is no compression.
    """
    planes = as_planes(sample.pixels)
    shape = planes.shape[1:]
    nowhere = np.zeros(shape, bool)
    shadows, highlights = sample.lighting or Lighting(nowhere, nowhere)
    # Each effect has its own stream, so that its pattern is the same at every strength.
    rng = np.random.default_rng([seed, zlib.crc32(planes.data)])
    shadow_rng, highlight_rng, noise_rng = rng.spawn(3)

    if shadow or highlight or exposure or cast or blur:
        light = linear_rgb.of(planes)
        if shadow:
            shade = _blobs(shadow_rng, shape)
            light *= 1 - np.float32(shadow) * shade
            shadows = shadows | (shade > LEAST_SHADOW)
        if highlight:
            glint = _spots(highlight_rng, shape)
            light += np.float32(highlight) * glint
            highlights = highlights | (glint > LEAST_HIGHLIGHT)
        stops = exposure + cast * np.array([0.5, 0, -0.5])
        light *= np.exp2(stops, dtype=np.float32)[:, None, None]
        if blur:
            light = gaussian(light, blur)
        planes = encoded(light)
    if noise:
        grain = noise_rng.standard_normal(planes.shape, np.float32)
        planes = planes + np.float32(noise) * grain

    if jpeg < 100:
        pixels = _through_jpeg(quantised(planes, np.uint8), quality=jpeg)
    elif sample.pixels.dtype == np.uint8:
        pixels = quantised(planes, np.uint8)
    else:
        pixels = quantised(planes, np.uint16)
    lighting = Lighting(shadows, highlights) if sample.lighting else None
    return replace(sample, pixels=pixels, lighting=lighting)


def encoded(light: Array) -> Array:
    """Apply sRGB's curve, after clipping to [0, 1]."""
    return encode_srgb(light.clip(0, 1))


def quantised(planes: Array, dtype: type[np.unsignedinteger]) -> Array:
    """(3, H, W) planes, clipped to [0, 1], as (H, W, 3) pixels of that type."""
    levels = np.rint(planes.clip(0, 1) * np.iinfo(dtype).max).astype(dtype)
    return np.ascontiguousarray(levels.transpose(1, 2, 0))


def softened(mask: Array, sigma: float) -> Array:
    """A mask as float32, with its rim blurred by a Gaussian."""
    return gaussian(mask[None].astype(np.float32), sigma)[0]


def _through_jpeg(pixels: Array, quality: int) -> Array:
    image = pyvips.Image.new_from_array(pixels, interpretation="srgb")
    compressed = image.jpegsave_buffer(Q=quality)
    decoded = pyvips.Image.new_from_buffer(compressed, "", memory=True)
    return decoded.numpy().reshape(pixels.shape)


def _blobs(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """About a third of the photo, with a soft rim."""
    field = scipy.ndimage.zoom(
        rng.standard_normal((6, 6), np.float32), np.divide(shape, 6)
    )
    highest_third = field > np.quantile(field, 2 / 3)
    return softened(highest_third, max(max(shape) / 300, 0.5))


def _spots(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """The sum of a few round Gaussians, each with a peak of 1, capped at 1."""
    sigmas = max(shape) * rng.uniform(0.008, 0.025, (_SPOTS, 1))

    def profiles(size: int) -> Array:
        centres = size * rng.random((_SPOTS, 1))
        offsets = np.arange(size) - centres
        return np.exp(-0.5 * (offsets / sigmas) ** 2).astype(np.float32)

    height, width = shape
    down = profiles(height)
    across = profiles(width)
    return np.minimum(down.T @ across, 1)
