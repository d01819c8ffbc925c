"""The CIE spaces.

The colorimetric ones start from linearised sRGB, and those of Wesolkowski ("W") from
NTSC's matrix.
"""

from functools import partial
from math import sqrt

from harness.core.pointwise import per_pixel
from harness.core.registry import space
from harness.jit.compiler import formula
from harness.jit.elementary import cbrt, fit, polynomial, ratio
from harness.jit.types import Colour

# x^0.8 for x from 0.3 to 1, as a polynomial in x − 0.65.
_FOUR_FIFTHS = fit(lambda offset: (offset + 0.65) ** 0.8, radius=0.35, degree=8)


@formula
def _linear(v: float) -> float:
    """Undo sRGB's curve.

    Its power 2.4 is base² × (√base)^0.8, with √base between 0.3 and 1.
    """
    base = (v + 0.055) * (1 / 1.055)
    if v > 0.04045:
        return base * base * polynomial(_FOUR_FIFTHS, sqrt(base) - 0.65)
    return v * (1 / 12.92)


_per_linear_pixel = partial(per_pixel, curve=_linear)


@formula
def _xyz(r: float, g: float, b: float) -> Colour:
    return (
        0.412453 * r + 0.357580 * g + 0.180423 * b,
        0.212671 * r + 0.715160 * g + 0.072169 * b,
        0.019334 * r + 0.119193 * g + 0.950227 * b,
    )


@formula
def _relative_d65(r: float, g: float, b: float) -> Colour:
    """X, Y and Z, each over that of the white."""
    x, y, z = _xyz(r, g, b)
    return x * (1 / 0.95047), y, z * (1 / 1.08883)


@formula
def _relative_ntsc(r: float, g: float, b: float) -> Colour:
    """The same for W eq. 4, arranged so that a grey gives three equal values."""
    return (
        g + (0.607 / 0.981) * (r - g) + (0.200 / 0.981) * (b - g),
        g + 0.299 * (r - g) + 0.114 * (b - g),
        g + (1.116 / 1.182) * (b - g),
    )


@formula
def _compress(t: float) -> float:
    """The CIE's f(t): a cube root, with a straight part near black."""
    return cbrt(t) if t > 0.008856 else 7.787 * t + 16 / 116


@formula
def _lightness(y: float) -> float:
    return 116.0 * (_compress(y) - 16 / 116)


@formula
def _lab(x: float, y: float, z: float) -> Colour:
    return (
        _lightness(y),
        500.0 * (_compress(x) - _compress(y)),
        200.0 * (_compress(y) - _compress(z)),
    )


@formula
def _luv(relative: Colour, white_x: float, white_z: float) -> Colour:
    """L, 13 L (u′ − u′ₙ) and 13 L (v′ − v′ₙ).

    Each difference is put over a common denominator, so that a grey gives exactly 0.
    """
    x, y, z = relative
    lightness = _lightness(y)
    white_denominator = white_x + 15.0 + 3.0 * white_z
    denominator = white_x * x + 15.0 * y + 3.0 * white_z * z
    gain = ratio(13.0 * lightness, white_denominator * denominator)
    u = 4.0 * white_x * (15.0 * (x - y) + 3.0 * white_z * (x - z))
    v = 9.0 * (white_x * (y - x) + 3.0 * white_z * (y - z))
    return lightness, gain * u, gain * v


@formula
def _lab_d65(r: float, g: float, b: float) -> Colour:
    return _lab(*_relative_d65(r, g, b))


@formula
def _luv_d65(r: float, g: float, b: float) -> Colour:
    return _luv(_relative_d65(r, g, b), 0.95047, 1.08883)


@formula
def _without_grey_residual(
    r: float, g: float, b: float, first: float, second: float
) -> tuple[float, float]:
    """The matrix and the white are rounded differently, which gives greys a chroma of 0.005.

    Without lightness, that would be all that a method sees of a grey image.
    """
    is_grey = (r == g) & (g == b)
    return 0.0 if is_grey else first, 0.0 if is_grey else second


@space(signed=False, channels="R G B")
@_per_linear_pixel
def linear_rgb(r: float, g: float, b: float) -> Colour:
    """The sRGB values with their transfer curve undone."""
    return r, g, b


@space(signed=False, channels="X Y Z")
@_per_linear_pixel
def xyz(r: float, g: float, b: float) -> Colour:
    """CIE 1931 XYZ of linearised sRGB."""
    return _xyz(r, g, b)


@space(cielab=True, channels="L* a* b*")
@_per_linear_pixel
def lab(r: float, g: float, b: float) -> Colour:
    """CIE 1976 Lab, with white D65."""
    return _lab_d65(r, g, b)


@space(channels="L* u* v*")
@_per_linear_pixel
def luv(r: float, g: float, b: float) -> Colour:
    """CIE 1976 Luv, with white D65."""
    return _luv_d65(r, g, b)


@space(channels="a* b*")
@_per_linear_pixel
def ab(r: float, g: float, b: float) -> tuple[float, float]:
    """Lab without lightness (W 6.3.1)."""
    _, a_star, b_star = _lab_d65(r, g, b)
    return _without_grey_residual(r, g, b, a_star, b_star)


@space(channels="u* v*")
@_per_linear_pixel
def uv(r: float, g: float, b: float) -> tuple[float, float]:
    """Luv without lightness (W 6.3.1)."""
    _, u_star, v_star = _luv_d65(r, g, b)
    return _without_grey_residual(r, g, b, u_star, v_star)


@space(signed=False, channels="X Y Z")
@per_pixel
def xyz_ntsc(r: float, g: float, b: float) -> Colour:
    """NTSC's XYZ matrix on the encoded values (W eq. 4)."""
    x, y, z = _relative_ntsc(r, g, b)
    return 0.981 * x, y, 1.182 * z


@space(cielab=True, channels="L* a* b*")
@per_pixel
def lab_ntsc(r: float, g: float, b: float) -> Colour:
    """Lab from xyz_ntsc (W eq. 5)."""
    return _lab(*_relative_ntsc(r, g, b))


@space(channels="L* u* v*")
@per_pixel
def luv_ntsc(r: float, g: float, b: float) -> Colour:
    """Luv from xyz_ntsc (W eq. 6)."""
    return _luv(_relative_ntsc(r, g, b), 0.981, 1.182)


@space(channels="L a b")
@_per_linear_pixel
def oklab(r: float, g: float, b: float) -> Colour:
    """Ottosson's perceptual space of 2020."""
    # His matrices, written on differences so that a grey has no chroma.
    long = cbrt(g + 0.4122214708 * (r - g) + 0.0514459929 * (b - g))
    medium = cbrt(g + 0.2119034982 * (r - g) + 0.1073969566 * (b - g))
    short = cbrt(g + 0.0883024619 * (r - g) + 0.6299787005 * (b - g))
    return (
        medium + 0.2104542553 * (long - medium) - 0.0040720468 * (short - medium),
        1.9779984951 * (long - medium) + 0.4505937099 * (short - medium),
        0.0259040371 * (long - medium) - 0.8086757660 * (short - medium),
    )
