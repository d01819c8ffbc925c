"""Spaces computed directly from encoded RGB in [0, 1].

"W" is Wesolkowski's thesis of 1999. A formula chooses between colours' values with ``a if
test else b``, which `harness export` can turn into NumPy.
"""

from math import sqrt

from harness.core.pointwise import per_pixel
from harness.core.registry import space
from harness.jit.compiler import formula
from harness.jit.elementary import PI, arctan2, ratio
from harness.jit.types import Colour


@formula
def luma(r: float, g: float, b: float) -> float:
    """0.299 R + 0.587 G + 0.114 B, arranged so that a grey keeps its exact level."""
    return g + 0.299 * (r - g) + 0.114 * (b - g)


@formula
def chroma_axes(r: float, g: float, b: float) -> tuple[float, float]:
    """C₁ and C₂ of W eq. 26."""
    return r - 0.5 * (g + b), sqrt(0.75) * (b - g)


@space(signed=False, channels="R G B")
@per_pixel
def rgb(r: float, g: float, b: float) -> Colour:
    """The encoded sRGB values, as read."""
    return r, g, b


@space(signed=False, channels="grey")
@per_pixel
def gray(r: float, g: float, b: float) -> tuple[float]:
    """Luma, 0.299 R + 0.587 G + 0.114 B."""
    return (luma(r, g, b),)


@space(signed=False, channels="C M Y")
@per_pixel
def cmy(r: float, g: float, b: float) -> Colour:
    """The complements of R, G and B."""
    return 1.0 - r, 1.0 - g, 1.0 - b


@space(signed=False, channels="r g b")
@per_pixel
def nrgb(r: float, g: float, b: float) -> Colour:
    """Each channel over R + G + B, which cancels shading (W eq. 9)."""
    total, is_grey = r + g + b, (r == g) & (g == b)
    return (
        1 / 3 if is_grey else r / total,
        1 / 3 if is_grey else g / total,
        1 / 3 if is_grey else b / total,
    )


@space(signed=False, channels="l1 l2 l3")
@per_pixel
def l1l2l3(r: float, g: float, b: float, absolute: bool = False) -> Colour:
    """Shares of the squared channel differences, which cancel shading and highlights.

    This is W eq. 11.
    """
    rg, rb, gb = abs(r - g), abs(r - b), abs(g - b)
    if not absolute:
        rg, rb, gb = rg * rg, rb * rb, gb * gb
    total = rg + rb + gb
    return ratio(rg, total), ratio(rb, total), ratio(gb, total)


@space(channels="R−G G−B B−R")
@per_pixel
def h1h2h3(r: float, g: float, b: float) -> Colour:
    """Channel differences, which cancel a white highlight (W eq. 12)."""
    return r - g, g - b, b - r


@space(signed=False, channels="c1 c2 c3")
@per_pixel
def c1c2c3(r: float, g: float, b: float) -> Colour:
    """Each channel's angle to the larger of the others, which cancels shading.

    The space is due to Gevers and Smeulders.
    """
    is_grey = (r == g) & (g == b)
    return (
        0.25 * PI if is_grey else arctan2(r, max(g, b)),
        0.25 * PI if is_grey else arctan2(g, max(r, b)),
        0.25 * PI if is_grey else arctan2(b, max(r, g)),
    )


@space(hue=True, channels="H S I")
@per_pixel
def hsi(r: float, g: float, b: float) -> Colour:
    """Hue in radians, saturation and intensity (W eq. 10)."""
    c1, c2 = chroma_axes(r, g, b)
    least = min(r, g, b)
    total = r + g + b
    hue = arctan2(-c2, c1)
    saturation = ratio((r - least) + (g - least) + (b - least), total)
    return hue, saturation, total / 3.0


@space(hue=True, channels="H S V")
@per_pixel
def hsv(r: float, g: float, b: float) -> Colour:
    """Hexagonal hue in radians, saturation and value."""
    value = max(r, g, b)
    chroma = value - min(r, g, b)
    sector = 0.0 if value == r else (2.0 if value == g else 4.0)
    slope = g - b if value == r else (b - r if value == g else r - g)
    sixths = sector + ratio(slope, chroma)
    sixths = sixths + 6.0 if sixths < 0.0 else sixths
    return sixths * (PI / 3.0), ratio(chroma, value), value


@space(channels="Y I Q")
@per_pixel
def yiq(r: float, g: float, b: float) -> Colour:
    """NTSC's luma and chrominance."""
    return (
        luma(r, g, b),
        0.595901 * (r - g) - 0.321344 * (b - g),
        0.211537 * (r - g) + 0.311200 * (b - g),
    )


@space(channels="Y U V")
@per_pixel
def yuv(r: float, g: float, b: float) -> Colour:
    """PAL's luma and chrominance."""
    y = luma(r, g, b)
    return y, 0.492111 * (b - y), 0.877283 * (r - y)


@space(channels="Y Cb Cr")
@per_pixel
def ycbcr(r: float, g: float, b: float) -> Colour:
    """JPEG's luma and chrominance, with Cb and Cr in ±0.5."""
    y = luma(r, g, b)
    return y, (b - y) / 1.772, (r - y) / 1.402


@space(channels="Y C1 C2")
@per_pixel
def yc1c2(r: float, g: float, b: float) -> Colour:
    """Carron and Lambert's intensity and chroma axes (W eq. 26)."""
    c1, c2 = chroma_axes(r, g, b)
    return (r + g + b) / 3.0, c1, c2


@space(channels="A P Q")
@per_pixel
def apq(r: float, g: float, b: float) -> Colour:
    """Buchsbaum and Gottschalk's opponent axes; the matrix is not checked against their paper."""
    return (
        0.887 * r + 0.461 * g + 0.0009 * b,
        -0.46 * r + 0.88 * g + 0.01 * b,
        0.004 * r - 0.01 * g + 0.99 * b,
    )


@space(channels="I1 I2 I3")
@per_pixel
def ohta(r: float, g: float, b: float) -> Colour:
    """Ohta, Kanade and Sakai's I₁, I₂ and I₃."""
    return (r + g + b) / 3.0, (r - b) / 2.0, ((g - r) + (g - b)) / 4.0
