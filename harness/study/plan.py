"""A plan: a study's cells, seeds, scorers and data, all checked before any work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from harness.core.cell import Cell
from harness.core.family import FAMILIES
from harness.core.method import Choice
from harness.core.registry import AXES
from harness.data.dataset import Dataset
from harness.data.survey import Survey
from harness.scores.declaration import Scorer, Settled
from harness.study import scoring
from harness.study.course import Course
from harness.study.folds import Folds
from harness.study.groups import Grouping
from harness.study.saved import SavedPredictions
from harness.study.study import Study

Predictor = Cell | SavedPredictions
KEYS = [*AXES, "params"]  # The columns that identify a predictor.


@dataclass(frozen=True)
class Plan:
    study: Study  # With its grid and its scorers' options resolved.
    predictors: list[Predictor]
    baselines: list[Cell]  # They do not compete, and are reported apart.
    seeds: list[int]
    scorers: list[Choice[Scorer]]
    dataset: Dataset
    survey: Survey
    grouping: Grouping
    training: tuple[Dataset, Survey] | None = None  # The split that tune.split names.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    folds: Folds | None = None  # On which the choice of a cell is held out.
    course: Course | None = None  # If any cell learns.
    training_course: Course | None = None  # The same, within the split that chooses.
    why_no_rules: str = ""  # If some would, and cannot.

    @property
    def with_baselines(self) -> list[Predictor]:
        """All that is run: the predictors, their references and then the baselines."""
        return [*self.predictors, *self.references, *self.baselines]

    @cached_property
    def references(self) -> list[Cell]:
        """The unperturbed form of each perturbed configuration, unless the grid has it.

        These select the thresholds, as they would for a deployed model.
        """
        forms = [replace(each, change=()) for each in self._perturbed.values()]
        by_keys = {tuple(each.keys.values()): each for each in forms}
        return [each for keys, each in by_keys.items() if keys not in self._by_keys]

    @cached_property
    def reference_indices(self) -> dict[int, int]:
        """For each perturbed predictor's index, that of its unperturbed form."""
        candidates = [*self.predictors, *self.references]
        indices = {tuple(each.keys.values()): i for i, each in enumerate(candidates)}
        return {
            index: indices[tuple(replace(each, change=()).keys.values())]
            for index, each in self._perturbed.items()
        }

    @property
    def _perturbed(self) -> dict[int, Cell]:
        """Those that have a threshold to select, by index."""
        return {
            index: each
            for index, each in enumerate(self.predictors)
            if isinstance(each, Cell) and each.change and FAMILIES[each.finds].decide
        }

    @property
    def images(self) -> list[str]:
        return [item.name for item in self.dataset.items]

    @property
    def trials(self) -> int:
        return len(self.predictors) * len(self.seeds) * len(self.dataset.items)

    @cached_property
    def ranking_candidates(self) -> dict[str, list[str]]:
        scorers = [each.method for each in self.scorers]
        return {
            family: scoring.ranking_candidates(self.study, scorers, family)
            for family in dict.fromkeys(each.finds for each in self.predictors)
        }

    @property
    def settled(self) -> dict[str, Settled]:
        """By the name of each scorer."""
        saved = [each for each in self.predictors if isinstance(each, SavedPredictions)]
        is_thick = {each.name: each.is_thick for each in saved if each.has_strengths}
        return {
            each.method.name: each.method.settle(
                each.options, is_thick if saved else None
            )
            if each.method.settle
            else Settled(each.options)
            for each in self.scorers
        }

    @property
    def skipped_families(self) -> dict[str, str]:
        """Those that this truth cannot judge, with the reason."""
        truth, skipped = self.survey.truth, {}
        judged = {family for each in self.scorers for family in each.method.judges}
        for family in self.ranking_candidates:
            if FAMILIES[family].needs_classes:
                if self.why_no_rules:
                    skipped[family] = self.why_no_rules
            elif truth.exists and not truth.has_edges and family not in judged:
                skipped[family] = scoring.NO_EDGES
        return skipped

    def on_training_data(self) -> Plan | None:
        if self.training is None:
            return None
        dataset, found = self.training
        return replace(
            self,
            baselines=[],
            dataset=dataset,
            survey=found,
            training=None,
            course=self.training_course,
        )

    def only(self, cells: list[Cell]) -> Plan:
        return replace(self, predictors=list(cells), baselines=[], training=None)

    def predictor_of(self, row: Mapping[str, Any]) -> Predictor:
        """The one that a row of the summary describes."""
        return self._by_keys[tuple(row[key] for key in KEYS)]

    @cached_property
    def _by_keys(self) -> dict[tuple[str, ...], Predictor]:
        return {tuple(each.keys.values()): each for each in self.predictors}
