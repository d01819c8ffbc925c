"""One photo's annotations, and the label map that they make."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from harness.data.exports.figures import Figure, Size, Stroke
from harness.data.reading import check_size
from harness.errors import UsageError
from harness.jit.types import Array

BACKGROUND = "background"
IGNORE = "__ignore__"
_UNMARKED, _VOID = -1, -2


class Shape(NamedTuple):
    label: str
    figure: Figure


class Annotated(NamedTuple):
    """A photo as one file describes it."""

    name: str
    size: Size | None
    shapes: list[Shape]  # From the bottom up.


class Contents(NamedTuple):
    """What one file holds."""

    tool: str
    photos: list[Annotated]
    declared: tuple[str, ...] = ()  # The classes that it lists, used or not.


class Drawn(NamedTuple):
    labels: Array  # (H, W) int32 indices into the classes.
    valid: Array | None  # The pixels that count, unless all do.


@dataclass(frozen=True)
class Exported:
    """One photo's annotations."""

    source: Path
    name: str  # For pairing: a path with forward slashes and no extension.
    tool: str
    classes: tuple[str, ...]  # The name of each label, from the background on.
    size: Size | None = None  # As the tool recorded it.
    shapes: tuple[Shape, ...] = field(default=(), repr=False, compare=False)

    def draw(self, shape: Size | None, megapixels: float) -> Drawn:
        """Paint the shapes by class, each over those before it.

        Parameters
        ----------
        shape : (int, int) or None
            The photo's height and width. A size that the tool recorded comes first.
        megapixels : float
            The largest size to accept.

        Returns
        -------
        Drawn
            What no shape covers is background, or void if the shapes are scribbles.

        Raises
        ------
        UsageError
            If the size is unknown or too large, or a shape cannot be drawn.
        """
        size = self.size or shape
        if size is None:
            raise UsageError(
                "it does not record the size of its photo. Give the photos with --images."
            )
        height, width = size
        check_size(height * width, megapixels)
        canvas = Image.new("I", (width, height), _UNMARKED)
        for label, figure in self.shapes:
            value = _VOID if label == IGNORE else self.classes.index(class_of(label))
            try:
                figure.paint(canvas, value)
            except UsageError as error:
                raise UsageError(
                    f"a shape of '{label}' {error} Correct it, and export again."
                ) from None
        values = np.asarray(canvas)
        if self.shapes and (values == _UNMARKED).all():
            raise UsageError(
                f"none of its shapes covers a pixel of the {width}×{height} photo. "
                "Check that they were drawn on this photo, and export them again."
            )
        valid = values >= 0 if are_scribbles(self.shapes) else values != _VOID
        return Drawn(np.maximum(values, 0), None if valid.all() else valid)


def class_of(label: str) -> str:
    """Tools spell the background in several ways, such as ``_background_``."""
    return BACKGROUND if label.strip("_").casefold() == BACKGROUND else label


def are_scribbles(shapes: Iterable[Shape]) -> bool:
    """Whether there are strokes, and no class has an area."""
    figures = [figure for label, figure in shapes if label != IGNORE]
    return bool(figures) and all(isinstance(figure, Stroke) for figure in figures)
