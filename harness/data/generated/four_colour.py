"""Wesolkowski's (1999, 3.2) four-colour image."""

import numpy as np

from harness.data.dataset import Sample
from harness.scores.photometric import four_colours
from harness.scores.truth import Annotation


def four_colour_image() -> Sample:
    """Draw four upright stripes that tell a change of hue from one of brightness.

    The outer two differ from their neighbours in brightness only, and the inner two
    from each other in hue. Wesolkowski gives the geometry, but not the colours.

    Returns
    -------
    Sample
        Its ``pixels`` have the shape (96, 128, 3), and ``truths[0].labels`` numbers the
        stripes from 0 to 3.

    References
    ----------
    Wesolkowski (1999). Color image edge detection and segmentation: a comparison of the
    vector angle and the Euclidean distance color similarity measures. Master's thesis,
    University of Waterloo, section 3.2.

    Examples
    --------
    >>> import harness
    >>> stripes = harness.four_colour_image()
    >>> stripes.pixels.shape
    (96, 128, 3)
    >>> stripes.truths[0].labels[0, ::32].tolist()
    [0, 1, 2, 3]
    """
    height, stripe_width = 96, 32
    row = np.repeat(np.arange(4, dtype=np.int32), stripe_width)
    labels = np.tile(row, (height, 1))
    return Sample(four_colours()[labels], (Annotation(labels),))
