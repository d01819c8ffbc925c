"""Shell completion of overrides such as ``space=rgb,lab``."""

from collections.abc import Sequence
from pathlib import Path

_KEYS = ("space", "distance", "algorithm", "data", "experiment")


def complete_override(previous_words: Sequence[str], incomplete: str) -> list[str]:
    """Return the candidates for the override that starts with `incomplete`."""
    # Bash splits "space=la" into three words, and replaces only the last. Directly after
    # the "=", Typer passes an empty word.
    match previous_words:
        case [*_, key, "="] | [*_, key] if key in _KEYS:
            return _complete_values(key, incomplete)
    if not incomplete:
        return [f"{key}=" for key in _KEYS]
    prefix, _, values = incomplete.partition("=")
    return [
        candidate
        for key in _KEYS
        if key.startswith(prefix)
        for value in _complete_values(key, values)
        if (candidate := f"{key}={value}").startswith(incomplete)
    ]


def _complete_values(key: str, values: str) -> list[str]:
    """Complete the last item of a comma-separated list."""
    *chosen, prefix = values.split(",")
    return [
        ",".join([*chosen, name])
        for name in sorted(_list_names(key))
        if name.startswith(prefix) and name not in chosen
    ]


def _list_names(key: str) -> set[str]:
    # Imported here, since they load NumPy and numba, which completing a flag does not need.
    from harness.core.registry import AXES
    from harness.study.experiment import CONF, experiments

    user_conf = Path("conf")
    if key == "experiment":
        return set(experiments(user_conf / "experiment"))
    if key == "data":
        return {
            path.stem for conf in (CONF, user_conf) for path in conf.glob("data/*.yaml")
        }
    return set(AXES[key].all())
