"""A study: all that is asked for, checked. `run`, `sweep` and `score` each build one."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Annotated, Any, Literal

from harness.core.parameters import (
    Between,
    Count,
    NonNegative,
    Share,
    checked,
    parameters_of,
    resolve,
)
from harness.data.predictions import Kind
from harness.errors import UsageError, unknown
from harness.scores.declaration import SCORERS


@dataclass(frozen=True)
class Tuning:
    """Which photos choose a cell and its threshold, and which report on the choice."""

    folds: Annotated[int, Between(2)] | Literal["auto"] | None = "auto"
    split: str | None = None  # Another split of the data chooses.
    # What is kept in one fold. Unset, it is blocks if rules learn from a sequence.
    group: Literal["photo", "folder", "blocks"] | None = None
    budget: Count | None = None  # The most settings that one method may try.

    @property
    def is_asked_for(self) -> bool:
        return isinstance(self.folds, int) or bool(self.split or self.budget)


@dataclass(frozen=True)
class Limits:
    megapixels: NonNegative = 100.0
    trials: Count = 10_000_000

    def check_trials(self, trials: int) -> None:
        if trials > self.trials:
            raise UsageError(
                f"This asks for {trials:,} trials, past the limit of {self.trials:,}. "
                f"Raise it with limits.trials={trials}."
            )


@dataclass(frozen=True)
class SavedOptions:
    """How folders of predictions are read."""

    kind: Kind | None = None
    invert: bool | None = None
    subset: bool = False


@dataclass(frozen=True)
class Study:
    name: str = "sweep"  # Results go to results/<name>.
    description: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    predictions: SavedOptions | None = None  # Set when files take the place of a grid.
    grid: list[dict[str, Any]] = field(default_factory=list)  # Blocks of axes.
    changes: dict[str, Any] = field(default_factory=dict)  # Each is tried alone.
    scores: Any = None  # A list of scorers, or None for the usual ones that fit.
    rank_by: str | None = None
    follow_truth: bool = True  # A parameter that is not set, such as k, follows it.
    feature_maps: bool = True  # Show texture features beside the examples.
    apply_threshold: Share | None = None  # As a share of each map's maximum.
    apply_absolute_threshold: NonNegative | None = None  # For the thinned map.
    claims: dict[str, Any] = field(default_factory=dict)
    reference: dict[str, Any] | None = None  # Published figures to show beside ours.
    tune: Tuning = Tuning()
    limits: Limits = Limits()
    # These two are not keys of a config. In one, each scorer's options stand under its name.
    scorer_options: dict[str, dict[str, Any]] = field(default_factory=dict)
    overrides: dict[str, Sequence[Any]] = field(default_factory=dict)  # Of every block.

    def config(self) -> dict[str, Any]:
        """As an experiment file or a manifest holds it."""
        config = {key: value for key, value in asdict(self).items() if key in _FIELDS}
        return config | self.scorer_options


_FIELDS = {
    each.name: each.type
    for each in fields(Study)
    if each.name not in ("scorer_options", "overrides")
}
_SECTIONS = {"tune": Tuning, "limits": Limits, "predictions": SavedOptions}


def config_keys() -> set[str]:
    """The top-level keys that are not part of the grid."""
    return {*_FIELDS, *SCORERS.all()}


def is_config_key(key: str) -> bool:
    return key.partition(".")[0] in config_keys()


def study_of(
    config: Mapping[str, Any], overrides: Mapping[str, Sequence[Any]]
) -> Study:
    """Keys beside `grid` that are not the study's own are axes that all its blocks share."""
    values: dict[str, Any] = {"scorer_options": {}, "overrides": dict(overrides)}
    shared = {}
    for key, value in config.items():
        if key in _FIELDS:
            values[key] = _checked_field(key, value)
        elif key in SCORERS.all():
            values["scorer_options"][key] = _as_group(key, value)
        else:
            shared[key] = value
    values["grid"] = [shared | block for block in values.get("grid") or [{}]]
    study = Study(**values)
    if isinstance(study.tune.folds, int) and study.tune.split:
        raise UsageError("Set tune.folds or tune.split, not both. Unset one with null.")
    return study


def _checked_field(key: str, value: Any) -> Any:
    if key == "grid":
        return _as_blocks(value)
    if value is None and key in ("predictions", "reference"):
        return None
    if key in _SECTIONS:
        section = _SECTIONS[key]
        return section(**resolve(key, parameters_of(section), _as_group(key, value)))
    if key in ("data", "changes", "claims", "reference"):
        return _as_group(key, value)
    if key in ("name", "description"):
        return "" if value is None else str(value)
    return checked(key, value, _FIELDS[key])


def _as_blocks(grid: Any) -> list[dict[str, Any]]:
    blocks = [grid] if isinstance(grid, dict) else grid or []
    if not isinstance(blocks, list) or not all(isinstance(b, dict) for b in blocks):
        raise UsageError(
            "grid is a list of blocks, such as '- {space: [rgb, lab]}', for experiment "
            "files. On the command line, write the axes: space=rgb,lab."
        )
    return blocks


def _as_group(key: str, value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise UsageError(f"{key} is a group of options. Set one as {key}.OPTION=VALUE.")
    return dict(value or {})


def unknown_option(key: str, parameters: Sequence[str]) -> UsageError:
    known = [*config_keys(), "space", "distance", "algorithm", "seed", "experiment"]
    return unknown("option or parameter", key, [*known, *parameters])


def merged(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings are joined at every depth; any other value of `over` replaces."""
    result = dict(base)
    for key, value in over.items():
        below = result.get(key)
        both_are_groups = isinstance(value, Mapping) and isinstance(below, Mapping)
        result[key] = merged(below, value) if both_are_groups else value  # type: ignore[arg-type]
    return result


def nested(config: Mapping[str, Any]) -> dict[str, Any]:
    """With "fom.alpha: 0.9" as "fom: {alpha: 0.9}". The grid's own keys keep their dots."""
    result: dict[str, Any] = {}
    for key, value in config.items():
        group, dot, option = str(key).partition(".")
        is_option = dot and is_config_key(group)
        result = merged(
            result, {group: {option: value}} if is_option else {str(key): value}
        )
    return result
