"""Elementary functions of float32, good to about 1e-6.

They vectorise, where calls to libm cannot.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from harness.jit.compiler import formula

PI: Any = np.float32(math.pi)
_LN2: Any = np.float32(math.log(2))
_fused_formula = partial(formula, fused=True)

# The layout of a float32.
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127
_BITS_OF_ROOT_HALF = 0x3F3504F3  # √½


@formula
def ratio(numerator: float, denominator: float) -> float:
    """The quotient, or 0 where the denominator is not positive."""
    return numerator / denominator if denominator > 0.0 else 0.0


@formula
def between(start: float, end: float, share: float) -> float:
    return start + share * (end - start)


def fit(
    function: Callable[[np.ndarray], np.ndarray], radius: float, degree: int
) -> tuple[np.float32, ...]:
    """Chebyshev's interpolant within `radius` of 0, as `polynomial` takes it."""
    interpolant = np.polynomial.Chebyshev.interpolate(
        function, degree, domain=(-radius, radius)
    )
    lowest_first = interpolant.convert(kind=np.polynomial.Polynomial).coef
    return tuple(lowest_first[::-1].astype(np.float32))


@_fused_formula
def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    """A polynomial of even degree, from its coefficients, highest power first.

    Horner's rule runs on the even and odd powers apart, so neither waits for the other.
    """
    even = coefficients[0] * x * x + coefficients[2]
    odd = coefficients[1]
    square = x * x
    for k in range(3, len(coefficients), 2):
        even = even * square + coefficients[k + 1]
        odd = odd * square + coefficients[k]
    return even + odd * x


@_fused_formula
def log2(x: float) -> float:
    """For x > 0: the exponent, plus the logarithm of a mantissa m from √½ to √2.

    That comes from the series for ln m = 2 artanh((m − 1) / (m + 1)).
    """
    bits = np.float32(x).view(np.int32)
    exponent = np.int32(bits - _BITS_OF_ROOT_HALF) >> _MANTISSA_BITS
    mantissa = np.int32(bits - (exponent << _MANTISSA_BITS)).view(np.float32)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    q = s * s
    series = s * (2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7))))
    return np.float32(np.int32(exponent)) + series * (1.0 / _LN2)


@_fused_formula
def exp2(x: float) -> float:
    """A power of two times a Taylor series, for x clipped to ±126."""
    x = min(max(x, -126.0), 126.0)
    whole = np.rint(x)
    r = (x - whole) * _LN2
    tail = 1 / 24 + r * (1 / 120 + r * (1 / 720))
    series = 1.0 + r * (1.0 + r * (1 / 2 + r * (1 / 6 + r * tail)))
    power_bits = np.int32((np.int32(whole) + _EXPONENT_BIAS) << _MANTISSA_BITS)
    return series * power_bits.view(np.float32)


@formula
def exp(x: float) -> float:
    return exp2(x * (1.0 / _LN2))


@formula
def power(x: float, y: float) -> float:
    """The y-th power of x, or 0 where x is not positive."""
    return exp2(y * log2(x)) if x > 0.0 else 0.0


@_fused_formula
def cbrt(x: float) -> float:
    """For x ≥ 0: a guess, and one step of fifth order from Padé's approximant."""
    # A third of the bits has a third of the exponent. The constant restores its bias.
    bits = np.float32(x).view(np.int32)
    guess_bits = np.int32(np.float32(bits) * (1 / 3) + 709921077.0)
    guess: Any = guess_bits.view(np.float32)
    cube = guess * guess * guess
    numerator = 9.0 * (x - cube) * (x + cube)
    denominator = cube * (14.0 * cube + 35.0 * x) + 5.0 * x * x
    step = numerator / denominator
    return guess + guess * step if x > 1e-15 else 0.0


@_fused_formula
def arctan2(y: float, x: float) -> float:
    """The angle of (x, y) in [0, 2π], and 0 at the origin.

    In the first octant, it is Gregory's series about 0 or π/4, whichever is within π/8.
    """
    small = min(abs(x), abs(y))
    large = max(abs(x), abs(y))
    near_diagonal = small > 0.41421356 * large  # tan(π/8)
    rise = small - large if near_diagonal else small
    run = small + large if near_diagonal else large
    t = ratio(rise, run)
    q = t * t
    tail = 1 / 9 - q * (1 / 11 - q * (1 / 13 - q * (1 / 15)))
    series = t * (1.0 - q * (1 / 3 - q * (1 / 5 - q * (1 / 7 - q * tail))))
    angle = series + (0.25 * PI if near_diagonal else 0.0)

    # Reflect it into the octant of (x, y).
    angle = 0.5 * PI - angle if abs(y) > abs(x) else angle
    angle = PI - angle if x < 0.0 else angle
    return 2.0 * PI - angle if y < 0.0 else angle


@_fused_formula
def sin(x: float) -> float:
    """Taylor's series, for |x| ≤ π/3."""
    q = x * x
    return x * (1.0 - q * (1 / 6 - q * (1 / 120 - q * (1 / 5040 - q * (1 / 362880)))))
