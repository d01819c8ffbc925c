"""harness list."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd
import yaml

from harness.commands.terminal import Terminal
from harness.core.method import Method, Registry
from harness.core.parameters import Parameter, parameters_of
from harness.core.registry import AXES, Algorithm
from harness.data.changes import changed
from harness.data.named import GENERATORS, SOURCES
from harness.errors import unknown
from harness.report.tables import Table
from harness.scores.declaration import SCORERS
from harness.study.experiment import CONF, experiments, read_experiment

_REGISTRIES: dict[str, Registry[Any]] = AXES | {"scorer": SCORERS}
KINDS = (*_REGISTRIES, "change", "data", "experiment")


class _Row(NamedTuple):
    kind: str
    name: str
    summary: str
    parameters: dict[str, Any]


def list_methods(kind: str | None = None) -> pd.DataFrame:
    """List the methods, data sets and experiments, as ``harness list`` does.

    Parameters
    ----------
    kind : str, optional
        One of space, distance, algorithm, scorer, change, data and experiment.

    Returns
    -------
    DataFrame
        The columns ``kind``, ``name``, ``summary`` and ``parameters``, with their defaults.

    Examples
    --------
    >>> import harness
    >>> "lab" in set(harness.list_methods("space")["name"])
    True
    """
    if kind is not None and kind not in KINDS:
        raise unknown("kind", kind, KINDS)
    return pd.DataFrame(
        [row for each in ([kind] if kind else KINDS) for row in _rows(each)]
    )


def show_methods(kind: str | None) -> None:
    terminal, methods = Terminal(), list_methods(kind)
    methods["parameters"] = [_as_overrides(each) for each in methods["parameters"]]
    for name, some in methods.groupby("kind", sort=False):
        unused = ["kind"] if some["parameters"].any() else ["kind", "parameters"]
        terminal.table(Table("", str(name), "", some.drop(columns=unused)), most=None)


def _rows(kind: str) -> Iterator[_Row]:
    if kind in _REGISTRIES:
        for name, method in _REGISTRIES[kind].all().items():
            family = (
                f"{method.finds.capitalize()}: "
                if isinstance(method, Algorithm)
                else ""
            )
            yield _Row(kind, name, family + method.summary, _defaults(method.settable))
    elif kind == "change":
        yield _Row(
            kind, kind, Method(changed, kind).summary, _defaults(parameters_of(changed))
        )
    elif kind == "data":
        for name, source in SOURCES.items():
            options = yaml.safe_load((CONF / "data" / f"{name}.yaml").read_bytes())
            del options["name"]
            if name in GENERATORS:
                options |= _defaults(parameters_of(GENERATORS[name]))
            yield _Row(kind, name, Method(source, name).summary, options)
    else:
        for name, path in experiments().items():
            yield _Row(kind, name, read_experiment(path).get("description", ""), {})


def _defaults(parameters: dict[str, Parameter]) -> dict[str, Any]:
    return {
        name: each.default if each.has_default else None
        for name, each in parameters.items()
    }


def _as_overrides(defaults: dict[str, Any]) -> str:
    return " ".join(
        f"{name}={value if isinstance(value, str) else json.dumps(value, default=str)}"
        for name, value in defaults.items()
    )
