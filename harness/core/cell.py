"""A cell of the grid: a space, a distance and an algorithm, with all their parameters."""

import json
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from harness.core.family import Prediction
from harness.core.image import ColourImage, Photo
from harness.core.method import Choice, Method, choose
from harness.core.parameters import get_signature
from harness.core.registry import (
    ALGORITHMS,
    DISTANCES,
    NONE,
    SPACES,
    Algorithm,
    Distance,
    Space,
)
from harness.core.rule import Rule
from harness.errors import Meaningless, UsageError, unknown
from harness.jit.types import Array

_NAMING_ORDER = ("algorithm", "space", "distance")


def route(
    methods: Mapping[str, Collection[Method]], given: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Sort parameters by axis. A name is full, as ``distance.slope``, or alone if clear."""
    known = {
        axis: {name for method in some for name in method.settable}
        for axis, some in methods.items()
    }
    routed: dict[str, dict[str, Any]] = {axis: {} for axis in methods}
    for key, value in given.items():
        prefix, _, name = key.rpartition(".")
        axes = [axis for axis in known if name in known[axis] and prefix in ("", axis)]
        if not axes:
            full = [f"{axis}.{each}" for axis in known for each in known[axis]]
            raise unknown(
                "parameter", key, full if prefix else set().union(*known.values())
            )
        if len(axes) > 1:
            choices = " or ".join(f"{axis}.{name}" for axis in axes)
            raise UsageError(f"'{name}' is ambiguous: write {choices}.")
        routed[axes[0]][name] = value
    return routed


class _Setting(NamedTuple):
    axis: str
    name: str
    value: Any  # A parameter that names a method has that name here.


@dataclass(frozen=True)
class Cell:
    space: Choice[Space]
    distance: Choice[Distance]
    algorithm: Choice[Algorithm]
    change: tuple[tuple[str, Any], ...] = ()  # What is done to the photo first.

    @staticmethod
    def named(
        space: str | None,
        distance: str | None,
        algorithm: str,
        params: Mapping[str, Any],
    ) -> Cell:
        method = ALGORITHMS[algorithm]
        methods = (
            SPACES[space or method.default_space],
            DISTANCES[distance or method.default_distance],
            method,
        )
        # A parameter's text may name a method, which may since have been defined anew.
        if all(type(value) in (bool, int, float) for value in params.values()):
            return _remembered_cell(*methods, **params)
        return cell_of(*methods, **params)

    @property
    def finds(self) -> str:
        return self.algorithm.method.finds

    @property
    def learns(self) -> bool:
        return self.algorithm.method.learns or self.is_fitted

    @property
    def is_fitted(self) -> bool:
        """Whether its algorithm's own weights give way to some that are fitted to the truth."""
        return bool(self.algorithm.method.fitting and self.algorithm.options["fit"])

    @property
    def has_hierarchy(self) -> bool:
        """A level that is filtered or cleaned afterwards is no longer a level of it."""
        method = self.algorithm.method
        afterwards = set(method.family.parameters) - {"smooth"}
        return bool(method.hierarchy) and afterwards.isdisjoint(self.unusual)

    @property
    def choices(self) -> tuple[Choice[Any], ...]:
        return self.space, self.distance, self.algorithm

    @property
    def is_built_in(self) -> bool:
        """Whether no method of a user's is among its own, or those that its parameters name."""
        values = [value for each in self.choices for value in each.options.values()]
        methods = [each.method for each in self.choices]
        methods += [value for value in values if isinstance(value, Method)]
        return all(method.is_built_in for method in methods)

    @property
    def is_random(self) -> bool:
        """Whether its scores depend on the seed."""
        return "seed" in self.algorithm.method.parameters or bool(self.change)

    @cached_property
    def keys(self) -> dict[str, str]:
        """The columns that identify the cell in the result tables."""
        method = self.algorithm.method
        params = {
            name if axis == "algorithm" else f"{axis}.{name}": value
            for axis, name, value in self._settings
        }
        params |= {f"change.{name}": value for name, value in self.change}
        return {
            "space": NONE if method.space == NONE else self.space.method.name,
            "distance": NONE if method.distance == NONE else self.distance.method.name,
            "algorithm": method.name,
            "params": json.dumps(params, default=str),
        }

    @cached_property
    def name(self) -> str:
        """For people: the methods, and the parameters that are not at their defaults."""
        words = [self.keys[axis] for axis in _NAMING_ORDER if self.keys[axis] != NONE]
        for name, value in self.unusual.items():
            text = value if isinstance(value, str) else json.dumps(value, default=str)
            words.append(f"{name}={text}")
        return " ".join([*words, self.condition]).strip()

    @property
    def condition(self) -> str:
        return " ".join(f"change.{name}={value:g}" for name, value in self.change)

    @property
    def unusual(self) -> dict[str, Any]:
        """The settings that are not defaults, by their short names where those are clear."""
        names = [setting.name for setting in self._settings]
        unusual = {}
        for axis, name, value in self._settings:
            if value != getattr(self, axis).method.settable[name].default:
                unusual[name if names.count(name) == 1 else f"{axis}.{name}"] = value
        return unusual

    @cached_property
    def sharing(self) -> tuple[str, ...]:
        """Cells share the most work when they run in the order of this key."""
        smooth = self.algorithm.options.get("smooth")
        choices = [f"{each.method.name}{each.settings}" for each in self.choices]
        return str(smooth), *choices

    @cached_property
    def code_path(self) -> tuple[Any, ...]:
        """The methods, and the settings that choose between kernels."""
        methods = [choice.method.name for choice in self.choices]
        is_smoothed = self.algorithm.options.get("smooth", 1) > 1
        switches = [
            each.value for each in self._settings if isinstance(each.value, str | bool)
        ]
        return *methods, is_smoothed, *switches

    def view(self, photo: Photo) -> ColourImage:
        return photo.seen(self.space, self.distance)

    def image(
        self, photo: Photo, rule: Rule | None = None, smooth: int | None = None
    ) -> ColourImage:
        """As the algorithm is given it: smoothed too, by default as its options say."""
        smooth = smooth or self.algorithm.options["smooth"]
        image = photo.seen(self.space, self.distance, smooth)
        image.rule = rule
        return image

    def check_distance(self) -> None:
        method = self.algorithm.method
        if not method.works_under(self.distance.method.name):
            raise Meaningless(
                f"{method.name} works under the distance {method.distance} only"
            )

    def predict(
        self, photo: Photo, seed: int = 0, rule: Rule | None = None
    ) -> Prediction:
        self.check_distance()
        method, options = self.algorithm.method, self.algorithm.options
        shared = {name: options[name] for name in method.family.parameters}
        if self.learns and rule is None:
            raise UsageError(
                f"{self.name} must first learn from labelled photos: use harness run "
                "with --truth, or harness.fit."
            )
        if method.learns:
            return method.family.pipeline(self, photo, rule, **shared)

        def run(smooth: int) -> tuple[ColourImage, Array]:
            image = self.image(photo, rule, smooth)
            result = image.given_to(method, **self.arguments(seed))
            shape = getattr(result, "shape", None)
            if shape != photo.shape:
                raise ValueError(
                    f"An algorithm must return an array of shape {photo.shape}, "
                    f"not {shape}."
                )
            return image, result

        return method.family.pipeline(run, method, **shared)

    def feature_maps(self, photo: Photo, seed: int) -> Array | None:
        """The maps that the algorithm works from, if it declares any."""
        features = self.algorithm.method.features
        if features is None:
            return None
        return features(self.image(photo), **self.arguments(seed))

    def hierarchy(self, photo: Photo, seed: int, rule: Rule | None) -> Array | None:
        """The ucm2 of all its thresholds, if it has one."""
        ucm2 = self.algorithm.method.hierarchy
        if ucm2 is None or not self.has_hierarchy:
            return None
        return ucm2(self.image(photo, rule), **self.arguments_for(ucm2, seed))

    def arguments(self, seed: int) -> dict[str, Any]:
        options = self.algorithm.options | {"seed": seed}
        return {name: options[name] for name in self.algorithm.method.parameters}

    def arguments_for(self, function: Callable[..., Any], seed: int) -> dict[str, Any]:
        """Those of the algorithm's that one of its helpers names."""
        named = get_signature(function).parameters
        return {k: value for k, value in self.arguments(seed).items() if k in named}

    @cached_property
    def _settings(self) -> list[_Setting]:
        return [
            _Setting(axis, name, value.name if isinstance(value, Method) else value)
            for axis in _NAMING_ORDER
            for name, value in getattr(self, axis).settings
        ]


def cell_of(
    space: Space, distance: Distance, algorithm: Algorithm, /, **params: Any
) -> Cell:
    methods: dict[str, list[Method]] = {
        "space": [space],
        "distance": [distance],
        "algorithm": [algorithm],
    }
    given = route(methods, params)
    return Cell(
        choose(space, given["space"]),
        choose(distance, given["distance"]),
        choose(algorithm, given["algorithm"]),
    )


# Checking parameters takes longer than Sobel does on a small image.
_remembered_cell = lru_cache(256, typed=True)(cell_of)
