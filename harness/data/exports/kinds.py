"""Telling which tool wrote a JSON or XML file, by the fields that it has."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from harness.data.exports import coco, cvat, labelme
from harness.data.exports.documents import read_json, read_xml
from harness.data.exports.exported import Contents
from harness.errors import UsageError


class _Unread(NamedTuple):
    what: str
    instead: str = "COCO JSON, or label maps as PNG"


_Reader = Callable[[Any, str], Contents]
_Kinds = dict[str, _Reader | _Unread | None]

_LABEL_STUDIO = _Unread("Label Studio JSON", "COCO from it, or brush labels as PNG")
_VIA = _Unread("VGG Image Annotator (VIA) JSON", "COCO from it")

# A file is of the first kind whose fields it has. "a.b" is the field b of a, or of the
# first entry in a, and "*" is any first field. None is for what marks no region.
_JSON_KINDS: _Kinds = {
    "shapes tracks": _Unread("a CVAT backup", '"CVAT for images 1.1"'),
    "shapes.points shapes.label": labelme.read,
    "shapes imagePath": labelme.read,
    "shapes imageHeight": labelme.read,
    "annotations.segments_info": _Unread("COCO panoptic JSON", "COCO instances"),
    "annotations.caption": None,
    "videos annotations": _Unread("COCO for videos"),
    "images annotations": coco.read,
    "annotations.image_id": coco.read,
    "image_id category_id": _Unread("a list of COCO results"),
    "annotations.result": _LABEL_STUDIO,
    "completions data": _LABEL_STUDIO,
    "annotations data": _LABEL_STUDIO,
    "annotation_id annotator": _LABEL_STUDIO,
    "result task": _LABEL_STUDIO,
    "_via_img_metadata": _VIA,
    "*.regions *.filename": _VIA,
    "project.pid metadata": _VIA,
    "objects imgHeight": _Unread("Cityscapes polygons", "labelIds as PNG"),
    "objects size.height": _Unread("Supervisely JSON"),
    "items categories": _Unread("Datumaro JSON"),
    "features.geometry": _Unread("GeoJSON"),
    "type geometry": _Unread("GeoJSON"),
    "image annotations": _Unread("another tool's annotation JSON"),
    "item annotations": _Unread("Darwin JSON"),
}
# The fields of XML are its root, and the root's children.
_XML_KINDS: _Kinds = {
    "annotations.track": _Unread("CVAT video tracks", '"CVAT for images 1.1"'),
    "annotations.image": cvat.read,
    "annotation.imagesize": _Unread("the XML of LabelMe's web tool"),
    "annotation.object": _Unread(
        "Pascal VOC boxes", "class masks as PNG, or COCO JSON"
    ),
    "ASAP_Annotations": _Unread("ASAP XML"),
    "Annotations.Annotation": _Unread("Aperio ImageScope XML"),
}


def read_json_export(path: Path, name: str) -> Contents | None:
    content = read_json(path)
    return _read(_JSON_KINDS, content, content, name)


def read_xml_export(path: Path, name: str) -> Contents | None:
    root = read_xml(path)
    fields = {root.tag: dict.fromkeys(child.tag for child in root)}
    return _read(_XML_KINDS, fields, root, name)


def _read(kinds: _Kinds, fields: Any, content: Any, name: str) -> Contents | None:
    for needed, kind in kinds.items():
        if not all(_has(fields, field) for field in needed.split()):
            continue
        if isinstance(kind, _Unread):
            raise UsageError(
                f"it holds {kind.what}, a kind that is not read. "
                f"Export {kind.instead} instead."
            )
        return kind(content, name) if kind else None
    return None


def _has(content: Any, field: str) -> bool:
    for key in field.split("."):
        if isinstance(content, list) and content:
            content = content[0]
        if not isinstance(content, dict) or not content:
            return False
        if key != "*" and key not in content:
            return False
        content = next(iter(content.values())) if key == "*" else content[key]
    return True
