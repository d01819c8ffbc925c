"""The decorators that compile kernels, with numba's options in one place.

There is no fast-math. Without it, equal colours are exactly 0 apart and grey stays
exactly grey.
"""

from functools import partial
from types import FunctionType
from typing import Any

import numba
import numpy as np

# numba imports scipy.linalg.cython_blas with its first kernel. If another thread is then
# importing one of these, their circular imports deadlock. So they are loaded before any thread.
import scipy.linalg
import scipy.ndimage
import scipy.sparse  # noqa: F401

from harness.jit.cache import cached_with

# A check for division by zero would stop loops from vectorising.
_OPTIONS = {"error_model": "numpy"}
# No kernel is passed as a value, so the wrapper for that would only take time to compile.
_njit = partial(numba.njit, no_cfunc_wrapper=True, **_OPTIONS)

# Freeing one large block makes glibc keep blocks up to that size, rather than fault in
# every new plane.
np.empty(31 << 20, np.uint8)

_compile_kernel = _njit(cache=True, nogil=True)


def kernel(function: Any) -> Any:
    """Compile a loop over arrays. It releases the GIL, and is cached on disk."""
    with cached_with(function.__module__):
        return _compile_kernel(function)


def inline(function: Any, **options: Any) -> Any:
    """Compile a helper that becomes part of each kernel that calls it."""
    return _njit(forceinline=True, no_cpython_wrapper=True, **options)(function)


def formula(function: Any, *, fused: bool = False) -> Any:
    """Compile an inline function of float32 scalars, with float32 literals too.

    numba would otherwise widen ``0.5 * x`` to float64, which halves the speed. Write
    2.0, not 2. If `fused`, a product and a sum may be rounded as one operation.
    """
    code = function.__code__
    narrowed = code.replace(co_consts=_as_float32(code.co_consts))
    clone = FunctionType(narrowed, function.__globals__)
    return inline(clone, fastmath={"contract"} if fused else False)


def _as_float32(constant: Any) -> Any:
    if type(constant) is tuple:
        return tuple(map(_as_float32, constant))
    return np.float32(constant) if type(constant) is float else constant


def specialise(loop: Any, scalar: Any, signature: Any = None, **names: Any) -> Any:
    """Compile `loop` with its global name FORMULA bound to the function `scalar`.

    Passing the formula as an argument, or closing over it, would defeat the disk cache.
    `names` binds further globals. The result is a kernel or, given a `signature`, a C
    function.
    """
    namespace = loop.__globals__ | names | {"FORMULA": formula(scalar)}
    clone = FunctionType(loop.__code__, namespace)
    clone.__qualname__ = f"{loop.__name__}_{scalar.__name__}"
    with cached_with(scalar.__module__):
        if signature is None:
            return _compile_kernel(clone)
        return numba.cfunc(signature, cache=True, **_OPTIONS)(clone)
