"""The distances between a caller's colours, with checks of their scale."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from harness.core.arrays import FULL_SCALE
from harness.core.image import cartesian, metric
from harness.core.inputs import to_colours
from harness.core.method import Choice, choose
from harness.core.registry import DISTANCES, SPACES, Distance, Space
from harness.errors import UsageError
from harness.jit.types import Array

_TOLERANCE = 1e-3  # A fraction of a channel's range, for rounding.


def colour_distance(
    a: ArrayLike,
    b: ArrayLike,
    distance: str = "euclidean",
    *,
    space: str = "rgb",
    **params: Any,
) -> Array:
    """Measure the distances between colours.

    Parameters
    ----------
    a, b : arrays of shape (..., channels)
        Colours that are in `space` already, on the scale that `convert` gives. In ``"rgb"``
        and ``"gray"``, uint8 and uint16 are scaled to [0, 1]. Their shapes broadcast.
    distance : str
        A name from ``harness list distance``.
    space : str
        The space that the colours are in.
    **params
        The distance's own parameters.

    Returns
    -------
    ndarray of shape (...)
        Float32. It is NaN where either colour is NaN, infinite or masked.

    Raises
    ------
    Meaningless
        If the distance has no meaning in that space.
    UsageError
        If the colours are on another scale, such as OpenCV's 8-bit Lab.

    Examples
    --------
    >>> import harness
    >>> harness.colour_distance([0.2, 0.4, 0.1], [0.4, 0.8, 0.2], "angle").item()
    0.0
    """
    method, choice = SPACES[space], choose(DISTANCES[distance], params)
    first, second = _scale_colours(a, "a", method), _scale_colours(b, "b", method)
    channels = first.shape[-1]
    if channels != second.shape[-1] or not 1 <= channels <= 3:
        raise UsageError(
            "Expected 1 to 3 channels, last, "
            f"not shapes {first.shape} and {second.shape}."
        )
    measure = metric(method, channels, choice)
    is_finite: Any = True
    colours = []
    for name, values in (("a", first), ("b", second)):
        if not np.isfinite(values.sum()):
            is_finite = is_finite & np.isfinite(values).all(axis=-1)
            values = np.nan_to_num(values, posinf=0, neginf=0)
        _validate_range(values, name, method, choice)
        colours.append(_to_cartesian(values) if method.hue else values)
    distances = measure(*colours)
    return distances if is_finite is True else np.where(is_finite, distances, np.nan)


def _scale_colours(colours: ArrayLike, name: str, space: Space) -> Array:
    values = to_colours(colours)
    if values.dtype not in (np.uint8, np.uint16):
        return values.astype(np.float32, copy=False)
    if space.name not in ("rgb", "gray"):
        raise UsageError(
            f"{name} is {values.dtype}, and libraries encode {space.name} in that type "
            f"differently. Pass floats on the scale of harness.convert(rgb, '{space.name}')."
        )
    return values / FULL_SCALE[values.dtype]


def _validate_range(
    values: Array, name: str, space: Space, distance: Choice[Distance]
) -> None:
    if space.cielab:
        channel, limit, expected = values[..., 0], 100.0, "L* from 0 to 100"
    elif space.hue:
        channel, limit, expected = values[..., 0], 2 * np.pi, "hues in radians"
    elif space.name == "rgb" and _depends_on_scale(distance, values.shape[-1]):
        channel, limit = values, 1.0
        expected = f"RGB in [0, 1] for {distance.method.name}; divide 0 to 255 by 255"
    else:
        return
    largest = max(channel.max(initial=0), -channel.min(initial=0))
    if largest > limit * (1 + _TOLERANCE):
        raise UsageError(f"{name} reaches {largest:g}. Expected {expected}.")


@lru_cache(64)
def _depends_on_scale(distance: Choice[Distance], channels: int) -> bool:
    """Return False if scaling both colours scales the distance alike, or leaves it as it is."""
    if not distance.method.is_built_in:
        return False
    measure = metric(SPACES["rgb"], channels, distance)
    first, second = np.array([[0.1, 0.4, 0.2], [0.3, 0.2, 0.1]], np.float32)
    ratio = measure(2 * first, 2 * second) / measure(first, second)
    return not np.isclose(ratio, [1, 2], rtol=1e-4).any()


def _to_cartesian(colours: Array) -> Array:
    return np.moveaxis(cartesian(np.moveaxis(colours, -1, 0)), 0, -1)
