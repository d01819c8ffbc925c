"""Claims as studies declare them: comparisons between cells, each with a range for its effect."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from math import inf
from typing import Any, Literal, NamedTuple

import msgspec

from harness.core.parameters import NonNegative, Parameter, checked
from harness.core.registry import AXES, NONE
from harness.errors import UsageError, unknown
from harness.scores.declaration import SCORERS
from harness.study.grid import CHANGES
from harness.study.scoring import SECONDS

Selector = dict[str, Any]  # Each key has a value, or a list of those that will do.
Expectation = Literal["better", "worse", "level", "no_better", "no_worse"]


@dataclass(frozen=True)
class Comparison:
    score: str
    of: Selector
    against: Selector = field(default_factory=dict)  # By default, all other cells.
    where: Selector = field(default_factory=dict)  # Narrows both sides.
    each: tuple[str, ...] = ()  # A comparison for each value, the same on both sides.
    apart: tuple[str, ...] = ()  # Each value on one side meets each on the other.
    take: Literal["mean", "best"] = "mean"  # Of a side's cells, on each image.
    select_by: str | None = None  # The score by which `take: best` selects a cell.
    # `against` takes, on each image, its cell that is nearest to `of` in this score.
    match: str | None = None
    expect: Expectation = "better"
    margin: NonNegative = 0.01  # What level, no_better and no_worse allow.
    at_least: NonNegative = 0  # What "much better" requires.
    at_most: NonNegative = inf  # What "by a little" allows.
    # In place of `expect`: a range for the geometric mean ratio, or for the share that gains.
    ratio: tuple[float, float] | None = None
    share: tuple[float, float] | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        expected = {
            "better": (self.at_least, self.at_most),
            "worse": (-self.at_most, -self.at_least or 0),
            "level": (-self.margin, self.margin),
            "no_better": (-inf, self.margin),
            "no_worse": (-self.margin, inf),
        }
        return self.ratio or self.share or expected[self.expect]

    @property
    def score_names(self) -> list[str]:
        return [name for name in (self.score, self.select_by, self.match) if name]

    def selected(self) -> Iterator[tuple[str, Any]]:
        """Each key and single value by which it names cells."""
        for selector in (self.of, self.against, self.where):
            for key, value in selector.items():
                for one in value if isinstance(value, list) else [value]:
                    yield key, one


class Claim(NamedTuple):
    says: str
    section: str  # Where its source states it.
    procedure: str  # How it is tested.
    comparisons: list[Comparison]


_TEXT_KEYS = ("says", "section", "procedure")
_FIELDS = {each.name: each.type for each in fields(Comparison)}


def read_claims(node: Mapping[str, Any]) -> dict[str, Claim]:
    """Keys other than `all` and the texts are shared by all of a claim's comparisons."""
    if not all(isinstance(claim, Mapping) for claim in node.values()):
        raise UsageError(
            "claims must map each id to a claim, such as 'A: {score: ari, of: {space: lab}}'."
        )
    claims = {}
    for name, claim in node.items():
        shared = {
            key: value
            for key, value in claim.items()
            if key not in (*_TEXT_KEYS, "all")
        }
        try:
            comparisons = [
                _comparison(shared | part) for part in claim.get("all") or [{}]
            ]
        except (TypeError, ValueError) as error:
            raise UsageError(f"Claim {name}: {error}") from None
        says, section, procedure = (str(claim.get(key, "")) for key in _TEXT_KEYS)
        claims[str(name)] = Claim(says, section, procedure, comparisons)
    return claims


def _comparison(given: dict[str, Any]) -> Comparison:
    for key, value in given.items():
        if key not in _FIELDS:
            raise unknown("key", key, [*_TEXT_KEYS, "all", *_FIELDS])
        if key in ("each", "apart") and not isinstance(value, list):
            value = [value]
        given[key] = checked(key, value, _FIELDS[key])
    if "score" not in given or not isinstance(given.get("of"), dict):
        raise UsageError("it needs a score, and cells named as in 'of: {space: lab}'.")
    comparison = msgspec.convert(given, Comparison)
    low, high = comparison.ratio or comparison.share or (0, 1)
    if not 0 <= low < high:
        raise UsageError("a ratio or a share must be [low, high].")
    if comparison.select_by and comparison.take != "best":
        raise UsageError(f"select_by: {comparison.select_by} requires 'take: best'.")
    if comparison.at_least >= comparison.at_most:
        raise UsageError(
            f"at_least ({comparison.at_least:g}) must be less than "
            f"at_most ({comparison.at_most:g})."
        )
    return comparison


def check_claims(node: Mapping[str, Any]) -> None:
    """A misspelling must be an error, and not a claim that is quietly unclear."""
    claims = read_claims(node)
    if not claims:
        return
    scorers = SCORERS.all()
    scores = {
        SECONDS.name,
        *scorers,
        *(name for s in scorers.values() for name in s.scores),
    }
    keys = {"cell", *AXES, *parameters_by_key()}
    for name, claim in claims.items():
        try:
            for comparison in claim.comparisons:
                _check_names(comparison, scores, keys)
        except UsageError as error:
            raise UsageError(f"Claim {name}: {error}") from None


def parameters_by_key() -> dict[str, list[Parameter]]:
    """The changes, and all methods' parameters by their short and their full names."""
    by_key = {key: [change] for key, change in CHANGES.items()}
    for axis, methods in AXES.items():
        for method in methods.all().values():
            for name, parameter in method.settable.items():
                for key in (name, f"{axis}.{name}"):
                    by_key.setdefault(key, []).append(parameter)
    return by_key


def _check_names(comparison: Comparison, scores: set[str], keys: set[str]) -> None:
    for score in comparison.score_names:
        if score not in scores:
            raise unknown("score", score, scores)
    selected = list(comparison.selected())
    for key in (*comparison.each, *comparison.apart, *dict(selected)):
        if key not in keys:
            raise unknown("key", key, keys)
    for key, value in selected:
        if key in AXES and value not in (NONE, *AXES[key].all()):
            raise unknown(key, value, AXES[key].all())
