"""What a scorer is given, and what it gives back."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from harness.core.cell import Cell
from harness.core.classes import Classes
from harness.core.family import Prediction
from harness.core.image import ColourImage, Photo
from harness.core.rule import Rule
from harness.errors import Meaningless
from harness.jit.types import Array
from harness.methods.edges.lines import crests_of
from harness.scores.segments import Segments, segments_of
from harness.scores.truth import Annotation, EdgeTruth, copy_of, edge_truth


class Lighting(NamedTuple):
    """Where a generated scene has cast shadows, and where highlights."""

    shadows: Array
    highlights: Array


@dataclass(frozen=True)
class Trial:
    """What a scorer is given. Yours gets its own copy, and may write to it.

    Attributes
    ----------
    prediction : ndarray of shape (H, W)
        Edge strengths, region labels, or the indices of classes.
    finds : str
        Which of those: ``"edges"``, ``"regions"`` or ``"classes"``.
    photo : Photo
        ``photo.rgb`` is (H, W, 3), float32 in [0, 1].
    truths : tuple of Annotation
        One for each annotator. ``truth.edges(trial.valid)`` is its boolean edge map.
    true_labels : list of ndarray
        The label maps of those that have regions.
    valid : ndarray or None
        The pixels that count, unless all do.
    true_classes : ndarray or None
        For classes, the true indices. The ground is 0, and a void pixel 255.
    classes : Classes or None
        For classes, ``classes.names`` and ``classes.values`` by index.

    Examples
    --------
    >>> import harness
    >>> @harness.scorer(judges="edges")
    ... def on_edges(trial: harness.Trial):
    ...     return trial.prediction[trial.truths[0].edges(trial.valid)].mean()
    """

    photo: Photo
    output: Prediction
    truths: tuple[Annotation, ...] = ()
    valid: Array | None = None
    lighting: Lighting | None = None
    cell: Cell | None = field(default=None, repr=False)  # None for a saved prediction.
    seed: int = 0
    rule: Rule | None = field(default=None, repr=False)
    true_classes: Array | None = None
    classes: Classes | None = None

    @property
    def prediction(self) -> Array:
        return self.output.values

    @property
    def finds(self) -> str:
        return self.output.finds

    @property
    def true_labels(self) -> list[Array]:
        return [truth.labels for truth in self.truths if truth.labels is not None]

    @property
    def edge_truth(self) -> EdgeTruth:
        return self.photo.shared.get(
            "edge truth", None, lambda: edge_truth(self.truths, self.valid)
        )

    @cached_property
    def crests(self) -> Array:
        """The strengths, with their non-maxima suppressed if they are thick."""
        return crests_of(self.output)

    @cached_property
    def hierarchy(self) -> Array | None:
        """The ucm2 that the prediction is part of, if it is."""
        if self.cell is None:
            return self.output.hierarchy
        return self.cell.hierarchy(self.photo, self.seed, self.rule)

    @cached_property
    def segments(self) -> Segments:
        return segments_of(self.prediction, self.photo.planes, self.valid)

    def sample_of_pixels(self, size: int) -> Array:
        """Flat indices of pixels that count, the same for every trial on this photo."""

        def draw() -> Array:
            valid = self.valid
            pixels = (
                np.arange(self.prediction.size)
                if valid is None
                else np.flatnonzero(valid)
            )
            rng = np.random.default_rng(0)
            return rng.choice(pixels, min(size, len(pixels)), replace=False)

        return self.photo.shared.get(("sample", size), None, draw)

    def predict(self, photo: Photo) -> Array:
        """The same cell and seed on another photo."""
        return self._own_cell().predict(photo, self.seed, self.rule).values

    def view(self, photo: Photo) -> ColourImage:
        """Another photo in the cell's space, under its distance."""
        return self._own_cell().view(photo)

    def copy(self) -> Trial:
        """One that shares no array with this, nor with any other trial."""
        output, lighting = self.output, self.lighting
        return replace(
            self,
            photo=self.photo.copy(),
            output=replace(
                output, values=output.values.copy(), hierarchy=copy_of(output.hierarchy)
            ),
            truths=tuple(truth.copy() for truth in self.truths),
            valid=copy_of(self.valid),
            true_classes=copy_of(self.true_classes),
            lighting=lighting and Lighting(*(each.copy() for each in lighting)),
        )

    def _own_cell(self) -> Cell:
        if self.cell is None:
            raise Meaningless("this score runs the method again, and files have none")
        return self.cell


@dataclass(frozen=True)
class Scores:
    """What a scorer returns when it has a tally as well as numbers.

    Parameters
    ----------
    values : dict of str to float
        This image's scores. It may be empty.
    tally : array of shape (size,), optional
        Counts or a curve, of one size for all images. It is kept as float32, averaged
        over a cell's images, and given to the scorer's ``pool`` and ``threshold``.

    Examples
    --------
    >>> import harness
    >>> def share(tally):
    ...     return {"share": tally[0] / tally[1]}
    >>> @harness.scorer(truth="none", columns=harness.Score("share", pooled=True), pool=share)
    ... def marked(trial):
    ...     return harness.Scores({}, [(trial.prediction > 0).sum(), trial.prediction.size])
    """

    values: dict[str, float]
    tally: Array | None = None
