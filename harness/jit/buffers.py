"""Arrays as large as an image, made inside kernels.

NumPy asks Linux for huge pages and numba does not. Without them, new memory takes ten
times as long to touch.
"""

import mmap
from typing import Any

import numpy as np
from numba import types

from harness.jit.compiler import inline

_MADV_HUGEPAGE = getattr(mmap, "MADV_HUGEPAGE", 0)  # Only Linux has it.
_PAGE_BYTES = mmap.PAGESIZE
_LARGE_BYTES = 4 << 20
_madvise = types.ExternalFunction(
    "madvise", types.intc(types.intp, types.intp, types.intc)
)


@inline
def empty(shape: Any, dtype: Any) -> np.ndarray:
    array = np.empty(shape, dtype)
    if _MADV_HUGEPAGE and array.nbytes >= _LARGE_BYTES:
        # The advice must start on a page boundary.
        next_page = (np.int64(array.ctypes.data) + _PAGE_BYTES) & -_PAGE_BYTES
        _madvise(next_page, array.nbytes - _PAGE_BYTES, _MADV_HUGEPAGE)
    return array


@inline
def full(shape: Any, value: Any, dtype: Any) -> np.ndarray:
    array = empty(shape, dtype)
    array.fill(value)
    return array


@inline
def with_room(buffer: np.ndarray, size: int) -> np.ndarray:
    """The buffer if it has room for `size` entries, or else a larger copy of it."""
    if size <= len(buffer):
        return buffer
    larger = empty(2 * size, buffer.dtype)
    for i in range(len(buffer)):
        larger[i] = buffer[i]
    return larger
