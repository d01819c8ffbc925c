"""Edge operators that work at a Gaussian scale."""

from typing import Annotated

from harness.core.filters import reach_of
from harness.core.image import ColourImage
from harness.core.parameters import Between
from harness.core.registry import algorithm
from harness.jit.types import Array
from harness.methods.edges.hysteresis import hysteresis
from harness.methods.edges.operators import OPPOSITES
from harness.methods.edges.suppression import suppress
from harness.methods.edges.tensor import (
    steepest_slope,
    structure_tensor,
    tensor_of_distances,
)

Sigma = Annotated[float, Between(0.3, 100)]


@algorithm(distance="euclidean")
def di_zenzo(image: ColourImage, sigma: Sigma = 1.0) -> Array:
    """The root of the larger eigenvalue of the colour structure tensor (Di Zenzo 1986)."""

    def slope(band: ColourImage) -> Array:
        return steepest_slope(structure_tensor(band.planes[: band.channels], sigma))

    return image.in_bands(slope, reach_of(sigma))


@algorithm(thin=True)
def canny(
    image: ColourImage,
    sigma: Sigma = 1.0,
    low: Annotated[float, Between(0.01, 1)] = 0.4,
) -> Array:
    """The highest high threshold at which a pixel survives Canny's (1986) hysteresis."""
    # The distances and the suppression each look one row further than the blur.
    reach = reach_of(sigma) + 2
    ridges = image.in_bands(lambda band: _ridges(band.blurred(sigma)), reach)
    return hysteresis(ridges, low)


def _ridges(image: ColourImage) -> Array:
    distances = [image.between(p, q) for p, q in OPPOSITES]
    tensor = tensor_of_distances(*distances)
    return suppress(steepest_slope(tensor), tensor)
