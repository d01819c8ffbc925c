"""What a worker does: load one photo, and run and score a batch of trials on it."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from harness.core.arrays import FULL_SCALE
from harness.core.cell import Cell
from harness.core.family import FAMILIES
from harness.core.image import Photo
from harness.core.method import Choice
from harness.core.rule import Rule
from harness.data.changes import changed
from harness.data.dataset import Sample
from harness.engine.cache import Outcome
from harness.errors import Interrupted, Meaningless, exits_as_errors
from harness.scores.declaration import Scorer, check_score_name
from harness.scores.trial import Scores, Trial
from harness.study.plan import KEYS, Predictor

# The tables' own columns, which no score may be named for.
_TRIAL_COLUMNS = ("image", *KEYS, "seed", "status", "reason", "seconds")
_TAKEN_COLUMNS = {*_TRIAL_COLUMNS, "cell", "finds", "change", "rank", "n", "failed"}
_warmed: set[Any] = set()


class Run(NamedTuple):
    """A trial, but for its image."""

    predictor: Predictor
    seed: int
    rule: Rule | Exception | None = None  # For a cell that learns, or why it could not.

    @property
    def photo_version(self) -> tuple[Any, ...]:
        """Runs that share this see the same pixels."""
        change = self.predictor.change
        return (change, self.seed) if change else ()

    def given(self, sample: Sample) -> Sample:
        change = self.predictor.change
        return changed(sample, self.seed, **dict(change)) if change else sample


class Judging(NamedTuple):
    scorers: Sequence[Choice[Scorer]]
    skipped_families: Mapping[str, str]


def run_batch(
    load: Callable[[], Sample], key: str, runs: Sequence[Run], judging: Judging
) -> list[Outcome]:
    try:
        sample = load_unchanged(load, key)
    except Exception as error:
        return [failure(error)] * len(runs)
    outcomes = []
    for _, group in groupby(runs, lambda run: run.photo_version):
        alike = list(group)
        given = alike[0].given(sample)
        photo = Photo(given.pixels)
        outcomes += [_outcome(run, photo, given, judging) for run in alike]
    return outcomes


def load_unchanged(load: Callable[[], Sample], key: str) -> Sample:
    sample = load()
    if sample.key() != key:
        raise Interrupted("A photo or its truth changed during the run.")
    return sample


def make_trial(run: Run, photo: Photo, sample: Sample) -> tuple[Trial, float]:
    """Predict. Also gives the seconds that it took, which are unknown for a saved file."""
    predictor, seed, rule = run
    if isinstance(rule, Exception):
        raise rule.with_traceback(None)
    known: dict[str, Any] = {}
    if FAMILIES[predictor.finds].needs_classes:
        known["true_classes"] = photo.shared.get("classes", None, sample.true_classes)
        known["classes"] = sample.classes
    truth = sample.truths, sample.valid, sample.lighting
    if not isinstance(predictor, Cell):
        return Trial(photo, predictor.read(sample), *truth, **known), math.nan
    _warm_up(predictor, photo.pixels.dtype, rule)
    output, seconds = photo.shared.timed(lambda: predictor.predict(photo, seed, rule))
    return Trial(photo, output, *truth, predictor, seed, rule, **known), seconds


def _outcome(run: Run, photo: Photo, sample: Sample, judging: Judging) -> Outcome:
    reason = judging.skipped_families.get(run.predictor.finds)
    if reason:
        return Outcome("skipped", reason)
    try:
        with exits_as_errors():
            trial, seconds = make_trial(run, photo, sample)
            return _judge(trial, judging.scorers, seconds)
    except Meaningless as error:
        return Outcome("skipped", str(error))
    except Exception as error:
        return failure(error)


def _judge(trial: Trial, scorers: Sequence[Choice[Scorer]], seconds: float) -> Outcome:
    fitting = [each for each in scorers if trial.finds in each.method.judges]
    if trial.output.stack:
        fitting = [each for each in fitting if each.method.takes_stacks]
        if not fitting:
            raise Meaningless(
                "these scorers take one segmentation of a photo, not a stack"
            )
    values: dict[str, float] = {}
    tallies = {}
    for choice in fitting:
        scorer = choice.method
        scores = _score(trial, choice)
        for column, value in scores.values.items():
            if column in values or column in _TAKEN_COLUMNS:
                raise ValueError(
                    f"The scorer {scorer.name} returned the column '{column}', which is taken."
                )
            if not math.isfinite(value):
                raise ValueError(
                    f"The scorer {scorer.name} returned {value} for '{column}'."
                )
            values[column] = float(value)
        if scores.tally is not None:
            tallies[scorer.name] = np.array(scores.tally, np.float32).ravel()
    return Outcome("ok", "", seconds, values, tallies)


def _score(trial: Trial, choice: Choice[Scorer]) -> Scores:
    scorer = choice.method
    # A user's scorer may write to what it is given, which other trials share.
    result = scorer.function(
        trial if scorer.is_built_in else trial.copy(), **choice.options
    )
    if not isinstance(result, Scores):
        result = Scores(
            dict(result) if isinstance(result, Mapping) else {scorer.name: result}
        )
    if not scorer.is_built_in:
        _check_against_declaration(result, scorer)
    return result


def _check_against_declaration(scores: Scores, scorer: Scorer) -> None:
    """A declared score that never comes is a misspelling, and could crown the worst cell."""
    for name in scores.values:
        check_score_name(name)
    for name, score in scorer.scores.items():
        if score.pooled and scores.tally is None:
            raise ValueError(
                f"The scorer {scorer.name} must return a tally for '{name}'."
            )
        if not score.pooled and name not in scores.values:
            returned = ", ".join(scores.values) or "no score"
            raise ValueError(
                f"The scorer {scorer.name} declares '{name}', but returned {returned}."
            )
    if scores.tally is not None and not np.isfinite(scores.tally).all():
        raise ValueError(
            f"The scorer {scorer.name} returned a tally that is not finite."
        )


def failure(error: Exception) -> Outcome:
    return Outcome("failed", f"{type(error).__name__}: {error}")


def _warm_up(cell: Cell, dtype: np.dtype, rule: Rule | None) -> None:
    """Run a new combination once on a tiny photo, so that no time includes compiling."""
    if (cell.code_path, dtype) in _warmed:
        return
    noise = np.random.default_rng(0).random((12, 16, 3)) * FULL_SCALE[dtype]
    with suppress(Exception, SystemExit):  # The trial itself will report it.
        cell.predict(Photo(noise.astype(dtype)), rule=rule)
    _warmed.add((cell.code_path, dtype))
