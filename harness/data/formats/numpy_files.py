"""NumPy's .npy and .npz. Pickles are never loaded, since they can run any code."""

from pathlib import Path
from typing import IO
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from harness.data.formats.limits import Shape, check_count, check_shapes
from harness.data.formats.variables import NOT_NUMBERS, choose, long_sides
from harness.errors import UsageError
from harness.jit.types import Array

_NUMBERS = "buif"
_PICKLE = (
    "it holds pickled Python objects, as Cellpose's _seg.npy does, which are not safe "
    "to load. Export the masks as PNG or TIFF, or save their array alone with np.save."
)


def read_numpy(path: Path, megapixels: float, names: tuple[str, ...]) -> Array:
    with path.open("rb") as file:
        start = file.read(2)
        if start.startswith(b"\x80"):
            raise UsageError(_PICKLE)
        if start != b"PK":
            return _read_array(file, megapixels)
        with ZipFile(file) as archive:
            member = _choose_member(archive, megapixels, names)
            with archive.open(member) as inner:
                return _read_array(inner, megapixels)


def _choose_member(archive: ZipFile, megapixels: float, names: tuple[str, ...]) -> str:
    members = [name for name in archive.namelist() if name.endswith(".npy")]
    check_count(len(members), megapixels)
    sides = {}
    for member in members:
        with archive.open(member) as file:
            shape, dtype = _header(file)
        # A pickle that is chosen gets a refusal of its own.
        could_be_map = dtype.kind in _NUMBERS or dtype.hasobject
        name = member.removesuffix(".npy")
        sides[name] = long_sides(shape) if could_be_map else NOT_NUMBERS
    return f"{choose(sides, names)}.npy"


def _header(file: IO[bytes]) -> tuple[Shape, np.dtype]:
    file.seek(0)
    is_first_version = npy.read_magic(file) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _read_array(file: IO[bytes], megapixels: float) -> Array:
    shape, dtype = _header(file)
    if dtype.hasobject:
        raise UsageError(_PICKLE)
    if dtype.kind not in _NUMBERS:
        raise UsageError(f"it holds {dtype}. Save the map as an array of real numbers.")
    check_shapes([shape], megapixels)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)
