"""Gathering a function's source with all that it needs, as code for NumPy alone."""

import ast
import base64
import inspect
import sys
import textwrap
import zlib
from functools import reduce
from typing import Any

import numpy as np

from harness.results.export import numpy_forms

_MOST_NUMBERS_SPELT = 600
_WIDTH = 88
_NUMPY_FORMS = {
    name: function
    for name, function in vars(numpy_forms).items()
    if getattr(function, "__module__", None) == numpy_forms.__name__
}


class NotPortable(Exception):
    """Code that needs more than NumPy. The message says what."""


class Source:
    """Imports, constants and functions, each of them once."""

    def __init__(self) -> None:
        self.imports = {"import numpy as np"}
        self.constants: list[str] = []
        self.functions: list[str] = []
        self._values: dict[str, Any] = {"np": np}

    def add(self, function: Any) -> str:
        """Add a function, and give the name by which to call it."""
        name = getattr(function, "__name__", "")
        if not name.isidentifier():
            raise NotPortable(f"{function!r} is not a plain function")
        self._add(name, function)
        return name

    def reserve(self, *names: str) -> None:
        self._values |= dict.fromkeys(names, self)

    def _add(self, name: str, value: Any) -> None:
        module = str(getattr(value, "__module__", ""))
        is_ours = module.startswith("harness.")
        if name in _NUMPY_FORMS and (is_ours or module == "math"):
            value = _NUMPY_FORMS[name]
        if name in self._values:
            if self._values[name] is not value:
                raise NotPortable(f"two things are called {name}")
            return
        self._values[name] = value
        if inspect.ismodule(value):
            self._add_import(name, value.__name__)
        elif (own_name := getattr(value, "__name__", "")) and vars(np).get(
            own_name
        ) is value:
            self.constants.append(f"{name} = np.{own_name}")
        elif callable(value):
            # A formula of ours is for one pixel, and wraps a plain function.
            self._add_function(name, value, is_ours and not inspect.isfunction(value))
        else:
            self.constants.append(f"{name} = {self.literal(value)}")

    def _add_import(self, name: str, module: str) -> None:
        if module.partition(".")[0] not in ("numpy", *sys.stdlib_module_names):
            raise NotPortable(f"it uses {module}")
        self.imports.add(f"import {module}" + ("" if name == module else f" as {name}"))

    def _add_function(self, name: str, value: Any, is_formula: bool) -> None:
        function = inspect.unwrap(value) if is_formula else value
        tree = _parsed(function)
        tree.name, tree.decorator_list, tree.returns = name, [], None
        for node in ast.walk(tree):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
            elif isinstance(node, ast.Import | ast.ImportFrom):
                raise NotPortable(f"{name} imports a module of its own")
        if is_formula:
            tree = _ForArrays().visit(tree)
        self.functions.append(ast.unparse(tree))
        names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
        own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        own |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        for used in dict.fromkeys(node.id for node in names if node.id not in own):
            if used in function.__globals__:
                self._add(used, function.__globals__[used])

    def literal(self, value: Any) -> str:
        """An expression for a number, text or array, or for a list of them."""
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "buif":
            return self._array(np.asarray(value))
        if isinstance(value, list | tuple):
            items = ", ".join(map(self.literal, value))
            return f"[{items}]" if isinstance(value, list) else f"({items},)"
        if isinstance(value, float) and not np.isfinite(value):
            return f"float('{value}')"
        if isinstance(value, int | float | str | None):
            return repr(value)
        raise NotPortable(f"it uses a {type(value).__name__}")

    def _array(self, array: np.ndarray) -> str:
        if array.size > _MOST_NUMBERS_SPELT:
            little_endian = array.astype(array.dtype.newbyteorder("<"))
            text = base64.b64encode(zlib.compress(little_endian.tobytes())).decode()
            lines = [text[at : at + _WIDTH] for at in range(0, len(text), _WIDTH)]
            packed = "\n".join(['"""', *lines, '"""'])
            unpack = self.add(numpy_forms.unpacked)
            return f"{unpack}({packed}, {little_endian.dtype.str!r}, {array.shape})"
        numbers = np.array2string(
            array, _WIDTH, separator=", ", prefix=" " * 8, formatter={"all": _spelt}
        )
        dtype = "bool" if array.dtype == bool else f"np.{array.dtype}"
        return f"np.array({numbers}, {dtype})"


def _spelt(number: Any) -> str:
    """With the fewest digits that give the same number back."""
    return str(number).replace("inf", "np.inf").replace("nan", "np.nan")


def _parsed(function: Any) -> ast.FunctionDef:
    name = getattr(function, "__name__", type(function).__name__)
    if not inspect.isfunction(function) or function.__closure__ or name == "<lambda>":
        raise NotPortable(f"{name} is not a plain function")
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    except OSError, SyntaxError:
        raise NotPortable(f"the source of {name} cannot be read") from None
    assert isinstance(tree, ast.FunctionDef)
    return tree


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(
        ast.Attribute(ast.Name("np", ast.Load()), name), list(arguments), []
    )


class _ForArrays(ast.NodeTransformer):
    """Turns a formula for one pixel into one for arrays of them."""

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _call("where", node.test, node.body, node.orelse)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = {"min": "minimum", "max": "maximum"}.get(getattr(node.func, "id", ""))
        if name is None:
            return node
        return reduce(lambda first, second: _call(name, first, second), node.args)
