"""Overrides in Hydra's grammar, sorted by what they change."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString, RangeSweep
from hydra.errors import HydraException

from harness.core.registry import AXES
from harness.errors import UsageError
from harness.study.bounds import (
    LARGEST_WHOLE_NUMBER,
    MOST_PARSED,
    check_level,
    check_whole_number,
    too_large,
)
from harness.study.study import Limits, is_config_key

_TEXT_KEYS = ("name", "description")
# A range is spelt out before the grid is counted, so it gets a share of limits.trials.
_TRIALS_FOR_A_VALUE = 100
_LEVEL_STEPS = dict.fromkeys("[{(", 1) | dict.fromkeys("]})", -1)
_WHOLE_NUMBER = re.compile(r"(?<=[=,:\[(\s])[-+]?(\d[\d_]*)(?=$|[,\]})\s])")
_OUR_FLAGS = {
    "hydra.run.dir": "--out DIR",
    "hydra.sweep": "--out DIR",
    "hydra/launcher": "--jobs N, --backend processes or --scheduler ADDRESS",
    "hydra.launcher": "--jobs N, --backend processes or --scheduler ADDRESS",
    "hydra.searchpath": "--config-dir DIR",
}


@dataclass
class Overrides:
    experiment: str | None = None
    data: list[str] = field(default_factory=list)  # A study is made for each.
    text: dict[str, str] = field(default_factory=dict)  # Taken as typed.
    # (dotted key, value) pairs, which are applied to the composed config in order.
    settings: list[tuple[str, Any]] = field(default_factory=list)
    grid: dict[str, Override] = field(default_factory=dict)

    def grid_values(self, limits: Limits) -> dict[str, Sequence[Any]]:
        return {key: _values(override, limits) for key, override in self.grid.items()}


def read_overrides(arguments: Sequence[str]) -> Overrides:
    overrides = Overrides()
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        refuse_hydra_key(key)
        if equals and key in _TEXT_KEYS:
            overrides.text[key] = _unquoted(value)
            continue
        override = _parse(argument)
        if key == "data":
            names = map(str, _values(override, Limits()))
            overrides.data = list(dict.fromkeys(names))
        elif key != "experiment" and not is_config_key(key):
            overrides.grid[key] = override
        elif override.is_sweep_override():
            raise UsageError(
                f"{key} takes one value: only data, the axes and their parameters can be "
                f"swept. For a list, write '{key}=[a,b]'."
            )
        elif key == "experiment":
            overrides.experiment = _unquoted(value)
        else:
            overrides.settings.append((key, override.value()))
    return overrides


def refuse_hydra_key(key: str) -> None:
    """Hydra composes a study, but we place its results and launch its trials."""
    if key == "hydra" or key.startswith(("hydra.", "hydra/")):
        flags = [flag for start, flag in _OUR_FLAGS.items() if key.startswith(start)]
        ours = flags[0] if flags else "--out DIR for results, and --jobs N for workers"
        raise UsageError(f"{key} has no effect here. Use {ours}.")


def _unquoted(text: str) -> str:
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text


def _check_size(argument: str) -> None:
    """Before Hydra's parser, which is slow and recursive."""
    key = argument.partition("=")[0]
    owner = f"The override {key[:40]}"
    if len(argument) > MOST_PARSED:
        raise UsageError(
            f"{owner} is past the limit of {MOST_PARSED:,} characters. "
            "Use range(start, stop, step), or an experiment file."
        )
    levels = accumulate((_LEVEL_STEPS.get(each, 0) for each in argument), initial=0)
    check_level(owner, key.count(".") + max(levels))
    for number in _WHOLE_NUMBER.findall(argument):
        digits = number.replace("_", "").lstrip("0") or "0"
        if len(digits) > len(str(LARGEST_WHOLE_NUMBER)):
            raise too_large(owner)
        check_whole_number(owner, int(digits))


def _parse(argument: str) -> Override:
    _check_size(argument)
    try:
        (override,) = OverridesParser.create().parse_overrides([argument])
    except HydraException as error:
        raise UsageError(
            f"Cannot read '{argument}': {str(error).splitlines()[0]}. Write NAME=VALUE or "
            "NAME=A,B with no spaces, and give paths as flags, such as --images DIR."
        ) from None
    if override.is_delete():
        raise UsageError(
            f"Cannot read '{argument}': to unset a key, write {override.key_or_group}=null."
        )
    return override


def _values(override: Override, limits: Limits) -> Sequence[Any]:
    value: Any = override.value()
    if isinstance(value, Glob):
        return _matching_names(override, value)
    if override.is_interval_sweep():
        raise UsageError(
            f"{override.input_line} is endless. Use range(start, stop, step) or a list."
        )
    if isinstance(value, RangeSweep):
        _check_range(override.input_line, value, limits)
    if override.is_sweep_override():
        value = list(override.sweep_iterator())
    values = value if isinstance(value, list) else [value]
    return [each.text if isinstance(each, QuotedString) else each for each in values]


def _check_range(typed: str | None, sweep: RangeSweep, limits: Limits) -> None:
    if not sweep.step:
        raise UsageError(f"{typed} needs a step other than 0.")
    count = ((sweep.stop or 0) - (sweep.start or 0)) / sweep.step
    if not math.isfinite(count) or abs(count) > LARGEST_WHOLE_NUMBER:
        raise UsageError(
            f"{typed} has no end within the limit of {limits.trials:,} trials. "
            "Use nearer ends or a larger step."
        )
    most = max(limits.trials, Limits.trials) // _TRIALS_FOR_A_VALUE
    if count > most:
        raise UsageError(
            f"{typed} has {int(count):,} values, past the limit of {most:,} for a range. "
            f"Raise it with limits.trials={math.ceil(count) * _TRIALS_FOR_A_VALUE}."
        )


def _matching_names(override: Override, pattern: Glob) -> list[str]:
    axis = override.key_or_group
    if axis not in AXES:
        raise UsageError(f"glob() picks names, so it works for {', '.join(AXES)} only.")
    names = pattern.filter(list(AXES[axis].all()))
    if not names:
        raise UsageError(
            f"{override.input_line} matches no {axis}. See them all with: harness list"
        )
    return names
