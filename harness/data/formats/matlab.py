"""MATLAB files of any version, as plain Python values."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from harness.data.formats.limits import Shape, check_count, check_shapes
from harness.data.formats.matlab5 import check_depth, measured
from harness.data.formats.optional import import_decoder
from harness.errors import UsageError
from harness.jit.types import Array

# A matrix, a cell or struct array, a struct, or None for text and all else.
type Value = Array | list[Value] | dict[str, Value] | None

_NUMERIC_CLASSES = ("double", "single", "logical", "int", "uint")


def read_matlab(
    path: Path, megapixels: float, names: tuple[str, ...]
) -> dict[str, Value]:
    """The variables. If one of `names` is among them, the rest may be left out."""
    with path.open("rb") as file:
        if file.read(8).startswith((b"# ", b"Octave-", b"\x89HDF")):
            raise UsageError(
                "it is in Octave's own format or plain HDF5, and not MATLAB's. "
                "Save it again with save -v7."
            )
        version, _ = scipy.io.matlab.matfile_version(file)
    if version == 2:
        return _read_hdf5(path, megapixels, names)
    if version == 1:
        stream = measured(path.read_bytes(), megapixels, names)
    else:  # Version 4 has no cells, and no compression.
        stream = BytesIO(path.read_bytes())
        check_shapes((shape for _, shape, _ in scipy.io.whosmat(stream)), megapixels)
    # MATLAB stores whole doubles and logicals as bytes. mat_dtype restores their class.
    content = scipy.io.loadmat(
        stream, mat_dtype=True, chars_as_strings=False, spmatrix=False
    )
    return {
        name: _from_scipy(value)
        for name, value in content.items()
        if not name.startswith("__")
    }


def _from_scipy(value: Any) -> Value:
    if scipy.sparse.issparse(value):
        return _dense(value.tocsc())
    if type(value) is not np.ndarray:  # An object or a function.
        return None
    if fields := value.dtype.names:
        return [
            {field: _from_scipy(each[field]) for field in fields}
            for each in value.ravel("F")
        ]
    if value.dtype == object:
        return [_from_scipy(each) for each in value.ravel("F")]
    return value if value.dtype.kind in "buif" else None


def _dense(matrix: Any) -> Array | None:
    matrix.check_format()  # toarray trusts the indices, and would write out of bounds.
    return None if matrix.dtype.kind == "c" else matrix.toarray()


# ---- Version 7.3, which is HDF5 with every array transposed


def _read_hdf5(
    path: Path, megapixels: float, names: tuple[str, ...]
) -> dict[str, Value]:
    h5py = import_decoder("h5py", "MATLAB v7.3", "save the file with save -v7")
    with h5py.File(path, "r", locking=False) as file:
        present = [name for name in file if not name.startswith("#")]
        wanted = [name for name in names if name in present][:1] or present
        check_shapes(
            (shape for name in wanted for shape in _shapes(file[name], megapixels, 0)),
            megapixels,
        )
        return {name: _from_hdf5(file[name]) for name in wanted}


def _shapes(node: Any, megapixels: float, depth: int) -> Iterator[Shape]:
    check_depth(depth)
    if _is_group(node):
        yield _sparse_shape(node) if "MATLAB_sparse" in node.attrs else ()
        inner = node.values()
    else:
        yield node.shape
        if node.chunks:  # A chunk is inflated whole, and may be larger than its array.
            check_shapes([node.chunks], megapixels)
        if node.dtype != object:
            return
        check_count(node.size, megapixels)
        inner = _referred_to(node)
    for each in inner:
        yield from _shapes(each, megapixels, depth + 1)


def _from_hdf5(node: Any) -> Value:
    kind = _matlab_class(node)
    if "MATLAB_empty" in node.attrs:
        return None
    if "MATLAB_sparse" in node.attrs:
        values = _from_hdf5_sparse(node)
    elif _is_group(node):
        return _from_hdf5_struct(node) if kind in ("struct", "") else None
    elif node.dtype == object:
        return [_from_hdf5(each) for each in _referred_to(node)]
    elif node.dtype.kind in "buif" and (not kind or kind.startswith(_NUMERIC_CLASSES)):
        values = np.asarray(node[()]).T
    else:
        return None
    return values != 0 if kind == "logical" and values is not None else values


def _from_hdf5_struct(group: Any) -> Value:
    fields = {name: _from_hdf5(node) for name, node in group.items()}
    # A struct array keeps a list for each field, which unlike a cell has no class.
    columns = [
        value
        for name, value in fields.items()
        if isinstance(value, list) and not _matlab_class(group[name])
    ]
    if not fields or len(columns) < len(fields):
        return fields
    return [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]


def _from_hdf5_sparse(group: Any) -> Array | None:
    if "data" not in group:
        return np.zeros(_sparse_shape(group))
    if group["data"].dtype.kind not in "buif":
        return None
    parts = tuple(group[name][()].ravel() for name in ("data", "ir", "jc"))
    return _dense(scipy.sparse.csc_array(parts, _sparse_shape(group)))


def _sparse_shape(group: Any) -> Shape:
    return int(group.attrs["MATLAB_sparse"]), group["jc"].size - 1


def _referred_to(cell: Any) -> Iterator[Any]:
    file = cell.file
    return (file[reference] for reference in np.ravel(cell[()]))


def _matlab_class(node: Any) -> str:
    kind = node.attrs.get("MATLAB_class", "")
    return kind.decode() if isinstance(kind, bytes) else kind


def _is_group(node: Any) -> bool:
    return not hasattr(node, "shape")
