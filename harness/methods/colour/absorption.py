"""Spaces of inks and stains, which take light away."""

from harness.core.pointwise import per_pixel
from harness.core.registry import space
from harness.jit.compiler import formula
from harness.jit.elementary import log2, ratio
from harness.jit.types import Colour


@formula
def _density(value: float, darkest: float) -> float:
    """−log₁₀ of the light that comes through."""
    return 0.0 - 0.30103 * log2(max(value, darkest))


@space(signed=False, channels="C M Y K")
@per_pixel
def cmyk(r: float, g: float, b: float) -> tuple[float, float, float, float]:
    """Cyan, magenta and yellow with the black taken out, and then that black.

    Distances take three channels, so methods that use one do not see K.
    """
    value = max(r, g, b)
    return (
        ratio(value - r, value),
        ratio(value - g, value),
        ratio(value - b, value),
        1.0 - value,
    )


@space(signed=False, channels="OD_R OD_G OD_B")
@per_pixel
def optical_density(r: float, g: float, b: float) -> Colour:
    """−log₁₀ of each channel, in which stains add up. Black counts as one level of 255."""
    return _density(r, 1 / 255), _density(g, 1 / 255), _density(b, 1 / 255)


@space(signed=False, channels="haematoxylin eosin DAB")
@per_pixel
def hed(r: float, g: float, b: float) -> Colour:
    """Haematoxylin, eosin and DAB (Ruifrok and Johnston 2001), on scikit-image's scale."""
    red = _density(r, 1e-6) / 6.0
    green = _density(g, 1e-6) / 6.0
    blue = _density(b, 1e-6) / 6.0
    # The inverse of their stains: (0.65, 0.70, 0.29), (0.07, 0.99, 0.11), (0.27, 0.57, 0.78).
    return (
        max(1.87798274 * red - 0.06590806 * green - 0.60190736 * blue, 0.0),
        max(-1.00767869 * red + 1.13473037 * green - 0.48041419 * blue, 0.0),
        max(-0.55611582 * red - 0.13552180 * green + 1.57358807 * blue, 0.0),
    )
