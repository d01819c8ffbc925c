"""Parameters, read from a signature and checked against its annotations by msgspec."""

import inspect
import math
import operator
from annotationlib import Format, ForwardRef
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin

import msgspec
import numpy as np

from harness.errors import UsageError, unknown

_WORDS = {
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    str: "text",
    NoneType: "null",
}


@dataclass(frozen=True)
class Between:
    """Bound a numeric parameter of your method, inside its annotation.

    Parameters
    ----------
    low : float
        The least value that is allowed.
    high : float, optional
        The greatest value that is allowed.

    Examples
    --------
    >>> import harness
    >>> from typing import Annotated
    >>> @harness.space
    ... def powered(r, g, b, power: Annotated[float, harness.Between(0, 4)] = 2.0):
    ...     return r**power, g**power, b**power
    >>> harness.convert([[0.5]], "powered", power=9)
    Traceback (most recent call last):
    harness.errors.UsageError: power of powered must be a number from 0 to 4, not 9.
    """

    low: float
    high: float = math.inf

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"of at least {self.low}"
        return f"from {self.low} to {self.high}"


@dataclass(frozen=True)
class Lookup:
    """Marks a parameter that is given as a name, and arrives as the method so named."""

    find: Callable[[str], Any]


Window = Literal[1, 3, 5, 7, 9, 11, 13, 15]
Count = Annotated[int, Between(1)]
Natural = Annotated[int, Between(0)]
Seed = Annotated[int, Between(0, 2**63 - 1)]
Share = Annotated[float, Between(0, 1)]
NonNegative = Annotated[float, Between(0)]


@dataclass(frozen=True)
class Parameter:
    default: Any
    annotation: Any

    @property
    def has_default(self) -> bool:
        return self.default is not inspect.Parameter.empty

    @property
    def lookup(self) -> Lookup | None:
        marks = getattr(self.annotation, "__metadata__", ())
        return next((mark for mark in marks if isinstance(mark, Lookup)), None)

    def default_value(self) -> Any:
        return self.lookup.find(self.default) if self.lookup else self.default

    def checked(self, name: str, value: Any) -> Any:
        if self.lookup:
            return self.lookup.find(str(value))
        return checked(name, value, self.annotation)


def checked(name: str, value: Any, annotation: Any) -> Any:
    """The value as its annotated type, so that 1 and 1.0 name the same cell.

    Only numbers, truth values and text are checked. Other types are their owner's affair.
    """
    expected = _describe(annotation)
    if expected is None:
        return value
    plain = value.item() if isinstance(value, np.generic) else value
    try:
        if not isinstance(plain, float) or math.isfinite(plain):
            return msgspec.convert(plain, _for_msgspec(annotation), strict=False)
    except msgspec.ValidationError:
        pass
    raise UsageError(f"{name} must be {expected}, not {value!r}.")


def parameters_of(function: Callable[..., Any]) -> dict[str, Parameter]:
    """The arguments that users may set: those that have a default or are keyword-only."""
    parameters = {}
    for name, argument in get_signature(function).parameters.items():
        if isinstance(argument.default, np.ndarray):
            continue  # The method's own data, such as a kernel.
        has_default = argument.default is not argument.empty
        if has_default or argument.kind is argument.KEYWORD_ONLY:
            annotation = _evaluate_annotation(argument.annotation, function)
            if annotation is argument.empty:
                annotation = _type_of_default(argument.default)
            parameters[name] = Parameter(argument.default, annotation)
    return parameters


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature, with a `ForwardRef` for each undefined name in an annotation."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def _evaluate_annotation(annotation: Any, function: Callable[..., Any]) -> Any:
    """Evaluate a string or a type alias. An undefined name counts as no annotation."""
    try:
        # A quoted annotation under `from __future__ import annotations` is quoted twice.
        while isinstance(annotation, str | ForwardRef | TypeAliasType):
            if isinstance(annotation, TypeAliasType):
                annotation = annotation.__value__
            elif isinstance(annotation, ForwardRef):
                annotation = annotation.evaluate()
            else:
                namespace = _get_global_namespace(function)
                annotation = ForwardRef(annotation).evaluate(globals=namespace)
    except NameError:  # The name is imported under TYPE_CHECKING.
        return inspect.Parameter.empty
    return annotation


def _get_global_namespace(function: Any) -> dict[str, Any]:
    """Return the globals in which the annotations of a callable were written."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _get_global_namespace(function.func)
    if inspect.isclass(function):
        return _get_global_namespace(function.__init__)
    if not inspect.isroutine(function):
        return _get_global_namespace(type(function).__call__)
    return getattr(function, "__globals__", {})


def resolve(
    owner: str, parameters: Mapping[str, Parameter], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Every parameter's value: the given one, checked, or else its default."""
    for name in given:
        if name not in parameters:
            raise unknown(f"parameter of {owner}", name, parameters)
    values = {}
    for name, parameter in parameters.items():
        if name in given:
            values[name] = parameter.checked(f"{name} of {owner}", given[name])
        elif parameter.has_default:
            values[name] = parameter.default_value()
        else:
            raise UsageError(f"{owner} needs a value for {name}.")
    return values


def _type_of_default(default: Any) -> Any:
    """For an argument with no annotation. A default of 2 does not rule out 2.5."""
    types = {bool: bool, float: float, int: int | float, str: str}
    return types.get(type(default), Any)


def _describe(annotation: Any) -> str | None:
    """The values that a plain type allows, in words; None for any other type."""
    origin, options = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        kind = _describe(options[0])
        bounds = [mark for mark in options[1:] if isinstance(mark, Between)]
        return f"{kind} {bounds[0]}" if kind and bounds else kind
    if origin is Literal:
        is_plain = all(type(option) in (int, str, NoneType) for option in options)
        return "one of " + ", ".join(map(str, options)) if is_plain else None
    if origin is Union:
        kinds = [_describe(option) for option in options]
        return None if None in kinds else " or ".join(map(str, kinds))
    return _WORDS.get(annotation)


def _for_msgspec(annotation: Any) -> Any:
    """With msgspec's own bounds, which cannot be pickled for a worker, for `Between`."""
    origin, options = get_origin(annotation), get_args(annotation)
    if origin is Union:
        return reduce(operator.or_, map(_for_msgspec, options))
    for mark in getattr(annotation, "__metadata__", ()):
        if isinstance(mark, Between):
            high = None if mark.high == math.inf else mark.high
            return Annotated[options[0], msgspec.Meta(ge=mark.low, le=high)]
    return annotation
