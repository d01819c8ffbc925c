"""The answer in plain words: what to use, what to expect of it, and how sure that is."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from harness.core.family import FEWEST_IMAGES
from harness.core.registry import NONE
from harness.core.words import counted, listed, number
from harness.results.rules_in_words import described, how_to_ship, simpler_rules
from harness.results.statistics.intervals import clip_difference
from harness.results.statistics.paired import joint_margins

if TYPE_CHECKING:
    from harness.results.results import Results

# A winner is near chance until it has come this share of the way from a baseline to perfect.
_CLEAR_OF_CHANCE = 0.15


@dataclass(frozen=True)
class Answer:
    headline: str
    details: list[str] = field(default_factory=list)
    python: str = ""


class StatedScore(NamedTuple):
    """The score that the headline gives."""

    name: str
    value: float
    low: float
    high: float
    is_held_out: bool

    def __str__(self) -> str:
        words = f"{self.name} {number(self.value)}"
        if pd.isna(self.low):
            return words
        return f"{words} (95% interval {number(self.low)} to {number(self.high)})"


def answer(results: Results, family: str) -> Answer:
    if results.cells(family).empty:
        return Answer(f"No cell for {family} could be scored on every photo.")
    if not results.names_winner(family):
        return _no_winner(results, family)
    by, images = results.rankings[family]["by"], len(results.images)
    python = results.models.get(family, {}).get("python", "")
    has_rules = "simpler" in results.models.get(family, {})
    shipping = list(how_to_ship(results, family)) if has_rules else []
    if images < FEWEST_IMAGES and len(results.cells(family)) > 1:
        return Answer(
            f"With {counted(images, 'photo')}, there are too few to name a winner for "
            f"{family}: that takes at least {FEWEST_IMAGES}.",
            [
                f"The table orders the cells by {by} on these photos only.",
                *_about(results, by),
                *(
                    [f"The first is {described(results.models[family])}."]
                    if has_rules
                    else []
                ),
                *shipping,
            ],
            python,
        )
    stated = get_stated_score(results, family)
    warning = _near_chance(results, family, stated)
    details = [
        *(simpler_rules(results, family) if has_rules else ()),
        *shipping,
        *_about(results, stated.name),
        *_whose_score(results, family, stated),
        *_equals(results, family),
        *_gains(results, family),
        *_other_baselines(results, family),
    ]
    if results.is_timed:
        milliseconds = 1000 * results.best(family)["seconds"]
        details.append(f"It takes {milliseconds:.1f} ms a photo on one core.")
    headline = warning or _headline(results, family, stated)
    if reason := results.rankings[family].get("why_no_interval"):
        headline += f" There is no interval: {reason}."
    return Answer(headline, details, python)


def _no_winner(results: Results, family: str) -> Answer:
    if results.manifest["data"]["has_truth"]:
        headline = (
            f"None of these scores judges {family} by the truth, so there is no winner."
        )
    else:
        headline = (
            f"Without truth there is no winner for {family}. To choose one, label a few "
            "photos and give --truth DIR."
        )
    details = ["The report shows the cells side by side, to compare by eye."]
    if family in results.rankings:
        by = results.rankings[family]["by"]
        details += [f"They are in order of {by}.", *_about(results, by)]
    return Answer(headline, details)


def get_stated_score(results: Results, family: str) -> StatedScore:
    tuned, best, by = (
        results.tuned(family),
        results.best(family),
        results.rankings[family]["by"],
    )
    chose_something = tuned is not None and (
        tuned["tried"] > 1 or pd.notna(tuned["threshold"]) or results.learns(family)
    )
    if tuned is not None and chose_something:
        interval = tuned["held_out_low"], tuned["held_out_high"]
        return StatedScore(
            tuned["score"], tuned["held_out"], *interval, is_held_out=True
        )
    interval = best.get(f"{by}_low"), best.get(f"{by}_high")
    return StatedScore(by, best[by], *interval, is_held_out=False)


def hide_conflicting_interval(
    results: Results, family: str, rows: pd.DataFrame, prefix: str
) -> pd.DataFrame:
    """Blank the best configuration's interval in `rows`, unless it is the headline's.

    It was selected on these images, so its own interval would be too optimistic.
    """
    columns = [f"{prefix}low", f"{prefix}high"]
    if not results.names_winner(family) or columns[0] not in rows:
        return rows
    stated = get_stated_score(results, family)
    if not stated.is_held_out:
        return rows
    is_stated = np.isclose(rows[columns], [stated.low, stated.high], atol=5e-5).all(
        axis=1
    )
    rows = rows.copy()
    rows.loc[(rows["cell"] == results.best(family)["cell"]) & ~is_stated, columns] = (
        np.nan
    )
    return rows


def _headline(results: Results, family: str, stated: StatedScore) -> str:
    cell, by = results.best(family)["cell"], results.rankings[family]["by"]
    photos = counted(len(results.images), "photo")
    saved = results.models.get(family, {})
    name = described(saved) if "words" in saved else cell
    is_scribbles = results.manifest["data"].get("is_scribbles")
    scribbled = "only the scribbled pixels of " if is_scribbles else ""
    if len(results.cells(family)) == 1:
        where = photos
        if results.learns(family) or "file" in saved:
            where = "photos that it has not seen"
        elif stated.is_held_out:
            where = f"{photos}, each at a threshold that was chosen without it"
        return f"{name} scores {stated} on {scribbled}{where}."
    if results.scores[by]["needs_truth"]:
        winner = f"The best for {family} is {name}"
    else:
        winner = f"By {by}, which uses no truth, the first for {family} is {cell}"
    leaders = results.leaders(family)
    others = [each for each in leaders.equals if each != cell] if leaders else []
    if others:
        winner += f", though {counted(len(others), 'other cell')} could be as good"
    if stated.is_held_out and not results.rankings[family].get("why_no_interval"):
        return f"{winner}. On new photos like these, expect {stated}."
    where = "held-out images" if stated.is_held_out else f"these {photos}"
    return f"{winner}. It scores {stated} on {scribbled}{where}."


def _near_chance(results: Results, family: str, stated: StatedScore) -> str | None:
    """The headline for a winner that ignores the photo, or does little better than that."""
    score, declared = (
        results.scores[stated.name],
        results.manifest["families"].get(family),
    )
    cells = pd.concat([results.cells(family), results.baselines_of(family)])
    if not score["needs_truth"] or not declared or stated.name not in cells:
        return None
    blind = cells[cells["algorithm"].isin(declared["baselines"])].dropna(
        subset=stated.name
    )
    if blind.empty:
        return None
    sign, cell = results.sign(stated.name), results.best(family)["cell"]
    baseline = blind.iloc[(sign * blind[stated.name]).argmax()]
    lead = sign * (stated.value - baseline[stated.name])
    room = (
        0 if score["perfect"] is None else abs(score["perfect"] - baseline[stated.name])
    )
    is_blind = cell in set(blind["cell"])
    if not is_blind and lead > _CLEAR_OF_CHANCE * room:
        return None
    if is_blind:
        finding = f"The best for {family} is {cell}, which ignores the photo. It scores {stated}."
    else:
        finding = (
            f"The best for {family}, {cell}, is near chance: it scores {stated}, and "
            f"{baseline['cell']}, which ignores the photo, scores "
            f"{number(baseline[stated.name])}."
        )
    return (
        f"{finding} {declared['advice']} See how the truth is read with harness check."
    )


def _about(results: Results, score: str) -> list[str]:
    about = results.scores[score]["about"]
    return [f"{score}: {about}"] if about else []


def _whose_score(results: Results, family: str, stated: StatedScore) -> Iterator[str]:
    tuned, by = results.tuned(family), results.rankings[family]["by"]
    photos = counted(len(results.images), "photo")
    if results.learns(family):
        yield from _how_it_learnt(results, family, stated)
        return
    if stated.is_held_out and tuned is not None:
        chosen = ["the cell"] if tuned["tried"] > 1 else []
        chosen += ["the threshold"] if pd.notna(tuned["threshold"]) else []
        yield (
            "That score is for the way of choosing, and not for one cell. "
            f"We chose {' and '.join(chosen)} "
            f"{tuned['chosen']}, and scored each photo with a choice made without it. "
            f"The tables give each cell's own {by} on all {photos}, which flatters the first."
        )
    elif len(results.cells(family)) > 1 and results.is_timed:
        yield (
            "The same photos chose it and scored it, "
            "so expect a slightly worse score on new ones."
        )
    saved = results.models.get(family)
    if saved and saved["model"]["score"] is not None:
        yield _what_is_saved(results, family)


def _what_is_saved(results: Results, family: str) -> str:
    saved, photos = results.models[family], counted(len(results.images), "photo")
    model, at = saved["model"], ""
    level = model["params"].get("algorithm.threshold")
    level_of_cell = json.loads(results.best(family)["params"]).get("threshold")
    if model["threshold"] is not None:
        unit = " of each map's maximum" if model["relative"] else ""
        at = f" at the threshold {model['threshold']:.4g}{unit}"
    elif level not in (None, level_of_cell):
        at = f" at its best level, threshold={level:g}"
    if "file" not in saved:
        return (
            f"The saved model is this cell{at}. It scores {model['score_name']} "
            f"{number(model['score'])} on these {photos}."
        )
    split = results.manifest["config"]["tune"]["split"]
    teachers = f"the split {split}" if split else f"all {photos}"
    return (
        "Each photo was scored by weights that were fitted without it. "
        f"The saved model is this cell{at}, fitted to {teachers}."
    )


def _how_it_learnt(results: Results, family: str, stated: StatedScore) -> Iterator[str]:
    tuned, photos = results.tuned(family), counted(len(results.images), "photo")
    if tuned is None:
        yield "Each photo was scored by a rule that was learnt without it."
    else:
        chosen = "learnt and chosen" if tuned["tried"] > 1 else "learnt"
        yield (
            f"Each photo was scored by a rule that was {chosen} without it, {tuned['chosen']}."
        )
        if pd.notna(stated.low):
            yield "The interval is for the score on as many new photos."
    if family in results.models:
        yield f"The saved model is this cell, learnt again from all {photos}."


def _other_baselines(results: Results, family: str) -> Iterator[str]:
    """Those that do look at the photo."""
    by, baselines = results.rankings[family]["by"], results.baselines_of(family)
    for baseline in baselines[baselines["space"] != NONE].to_dict("records"):
        yield (
            f"The baseline {baseline['algorithm']} scores {by} {number(baseline[by])}, in "
            f"{baseline['space']}, its best space. It does not compete, since it finds every "
            "class in every photo, even an empty one."
        )


def _equals(results: Results, family: str) -> Iterator[str]:
    leaders, cell = results.leaders(family), results.best(family)["cell"]
    if leaders is None:
        return
    others = [each for each in leaders.equals if each != cell]
    if cell not in leaders.equals:
        yield f"On these photos {leaders.rival_of(cell)} beats it."
    elif others:
        yield f"These cannot be told from it: {listed(others)}."
    else:
        second = leaders.table().iloc[0]
        yield (
            f"Every other cell is beaten. It leads the next, {second['cell']}, by "
            f"{number(second['gap'])} ({number(second['low'])} to {number(second['high'])})."
        )


def _gains(results: Results, family: str) -> Iterator[str]:
    controls = results.extras.get("controls")
    if controls is None:
        return
    leaders, cell = results.leaders(family), results.best(family)["cell"]
    of_family = controls[controls["finds"] == family]
    for (role, control), rows in of_family.groupby(["role", "cell"], sort=False):
        gain = rows["gain"].mean()
        if leaders and leaders.speaks_for(cell, str(control)):
            margin = leaders.margin(cell, str(control))
        else:
            margin = joint_margins(rows[["gain"]].to_numpy(), results.groups)[0]
        # A loss is given as a size too, so that no sign needs reading.
        size, way = (gain, "better") if gain >= 0 else (-gain, "worse")
        score = rows["score"].iloc[0]
        low, high = clip_difference(size, margin, results.get_max_difference(score))
        yield (
            f"Against the same in {role} ({control}), its {score} is "
            f"{number(size)} {way} ({number(low)} to {number(high)})."
        )
