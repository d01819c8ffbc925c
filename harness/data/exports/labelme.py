"""LabelMe's JSON: a file for each photo, whose shapes Pillow draws in the file's order."""

from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from harness.data.exports.documents import Length, as_record, recorded_size
from harness.data.exports.exported import Annotated, Contents, Shape
from harness.data.exports.figures import (
    Bitmap,
    Circle,
    Figure,
    Polygon,
    Rectangle,
    Stroke,
    as_points,
)
from harness.errors import UsageError
from harness.jit.types import Array

TOOL = "LabelMe"
_PEN_WIDTH = 10  # Of lines and of dots, in LabelMe's own label maps.
_FIGURES: dict[str, Callable[[Array], Figure]] = {
    "polygon": Polygon,
    "oriented_rectangle": Polygon,
    "rectangle": Rectangle,
    "circle": Circle,
    "line": partial(Stroke, width=_PEN_WIDTH, is_joined=True),
    "linestrip": partial(Stroke, width=_PEN_WIDTH, is_joined=True),
    "point": partial(Stroke, width=_PEN_WIDTH, is_joined=False),
    "points": partial(Stroke, width=_PEN_WIDTH, is_joined=False),
}


class _Shape(msgspec.Struct):
    label: str | int
    points: list[tuple[float, float]]
    shape_type: str | None = None  # Early versions had polygons alone.
    mask: str | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape]
    image_height: Length | None = None
    image_width: Length | None = None


def read(content: Any, name: str) -> Contents:
    file = as_record(content, _File, TOOL)
    shapes = [Shape(str(shape.label), _figure(shape)) for shape in file.shapes]
    size = recorded_size(file.image_height, file.image_width)
    return Contents(TOOL, [Annotated(name, size, shapes)])


def _figure(shape: _Shape) -> Figure:
    kind = shape.shape_type or "polygon"
    points = as_points(shape.points)
    if kind == "mask":
        return Bitmap(points, shape.mask or "")
    if kind not in _FIGURES:
        raise UsageError(
            f"it has a shape of the type '{kind}', which is not read. "
            "Draw it as a polygon, or delete it."
        )
    return _FIGURES[kind](points)
