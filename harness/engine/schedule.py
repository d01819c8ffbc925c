"""A plan's trials under the keys by which the cache knows them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from harness.core.cell import Cell
from harness.engine.batch import Judging, Run
from harness.engine.cache import Cache, Outcome
from harness.engine.identity import run_keys
from harness.engine.teaching import Teacher
from harness.engine.workers import Workers
from harness.study.plan import Plan


class Schedule:
    """The keys are fixed when it is made, since running a method may change its state."""

    def __init__(self, plan: Plan, keys: list[list[str]] | None = None) -> None:
        self.plan = plan
        self.judging = Judging(plan.scorers, plan.skipped_families)
        self.image_keys = [item.key for item in plan.survey.items]
        # For each predictor, and then for each seed.
        self.keys = keys or self._keys()
        self.teacher = Teacher(plan.course) if plan.course else None

    def _keys(self) -> list[list[str]]:
        seeds = self.plan.seeds
        runs = [Run(each, seed) for each in self.plan.with_baselines for seed in seeds]
        flat = run_keys(runs, self.judging, self.plan)
        return [flat[at : at + len(seeds)] for at in range(0, len(flat), len(seeds))]

    @cached_property
    def training(self) -> Schedule | None:
        plan = self.plan.on_training_data()
        return Schedule(plan, self.keys[: len(plan.with_baselines)]) if plan else None

    @cached_property
    def runs(self) -> dict[str, Run]:
        """What there is to compute on one image, with those that share work side by side."""
        runs = {
            key: Run(predictor, seed)
            for predictor, keys in zip(self.plan.with_baselines, self.keys, strict=True)
            for key, seed in zip(keys, self.plan.seeds, strict=True)
        }
        return dict(sorted(runs.items(), key=lambda item: _order(item[1])))

    @cached_property
    def user_run_keys(self) -> set[str]:
        """The keys of the runs that execute a user's method or scorer."""
        has_user_scorer = not all(
            each.method.is_built_in for each in self.judging.scorers
        )
        return {
            key
            for key, (predictor, _, _) in self.runs.items()
            if has_user_scorer
            or (isinstance(predictor, Cell) and not predictor.is_built_in)
        }

    def count_reused_trials(self, cache: Cache) -> int:
        """Count the trials of the grid, without baselines, that the cache holds already."""
        keys = [
            key for by_seed in self.keys[: len(self.plan.predictors)] for key in by_seed
        ]
        finished = map(cache.finished, self.image_keys)
        return sum(sum(map(each.__contains__, keys)) for each in finished)

    @property
    def size(self) -> int:
        return len(self.runs) * len(self.image_keys)

    def unfinished(self, cache: Cache, image: int) -> list[str]:
        finished = cache.finished(self.image_keys[image])
        return [key for key in self.runs if key not in finished]

    def for_image(self, run: Run, image: int) -> Run:
        """With its rule, if it needs one. It must have been taught."""
        if self.teacher and self._is_judged(run):
            return self.teacher.with_rule(run, image)
        return run

    def teach(self, runs: Iterable[Run], workers: Workers) -> None:
        """Fit the rules that these runs need, if any."""
        if self.teacher:
            self.teacher.teach(filter(self._is_judged, runs), workers)

    def _is_judged(self, run: Run) -> bool:
        return run.predictor.finds not in self.judging.skipped_families

    def outcomes(self, cache: Cache, predictor: int) -> list[list[Outcome]]:
        """One predictor's: for each image, and then for each seed."""
        keys = self.keys[predictor]
        stored = {key: cache.of_run(key) for key in set(keys)}
        return [[stored[key][image] for key in keys] for image in self.image_keys]


def _order(run: Run) -> tuple[Any, ...]:
    predictor = run.predictor
    return predictor.condition, run.seed if predictor.change else 0, predictor.sharing
