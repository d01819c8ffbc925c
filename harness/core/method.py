"""A method, a method with its parameters set, and a table of methods by name."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from harness.core.parameters import Parameter, checked, parameters_of, resolve
from harness.errors import UsageError, unknown

Files = Iterable[str | PathLike[str]] | str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Method:
    function: Callable[..., Any]
    name: str
    files: tuple[Path, ...] = field(default=(), kw_only=True)  # Part of its identity.

    def __str__(self) -> str:
        return self.name

    @cached_property
    def is_built_in(self) -> bool:
        is_plain = hasattr(self.function, "__code__") or hasattr(
            self.function, "__wrapped__"
        )
        return is_plain and str(self.function.__module__).startswith("harness.")

    @property
    def summary(self) -> str:
        documented = getattr(self.function, "func", self.function)  # Of a partial.
        return (inspect.getdoc(documented) or "").partition("\n")[0]

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.function)

    @property
    def settable(self) -> dict[str, Parameter]:
        """The parameters that a study may set."""
        return self.parameters

    def check_options(self) -> None:
        """Refuse a decorator's option that would later mislead."""
        if not callable(self.function):
            raise UsageError(
                f"a method must be callable, and {self.function!r} is not."
            )
        if not re.fullmatch(r"[^\W\d]\w*", self.name):
            raise UsageError("give it a name of letters, digits and _, as name='mine'.")
        for option in fields(self):
            checked(option.name, getattr(self, option.name), option.type)
        for path in self.files:
            if not path.is_file():
                raise UsageError(f"its file {path} does not exist.")


@dataclass(frozen=True)
class Choice[M: Method]:
    """A method with a value for each of its parameters."""

    method: M
    settings: tuple[tuple[str, Any], ...]

    @cached_property
    def options(self) -> dict[str, Any]:
        return dict(self.settings)


def choose[M: Method](method: M, given: Mapping[str, Any]) -> Choice[M]:
    return Choice(method, tuple(resolve(method.name, method.settable, given).items()))


class Registry[T]:
    """Things of one kind by name. The built-in ones load on first use."""

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.entries: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        if name not in self.entries and name not in self.all():
            raise unknown(self.noun, name, self.entries)
        return self.entries[name]

    def all(self) -> dict[str, T]:
        import_module("harness.core.discovery")
        return self.entries


def decorator[M: Method](
    registry: Registry[M],
    kind: Callable[..., M],
    function: Callable[..., Any] | None,
    name: str | None,
    files: Files,
    **options: Any,
) -> Any:
    """Register `function` or, with none yet, give the decorator that will."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        paths = [files] if isinstance(files, str | PathLike) else files
        method = kind(
            function,
            name or name_of(function),
            files=tuple(Path(path).expanduser().resolve() for path in paths),
            **options,
        )
        if not method.is_built_in:
            _check_theirs(registry, method)
        registry.entries[method.name] = method
        return function

    return register if function is None else register(function)


def name_of(function: Any) -> str:
    """A function's own name; an object's is its class's, as in edge_net for EdgeNet."""
    if isinstance(function, partial):
        return name_of(function.func)
    class_name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(function).__name__).lower()
    return getattr(function, "__name__", class_name)


def _check_theirs[M: Method](registry: Registry[M], method: M) -> None:
    taken = registry.all().get(method.name)
    if taken and taken.is_built_in:
        raise UsageError(
            f"'{method.name}' is a built-in {registry.noun}. Give yours another name."
        )
    try:
        method.check_options()
    except UsageError as error:
        raise UsageError(f"The {registry.noun} {method.name}: {error}") from None
