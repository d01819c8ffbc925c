"""Reading finished trials out of the cache, a cell at a time, so that tallies never pile up."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from harness.engine.cache import Cache, Outcome
from harness.engine.schedule import Schedule
from harness.errors import exits_as_errors
from harness.jit.types import Array
from harness.results.pooling import Pooled, Tallies, pool_cell
from harness.scores.declaration import Scorer
from harness.study.folds import Folds

STATUSES = ("ok", "skipped", "failed")
OK, SKIPPED, FAILED = range(3)
_NO_REFERENCE = "it has no threshold, since it failed on the unperturbed images"


@dataclass
class Gathered:
    """Arrays of shape (images, cells, seeds). The baselines are the last cells."""

    status: Array
    reasons: Array
    scores: dict[str, Array]  # With "seconds" first. NaN where there is none.
    # By cell, then scorer.
    pooled: list[dict[str, Pooled]] = field(default_factory=list)
    training: Gathered | None = None  # Of the split that chooses, if there is one.

    @staticmethod
    def empty(schedule: Schedule) -> Gathered:
        shape = len(schedule.image_keys), len(schedule.keys), len(schedule.plan.seeds)
        scores: dict[str, Array] = defaultdict(lambda: np.full(shape, np.nan))
        scores["seconds"] = np.full(shape, np.nan)
        return Gathered(np.zeros(shape, np.int8), np.full(shape, "", object), scores)

    def record(self, cell: int, outcomes: list[list[Outcome]]) -> None:
        for image, by_seed in enumerate(outcomes):
            for seed, outcome in enumerate(by_seed):
                at = image, cell, seed
                if outcome.status != "ok":
                    self.status[at] = STATUSES.index(outcome.status)
                    self.reasons[at] = outcome.reason
                self.scores["seconds"][at] = outcome.seconds
                for column, value in outcome.values.items():
                    self.scores[column][at] = value


def gather(
    schedule: Schedule, cache: Cache, folds: Folds | None, with_terms: bool = True
) -> Gathered:
    plan, training = schedule.plan, schedule.training
    gathered = Gathered.empty(schedule)
    gathered.training = Gathered.empty(training) if training else None
    scorers = [each.method for each in plan.scorers]
    for cell in range(len(schedule.keys)):
        outcomes, training_outcomes = schedule.outcomes(cache, cell), []
        gathered.record(cell, outcomes)
        competes = cell < len(plan.predictors)
        if training and gathered.training and competes:
            training_outcomes = training.outcomes(cache, cell)
            gathered.training.record(cell, training_outcomes)
        reference_index = plan.reference_indices.get(cell)
        reference_outcomes = [
            each.outcomes(cache, reference_index) if each else []
            for each in (schedule, training)
            if reference_index is not None
        ]
        pooled = {}
        for scorer in scorers:
            tallies = _tallies(scorer, outcomes)
            if not tallies or scorer.among_cells:
                continue
            choosing = _tallies(scorer, training_outcomes)
            reference = None
            if reference_outcomes and scorer.threshold:
                reference = Tallies(*(_tallies(scorer, e) for e in reference_outcomes))
                if not reference.scored or len(reference.training) != len(choosing):
                    gathered.status[:, cell] = FAILED
                    gathered.reasons[:, cell] = _NO_REFERENCE
                    continue
            can_be_chosen = competes and (bool(choosing) or not training)
            try:
                with exits_as_errors():
                    pooled[scorer.name] = pool_cell(
                        scorer,
                        Tallies(tallies, choosing),
                        reference,
                        len(plan.seeds),
                        folds if can_be_chosen else None,
                        with_terms,
                    )
            except Exception as error:
                # A user's hook fails its cell, and loses no other.
                gathered.status[:, cell] = FAILED
                gathered.reasons[:, cell] = f"Pooling {scorer.name} failed: {error!r}"
        gathered.pooled.append(pooled)
        for each in pooled.values():
            for column, values in each.of_trials.items():
                gathered.scores[column][:, cell] = values
    _compare_among_cells(scorers, schedule, cache, gathered)
    gathered.scores = dict(gathered.scores)
    return gathered


def _tallies(scorer: Scorer, outcomes: list[list[Outcome]]) -> list[Array]:
    """Those of all trials, or none if any trial has none."""
    tallies = [
        each.tallies.get(scorer.name) for by_seed in outcomes for each in by_seed
    ]
    present = [tally for tally in tallies if tally is not None]
    return present if len(present) == len(tallies) else []


def _compare_among_cells(
    scorers: list[Scorer], schedule: Schedule, cache: Cache, gathered: Gathered
) -> None:
    comparisons = {each.name: each.among_cells for each in scorers if each.among_cells}
    if not comparisons:
        return
    keys = schedule.keys[: len(schedule.plan.predictors)]
    for image, image_key in enumerate(schedule.image_keys):
        stored = cache.of_image(image_key)
        for name, compare in comparisons.items():
            for seed in range(len(schedule.plan.seeds)):
                tallies = [stored[by_seed[seed]].tallies.get(name) for by_seed in keys]
                cells = [
                    cell for cell, tally in enumerate(tallies) if tally is not None
                ]
                with exits_as_errors():
                    compared = compare(np.array([tallies[cell] for cell in cells]))
                for column, values in compared.items():
                    gathered.scores[column][image, cells, seed] = values
