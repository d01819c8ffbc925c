"""Fitting the rules of the cells that learn, on joblib's workers."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from harness.core.cell import Cell
from harness.core.classes import Classes
from harness.core.rule import Rule
from harness.engine.batch import Run
from harness.engine.crashes import crash_of, killed_a_worker
from harness.engine.fitting import examples_by_photo, fitted_rules, lesson_key
from harness.engine.sampling import Drawn, draw_sample, planes_from
from harness.engine.workers import Workers
from harness.errors import exits_as_errors
from harness.jit.types import Array
from harness.methods.classes.features import Features
from harness.methods.classes.learning import learn, lesson_of
from harness.study.course import Course

# The features of surroundings are large, so a pass over the photos measures only so many.
_MOST_MEASURED = 4

Learner = tuple[Cell, int]  # With its seed.


class Teacher:
    """It remembers its rules, and cells that differ only after the rule share theirs."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self._rules: dict[str, list[Rule | Exception]] = {}
        # Those of the latest detector alone, since they are large.
        self._examples: dict[str, list[Array | Exception]] = {}

    def on_all_photos(self) -> Teacher:
        """One whose only rule learns from every photo. It need not measure them again."""
        teacher = Teacher(self.course.on_all_photos())
        teacher._examples = self._examples
        return teacher

    def teach(self, runs: Iterable[Run], workers: Workers) -> None:
        learners = {
            _key(cell, seed): (cell, seed)
            for cell, seed, _ in runs
            if isinstance(cell, Cell) and cell.learns
        }
        if self._crash_in_teaching(learners, workers):
            # One at a time, to see which is to blame.
            for key, learner in learners.items():
                if crash := self._crash_in_teaching({key: learner}, workers):
                    self._rules[key] = [crash] * len(self.course.teachers)

    def _crash_in_teaching(
        self, learners: dict[str, Learner], workers: Workers
    ) -> Exception | None:
        try:
            self._teach_together(learners, workers)
        except Exception as error:
            if not killed_a_worker(error):
                raise
            return crash_of(error, "while it learnt")
        return None

    def _teach_together(self, learners: dict[str, Learner], workers: Workers) -> None:
        waiting = {
            key: each for key, each in learners.items() if key not in self._rules
        }
        if not waiting:
            return
        by_features: dict[str, list[Learner]] = defaultdict(list)
        with workers.started():
            for key, (cell, seed) in waiting.items():
                if cell.is_fitted:
                    self._rules[key] = self._fit(cell, seed, workers)
                else:
                    by_features[Features.of(cell).key].append((cell, seed))
            for groups in filter(None, _in_passes(by_features.values())):
                self._teach_in_one_pass(groups, workers)

    def rules(self, cell: Cell, seed: int) -> list[Rule | Exception]:
        """One for each of the course's sets of photos, or why it could not be learnt."""
        return self._rules[_key(cell, seed)]

    def with_rule(self, run: Run, image: int) -> Run:
        """The run with the rule that has not seen this image, if it needs one."""
        cell = run.predictor
        if not (isinstance(cell, Cell) and cell.learns):
            return run
        return run._replace(
            rule=self.rules(cell, run.seed)[self.course.rule_of_image[image]]
        )

    def _fit(self, cell: Cell, seed: int, workers: Workers) -> list[Rule | Exception]:
        key = _key(cell, seed)
        if key not in self._examples:
            self._examples = {key: examples_by_photo(self.course, cell, seed, workers)}
        return fitted_rules(self.course, self._examples[key], cell, seed)

    def _teach_in_one_pass(self, groups: list[list[Learner]], workers: Workers) -> None:
        course = self.course
        drawn = draw_sample(course, list(map(_features, groups)), workers)
        rows = [np.flatnonzero(np.isin(drawn.photos, each)) for each in course.teachers]
        found = iter(Parallel(batch_size=1)(self._tasks(groups, drawn, rows)))
        for group in groups:
            by_set = list(islice(found, len(rows)))
            for learner, rules in zip(group, zip(*by_set, strict=True), strict=True):
                self._rules[_key(*learner)] = list(rules)

    def _tasks(
        self, groups: list[list[Learner]], drawn: Drawn, rows: list[Array]
    ) -> Iterator[Any]:
        classes = self.course.classes
        for group in groups:
            source = drawn.source_of(_features(group))
            for own in rows:
                # joblib would scatter arguments over a cluster, to be lost with a worker.
                task = partial(
                    _learn_all, group, source, own, drawn.labels, drawn.rates, classes
                )
                yield delayed(task)()


def _key(cell: Cell, seed: int) -> str:
    if cell.is_fitted:
        return json.dumps(lesson_key(cell, seed), default=str)
    method = cell.algorithm.method
    params = json.loads(cell.keys["params"])
    own = {
        name: value
        for name, value in params.items()
        if name not in method.family.parameters and not name.startswith("change.")
    }
    used_seed = seed if "seed" in method.parameters else None
    return json.dumps([cell.keys | {"params": own}, used_seed])


def _features(group: Sequence[Learner]) -> Features:
    cell, _ = group[0]
    return Features.of(cell)


def _in_passes(groups: Collection[list[Learner]]) -> Iterator[list[list[Learner]]]:
    """The slowest come first, so that no worker is left alone with one at the end."""
    plain = [each for each in groups if _features(each).need_no_neighbours]
    measured = [each for each in groups if not _features(each).need_no_neighbours]
    yield measured[:_MOST_MEASURED] + plain
    for first in range(_MOST_MEASURED, len(measured), _MOST_MEASURED):
        yield measured[first : first + _MOST_MEASURED]


def _learn_all(
    learners: Sequence[Learner],
    source: Array | Exception,
    rows: Array,
    labels: Array,
    rates: Array,
    classes: Classes,
) -> list[Rule | Exception]:
    try:
        # Here, so that a user's space that crashes takes only a worker with it.
        with exits_as_errors():
            planes = planes_from(source, _features(learners))
    except Exception as error:
        return [error] * len(learners)
    lesson = lesson_of(planes, labels, rows, rates, classes)
    rules: list[Rule | Exception] = []
    for cell, seed in learners:
        try:
            with exits_as_errors():
                rules.append(learn(cell, lesson, seed))
        except Exception as error:  # Its trials will report it.
            rules.append(error)
    return rules
