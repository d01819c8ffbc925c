"""YOLO's text: a file for each photo, and a line for each object.

A line is a class's number and then, as fractions of the photo's width and height, either
a box's centre and size or a polygon's points. Smaller objects lie on top, as in the masks
that Ultralytics trains on.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from harness.data.exports.documents import as_record, read_text
from harness.data.exports.exported import Annotated, Contents, Shape
from harness.data.exports.figures import Scaled, as_points, box_corners
from harness.errors import UsageError
from harness.jit.types import Array

TOOL = "YOLO"
_SETTINGS = ("data.yaml", "data.yml", "dataset.yaml", "dataset.yml")
_LISTS = ("classes.txt", "obj.names")
_LARGEST_SETTINGS = 1_000_000  # Bytes. PyYAML takes seconds for each million.
_NOT_OBJECTS = re.compile(
    r"(train|val|valid|trainval|test|classes|labels|notes?|licen[cs]e|readme.*)\.txt",
    re.IGNORECASE,
)
# Wider than what is read, so that a near miss is refused and not passed over.
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+|nan|inf)(?:e[-+]?\d+)?"
_OBJECT = re.compile(
    rf"\s*(?:\d+(?:\.0*(?:e\+\d+)?)?(?:[\s,]+{_NUMBER}){{4}}|\S+(?:\s+0\.\d+){{4}})",
    re.IGNORECASE,
)
_STUB = re.compile(r"(?:\d+ [\d. ]*|\x00*)")
_POSE = "it is YOLO pose, whose keypoints mark no region. Export YOLO segmentation."


class Names(NamedTuple):
    source: Path
    classes: dict[int, str]


class _Settings(msgspec.Struct):
    names: list[str] | dict[int, str] = []
    kpt_shape: list[str] = []


def lists_objects(start: str) -> bool:
    """Whether most lines at the start of a text are objects. Notes may quote one."""
    lines = [line for line in start.splitlines() if line.strip()]
    objects = sum(bool(_OBJECT.match(line)) for line in lines)
    return objects > 0 and 2 * objects >= len(lines)


def annotation_files(starts: dict[Path, str]) -> list[Path]:
    """The texts that list objects, and the empty or cut ones that lie among them."""
    starts = {
        path: start
        for path, start in starts.items()
        if not _NOT_OBJECTS.fullmatch(path.name) or _OBJECT.match(start)
    }
    real = {path for path, start in starts.items() if lists_objects(start)}
    # A split may have no object at all: labels/val by labels/train, or val/labels.
    parents = {path.parent.parent for path in real}
    names = {path.parent.name for path in real}
    return [
        path
        for path, start in starts.items()
        if path in real
        or (
            (path.parent.parent in parents or path.parent.name in names)
            and _STUB.fullmatch(start.strip())
        )
    ]


def names_files(directory: Path, folder: Path) -> list[Path]:
    """The files that may name the classes, from `directory` to two above `folder`."""
    top = folder.resolve()
    below = directory.relative_to(folder)
    places = [folder / part for part in (below, *below.parents)] + [*top.parents[:2]]
    candidates = [place / name for place in places for name in (*_SETTINGS, *_LISTS)]
    return [path for path in candidates if path.is_file()]


def read_names(path: Path) -> Names:
    text = read_text(path)
    if path.name in _LISTS:
        lines = enumerate(line.strip() for line in text.splitlines())
        return Names(path, {number: name for number, name in lines if name})
    settings = _read_settings(text)
    if settings.kpt_shape:
        raise UsageError(_POSE)
    names = settings.names
    return Names(path, names if isinstance(names, dict) else dict(enumerate(names)))


def _read_settings(text: str) -> _Settings:
    import yaml

    if len(text) > _LARGEST_SETTINGS:
        raise UsageError("it is too long for a list of classes. Keep only its names.")
    try:
        # The base loader keeps a class such as "no" as text, and expands no merge keys.
        content = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError, RecursionError, ValueError:
        raise UsageError(
            "it should name YOLO's classes, but its YAML is damaged or nested too "
            "deeply. Correct it."
        ) from None
    return as_record(content if isinstance(content, dict) else {}, _Settings, TOOL)


def read(text: str, name: str, names: Names | None) -> Contents:
    objects = [_object(line) for line in text.splitlines() if line.strip()]
    numbers = sorted({number for number, _ in objects})
    classes = names.classes if names else {each: f"class {each}" for each in numbers}
    if names and not classes.keys() >= set(numbers):
        raise UsageError(
            f"it has a class that {names.source.name} does not name, counting from 0. "
            "Add the name there."
        )
    objects.sort(key=lambda each: _area(each[1].fractions), reverse=True)
    shapes = [Shape(classes[number], figure) for number, figure in objects]
    declared = tuple(classes[key] for key in sorted(classes)) if names else ()
    return Contents(TOOL, [Annotated(name, None, shapes)], declared)


def _object(line: str) -> tuple[int, Scaled]:
    try:
        number, *values = map(float, line.split())
    except ValueError:
        number, values = np.nan, []
    if not number.is_integer() or number < 0:
        raise UsageError(
            "a line is not a class's number and coordinates with decimal points, as "
            "YOLO writes them. Export it again."
        )
    _check_coordinates(values)
    if len(values) > 4:
        return int(number), Scaled(as_points(values), is_box=False)
    x, y, width, height = values
    corners = box_corners(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    return int(number), Scaled(corners, is_box=True)


def _check_coordinates(values: list[float]) -> None:
    count = len(values)
    # A pose is a box, and then x, y and a visibility of 0, 1 or 2 for each keypoint.
    visibilities = set(values[6::3])
    may_be_pose = count > 4 and count % 3 == 1 and visibilities <= {0, 1, 2}
    if may_be_pose and (count % 2 or 2 in visibilities):
        raise UsageError(_POSE)
    if count < 4 or count % 2:
        raise UsageError(
            "a line is neither a YOLO box nor a polygon: it is cut, or ends with a "
            "confidence. Export it again, with no confidences."
        )
    if not np.isfinite(values).all():
        raise UsageError("a coordinate is NaN or infinite. Export it again.")
    is_matrix = count > 10 and set(values) <= {0, 1}
    if is_matrix or not all(-1 < value < 2 for value in values):
        raise UsageError(
            "its numbers are not fractions of the photo's width and height, as YOLO's "
            "are. Export it again, or move it away if it is not an annotation."
        )


def _area(points: Array) -> float:
    """The shoelace formula."""
    x, y = points.T
    return abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2


def reject_poses(files: Iterable[Contents]) -> None:
    """Refuse poses with no visibility flags, which one line cannot tell from polygons.

    Read as points, a pose is a box's centre, the box's size, and keypoints inside that box.
    """
    figures: list[Any] = [
        shape.figure
        for file in files
        for photo in file.photos
        for shape in photo.shapes
    ]
    if any(figure.is_box for figure in figures):
        return
    if len(figures) < 2 or len({len(figure.fractions) for figure in figures}) > 1:
        return
    points = np.array([figure.fractions for figure in figures])
    centres, sizes, keypoints = points[:, :1], points[:, 1:2], points[:, 2:]
    is_inside = (abs(points - centres) <= 0.55 * sizes).all(axis=2)
    is_labelled = keypoints.any(axis=2)  # An absent keypoint is at (0, 0).
    has_keypoints = is_labelled.any() and is_inside[:, 2:][is_labelled].mean() > 0.9
    # A polygon's second vertex would lie near the others.
    if has_keypoints and is_inside[:, 1].mean() < 0.5:
        raise UsageError(_POSE)
