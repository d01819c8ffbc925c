"""Indices of green vegetation. Those on chromatic coordinates ignore shading."""

from harness.core.pointwise import per_pixel
from harness.core.registry import space
from harness.jit.compiler import formula
from harness.jit.elementary import power, ratio


@formula
def _excess_green(r: float, g: float, b: float) -> float:
    return ratio((g - r) + (g - b), r + g + b)


@formula
def _excess_red(r: float, g: float, b: float) -> float:
    """Written on differences, so that black and every grey have exactly one value."""
    return 0.4 / 3 + ratio((r - g) + 0.4 / 3 * ((r - g) + (r - b)), r + g + b)


@space(channels="ExG")
@per_pixel
def exg(r: float, g: float, b: float) -> tuple[float]:
    """Excess green, (2G − R − B) / (R + G + B) (Woebbecke et al. 1995)."""
    return (_excess_green(r, g, b),)


@space(channels="ExR")
@per_pixel
def exr(r: float, g: float, b: float) -> tuple[float]:
    """Excess red, (1.4R − G) / (R + G + B) (Meyer and Neto 2008)."""
    return (_excess_red(r, g, b),)


@space(channels="ExGR")
@per_pixel
def exgr(r: float, g: float, b: float) -> tuple[float]:
    """Excess green less excess red (Meyer and Neto 2008)."""
    return (_excess_green(r, g, b) - _excess_red(r, g, b),)


@space(channels="NGRDI")
@per_pixel
def ngrdi(r: float, g: float, b: float) -> tuple[float]:
    """The normalised green-red difference, (G − R) / (G + R) (Tucker 1979)."""
    return (ratio(g - r, g + r),)


@space(channels="GLI")
@per_pixel
def gli(r: float, g: float, b: float) -> tuple[float]:
    """The green leaf index, (2G − R − B) / (2G + R + B) (Louhaichi et al. 2001)."""
    return (ratio((g - r) + (g - b), 2.0 * g + r + b),)


@space(channels="CIVE")
@per_pixel
def cive(r: float, g: float, b: float) -> tuple[float]:
    """The colour index of vegetation, on levels up to 255 (Kataoka et al. 2003)."""
    return (255.0 * (0.441 * r - 0.811 * g + 0.385 * b) + 18.78745,)


@space(signed=False, channels="VEG")
@per_pixel
def veg(r: float, g: float, b: float) -> tuple[float]:
    """The vegetative index, G / (R^0.667 B^0.333) (Hague et al. 2006).

    Each channel counts as at least one level of 255.
    """
    red, green, blue = max(r, 1 / 255), max(g, 1 / 255), max(b, 1 / 255)
    return (power(green / red, 0.667) * power(green / blue, 0.333),)
