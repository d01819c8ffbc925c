"""What every edge strength must be: finite, and not negative."""

import numpy as np

from harness.jit.compiler import kernel
from harness.jit.types import Array

_MINUS_ZERO = 0x80000000  # As the bits of a float32.


def peak_of(strength: Array) -> float:
    """The maximum of a float32 map, which must be a true strength."""
    peak = _highest(strength.ravel().view(np.uint32))
    if not 0 <= peak < np.inf:
        raise ValueError(
            "Edge strengths must be finite and not negative, "
            f"not {strength.min()} to {strength.max()}."
        )
    return peak


@kernel
def _highest(bits: Array) -> np.float32:
    """The float32 with the highest bits.

    Among bits the search vectorises, and a negative or NaN outranks any true strength.
    """
    highest = np.uint32(0)
    for i in range(len(bits)):
        value = bits[i] if bits[i] != _MINUS_ZERO else np.uint32(0)
        highest = max(highest, value)
    return np.uint32(highest).view(np.float32)
