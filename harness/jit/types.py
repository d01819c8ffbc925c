"""The types that kernels take."""

import numpy as np

Array = np.ndarray
# Not a `type` statement: per_pixel counts a space's channels from this tuple.
Colour = tuple[float, float, float]
