"""The results of one study: all that a report is made from."""

import html
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from harness.core.classes import Classes
from harness.core.family import FEWEST_IMAGES
from harness.core.parameters import checked
from harness.errors import UsageError
from harness.jit.types import Array
from harness.results.answer import answer
from harness.results.model import Model, Role
from harness.results.model_loading import add_read_options, model_from_bytes
from harness.results.selection import ANY_METHOD
from harness.results.statistics.leaders import Leaders, find_leaders
from harness.study.plan import KEYS

EXAMPLE_COLUMNS = ["finds", "image", "cell", "title", "note", "webp", "thresholds"]
_ROWS_SHOWN = 10


@dataclass(repr=False, eq=False)
class Results:
    """What a run found. In a notebook it shows its answer and its ranking.

    Attributes
    ----------
    summary : DataFrame
        A row for each cell, the best of each family first.
    trials : DataFrame
        A row for each image, cell and seed, in that order.
    baselines : DataFrame
        Rows like the summary's, for the methods that a winner should beat.
    extras : dict of str to DataFrame
        ``images``, with each one's group, and any of ``tuning``, ``leaders``,
        ``controls``, ``claims`` and their ``comparisons``.
    manifest : dict
        The config, the data's digest, the signatures and the library versions.

    Examples
    --------
    >>> import harness
    >>> scene = harness.staged_scene(0)
    >>> results = harness.sweep(
    ...     scene.pixels, scene.truths[0].labels, space=["rgb", "gray"], full_output=True
    ... )
    >>> results.best("edges")["cell"]
    'sobel rgb euclidean'
    >>> results.model().predict(scene.pixels).dtype
    dtype('bool')
    """

    manifest: dict[str, Any]
    trials: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame  # Each cell's mean tally for each scorer.
    counts: pd.DataFrame  # Each trial's tally, for the scorers that keep them.
    baselines: pd.DataFrame
    # What stands in for each image's own value of a data-set score.
    terms: pd.DataFrame
    extras: dict[str, pd.DataFrame] = field(default_factory=dict)
    # By family, as model.json has them.
    models: dict[str, Any] = field(default_factory=dict)
    # Those of models that have learnt, by their paths in the folder.
    model_files: dict[str, bytes] = field(default_factory=dict)
    examples: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=EXAMPLE_COLUMNS)
    )
    charts: list[dict[str, Any]] = field(default_factory=list)
    _remembered: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def name(self) -> str:
        return str(self.manifest["config"]["name"])

    @property
    def rankings(self) -> dict[str, dict[str, Any]]:
        return self.manifest["rankings"]

    @property
    def scores(self) -> dict[str, dict[str, Any]]:
        """What each score's scorer declared about it."""
        return self.manifest["scores"]

    @property
    def families(self) -> list[str]:
        return list(self.summary["finds"].unique())

    @cached_property
    def images(self) -> list[str]:
        return list(self.trials["image"].unique())

    @cached_property
    def groups(self) -> Array:
        """Each image's group. Results before format 3 took the images as independent."""
        table = self.extras.get("images")
        return (
            np.arange(len(self.images)) if table is None else table["group"].to_numpy()
        )

    @property
    def is_timed(self) -> bool:
        """Saved predictions come with no time."""
        return not self.manifest["config"].get("predictions")

    @property
    def classes(self) -> Classes | None:
        stored = self.manifest["data"].get("classes")
        return Classes.from_json(stored) if stored else None

    def learns(self, family: str) -> bool:
        """Whether its cells are rules, whose scores are all held out."""
        return self.is_timed and self.manifest["families"].get(family, {}).get(
            "learns", False
        )

    def names_winner(self, family: str) -> bool:
        return self.rankings.get(family, {}).get("names_winner", False)

    def cells(self, family: str) -> pd.DataFrame:
        """A family's cells that ran on every image, unchanged if any did, best first."""
        return self.summary.iloc[self._places_of_cells(family)]

    def _places_of_cells(self, family: str) -> np.ndarray:
        """In NumPy, since a report asks hundreds of times and the summary is wide."""
        finds, status, change = (
            self.summary[name].to_numpy() for name in ("finds", "status", "change")
        )
        ran = np.flatnonzero((finds == family) & (status == "ok"))
        return ran[change[ran] == min(change[ran], default="")]

    def baselines_of(self, family: str) -> pd.DataFrame:
        """Each in its best space, if it has one."""
        baselines = self.baselines
        own = baselines[(baselines["finds"] == family) & (baselines["status"] == "ok")]
        by = self.rankings.get(family, {}).get("by", "")
        if by not in own or own["algorithm"].is_unique:
            return own
        best_first = own.sort_values(by, ascending=self.sign(by) < 0, kind="stable")
        return best_first.drop_duplicates("algorithm")

    def tuned(self, family: str) -> pd.Series | None:
        """The held-out result of choosing among all the family's cells, if there is one."""
        table = self.extras.get("tuning")
        if table is None:
            return None
        finds, method = table["finds"].to_numpy(), table["method"].to_numpy()
        places = np.flatnonzero((finds == family) & (method == ANY_METHOD))
        return table.iloc[places[0]] if len(places) else None

    def best(self, family: str) -> pd.Series:
        """The summary's row of the cell that was chosen, or else of the first in rank."""
        places, tuned = self._places_of_cells(family), self.tuned(family)
        if tuned is not None:
            places = places[self.summary["cell"].to_numpy()[places] == tuned["cell"]]
        return self.summary.iloc[places[0]]

    def model(self, finds: str | None = None, rule: Role = "winner") -> Model:
        """The winner, ready for new photos. Where several families have one, name it.

        For classes, `rule` may ask for the simplest of its equals, or the best threshold.
        """
        checked("--rule", rule, Role)
        families = [family for family in self.models if finds in (None, family)]
        if len(families) > 1:
            raise UsageError(
                f"This run has a model for each of {' and '.join(families)}. "
                f"Choose with --finds {families[0]}, or finds='{families[0]}' in Python."
            )
        if not families and finds == "classes":
            raise UsageError(
                "This run learnt no classes. Run it again with data.truth=classes, or name a "
                "classifier, as in algorithm=logistic."
            )
        if not families:
            raise UsageError(
                f"This run chose no cell for {finds or 'anything'}, which takes truth and "
                "cells of ours. Name one, as in space=lab algorithm=kmeans."
            )
        saved = self.models[families[0]]
        if rule != "winner":
            saved = saved.get("simpler", {}).get(rule)
        if saved is None:
            raise UsageError(
                f"This run has no rule '{rule}'. Add algorithm=threshold to it."
            )
        if "file" in saved:
            model = model_from_bytes(self.model_files[saved["file"]], saved["file"])
        else:
            model = Model(**saved["model"])
        return add_read_options(model, self.manifest)

    def has_per_image(self, score: str) -> bool:
        return score in self.trials or score in set(self.terms["score"])

    def per_image(self, score: str) -> pd.DataFrame:
        """A score with a row for each image and a column for each cell, averaged over seeds.

        For a data-set score such as ODS, these are terms whose mean is the score.
        """
        if ("per image", score) not in self._remembered:
            if score in self.trials:
                values = self._by_seed(score).mean(axis=2)
                table = pd.DataFrame(values, self.images, self._planned)
            else:
                rows = self.terms[self.terms["score"] == score]
                terms = dict(zip(rows["cell"], rows["terms"], strict=True))
                table = pd.DataFrame(terms, self.images).reindex(columns=self._planned)
            self._remembered["per image", score] = table
        return self._remembered["per image", score].copy(deep=False)

    def first_seed(self, score: str) -> pd.DataFrame:
        """As `per_image`, for a column of the trials, with the first seed alone."""
        return pd.DataFrame(self._by_seed(score)[:, :, 0], self.images, self._planned)

    def sign(self, score: str) -> int:
        """−1 for a score of which less is better, and else 1."""
        return -1 if self.scores.get(score, {}).get("lower_is_better") else 1

    def get_max_difference(self, score: str) -> float:
        """Return how far two values of a score can differ, which is infinite if unknown."""
        declaration = self.scores.get(score, {})
        if declaration.get("perfect") is None or declaration["lower_is_better"]:
            return np.inf
        return float(declaration["perfect"] - min(0, self.summary[score].min()))

    def merit(self, family: str, score: str | None = None) -> pd.DataFrame:
        """By default the ranking score, for the family's cells, signed so that more is better."""
        score = score or self.rankings[family]["by"]
        merit = self.sign(score) * self.per_image(score)[self.cells(family)["cell"]]
        return merit.dropna(axis=1)

    def leaders(self, family: str) -> Leaders | None:
        """Which cells could be the best. None where the results cannot say."""
        if ("leaders", family) not in self._remembered:
            can_say = (
                self.names_winner(family)
                and len(self.images) >= FEWEST_IMAGES
                and self.groups.max() > 0
                and self.has_per_image(self.rankings[family]["by"])
                and self.merit(family).shape[1] > 1
            )
            found = None
            if can_say:
                limit = self.get_max_difference(self.rankings[family]["by"])
                found = find_leaders(self.merit(family), self.groups, limit)
            self._remembered["leaders", family] = found
        return self._remembered["leaders", family]

    def trials_of(self, image: str) -> pd.DataFrame:
        """One image's trials with the first seed, by cell."""
        rows = self.trials[self.trials["image"] == image]
        seeds = len(rows) // len(self.summary)
        return rows[::seeds].set_axis(self._planned)

    def tallies(self, scorer: str) -> dict[str, Array]:
        rows = self.curves[self.curves["scorer"] == scorer]
        return dict(zip(rows["cell"], rows["tally"], strict=True))

    def shown_scores(self, family: str, most: int | None = None) -> list[str]:
        """The ranking score, at most so many others, and those that must stand beside it."""
        if ("present", family) not in self._remembered:
            has_any = self.cells(family).notna().any()
            self._remembered["present", family] = [
                name
                for name, score in self.scores.items()
                if score["role"] != "detail" and has_any.get(name, False)
            ]
        present = self._remembered["present", family]
        first = [self.rankings[family]["by"]] if family in self.rankings else []
        ordered = list(dict.fromkeys(first + present))
        beside = [name for name in present if self.scores[name]["role"] == "beside"]
        return list(
            dict.fromkeys(ordered[: None if most is None else most + 1] + beside)
        )

    def headlines(self) -> dict[str, float]:
        """The score of each family's headline, and the count of each verdict."""
        numbers = {}
        for family in filter(self.names_winner, self.rankings):
            tuned, by = self.tuned(family), self.rankings[family]["by"]
            score = self.best(family)[by] if tuned is None else tuned["held_out"]
            numbers[family] = round(float(score), 4)
        if "claims" in self.extras:
            verdicts = self.extras["claims"]["verdict"]
            for verdict in ("holds", "fails", "unclear"):
                numbers[verdict] = int((verdicts == verdict).sum())
        return numbers

    def __repr__(self) -> str:
        return "\n\n".join(
            f"{headline}\n{table.to_string(index=False, float_format='{:.3f}'.format)}"
            for headline, table in self._overview()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p><strong>{html.escape(headline)}</strong></p>"
            + table.to_html(index=False, float_format="{:.3f}".format, border=0)
            for headline, table in self._overview()
        )

    def _overview(self) -> list[tuple[str, pd.DataFrame]]:
        return [
            (
                answer(self, family).headline,
                self.cells(family)[["rank", "cell", *self.shown_scores(family, 5)]][
                    :_ROWS_SHOWN
                ],
            )
            for family in self.families
        ]

    def _by_seed(self, score: str) -> Array:
        values = self.trials[score].to_numpy(float)
        return np.reshape(values, (len(self.images), len(self.summary), -1))

    @cached_property
    def _planned(self) -> pd.Index:
        """The cells' names in the order of the trials."""
        of_one_image = self.trials[: len(self.trials) // len(self.images)]
        keys = of_one_image[KEYS].drop_duplicates()
        return pd.Index(keys.merge(self.summary[[*KEYS, "cell"]], how="left")["cell"])
