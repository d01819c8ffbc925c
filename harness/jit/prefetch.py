"""Asking the CPU for memory before a kernel needs it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from harness.jit.compiler import inline
from harness.jit.types import Array

_FOR_READING, _INTO_EVERY_CACHE, _AS_DATA = 0, 3, 1


@inline
def prefetch(array: Array, i: int) -> None:
    """Start to fetch `array[i]`, without waiting for it."""
    _prefetch(types.intp(array.ctypes.data) + i * array.strides[0])


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        hints = _FOR_READING, _INTO_EVERY_CACHE, _AS_DATA
        pointer = builder.inttoptr(values[0], cgutils.voidptr_t)
        arguments = [pointer, *map(cgutils.int32_t, hints)]
        function_type = ir.FunctionType(ir.VoidType(), [a.type for a in arguments])
        function = builder.module.declare_intrinsic(
            "llvm.prefetch", [pointer.type], function_type
        )
        builder.call(function, arguments)
        return context.get_dummy_value()

    return types.none(types.intp), generate
