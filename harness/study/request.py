"""From what a user typed or passed to the studies that it asks for, with their inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from harness.core import registry
from harness.core.method import Registry, name_of
from harness.core.registry import AXES
from harness.data.named import FOLDER
from harness.errors import UsageError
from harness.methods.classes.declaration import classifier, is_estimator
from harness.scores.declaration import SCORERS, scorer
from harness.study.experiment import SCORING, find_experiment, read_experiment
from harness.study.study import Study, is_config_key, merged, nested, study_of

_DECORATORS = {
    "space": registry.space,
    "distance": registry.distance,
    "algorithm": registry.algorithm,
    "scores": scorer,
}


@dataclass(frozen=True)
class Inputs:
    """The user's own data, which no config or manifest records."""

    images: Any = None  # A folder, or arrays or paths.
    truths: Any = None
    predictions: tuple[Path, ...] = ()

    @property
    def are_given(self) -> bool:
        return self.images is not None or bool(self.predictions)


class Request(NamedTuple):
    study: Study
    inputs: Inputs
    data: str  # The data set's name as it was chosen.


def read_requests(
    arguments: Sequence[str] = (),
    keywords: Mapping[str, Any] | None = None,
    inputs: Inputs | None = None,
    experiment: Path | None = None,
    config_dir: Path | None = None,
) -> list[Request]:
    """One for each data set that is named. Keywords apply last, and are never interpolated."""
    inputs = inputs or Inputs()
    keywords = _with_names_for_callables(keywords or {})
    if not isinstance(keywords.get("data"), Mapping | None):
        keywords["data"] = {"name": keywords["data"]}
    options = nested({k: v for k, v in keywords.items() if is_config_key(k)})
    on_grid = {k: as_list(k, v) for k, v in keywords.items() if not is_config_key(k)}
    chosen_data = dict(options.get("data") or {}).get("name")
    has_data_name = chosen_data is not None
    is_composed = arguments or has_data_name or experiment not in (None, SCORING)
    if inputs.are_given and not is_composed:
        # With nothing to compose, a short sweep need not wait for Hydra.
        defaults = read_experiment(experiment) if experiment else {}
        config = merged(defaults | {"data": {"name": FOLDER}}, options)
        return [_request(study_of(config, on_grid), inputs, FOLDER)]

    from harness.study.composing import compose_config
    from harness.study.overrides import read_overrides

    overrides = read_overrides(arguments)
    config_dir = _checked_config_dir(config_dir)
    if has_data_name:
        names = as_list("data", options["data"].pop("name"))
        overrides.data = list(dict.fromkeys(map(str, names)))
    if overrides.experiment and experiment:
        raise UsageError("Give experiment=NAME or --experiment FILE, not both.")
    if overrides.experiment:
        folders = [config_dir / "experiment"] if config_dir else []
        experiment = find_experiment(overrides.experiment, *folders)
    names_nothing = not (experiment or overrides.data or inputs.are_given)
    if names_nothing and not names_an_axis({**overrides.grid, **on_grid}):
        experiment = find_experiment("tour")

    requests = []
    unnamed: list[str | None] = [FOLDER if inputs.are_given else None]
    for data in overrides.data or unnamed:
        config = compose_config(experiment, data, overrides.settings, config_dir)
        study = study_of(merged(config | overrides.text, options), {})
        study = replace(study, overrides=overrides.grid_values(study.limits) | on_grid)
        requests.append(_request(study, inputs, data or study.data["name"]))
    return requests


def names_an_axis(block: Mapping[str, Any]) -> bool:
    return any(key in block for key in (*AXES, "seed"))


def as_list(key: str, value: Any) -> Sequence[Any]:
    """The values of an axis, of a parameter or of `scores`, however they were written."""
    # "rgb,lab", as on the command line.
    if isinstance(value, str) and key in (*_DECORATORS, "data"):
        return [name.strip() for name in value.split(",")]
    values = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(values, list | tuple | range):
        return [values]
    if not len(values):
        raise UsageError(f"{key} has no values.")
    return values


def _request(study: Study, inputs: Inputs, data: str) -> Request:
    """A data config may name its folders. They are inputs, and not part of the study."""
    options = {"name": FOLDER} | study.data
    images, truths = options.pop("images", None), options.pop("truths", None)
    inputs = replace(
        inputs,
        images=images if inputs.images is None else inputs.images,
        truths=truths if inputs.truths is None else inputs.truths,
    )
    if inputs.are_given and options["name"] != FOLDER:
        raise UsageError("Give data=NAME or --images DIR, not both.")
    if inputs.truths is not None and not inputs.are_given:
        raise UsageError("--truth needs --images.")
    return Request(replace(study, data=options), inputs, data)


def _checked_config_dir(folder: Path | None) -> Path | None:
    if folder is None:
        return Path("conf") if Path("conf").is_dir() else None
    if not folder.is_dir():
        raise UsageError(f"--config-dir {folder} is not a folder.")
    return folder


def _with_names_for_callables(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """A method may be given as itself. One that is not yet registered is, with no options."""
    named = dict(keywords)
    for key in _DECORATORS:
        if named.get(key) is not None:
            values = as_list(key, named[key])
            named[key] = [
                _name_of(key, each) if _is_method(each) else each for each in values
            ]
            if len(set(named[key])) < len(set(map(id, filter(_is_method, values)))):
                raise UsageError(
                    f"Two values of {key} share a name. Register each with name=..."
                )
    return named


def _is_method(value: Any) -> bool:
    return callable(value) or is_estimator(value)


def _name_of(key: str, function: Any) -> str:
    methods: Registry[Any] = AXES.get(key, SCORERS)
    for method in methods.all().values():
        if function is getattr(method.function, "given", method.function):
            return method.name
    register: Any = classifier if is_estimator(function) else _DECORATORS[key]
    register(function)
    return name_of(function)
