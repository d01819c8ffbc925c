"""Sorting distances roughly, in linear time."""

import numpy as np

from harness.core.labels import order_by
from harness.jit.compiler import kernel
from harness.jit.types import Array


@kernel
def rough_order(values: Array) -> Array:
    """The indices that sort non-negative float32 values to within 1%.

    A float's leading 16 bits, of which the sign is 0, are few enough to sort by count.
    """
    leading_bits = values.view(np.int32) >> 16
    order, _ = order_by(leading_bits, 1 << 15)
    return order
