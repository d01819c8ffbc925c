"""Figures and tables of cost, of sources of variation, and of published figures."""

from typing import Any

import pandas as pd

from harness.core.registry import AXES
from harness.core.words import counted
from harness.report.parts import Plot
from harness.report.plots import plot_of
from harness.report.tables import Table, as_text
from harness.results.results import Results
from harness.results.statistics.explained import rank_correlation, variation_shares
from harness.scores.charts import Chart, Series
from harness.study.reference import FEWEST_TO_CORRELATE, PERCENT, as_score
from harness.study.scoring import SECONDS
from harness.study.selectors import attributes, select_published


def quality_against_time(results: Results, family: str) -> Plot | None:
    cells, by = results.cells(family), results.rankings[family]["by"]
    has_both = results.is_timed and results.names_winner(family) and by != SECONDS.name
    if len(cells) < 2 or not has_both:
        return None
    cells = cells.assign(ms=1000 * cells["seconds"])
    # They come best first, so a cell is on the frontier if all before it are slower.
    frontier = cells[cells["ms"] <= cells["ms"].cummin()][::-1]
    steps = frontier["ms"].repeat(2)[1:], frontier[by].repeat(2)[:-1]
    chart = Chart(
        "quality_time",
        "Quality against time",
        [Series("", *steps, "guide"), *_by_algorithm(cells, "ms", by)],
        x_label="ms a photo, on one core",
        y_label=by,
        caption="The line joins the cells that no faster cell beats.",
        log_x=True,
    )
    return plot_of(chart, family)


def _by_algorithm(cells: pd.DataFrame, x: str, y: str) -> list[Series]:
    return [
        Series(str(algorithm), own[x], own[y], "points", names=list(own["cell"]))
        for algorithm, own in cells.groupby("algorithm", sort=False)
    ]


def variation(results: Results, family: str) -> Table | None:
    by = results.rankings[family]["by"]
    cells = results.cells(family).dropna(subset=by)
    if sum(cells[axis].nunique() > 1 for axis in AXES) < 2:
        return None
    crossings = cells["space"].nunique() * cells["algorithm"].nunique()
    if len(cells.drop_duplicates(["space", "algorithm"])) < crossings / 2:
        return (
            None  # The effect of a space could not be told from that of its algorithms.
        )
    frame = variation_shares(cells, by).rename_axis("choice").reset_index(name="share")
    caption = f"Each choice's share of the variance of {by} between cells."
    return Table(f"{family}_variation", "What matters most", caption, frame)


def prediction_without_truth(results: Results, family: str) -> Table | None:
    cells = results.cells(family)
    blind, sighted = [], []
    for name in results.shown_scores(family):
        score = results.scores[name]
        if (
            name not in results.trials
            or name == SECONDS.name
            or cells[name].isna().any()
        ):
            continue
        if not score["needs_truth"]:
            blind.append(name)
        elif score["perfect"] is not None:  # Those that no trivial answer can satisfy.
            sighted.append(name)
    if len(cells) < 4 or not blind or not sighted:
        return None
    merit = {name: results.merit(family, name) for name in blind + sighted}
    rows = []
    for name in blind:
        first, *others = (
            rank_correlation(merit[name], merit[each], results.groups)
            for each in sighted
        )
        interval = f"{as_text(first.low)} to {as_text(first.high)}"
        rows.append((name, first.mean, interval, *(each.mean for each in others)))
    frame = pd.DataFrame(
        rows, columns=["score", sighted[0], "95% interval", *sighted[1:]]
    )
    return Table(
        f"{family}_without_truth",
        "Do the scores without truth predict those with it?",
        "Spearman's correlation across cells, averaged over images. At 1 a score without "
        "truth orders the cells as the truth does; below 0 it prefers the wrong ones.",
        frame.sort_values(sighted[0], ascending=False),
    )


def beside_reference(results: Results) -> tuple[Table | Plot, ...]:
    reference = results.manifest["config"].get("reference")
    if not reference:
        return ()
    frame, left_out = _theirs_and_ours(results, reference)
    caption = f"{reference.get('source', 'The reference')}. "
    if left_out:
        caption += (
            f"Left out: {counted(left_out, 'figure')} with no one cell and score of this "
            "run to stand beside. "
        )
    shown = frame.drop(columns="algorithm")
    title = "Beside the published figures"
    if (
        len(frame) < FEWEST_TO_CORRELATE
        or frame[["theirs", "ours"]].nunique().min() < 2
    ):
        caption += (
            f"A rank correlation needs {FEWEST_TO_CORRELATE} figures, which are not all "
            "equal on either side."
        )
        return (Table("reference", title, caption, shown),)
    rho = frame["theirs"].rank().corr(frame["ours"].rank())
    caption += (
        "The images differ from ours, so compare the order and not the values: "
        f"over {len(frame)} figures, Spearman's rank correlation is {rho:.2f}."
    )
    series = _by_algorithm(frame, "theirs", "ours")
    chart = Chart("reference", "Theirs against ours", series, "theirs", "ours", caption)
    return Table(
        "reference", title, caption, shown, scores=tuple(frame["score"])
    ), plot_of(chart)


def _theirs_and_ours(
    results: Results, reference: dict[str, Any]
) -> tuple[pd.DataFrame, int]:
    """The figures that we have too, and how many others there are."""
    cells, ours = attributes(results.summary), results.summary.set_index("cell")
    # Earlier releases stored their rows unchecked, and with no list of their scores.
    columns = reference.get("scores") or [
        name + ending for name in results.scores for ending in ("", PERCENT)
    ]
    rows, published = [], 0
    for row in reference.get("rows", ()):
        figures = {key: value for key, value in row.items() if key in columns}
        selector = {key: value for key, value in row.items() if key not in columns}
        published += len(figures) or 1
        named = select_published(cells, selector).index
        if len(named) != 1 or ours.loc[named[0], "status"] != "ok":
            continue
        own = ours.loc[named[0]]
        for column, figure in figures.items():
            score, theirs = as_score(column, pd.to_numeric(figure, errors="coerce"))
            rows.append((own.name, own["algorithm"], score, theirs, own.get(score)))
    frame = pd.DataFrame(
        rows, columns=["cell", "algorithm", "score", "theirs", "ours"]
    ).dropna()
    return frame, published - len(frame)
