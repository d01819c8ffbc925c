"""COCO's JSON: many photos in a file. Later annotations lie over earlier ones.

A crowd is drawn as its class, as by ``annToMask``. It is not void, since tools such as
CVAT set ``iscrowd`` on every mask that was painted with a brush.
"""

from typing import Any

import msgspec

from harness.data.exports.documents import (
    Length,
    as_record,
    recorded_name,
    recorded_size,
)
from harness.data.exports.exported import Annotated, Contents, Shape
from harness.data.exports.figures import (
    ColumnRuns,
    Figure,
    Rings,
    as_points,
    box_corners,
)
from harness.errors import UsageError

TOOL = "COCO"


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    height: Length | None = None
    width: Length | None = None


class _Category(msgspec.Struct):
    id: int | str
    name: str | int


class _Runs(msgspec.Struct):
    counts: list[int] | str
    size: tuple[Length, Length]


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[float] | float] | _Runs | None = None
    bbox: list[float] | None = None
    keypoints: Any = None
    attributes: Any = None


class _Attributes(msgspec.Struct):
    rotation: float = 0  # CVAT's, for a box.


class _File(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []


def read(content: Any, name: str) -> Contents:
    file = as_record(content, _File, TOOL)
    # As text, since scripts write an id as 7 in one list and as "7" in another.
    classes = {str(each.id): str(each.name) for each in file.categories}
    photos = {
        str(image.id): Annotated(
            recorded_name(image.file_name), recorded_size(image.height, image.width), []
        )
        for image in file.images
    }
    is_named_twice = any(
        classes[str(each.id)] != str(each.name) for each in file.categories
    )
    if is_named_twice or len(photos) < len(file.images):
        raise UsageError(
            "two of its images or categories share an id, as when exports are joined. "
            "Keep the exports as separate files."
        )
    for annotation in file.annotations:
        photo = _listed(photos, annotation.image_id, "image")
        label = _listed(classes, annotation.category_id, "category")
        photo.shapes.append(Shape(label, _figure(annotation, photo.name)))
    return Contents(TOOL, list(photos.values()), tuple(classes.values()))


def _listed(entries: dict[str, Any], key: int | str, what: str) -> Any:
    if str(key) not in entries:
        raise UsageError(
            f"an annotation has the {what}_id {key}, but no {what} has that id. "
            "Export it again."
        )
    return entries[str(key)]


def _figure(annotation: _Annotation, photo: str) -> Figure:
    outline = annotation.segmentation
    if isinstance(outline, _Runs):
        return ColumnRuns(outline.counts, outline.size)
    if outline and any(part != [] for part in outline):
        return _rings(outline)
    if annotation.keypoints:
        raise UsageError(
            "it has COCO keypoints, which mark no region. "
            "Export COCO with polygons or masks."
        )
    if annotation.bbox is None or len(annotation.bbox) != 4:
        raise UsageError(
            f"an annotation of {photo} has neither a segmentation nor a box. "
            "Export COCO with polygons or masks."
        )
    left, top, width, height = annotation.bbox
    extra = annotation.attributes if isinstance(annotation.attributes, dict) else {}
    degrees = as_record(extra, _Attributes, TOOL).rotation
    return Rings((box_corners(left, top, left + width, top + height, degrees),))


def _rings(outline: list[Any]) -> Rings:
    if not isinstance(outline[0], list):  # One ring, without the list around it.
        outline = [outline]
    return Rings(tuple(map(as_points, as_record(outline, list[list[float]], TOOL))))
