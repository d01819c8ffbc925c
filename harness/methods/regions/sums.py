"""A region's running sums: one for each of three channels, and then its area."""

from harness.jit.compiler import inline
from harness.jit.types import Array

AREA = 3  # The index of the area, as `label_sums` and `mean_colour` have it.


@inline
def add_pixel(sums: Array, flat: Array, p: int, weight: int) -> None:
    """Count pixel p of the planes `flat`. A weight of −1 takes it out again."""
    for c in range(3):
        sums[c] += weight * flat[c, p]
    sums[AREA] += weight
