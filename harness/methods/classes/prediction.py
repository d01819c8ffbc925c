"""Applying a rule to a photo."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from harness.core.cell import Cell
from harness.core.cores import for_each
from harness.core.family import Prediction
from harness.core.filters import gaussian, reach_of
from harness.core.image import Photo
from harness.core.parameters import Between, Natural
from harness.core.rule import Rule
from harness.core.tiles import Window, tiles, widened
from harness.jit.types import Array
from harness.methods.classes.cleaning import without_specks
from harness.methods.classes.decision import chances_of, decided, likeliest
from harness.methods.classes.features import Features
from harness.methods.classes.palette import palette_of, spread


def find_classes(
    cell: Cell,
    photo: Photo,
    rule: Rule,
    blur: Annotated[float, Between(0, 50)] = 0.0,
    min_size: Natural = 0,
) -> Prediction:
    """`blur` is the σ of a Gaussian on the classes' chances, before the decision."""
    features, classes = Features.of(cell), np.empty(photo.shape, np.uint8)
    weigh = (
        partial(chances_of, rule) if blur else lambda some: decided(rule, some)[None]
    )
    weighed_in = _by_window(weigh, rule, features, photo)

    def classify(window: Window) -> None:
        if blur:
            outer, inner = widened(window, reach_of(blur), photo.shape)
            classes[window] = likeliest(rule, gaussian(weighed_in(outer), blur))[inner]
        else:
            classes[window] = weighed_in(window)[0]

    for_each(classify, tiles(photo.shape))
    if min_size > 1:
        classes = without_specks(classes, min_size)
    return Prediction("classes", classes)


def _by_window(
    weigh: Callable[[Array], Array], rule: Rule, features: Features, photo: Photo
) -> Callable[[Window], Array]:
    """`weigh` maps evidence to (rows, n), and the result maps a window to (rows, h, w).

    Cells that differ only after the rule share its evidence.
    """
    shared = photo.shared
    if features.are_pixelwise and photo.pixels.dtype == np.uint8:
        colours, places = palette_of(photo)
        # Through the photo's own shared work, so that its time is charged to the trial.
        channels = shared.get(
            "channels of palette", features, lambda: features.of_all(colours)
        )
        values = weigh(shared.get("evidence", rule, lambda: rule.evidence(channels)))
        return lambda window: spread(values, np.ascontiguousarray(places[window]))
    if features.sees == "photo":
        whole = weigh(rule.evidence(features.of_all(photo))).reshape(-1, *photo.shape)
        return lambda window: np.ascontiguousarray(whole[:, *window])

    features.planes(photo)  # Now, since several threads may be about to ask for them.

    def evidence_in(window: Window) -> Array:
        chunks = features.in_window(photo, window)
        return np.hstack([rule.evidence(chunk.T).T for chunk in chunks]).T

    def in_window(window: Window) -> Array:
        evidence = shared.get("evidence", (rule, window), lambda: evidence_in(window))
        rows, columns = (part.stop - part.start for part in window)
        return weigh(evidence).reshape(-1, rows, columns)

    return in_window
