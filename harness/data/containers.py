"""The numbers that a file of labels or predictions stores, whatever a viewer would show."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from harness.data.formats.images import IMAGE_SUFFIXES, read_pages
from harness.data.formats.matlab import Value, read_matlab
from harness.data.formats.numpy_files import read_numpy
from harness.data.formats.page import Page
from harness.data.formats.variables import NOT_NUMBERS, choose, long_sides
from harness.errors import UsageError
from harness.jit.types import Array

MAP_SUFFIXES = IMAGE_SUFFIXES | {".npy", ".npz", ".mat"}
_BERKELEY_FIELDS = ("Segmentation", "Boundaries")


@dataclass(frozen=True)
class Stored:
    """What one file holds."""

    # An image is (H, W) or (H, W, bands), upright and without its alpha. An array has its
    # own shape. There are several for a TIFF's pages and for MATLAB's cells. One bit a
    # pixel, unless it is a palette's index, and MATLAB's logical are bool.
    maps: list[Array] = field(default_factory=list)
    alpha: Array | None = None  # (H, W), unless every pixel is opaque.
    palette: Array | None = None  # (n, 3) uint8, if the maps are indices into it.
    is_lossy: bool = False  # As JPEG is.
    # Berkeley's groundTruth: each person's "Segmentation", "Boundaries", or both.
    people: list[dict[str, Array]] = field(default_factory=list)


def read_stored(path: Path, megapixels: float, names: tuple[str, ...] = ()) -> Stored:
    """Of a file with several variables, the first of `names` that it has."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        variables = read_matlab(path, megapixels, names)
        return _from_matlab(variables[_choose_field(variables, names)], names)
    if suffix in (".npy", ".npz"):
        return Stored([_native(read_numpy(path, megapixels, names))])
    return _from_pages(read_pages(path, megapixels))


def _native(values: Array) -> Array:
    """In the layout and byte order that compiled code takes."""
    return np.require(values, values.dtype.newbyteorder("="), ["C", "W"])


def _from_pages(pages: list[Page]) -> Stored:
    first = pages[0]
    # Later frames of an animation are drawn over the first, and lose their indices.
    if any((page.palette is None) != (first.palette is None) for page in pages):
        raise UsageError(
            "only some of its pages or frames have a palette. "
            "Save each as a file of its own."
        )
    alpha, *others = (_telling_alpha(page) for page in pages)
    if not all(np.array_equal(np.asarray(alpha), np.asarray(each)) for each in others):
        raise UsageError(
            "its pages differ in what is transparent. Save each as a file of its own."
        )
    maps = [
        _native(page.values[..., 0] if page.values.shape[2] == 1 else page.values)
        for page in pages
    ]
    return Stored(maps, alpha, first.palette, any(page.is_lossy for page in pages))


def _telling_alpha(page: Page) -> Array | None:
    """Its alpha, unless that shows all pixels alike."""
    if page.alpha is None or 0 < page.alpha.min() == page.alpha.max():
        return None
    return _native(page.alpha)


def _from_matlab(value: Value, names: tuple[str, ...]) -> Stored:
    found = _contents(value, names)
    maps = [_native(each) for each in found if isinstance(each, np.ndarray)]
    people = [_person(each) for each in found if isinstance(each, dict)]
    if maps and people:
        raise UsageError("its cells mix matrices and structs. Save one kind alone.")
    if not found:
        raise UsageError("it holds no matrix of numbers. Save the map as one.")
    return Stored(maps, people=people)


def _contents(value: Value, names: tuple[str, ...]) -> list[Value]:
    """The maps and Berkeley's structs in a value, without the scalars beside them."""
    most = _long_sides(value)
    if most == NOT_NUMBERS:
        return []
    if isinstance(value, list):
        kept = [each for each in value if _long_sides(each) == most]
        return [inner for each in kept for inner in _contents(each, names)]
    if isinstance(value, dict) and not _berkeley_fields(value):
        return _contents(value[_choose_field(value, names)], names)
    return [value]


def _berkeley_fields(struct: dict[str, Value]) -> dict[str, Value]:
    return {
        name.capitalize(): value
        for name, value in struct.items()
        if name.capitalize() in _BERKELEY_FIELDS and _long_sides(value) != NOT_NUMBERS
    }


def _person(struct: dict[str, Value]) -> dict[str, Array]:
    person = {}
    for name, value in _berkeley_fields(struct).items():
        matrix, *others = _contents(value, ())
        if others or not isinstance(matrix, np.ndarray):
            raise UsageError(f"its {name} is not one matrix. Save it as one.")
        person[name] = _native(matrix)
    return person


def _choose_field(fields: dict[str, Value], names: tuple[str, ...]) -> str:
    return choose({name: _long_sides(each) for name, each in fields.items()}, names)


def _long_sides(value: Value) -> int:
    """Those of the most map-like matrix within it."""
    if isinstance(value, np.ndarray):
        return long_sides(value.shape)
    inner = value.values() if isinstance(value, dict) else value or []
    return max(map(_long_sides, inner), default=NOT_NUMBERS)
