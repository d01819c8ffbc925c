"""What the answer adds for a family that learns: its simpler rules, and how to ship one."""

import shlex
from ast import literal_eval
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from harness.core.words import number

if TYPE_CHECKING:
    from harness.results.results import Results

_LONGEST_RULE = 300  # Letters.


def described(saved: dict[str, Any]) -> str:
    """A saved model's cell and, if it can be said, its rule."""
    words = saved["words"]
    if words and len(words) > _LONGEST_RULE:
        words = "too long to state here; harness export prints it"
    return f"{saved['cell']} ({words})" if words else saved["cell"]


def simpler_rules(results: Results, family: str) -> Iterator[str]:
    winner = results.models[family]
    simplest, threshold = (
        winner["simpler"].get(role) for role in ("simplest", "threshold")
    )
    said = {winner["cell"]}
    if simplest and simplest["cell"] not in said:
        said.add(simplest["cell"])
        yield (
            f"The simplest rule that cannot be told from it is {described(simplest)}, "
            f"with {_beside(simplest, winner)}."
        )
    elif _beats_all_simpler(results, family):
        yield "No simpler rule that was tried does as well."
    if threshold and threshold["cell"] not in said:
        yield f"The best threshold is {described(threshold)}, with {_beside(threshold, winner)}."


def _beats_all_simpler(results: Results, family: str) -> bool:
    """Return whether some competed, given that none of those is among its equals."""
    if not (results.models[family].get("simpler_count") and results.leaders(family)):
        return False
    # Baselines such as Otsu's threshold are simpler too, but are not compared in pairs.
    by, baselines = results.rankings[family]["by"], results.baselines_of(family)
    best = results.best(family)
    lower_bound = best.get(f"{by}_low" if results.sign(by) > 0 else f"{by}_high")
    return bool((results.sign(by) * (lower_bound - baselines[by]) > 0).all())


def _beside(saved: dict[str, Any], winner: dict[str, Any]) -> str:
    own, best = saved["model"], winner["model"]
    return f"{own['score_name']} {number(own['score'])} against {number(best['score'])}"


def how_to_ship(results: Results, family: str) -> Iterator[str]:
    winner = results.models[family]
    if "folder" not in winner:
        return
    folder = shlex.quote(literal_eval(winner["folder"]))
    roles = [
        role
        for role, each in winner["simpler"].items()
        if each["cell"] != winner["cell"]
    ]
    options = " or ".join(f"--rule {role}" for role in roles)
    yield (
        f"To ship it as one file that needs only NumPy{f' (or add {options})' if roles else ''}: "
        f"harness export --run {folder} --out rule.py"
    )
