"""The tables of a family's cells."""

from typing import Any

import pandas as pd

from harness.core.registry import AXES, NONE
from harness.report.tables import Table, intervals
from harness.results.answer import hide_conflicting_interval
from harness.results.results import Results

_IN_WORDS = {"held_out": "held out", "in_sample": "on all photos"}


def ranking_table(results: Results, family: str) -> Table:
    """All cells, those with each change to the photos together, and then the baselines."""
    summary, baselines = results.summary, results.baselines_of(family)
    scored = summary[(summary["finds"] == family) & (summary["status"] == "ok")]
    cells = pd.concat(
        [scored.sort_values("change", kind="stable"), baselines], ignore_index=True
    )
    scores = results.shown_scores(family)
    frame = cells[["rank", "cell", *scores]].copy()
    by = results.rankings.get(family, {}).get("by")
    if f"{by}_seed_sd" in cells and cells[f"{by}_seed_sd"].max() > 1e-9:
        frame.insert(3, "seed sd", cells[f"{by}_seed_sd"])
    if f"{by}_low" in cells and cells[f"{by}_low"].notna().any():
        shown = hide_conflicting_interval(results, family, cells, f"{by}_")
        frame.insert(3, "95% interval", intervals(shown, f"{by}_"))
    if results.is_timed:
        frame["ms"] = 1000 * cells["seconds"]
    if not results.names_winner(family):
        frame = frame.drop(columns="rank")
    axes = [
        axis
        for axis in (*AXES, "change")
        if scored[axis].nunique() > 1 and results.is_timed
    ]
    counts = [name for name in scores if results.scores[name]["role"] == "beside"]
    return Table(
        f"{family}_ranking",
        "All cells",
        _ranking_caption(results, family, is_changed="change" in axes),
        frame.join(cells[axes].replace(NONE, "")),
        pinned=len(baselines),
        scores=tuple(scores),
        rising=(
            "rank",
            "ms",
            "seed sd",
            *(each for each in scores if results.sign(each) < 0),
        ),
        filters=tuple(axes),
        decimals={"ms": 1} | dict.fromkeys(counts, 0),
        for_papers=frame,
    )


def _ranking_caption(results: Results, family: str, is_changed: bool) -> str:
    by, baselines = (
        results.rankings.get(family, {}).get("by"),
        results.baselines_of(family),
    )
    sentences = []
    if results.is_timed:
        sentences.append(
            "A cell is one algorithm, space and distance, with their parameters."
        )
    if results.names_winner(family):
        order = "less" if results.rankings[family]["lower_is_better"] else "more"
        photos = (
            "photos that each rule has not seen"
            if results.learns(family)
            else "all photos"
        )
        sentences.append(
            f"They are ranked by {by} on {photos}, of which {order} is better."
        )
    else:
        sentences += [f"They are in order of {by}."] if by else []
        sentences.append("Without truth they have no rank: compare them by eye.")
    if results.tuned(family) is not None:
        sentences.append("For the best one's interval, see the held-out score above.")
    if is_changed:
        sentences.append(
            "Each change to the photos has a ranking of its own, with the thresholds and "
            "models of the unchanged photos."
        )
    if len(baselines):
        blind = " that ignore the photo" if (baselines["space"] == NONE).all() else ""
        sentences.append(f"The last rows are baselines{blind}.")
    if results.is_timed:
        sentences.append(
            "ms is one core's time for a photo, with no work shared between cells."
        )
    return " ".join(sentences)


def sheet_table(sheet: dict[str, Any]) -> Table:
    """`sheet` has the fields of a `Sheet`, and the family that it is about."""
    frame = pd.DataFrame(sheet["columns"]).dropna(axis=1, how="all")
    return Table(
        f"{sheet['finds']}_{sheet['name']}",
        sheet["title"],
        sheet["caption"],
        frame,
        scores=tuple(frame.columns),
    )


def leaders_table(results: Results, family: str) -> Table | None:
    leaders = results.leaders(family)
    if leaders is None:
        return None
    rows = leaders.table()
    frame = rows[["cell", "gap"]].assign(interval=intervals(rows))
    frame["could be the best"] = rows["could_be_best"].map({True: "yes", False: "no"})
    frame["behind"] = rows["behind"]
    caption = (
        f"Each cell's paired gap in {results.rankings[family]['by']}, behind the first cell "
        "or, where only another beats it, behind that one. The intervals allow for all the "
        "comparisons that were made, and a cell could be the best if its own includes 0."
    )
    return Table(
        f"{family}_leaders",
        "Gaps",
        caption,
        frame,
        rising=("gap",),
        filters=("could be the best",),
    )


def tuning_table(results: Results, family: str) -> Table | None:
    """Only where some method had settings to choose from, or another split chose."""
    overall = results.tuned(family)
    if overall is None:
        return None
    rows = results.extras["tuning"]
    rows = rows[rows["finds"] == family]
    methods = rows.drop(overall.name)
    if (methods["tried"] == 1).all() and not results.manifest["config"]["tune"].get(
        "split"
    ):
        return None
    rows = hide_conflicting_interval(results, family, rows, "held_out_")
    frame = rows[["method", "held_out"]].assign(interval=intervals(rows, "held_out_"))
    frame = frame.join(rows[["in_sample", "tried", "threshold", "cell"]])
    caption = (
        f"Each method's {overall['score']} on photos that took no part in choosing its "
        f"settings, which was done {overall['chosen']}. The row 'any' chooses the method too, "
        "and is the headline's score."
    )
    return Table(
        f"{family}_tuning",
        "Held-out scores",
        caption,
        frame.dropna(axis=1, how="all").rename(columns=_IN_WORDS),
        rising=tuple(_IN_WORDS.values()) if results.sign(overall["score"]) < 0 else (),
    )


def left_out_table(results: Results) -> Table | None:
    cells = results.summary[results.summary["status"] != "ok"]
    if cells.empty:
        return None
    frame = cells[["cell", "status", "n", "reason"]].rename(
        columns={"n": "photos scored"}
    )
    caption = "A cell is ranked only if it ran on every photo."
    return Table(
        "left_out", "Skipped and failed cells", caption, frame, filters=("status",)
    )
