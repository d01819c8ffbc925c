"""Which cells and photos a report's viewer shows. Their pictures are stored with the results."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from harness.core.words import number
from harness.engine.batch import Run
from harness.engine.schedule import Schedule
from harness.engine.workers import Workers
from harness.results.charts import varied_leaders
from harness.results.layers import Layer, Shown, layers_of, size_of, within_size
from harness.results.results import EXAMPLE_COLUMNS, Results
from harness.results.winners import decision_for, threshold_scorer

_FIRST_IN_RANK, _CELLS_WITH_A_WINNER, _CELLS_TO_JUDGE_BY_EYE = 4, 6, 18
_FEWEST_PHOTOS, _MOST_PHOTOS = 2, 12
# Of all families together. The page then stays under 5 MB, and is soon made.
_MOST_BYTES, _MOST_PIXELS = 2_600_000, 40_000_000


def make_examples(
    results: Results, schedule: Schedule, workers: Workers
) -> pd.DataFrame:
    """The layers of each family's most telling photos, for as long as there is room."""
    families = [each for each in results.families if len(results.cells(each))]
    rows = [
        (family, image, *layer)
        for family in families
        for image, layers in _of_family(
            results, schedule, workers, family, len(families)
        )
        for layer in layers
    ]
    return pd.DataFrame(rows, columns=EXAMPLE_COLUMNS)


def cells_to_show(results: Results, family: str) -> list[str]:
    """The winner, those next in rank, and then the best of other algorithms and spaces."""
    if not results.names_winner(family):
        return varied_leaders(results, family, _CELLS_TO_JUDGE_BY_EYE)
    first = results.cells(family)["cell"][:_FIRST_IN_RANK]
    names = [results.best(family)["cell"], *first, *varied_leaders(results, family)]
    return list(dict.fromkeys(names))[:_CELLS_WITH_A_WINNER]


def score_of_each_photo(results: Results, family: str) -> str:
    """The ranking score or, if only a whole data set has that, its scorer's for one photo."""
    by = results.rankings[family]["by"]
    scorer = results.scores[by]["scorer"]
    kin = [
        name
        for name, score in results.scores.items()
        if score["scorer"] == scorer and score["about"] and name in results.trials
        if score["role"] != "shown"  # Such a one describes, and does not judge.
    ]
    return by if by in results.trials or not kin else kin[0]


def _of_family(
    results: Results, schedule: Schedule, workers: Workers, family: str, families: int
) -> Iterator[tuple[str, list[Layer]]]:
    plan, names = schedule.plan, cells_to_show(results, family)
    cells = results.cells(family).set_index("cell").loc[names].to_dict("records")
    runs = [Run(plan.predictor_of(cell), plan.seeds[0]) for cell in cells]
    schedule.teach(runs, workers)
    scorer = threshold_scorer(results, plan.scorers, family)
    decisions = [decision_for(results, scorer, name) for name in names]
    roles = _photos_to_show(results, family, names)
    photos = list(roles)

    def task(index: int) -> object:
        scores = results.trials_of(plan.images[index])
        shown = [
            Shown(
                schedule.for_image(run, index),
                decision,
                scores.loc[name].to_dict(),
                _note(results, family, scores.loc[name]),
            )
            for run, decision, name in zip(runs, decisions, names, strict=True)
        ]
        return delayed(layers_of)(
            workers.loader(plan.dataset.items[index]),
            shown,
            plan.scorers,
            scorer,
            role=roles[index],
            with_overlay=index == photos[0],
            with_features=plan.study.feature_maps,
        )

    pixels = np.mean([plan.survey.items[index].pixels for index in photos])
    most_bytes = _MOST_BYTES / families
    with workers.started():
        made = Parallel()(map(task, photos[:_FEWEST_PHOTOS]))
        size = np.mean(list(map(size_of, made)))
        room = int(min(most_bytes / size, _MOST_PIXELS / pixels / families))
        made += Parallel()(map(task, photos[_FEWEST_PHOTOS:room]))
    used = 0
    for place, (index, layers) in enumerate(zip(photos, made, strict=False)):
        layers = within_size(layers, most_bytes / _FEWEST_PHOTOS)
        used += size_of(layers)
        if place < _FEWEST_PHOTOS or used <= most_bytes:
            yield plan.images[index], layers


def _photos_to_show(results: Results, family: str, cells: list[str]) -> dict[int, str]:
    """The most telling first, each with the reason, if there is one."""
    count = len(results.images)
    spread = np.linspace(0, count - 1, min(count, _MOST_PHOTOS)).round().astype(int)
    wanted = [(spread[len(spread) // 2], "")]
    if results.names_winner(family) and count > 1:
        wanted = list(_telling_photos(results, family, cells))
    roles: dict[int, str] = {}
    for index, role in [*wanted, *((index, "") for index in spread)]:
        roles.setdefault(int(index), role)
    return dict(list(roles.items())[:_MOST_PHOTOS])


def _telling_photos(
    results: Results, family: str, cells: list[str]
) -> Iterator[tuple[int, str]]:
    score = score_of_each_photo(results, family)
    merit = results.sign(score) * results.per_image(score)[cells].fillna(0).to_numpy()
    worst_first = np.argsort(merit[:, 0], kind="stable")
    most_apart = [
        (int(abs(merit[:, one] - merit[:, other]).argmax()), "two leaders differ most")
        for one, other in combinations(range(len(cells)), 2)
    ]
    yield worst_first[len(worst_first) // 2], "the first cell's median photo"
    yield worst_first[0], "the first cell's worst photo"
    yield from most_apart[:1]
    yield worst_first[1], "the first cell's second worst photo"
    yield worst_first[-1], "the first cell's best photo"
    yield from most_apart[1:]
    for own in merit.T[1:]:
        yield int(own.argmin()), "a leader's worst photo"


def _note(results: Results, family: str, scores: pd.Series) -> str:
    names = results.shown_scores(family, most=0)
    if family in results.rankings:
        names[0] = score_of_each_photo(results, family)
    notes = []
    for name in names:
        if pd.notna(value := scores.get(name)):
            is_count = results.scores[name]["role"] == "beside"
            notes.append(f"{name} {f'{value:,.0f}' if is_count else number(value)}")
    return ", ".join(notes)
