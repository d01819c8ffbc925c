"""Reading all the annotation files in a folder, with one list of classes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from harness.data.exports import yolo
from harness.data.exports.documents import NOT_UNICODE, read_start, read_text
from harness.data.exports.exported import (
    BACKGROUND,
    IGNORE,
    Contents,
    Exported,
    are_scribbles,
    class_of,
)
from harness.data.exports.kinds import read_json_export, read_xml_export
from harness.errors import UsageError

# A text cannot say alone whether it is YOLO's, so the texts are judged together.
_TEXT = ".txt"
_READERS = {".json": read_json_export, ".xml": read_xml_export}
EXPORT_SUFFIXES = frozenset({*_READERS, _TEXT})

_UNDECODED = re.compile(r"[\ufffd\ud800-\udbff]")
_Problems = list[tuple[Path, str]]


def read_exports(
    files: Sequence[Path], folder: Path
) -> tuple[list[Exported], list[tuple[Path, str]]]:
    """Read the annotations of LabelMe, COCO, CVAT and YOLO, and pass over other files.

    Parameters
    ----------
    files : sequence of Path
        The files under `folder` whose suffixes are in `EXPORT_SUFFIXES`.
    folder : Path
        The truth folder. YOLO's class names may lie up to two folders above it.

    Returns
    -------
    photos : list of Exported
        One for each photo in each file, all with the same classes.
    problems : list of (Path, str)
        Each file that cannot be read, with the cause and the fix. A fault in the geometry
        of one shape is left to `Exported.draw`.
    """
    problems: _Problems = []
    found: dict[Path, Contents] = {}
    starts: dict[Path, str] = {}
    for path in sorted(files):
        if path.name.startswith("._"):  # What macOS leaves beside each file.
            continue
        suffix = path.suffix.lower()
        with _noted(problems, path):
            if suffix == _TEXT:
                starts[path] = read_start(path)
            elif contents := _READERS[suffix](path, _name(path, folder)):
                _check_names(contents)
                found[path] = contents
    found |= _read_yolo(yolo.annotation_files(starts), folder, problems)
    return _photos(found), list(dict.fromkeys(problems))


def _read_yolo(
    files: list[Path], folder: Path, problems: _Problems
) -> dict[Path, Contents]:
    @cache
    def names_for(directory: Path) -> yolo.Names | None:
        """The nearest names. Without them the classes keep their numbers."""
        for source in yolo.names_files(directory, folder):
            with _noted(problems, source):
                if (names := yolo.read_names(source)).classes:
                    return names
        return None

    found = {}
    for path in files:
        names = names_for(path.parent)
        with _noted(problems, path):
            found[path] = yolo.read(read_text(path), _name(path, folder), names)
    with _noted(problems, folder):
        yolo.reject_poses(found.values())
    return found


def _photos(found: dict[Path, Contents]) -> list[Exported]:
    photos = [(path, photo) for path, file in found.items() for photo in file.photos]
    shapes = [shape for _, photo in photos for shape in photo.shapes]
    declared = [name for file in found.values() for name in file.declared]
    used = sorted({shape.label for shape in shapes}, key=_natural_order)
    names = dict.fromkeys([BACKGROUND, *declared, *used])
    classes = tuple(dict.fromkeys(class_of(name) for name in names if name != IGNORE))
    if are_scribbles(shapes):
        # Where nobody has scribbled there is no truth, and not a photo of background.
        photos = [(path, photo) for path, photo in photos if photo.shapes]
    return [
        Exported(path, name, found[path].tool, classes, size, tuple(shapes))
        for path, (name, size, shapes) in photos
    ]


def _natural_order(name: str) -> tuple[str, str]:
    """So that "class 2" comes before "class 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name


def _name(path: Path, folder: Path) -> str:
    return path.relative_to(folder).with_suffix("").as_posix()


def _check_names(contents: Contents) -> None:
    uses = Counter(photo.name for photo in contents.photos)
    labels = {shape.label for photo in contents.photos for shape in photo.shapes}
    if any(map(_UNDECODED.search, [*uses, *labels, *contents.declared])):
        raise UsageError(NOT_UNICODE)
    for name, count in uses.items():
        if count > 1:
            raise UsageError(
                f"it lists {count} photos named {name}. "
                "Give each its own name, and export again."
            )


@contextmanager
def _noted(problems: _Problems, path: Path) -> Iterator[None]:
    """One file's fault must not hide those of the others."""
    try:
        yield
    except UsageError as error:
        problems.append((path, str(error)))
    except OSError as error:
        problems.append(
            (path, f"it cannot be opened ({error.strerror}). Copy it again.")
        )
