"""Painting shapes on a label map, by the library that each tool itself uses.

To Pillow a coordinate names a pixel, and an outline belongs to its shape. To pycocotools
a coordinate lies between pixels, and a shape has those whose centres are inside it.
A figure checks itself when it is painted, and its error continues "a shape of 'cat' ...".
"""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Protocol

import numpy as np
from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngImageFile

from harness.core.words import counted
from harness.errors import UsageError
from harness.jit.types import Array

Size = tuple[int, int]  # Height and width.

# Both libraries walk the whole of an outline, however much of it is outside the photo.
_FARTHEST = 20_000
_LONGEST_OUTLINE = 2_000_000
_MOST_POINTS = 100_000


class Figure(Protocol):
    def paint(self, canvas: Image.Image, value: int) -> None: ...


@dataclass(frozen=True)
class Polygon:
    """A polygon by Pillow's rule."""

    points: Array  # (N, 2), as x and y.

    def paint(self, canvas: Image.Image, value: int) -> None:
        corners = _checked(self.points, canvas, fewest=3)
        ImageDraw.Draw(canvas).polygon(corners, fill=value)


@dataclass(frozen=True)
class Rectangle:
    """The upright rectangle that holds the points, by Pillow's rule."""

    points: Array

    def paint(self, canvas: Image.Image, value: int) -> None:
        _checked(self.points, canvas, fewest=2)
        bounds = [*self.points.min(axis=0), *self.points.max(axis=0)]
        ImageDraw.Draw(canvas).rectangle(bounds, fill=value)


@dataclass(frozen=True)
class Circle:
    points: Array  # The centre, and a point on the rim.

    def paint(self, canvas: Image.Image, value: int) -> None:
        _checked(self.points, canvas, fewest=2, most=2)
        centre, rim = self.points
        radius = float(np.linalg.norm(rim - centre))
        ImageDraw.Draw(canvas).circle(centre.tolist(), radius, fill=value)


@dataclass(frozen=True)
class Stroke:
    """An open line through the points, or a dot on each."""

    points: Array
    width: int
    is_joined: bool

    def paint(self, canvas: Image.Image, value: int) -> None:
        points = _checked(self.points, canvas, fewest=1)
        pen = ImageDraw.Draw(canvas)
        if self.is_joined and len(points) > 1:
            pen.line(points, fill=value, width=self.width)
        elif self.width == 1:
            pen.point(points, fill=value)
        else:
            for point in points:
                pen.circle(point, self.width / 2, fill=value)


@dataclass(frozen=True)
class Rings:
    """The union of polygons, by the rule of pycocotools."""

    rings: tuple[Array, ...]

    def paint(self, canvas: Image.Image, value: int) -> None:
        from pycocotools.mask import frPyObjects

        _checked(np.concatenate(self.rings), canvas, fewest=3)
        size = canvas.height, canvas.width
        # A shorter ring has no area, and pycocotools would take two points for a box.
        rings = [ring.ravel().tolist() for ring in self.rings if len(ring) >= 3]
        if not rings:
            raise UsageError("has no ring of 3 points.")
        for encoded in frPyObjects(rings, *size):
            ColumnRuns(encoded["counts"].decode(), size).paint(canvas, value)


@dataclass(frozen=True)
class Scaled:
    """YOLO's box or polygon, in fractions of the photo's width and height."""

    fractions: Array
    is_box: bool

    def paint(self, canvas: Image.Image, value: int) -> None:
        points = self.fractions * canvas.size
        if self.is_box:
            Rings((points,)).paint(canvas, value)
            return
        # Ultralytics fills with OpenCV, which also draws each side as a line.
        Polygon(points).paint(canvas, value)
        Stroke(np.vstack([points, points[0]]), 1, is_joined=True).paint(canvas, value)


@dataclass(frozen=True)
class ColumnRuns:
    """COCO's run lengths: off and on in turn, down each column of the whole photo."""

    counts: Sequence[int] | str
    size: Size

    def paint(self, canvas: Image.Image, value: int) -> None:
        height, width = self.size
        if (width, height) != canvas.size:
            raise UsageError(
                f"has a mask of {width}×{height}, "
                f"in a photo of {canvas.width}×{canvas.height}."
            )
        counts = _unpacked(self.counts) if isinstance(self.counts, str) else self.counts
        first, columns = _marked_lines(counts, width, height)
        _stamp(canvas, value, columns.T, first, 0)


@dataclass(frozen=True)
class RowRuns:
    """CVAT's run lengths: off and on in turn, along each row of a box."""

    counts: Sequence[int]
    left: int
    top: int
    size: Size

    def paint(self, canvas: Image.Image, value: int) -> None:
        _check_box(canvas, self.left, self.top, self.size)
        first, rows = _marked_lines(self.counts, *self.size)
        _stamp(canvas, value, rows, self.left, self.top + first)


@dataclass(frozen=True)
class Bitmap:
    """LabelMe's mask: a PNG in base 64, which fills the box between two pixels."""

    points: Array
    png: str

    def paint(self, canvas: Image.Image, value: int) -> None:
        _checked(self.points, canvas, fewest=2, most=2)
        first, last = np.sort(self.points, axis=0).astype(int)
        left, top = first.tolist()
        try:
            with PngImageFile(BytesIO(b64decode(self.png))) as image:
                _check_box(canvas, left, top, (image.height, image.width))
                # The corners of a mask that was dragged may be rounded apart.
                if np.abs(last - first + 1 - image.size).max() > 1:
                    raise UsageError("has a mask of another size than its box.")
                mask = np.asarray(image.convert("L")) > 0
        except UsageError:
            raise
        except OSError, SyntaxError, ValueError:
            raise UsageError("has a mask that is missing, cut or damaged.") from None
        _stamp(canvas, value, mask, left, top)


def as_points(numbers: Sequence[float] | Sequence[tuple[float, float]]) -> Array:
    """An (N, 2) array, from pairs or from x and y in turn."""
    values = np.array(numbers, float)
    if values.size % 2:
        raise UsageError("a shape has an x with no y. Correct it, and export again.")
    return values.reshape(-1, 2)


def box_corners(
    left: float, top: float, right: float, bottom: float, degrees: float = 0
) -> Array:
    """The corners of a box that is turned clockwise about its centre."""
    corners = as_points([left, top, right, top, right, bottom, left, bottom])
    if not degrees:
        return corners
    return turned(corners, ((left + right) / 2, (top + bottom) / 2), degrees)


def turned(points: Array, centre: tuple[float, float], degrees: float) -> Array:
    """Clockwise on the screen, where y runs down."""
    with np.errstate(all="ignore"):  # What is not finite is refused when it is painted.
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        return (points - centre) @ np.array([[cos, sin], [-sin, cos]]) + centre


def _checked(
    points: Array, canvas: Image.Image, fewest: int, most: int = _MOST_POINTS
) -> list[tuple[float, float]]:
    """The points as Pillow takes them, if they are safe to hand to compiled code."""
    if len(points) < fewest:
        raise UsageError(f"has {counted(len(points), 'point')}, and needs {fewest}.")
    if len(points) > most:
        raise UsageError(f"has {len(points):,} points, and may have {most:,}.")
    if not np.isfinite(points).all():
        raise UsageError("has a coordinate that is NaN or infinite.")
    if np.abs(points).max() > max(canvas.size) + _FARTHEST:
        raise UsageError("has a point far outside the photo.")
    if np.abs(np.diff(points, axis=0)).sum() > _LONGEST_OUTLINE:
        raise UsageError(f"has an outline of over {_LONGEST_OUTLINE:,} pixels.")
    return [(x, y) for x, y in points.tolist()]


def _check_box(canvas: Image.Image, left: int, top: int, size: Size) -> None:
    """A mask may hang over the photo's border, but the photo bounds its memory."""
    height, width = size
    if not (0 < width <= 2 * canvas.width and 0 < height <= 2 * canvas.height):
        raise UsageError(
            f"has a mask of {width}×{height}, "
            f"in a photo of {canvas.width}×{canvas.height}."
        )
    if max(abs(left), abs(top)) > max(canvas.size) + _FARTHEST:
        raise UsageError("has a mask far outside the photo.")


def _unpacked(text: str) -> list[int]:
    """The counts in COCO's compressed text, which pycocotools would decode unchecked.

    A character has five bits of a signed number, the lowest first, and a sixth bit if
    more follow. From the fourth on, a number is the change from the last run of its kind.
    """
    counts: list[int] = []
    number = bits = 0
    for character in text:
        code = ord(character) - ord("0")
        if not 0 <= code < 64 or bits > 32:
            raise UsageError("has run lengths that are damaged.")
        has_more, digit = divmod(code, 32)
        number += digit << bits
        bits += 5
        if has_more:
            continue
        if digit >= 16:
            number -= 1 << bits
        counts.append(number + counts[-2] if len(counts) >= 3 else number)
        number = bits = 0
    if bits:
        raise UsageError("has run lengths that are cut short.")
    return counts


def _marked_lines(counts: Sequence[int], lines: int, length: int) -> tuple[int, Array]:
    """The first line that the runs mark, and the mask from there to the last one.

    A photo may have thousands of small objects, so the empty lines are never made.
    """
    if sum(counts) != lines * length or min(counts) < 0:
        raise UsageError("has run lengths that do not add up to the size of its mask.")
    runs = np.array(counts)
    first, runs[0] = divmod(counts[0], length)
    if len(runs) % 2:
        runs[-1] %= length
    is_on = np.arange(len(runs)) % 2 == 1
    pixels = np.repeat(is_on, runs)
    return first, pixels.reshape(-1, length)


def _stamp(canvas: Image.Image, value: int, mask: Array, left: int, top: int) -> None:
    if mask.size:
        canvas.paste(value, (left, top), Image.fromarray(mask))
