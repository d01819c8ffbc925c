"""CVAT's XML for images, drawn as in its own "Segmentation mask" export.

There, pycocotools draws polygons and boxes, and a higher ``z_order`` lies on top.
"""

from collections import Counter
from typing import Protocol
from xml.etree.ElementTree import Element

import msgspec
import numpy as np

from harness.data.exports.documents import (
    Length,
    as_record,
    recorded_name,
    recorded_size,
)
from harness.data.exports.exported import Annotated, Contents, Shape, are_scribbles
from harness.data.exports.figures import (
    Figure,
    Polygon,
    Rings,
    RowRuns,
    Stroke,
    as_points,
    box_corners,
    turned,
)
from harness.errors import UsageError
from harness.jit.types import Array

TOOL = "CVAT"
# CVAT gives strokes no width, so only the pixels that they cross are known.
_PEN_WIDTH = 1


class _Image(msgspec.Struct):
    name: str
    height: Length | None = None
    width: Length | None = None
    subset: str = ""


class _Layer(msgspec.Struct):
    label: str
    z_order: int = 0


class _Geometry(Protocol):
    def figure(self) -> Figure: ...


class _Polygon(msgspec.Struct):
    points: str

    def figure(self) -> Figure:
        return Rings((_points(self.points),))


class _Polyline(_Polygon):
    def figure(self) -> Figure:
        return Stroke(_points(self.points), _PEN_WIDTH, is_joined=True)


class _Points(_Polygon):
    def figure(self) -> Figure:
        return Stroke(_points(self.points), _PEN_WIDTH, is_joined=False)


class _Box(msgspec.Struct):
    xtl: float
    ytl: float
    xbr: float
    ybr: float
    rotation: float = 0

    def figure(self) -> Figure:
        corners = box_corners(self.xtl, self.ytl, self.xbr, self.ybr, self.rotation)
        return Rings((corners,))


class _Ellipse(msgspec.Struct):
    cx: float
    cy: float
    rx: float
    ry: float
    rotation: float = 0

    def figure(self) -> Figure:
        """CVAT rounds the centre and the radii to pixels, and includes the rim."""
        cx, cy, rx, ry = np.round([self.cx, self.cy, self.rx, self.ry])
        angles = np.radians(np.arange(360))
        with np.errstate(all="ignore"):
            rim = np.column_stack([cx + rx * np.cos(angles), cy + ry * np.sin(angles)])
        return Polygon(np.round(turned(rim, (cx, cy), self.rotation)))


class _Mask(msgspec.Struct):
    rle: str
    left: int
    top: int
    height: Length
    width: Length

    def figure(self) -> Figure:
        counts = as_record(self.rle.replace(",", " ").split(), list[int], TOOL)
        return RowRuns(counts, self.left, self.top, (self.height, self.width))


_GEOMETRIES: dict[str, type[_Geometry]] = {
    "polygon": _Polygon,
    "polyline": _Polyline,
    "points": _Points,
    "box": _Box,
    "ellipse": _Ellipse,
    "mask": _Mask,
}


def read(root: Element, name: str) -> Contents:
    elements = root.findall("image")
    images = [as_record(element.attrib, _Image, TOOL) for element in elements]
    uses = Counter(image.name for image in images)
    photos = []
    for image, element in zip(images, elements, strict=True):
        # A project keeps each subset's photos in a folder, so their names may repeat.
        is_repeated = uses[image.name] > 1 and image.subset
        path = f"{image.subset}/{image.name}" if is_repeated else image.name
        size = recorded_size(image.height, image.width)
        photos.append(Annotated(recorded_name(path), size, _shapes(element, path)))
    labels = root.iterfind("meta/*/labels/label/name")
    return Contents(TOOL, photos, tuple(each.text for each in labels if each.text))


def _shapes(image: Element, photo: str) -> list[Shape]:
    layers = []
    for element in image:
        if element.tag == "tag":  # It describes the whole photo, and has no outline.
            continue
        if element.tag not in _GEOMETRIES:
            raise UsageError(
                f"{photo} has a shape of the type '{element.tag}', which is not read. "
                'Delete it, or export "Segmentation mask 1.1".'
            )
        layer = as_record(element.attrib, _Layer, TOOL)
        geometry = as_record(element.attrib, _GEOMETRIES[element.tag], TOOL)
        layers.append((layer.z_order, Shape(layer.label, geometry.figure())))
    shapes = [shape for _, shape in sorted(layers, key=lambda layer: layer[0])]
    has_strokes = any(isinstance(shape.figure, Stroke) for shape in shapes)
    if has_strokes and not are_scribbles(shapes):
        raise UsageError(
            f"{photo} has polylines or points beside areas, and CVAT's own masks leave "
            'them out. Export "Segmentation mask 1.1" to do the same, or draw them as '
            "areas."
        )
    return shapes


def _points(text: str) -> Array:
    try:
        numbers = [float(word) for word in text.replace(";", ",").split(",")]
    except ValueError:
        raise UsageError(
            "a shape has points that are not numbers. Export it again."
        ) from None
    return as_points(numbers)
