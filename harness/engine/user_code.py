"""What a user's method is made of, so that no edit to it is ever served from the cache."""

import hashlib
import inspect
import os
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cached_property, partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path, PurePath
from types import CodeType, FunctionType
from typing import Any, NamedTuple, TypeAliasType, TypeVar

import joblib

from harness.core.method import Method

_INSTALLED = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
)
PACKAGE_PREFIX = f"{Path(__file__).parents[1]}{os.sep}"
LIBRARY_PREFIXES = (*_INSTALLED, PACKAGE_PREFIX)
# Python reads these, which is recorded. Other files may be read by a library's C code.
_TEXT_SUFFIXES = ("", ".log", ".txt", ".csv", ".json", ".jsonl", ".py")
_IMPORT = re.compile(r"^\s*(?:from\s+(\w+)|import\s+([\w., ]+))", re.MULTILINE)


class Code(NamedTuple):
    digest: str
    texts: set[str]  # The strings in it, any of which may name another method.


def code_of(method: Method) -> Code:
    """Its code, the values that it refers to, its modules and the files that it declares."""
    walk = _Walk()
    try:
        digest = hashlib.sha256(joblib.hash(walk.essence(method)).encode())
    except Exception:  # What cannot be compared is never served from the cache.
        return Code(os.urandom(16).hex(), set())
    sources = sorted(_source_files(method.function))
    named = find_named_files(
        text for text in walk.texts if PurePath(text).suffix not in _TEXT_SUFFIXES
    )
    variables = sorted(item for item in os.environ.items() if item[0] in walk.texts)
    digest.update(repr(variables).encode(errors="backslashreplace"))
    for path in [*method.files, *named, *sources]:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    for path in sources:
        walk.texts.update(re.findall(r"""["'](\w+)["']""", _text_of(path)))
    return Code(digest.hexdigest(), walk.texts)


def find_named_files(texts: Iterable[str]) -> list[Path]:
    """Return the existing files that any of `texts` is the path of."""
    # Unlike Path's methods, these accept any text.
    paths = map(os.path.expanduser, texts)
    return sorted({Path(path) for path in paths if os.path.isfile(path)})  # noqa: PTH113


class _ReferenceFinder(pickle.Pickler):
    """Lists the user's functions and classes in an object, which pickle stores by name only."""

    def __init__(self) -> None:
        self.stream = BytesIO()
        self.buffers: list[pickle.PickleBuffer] = []  # Arrays, which need no copy here.
        self.references: list[Any] = []
        super().__init__(self.stream, protocol=5, buffer_callback=self.buffers.append)

    def persistent_id(self, value: Any) -> int | None:
        is_function = inspect.isfunction(value) and _is_their_function(value)
        if is_function or _is_their_class(value) or _is_wrapper(value):
            self.references.append(value)
            return len(self.references)
        return None


class _Walk:
    """Reduces a value to what it would make code do, in a form that hashes alike anywhere."""

    def __init__(self) -> None:
        self.texts: set[str] = set()
        # Holds a reference to each value, so that no id is reused.
        self._seen: dict[int, Any] = {}

    def essence(self, value: Any) -> Any:
        if isinstance(value, str):
            self.texts.add(value)
            return value
        if isinstance(value, PurePath):
            return self.essence(str(value))
        if inspect.ismodule(value) or isinstance(value, TypeVar | TypeAliasType):
            return value.__name__
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.essence(value.co_consts)
        if isinstance(value, dict):
            return self.essence(list(value.items()))
        if isinstance(value, list | tuple):
            return [self.essence(each) for each in value]
        if isinstance(value, set | frozenset):
            return self.essence(sorted(value, key=repr))
        return self._of_object(getattr(value, "py_func", value))  # Of a numba function.

    def _of_object(self, value: Any) -> Any:
        if isinstance(value, partial):
            return self.essence([value.func, value.args, value.keywords])
        if inspect.ismethod(value):
            return self.essence([value.__func__, value.__self__])
        is_code = (
            inspect.isfunction(value) or _is_their_class(value) or _is_wrapper(value)
        )
        is_declaration = is_dataclass(value) and not inspect.isclass(value)
        if not (is_code or is_declaration or _is_their_class(type(value))):
            return self._of_library_object(value)
        if id(value) in self._seen:
            return getattr(value, "__qualname__", None)
        self._seen[id(value)] = value
        if inspect.isfunction(value):
            return self._of_function(value)
        if inspect.isclass(value):
            return self._of_class(value)
        if _is_wrapper(value) and not _is_their_class(type(value)):
            return self.essence(value.__wrapped__)
        if is_declaration and not _is_their_class(type(value)):
            return self.essence([getattr(value, each.name) for each in fields(value)])
        return self.essence([type(value), value.__getstate__()])

    def _of_library_object(self, value: Any) -> Any:
        """Joblib hashes its pickle. It may hold a user's code, as `np.vectorize(helper)` does."""
        if isinstance(value, int | float | bytes | None):
            return value
        finder = _ReferenceFinder()
        finder.dump(value)
        if not finder.references:
            return value
        buffers = [each.raw().tobytes() for each in finder.buffers]
        return finder.stream.getvalue(), buffers, self.essence(finder.references)

    def _of_class(self, kind: type) -> Any:
        members = {
            name: _unwrap_descriptor(member)
            for name, member in vars(kind).items()
            # Python's annotation function closes over the whole class namespace.
            if not inspect.ismemberdescriptor(member) and name != "__annotate_func__"
        }
        kept = {
            name: member
            for name, member in members.items()
            if inspect.isfunction(member) or not name.startswith(("__", "_abc"))
        }
        return self.essence([kept, kind.__bases__])

    def _of_function(self, function: FunctionType) -> Any:
        closed_over = [cell.cell_contents for cell in function.__closure__ or ()]
        if not _is_their_function(function):
            # It may still wrap a function of theirs.
            inner = [*closed_over, getattr(function, "__wrapped__", None)]
            wrapped = [
                each for each in inner if inspect.isfunction(each) or _is_wrapper(each)
            ]
            return function.__module__, function.__qualname__, self.essence(wrapped)
        names = _names_in(function.__code__)
        scopes = [function.__globals__]
        scopes += [
            vars(each)
            for each in map(function.__globals__.get, names)
            if inspect.ismodule(each) and _is_their_module(each)
        ]
        used = [
            {name: scope[name] for name in names if name in scope} for scope in scopes
        ]
        defaults = function.__defaults__, function.__kwdefaults__
        return self.essence(
            [function.__code__, defaults, used, closed_over, vars(function)]
        )


def _is_their_function(function: FunctionType) -> bool:
    return not function.__code__.co_filename.startswith(LIBRARY_PREFIXES)


def _is_wrapper(value: Any) -> bool:
    """Return whether it is an object around a function, as `functools.cache` makes."""
    if inspect.isfunction(value) or inspect.isclass(value) or not callable(value):
        return False
    return callable(getattr(value, "__dict__", {}).get("__wrapped__"))


def _is_their_module(module: Any) -> bool:
    file = vars(module).get("__file__")
    return bool(file) and not file.startswith(LIBRARY_PREFIXES)


def _is_their_class(value: Any) -> bool:
    """Those of a notebook and of a plugin file belong to no module that can be imported."""
    if not inspect.isclass(value):
        return False
    module = sys.modules.get(value.__module__)
    return module is None or value.__module__ == "__main__" or _is_their_module(module)


def _unwrap_descriptor(member: Any) -> Any:
    if isinstance(member, cached_property):
        return member.func
    return getattr(member, "__func__", getattr(member, "fget", member))


def _names_in(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _source_files(method: Any) -> set[Path]:
    """The files of the method's own package, and of all of the user's that it imports."""
    function = inspect.unwrap(getattr(method, "func", method))
    function = getattr(function, "__func__", function)
    if not inspect.isfunction(function):
        function = type(function).__call__
    home = str(getattr(function, "__module__", "")).partition(".")[0]
    waiting = {home}
    for value in list(getattr(function, "__globals__", {}).values()):
        name = (
            value.__name__
            if inspect.ismodule(value)
            else getattr(value, "__module__", "")
        )
        waiting.add(str(name))
    if inspect.isfunction(function):
        waiting |= _imports(Path(inspect.getfile(function)))
    seen, files = set(), set()
    while waiting:
        package = waiting.pop().partition(".")[0]
        if package not in seen:
            seen.add(package)
            theirs = _files_of(package, even_if_installed=package == home)
            files.update(theirs)
            waiting.update(name for path in theirs for name in _imports(path))
    return files


def _files_of(package: str, even_if_installed: bool) -> list[Path]:
    try:
        spec = None if package in ("harness", "__main__") else find_spec(package)
    except ImportError, ValueError:
        return []
    if spec is None or (
        str(spec.origin).startswith(_INSTALLED) and not even_if_installed
    ):
        return []
    if spec.submodule_search_locations:
        folders = map(Path, spec.submodule_search_locations)
        return [path for folder in folders for path in folder.rglob("*.py")]
    return [Path(str(spec.origin))] if spec.has_location else []


def _imports(path: Path) -> set[str]:
    lines = [" ".join(groups) for groups in _IMPORT.findall(_text_of(path))]
    return {name for line in lines for name in re.findall(r"[\w.]+", line)}


def _text_of(path: Path) -> str:
    return (
        path.read_text(errors="replace")
        if path.suffix == ".py" and path.is_file()
        else ""
    )
