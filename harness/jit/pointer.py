"""A distance or a space as a C function pointer.

With it, the kernel that calls it is compiled once for all distances, or all spaces.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from harness.jit.compiler import inline
from harness.jit.types import Array, Colour

# A distance takes the channels of two colours, and then a fixed number of options.
_COLOUR_ARGUMENTS = 6
_OPTION_ARGUMENTS = 3
_ARGUMENTS = _COLOUR_ARGUMENTS + _OPTION_ARGUMENTS
SIGNATURE = types.float32(*[types.float32] * _ARGUMENTS)


class Pointer(NamedTuple):
    """A C function, and the options to pass it."""

    address: int
    options: tuple[np.float32, ...]


@intrinsic
def call_at(typing_context: Any, address: Any, arguments: Any) -> Any:
    """Call the C function at an address, which returns a float32, with a tuple of numbers."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address_value, packed = values
        unpacked = [builder.extract_value(packed, i) for i in range(len(arguments))]
        function_type = ir.FunctionType(
            ir.FloatType(), [each.type for each in unpacked]
        )
        function = builder.inttoptr(address_value, function_type.as_pointer())
        return builder.call(function, unpacked)

    return types.float32(address, arguments), generate


@intrinsic
def floats_at(typing_context: Any, address: Any) -> Any:
    """Cast an integer address to a pointer to float32."""
    pointer = types.CPointer(types.float32)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(pointer))

    return pointer(address), generate


@inline
def distance_between(distance: Pointer, a: Colour, b: Colour) -> float:
    """The distance between two colours, inside a kernel."""
    first = np.float32(a[0]), np.float32(a[1]), np.float32(a[2])
    second = np.float32(b[0]), np.float32(b[1]), np.float32(b[2])
    return call_at(distance.address, first + second + distance.options)


@inline
def colour_at(flat: Array, i: int) -> Colour:
    """One of (3, n) colours."""
    return flat[0, i], flat[1, i], flat[2, i]


@inline
def mean_colour(sums: Array) -> tuple[Any, ...]:
    """The mean, from the sums of three channels followed by a count."""
    share = 1 / sums[3]
    return (
        np.float32(sums[0] * share),
        np.float32(sums[1] * share),
        np.float32(sums[2] * share),
    )


def pointer_to(address: int, options: tuple[Any, ...] = ()) -> Pointer:
    unused = (np.float32(0),) * (_OPTION_ARGUMENTS - len(options))
    return Pointer(address, options + unused)


@contextmanager
def calling_back(distance: Callable[[Array, Array], Array]) -> Iterator[Pointer]:
    """A pointer to a distance in plain NumPy.

    No exception can cross a kernel, so it is raised afterwards.
    """
    errors: list[BaseException] = []

    def call(*values: float) -> float:
        try:
            if not errors:
                colours = np.array(values[:_COLOUR_ARGUMENTS], np.float32)
                a, b = colours.reshape(2, 1, 3)
                return float(distance(a, b)[0])
        except BaseException as error:
            errors.append(error)
        return 0.0

    prototype = ctypes.CFUNCTYPE(ctypes.c_float, *[ctypes.c_float] * _ARGUMENTS)
    callback = prototype(call)
    yield pointer_to(ctypes.cast(callback, ctypes.c_void_p).value or 0)
    if errors:
        raise errors[0]
