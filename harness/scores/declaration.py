"""What a scorer declares. No code outside its own module knows the names of its scores."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

import numpy as np

from harness.core.family import FAMILIES, Decision, TruthSummary
from harness.core.method import Files, Method, Registry, decorator
from harness.core.parameters import checked
from harness.errors import UsageError, unknown
from harness.jit.types import Array
from harness.scores.charts import Chart, Ranking, Series, Sheet

Needs = Literal["any", "labels", "classes", "edges", "lighting", "none"]
Role = Literal["ranks", "beside", "shown", "detail"]


@dataclass(frozen=True)
class Score:
    """One column of a scorer, for its ``columns``.

    Parameters
    ----------
    name : str
        The column's name.
    about : str
        A sentence that tells a reader what it measures.
    lower_is_better : bool
        Less is better.
    pooled : bool
        It is a score of the whole data set, from the scorer's ``pool`` or ``threshold``.
    perfect : float, optional
        Its best possible value, which shows when a winner is near chance.
    role : {"ranks", "beside", "shown", "detail"}
        It can rank cells; it stands beside the ranking score in every table; it is in
        the report's tables; or it is only stored. A pooled score has an interval only if
        it can rank.
    follows_change : str, optional
        The change to the photos, such as ``"shadow"``, to plot it against.

    Examples
    --------
    >>> import harness
    >>> harness.Score("misses", "True edge pixels that were not found.", lower_is_better=True).name
    'misses'
    """

    name: str
    about: str = ""
    lower_is_better: bool = False
    pooled: bool = False
    perfect: float | None = None
    role: Role = "ranks"
    follows_change: str | None = None


def _as_counts(tallies: Array) -> Array:
    return tallies[..., None]


def _plain_decision(threshold: float, options: Mapping[str, Any]) -> Decision:
    return Decision(threshold)


@dataclass(frozen=True)
class Threshold:
    """How a data-set score depends on a threshold, so that one can be chosen and saved.

    In the simplest case a tally holds the score at each of `values`, and the saved model
    keeps the pixels with ``strength >= threshold``.

    Parameters
    ----------
    score : str
        The score at the best single threshold. The summary gets it, and also that
        threshold as ``<score>_threshold``.
    values : array or callable
        The thresholds, or a function from the mean tally to them.
    counts : callable, optional
        Maps tallies (..., size) to what pools over images: (..., thresholds, counts).
    measure : callable, optional
        Maps mean counts (..., counts) to the score. Without it, the one count is the score.
    decision : callable, optional
        Maps a threshold and the scorer's options to the rule that the model applies.

    Examples
    --------
    >>> import harness
    >>> harness.Threshold("accuracy", values=[0.1, 0.2, 0.4]).values_in(None)
    array([0.1, 0.2, 0.4])
    """

    score: str
    values: Callable[[Array], Array] | Sequence[float] | Array
    counts: Callable[[Array], Array] = _as_counts
    measure: Callable[[Array], Array] | None = None
    decision: Callable[[float, Mapping[str, Any]], Decision] = _plain_decision

    def values_in(self, tally: Array) -> Array:
        return np.asarray(self.values(tally) if callable(self.values) else self.values)

    def score_of(self, counts: Array) -> Array:
        return self.measure(counts) if self.measure else counts[..., 0]


class Settled(NamedTuple):
    """What a scorer's options come to, once the predictions are known."""

    settings: Mapping[str, Any]  # For its signature.
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Scorer(Method):
    judges: tuple[str, ...] = ()
    truth: Needs = "any"
    columns: tuple[Score, ...] = ()
    pool: Callable[[Array], Mapping[str, float]] | None = None
    threshold: Threshold | None = None
    chart: Callable[[Ranking], Chart | None] | None = None
    # The rest is for built-in scorers.
    # Whether it is a default, given the truth and whether the photos are changed.
    usual: Callable[[TruthSummary, bool], bool] | None = None
    # How tallies of unequal sizes become one array.
    stack: Callable[[Sequence[Array]], Array] = np.array
    # From all cells' tallies on one image, scores that compare them with each other.
    among_cells: Callable[[Array], Mapping[str, Array]] | None = None
    keeps_tallies: bool = False  # Each trial's tally is stored, and not only the mean.
    takes_stacks: bool = False  # It judges several label maps of one photo together.
    # From a trial, its scores and the options: a picture of the errors, and its key.
    errors: Callable[..., tuple[Array, str]] | None = None
    # From a trial and the options, the map that its thresholds cut, if no `Decision` gives it.
    cuts: Callable[..., Array] | None = None
    # From a cell's scores, its mean tally and each image's scores: text files by name.
    exports: Callable[..., Mapping[str, str]] | None = None
    # The usual name of a file of someone else's curve, and from a name and its text, that.
    imports: tuple[str, Callable[[str, str], Series]] | None = None
    # From its options and, for folders of strength maps, whether each is thick.
    settle: Callable[[Mapping[str, Any], Mapping[str, bool] | None], Settled] | None = (
        None
    )
    sheets: Callable[[Ranking], list[Sheet]] | None = None
    # From this and a truth, the scorer with the columns which that truth gives it.
    for_truth: Callable[[Scorer, TruthSummary], Scorer] | None = None

    @cached_property
    def scores(self) -> dict[str, Score]:
        """Those that it declares, the one that should rank first."""
        scores = {score.name: score for score in self.columns}
        if self.threshold:
            name = self.threshold.score
            declared = scores.get(name, Score(name, self.summary))
            scores[name] = replace(declared, pooled=True)
        return scores

    def fits(self, truth: TruthSummary) -> bool:
        return {
            "none": truth.has_photos,
            "any": truth.exists,
            "labels": truth.has_labels,
            "classes": truth.classes is not None,
            "edges": truth.has_edges,
            "lighting": truth.has_lighting,
        }[self.truth]

    def check_options(self) -> None:
        super().check_options()
        for family in self.judges:
            if family not in FAMILIES.all():
                raise unknown("value of judges", family, FAMILIES.all())
        for hook in ("pool", "chart"):
            if getattr(self, hook) is not None and not callable(getattr(self, hook)):
                raise UsageError(f"{hook} must be a function.")
        if not isinstance(self.threshold, Threshold | None):
            raise UsageError("threshold must be a harness.Threshold.")
        for score in self.scores.values():
            check_score_name(score.name)
            checked("role", score.role, Role)
            checked("lower_is_better", score.lower_is_better, bool)
            is_given = self.pool or (
                self.threshold and self.threshold.score == score.name
            )
            if score.pooled and not is_given:
                raise UsageError(f"{score.name} is pooled, so it needs a pool.")


def check_score_name(name: object) -> None:
    if not isinstance(name, str) or not name or re.search(r'[,"\r\n]', name):
        raise UsageError(
            f"A score's name must be text with no comma, quote or line break, not {name!r}."
        )


SCORERS: Registry[Scorer] = Registry("scorer")


def scorer(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    files: Files = (),
    judges: str | Iterable[str] = ("edges", "regions"),
    truth: Needs = "any",
    columns: str | Score | Iterable[str | Score] = (),
    lower: str | Iterable[str] = (),
    pool: Callable[[Array], Mapping[str, float]] | None = None,
    threshold: Threshold | None = None,
    chart: Callable[[Ranking], Chart | None] | None = None,
    **hooks: Any,
) -> Any:
    """Register a scorer. Use it as a decorator, with or without options.

    Parameters
    ----------
    function : callable
        Maps a `Trial` to a number, a dict of numbers, or `Scores`. Its further
        arguments with defaults are its options, as in ``mine.reach=3``.
    name : str, optional
        Its name in ``scores=[...]``. By default, the function's.
    files : path or list of paths, optional
        Files that it reads. Trials are computed again when one changes.
    judges : str or list of str
        The families whose predictions it scores.
    truth : {"any", "labels", "classes", "edges", "lighting", "none"}
        What it needs of the truth.
    columns : list of str or Score, optional
        The scores that it gives, the one that should rank first.
    lower : str or list of str, optional
        The scores of which less is better.
    pool : callable, optional
        Maps the mean of the images' tallies to a dict of data-set scores.
    threshold : Threshold, optional
        How a score depends on one threshold for all images.
    chart : callable, optional
        Maps a ranking of the cells to a `Chart` for the report, or to None.
    **hooks
        For built-in scorers: see `harness.scores.declaration.Scorer`.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import harness
    >>> @harness.scorer(judges="regions", truth="none", lower="pieces")
    ... def pieces(trial):
    ...     return trial.prediction.max() + 1
    >>> photo = harness.staged_scene(0).pixels
    >>> harness.sweep(photo, algorithm="kmeans", k=3, scores=["pieces"])["pieces"].item()
    3.0
    """
    return decorator(
        SCORERS,
        Scorer,
        function,
        name,
        files,
        judges=_several(judges),
        truth=truth,
        columns=_declared(_several(columns), _several(lower)),
        pool=pool,
        threshold=threshold,
        chart=chart,
        **hooks,
    )


def _several(given: Any) -> tuple[Any, ...]:
    """One name stands for a list of it, so ``("name")`` with no comma does no harm."""
    is_several = isinstance(given, Iterable) and not isinstance(given, str)
    return tuple(given) if is_several else (given,)


def _declared(columns: Sequence[Any], lower: Sequence[str]) -> tuple[Score, ...]:
    """A name in `lower` is declared too, so a misspelt one is missed when the scorer runs."""
    scores = [each if isinstance(each, Score) else Score(each) for each in columns]
    names = [score.name for score in scores]
    scores += [Score(name) for name in lower if name not in names]
    return tuple(
        replace(score, lower_is_better=True) if score.name in lower else score
        for score in scores
    )


def signature(name: str, options: Mapping[str, Any]) -> str:
    """A line that states a protocol, and ends with the version that carried it out."""
    settings = [
        f"{key}:{value:g}" if type(value) is float else f"{key}:{_as_word(value)}"
        for key, value in options.items()
    ]
    return "|".join([name, *settings, f"colour-harness:{version('colour-harness')}"])


def _as_word(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def protocol_of(signed: str) -> str:
    """A signature without its version. Scores are comparable when these are equal."""
    return signed.rpartition("|")[0]
