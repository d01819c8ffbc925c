"""The page of what changed between two runs."""

from collections.abc import Sequence

import pandas as pd

from harness.core.words import counted, number
from harness.report.html import render
from harness.report.libraries import packed_libraries
from harness.report.overview import dots
from harness.report.parts import Plot
from harness.report.plots import plot_of
from harness.report.tables import Table, intervals
from harness.results.results import Results
from harness.scores.charts import Chart, Series

_MOST_ROWS = 20
_OUTCOMES = {
    "better": "got better",
    "worse": "got worse",
    "unclear": "changed too little to tell",
    "same": "did not change",
    "added": "came in",
    "removed": "went out",
    "not comparable": "cannot be compared",
}


def headline(changes: pd.DataFrame) -> str:
    counts = changes["outcome"].value_counts()
    ordered = sorted(counts.index, key=lambda each: [*_OUTCOMES, each].index(each))
    parts = [
        f"{counts[each]:,} {_OUTCOMES.get(each, f'had been {each}')}"
        for each in ordered
    ]
    return f"Of {counted(len(changes), 'cell')}, {'; '.join(parts)}."


def changes_table(changes: pd.DataFrame) -> Table:
    frame = changes.drop(columns=["low", "high"]).infer_objects()
    frame["95% interval"] = intervals(changes)
    caption = (
        "The largest change first, on the photos that both runs have. The intervals hold "
        "together, and a change is unclear if its own includes 0."
    )
    filled = frame.loc[:, (frame.notna() & (frame != "")).any()]
    return Table("", "All cells", caption, filled, filters=("outcome",))


def comparison_page(
    names: tuple[str, str],
    after: Results,
    changes: pd.DataFrame,
    settings: Sequence[str],
) -> bytes:
    scored = changes.dropna(subset="score")
    is_clear = scored["outcome"].isin(["better", "worse"])
    scored = pd.concat([scored[is_clear], scored[~is_clear]])
    plots = [
        plot
        for score, own in scored.groupby("score", sort=False)
        for plot in _plots(str(score), own.infer_objects(), after.sign(str(score)))
    ]
    largest = [
        f"The largest clear change is in {row.cell}, whose {row.score} went from "
        f"{number(row.before)} to {number(row.after)}."
        for row in scored[: int(is_clear.any())].itertuples()
    ]
    return render(
        "comparison.html",
        title=f"From {names[0]} to {names[1]}",
        headline=headline(changes),
        details=largest,
        about={
            score: after.scores.get(score, {}).get("about", "")
            for score in scored["score"].unique()
        },
        settings=settings,
        parts=[*plots, changes_table(changes)],
        libraries=packed_libraries(),
    )


def _plots(score: str, rows: pd.DataFrame, sign: int) -> list[Plot]:
    changed = rows[rows["outcome"] != "same"][:_MOST_ROWS]
    if changed.empty:
        return []
    way = "right" if sign > 0 else "left"
    is_unclear = list(changed["outcome"] == "unclear")
    zero = Series("", [0, 0], [-1, len(changed)], "guide")
    largest = Chart(
        "",
        f"The clearest changes in {score}",
        [*dots(changed["change"], changed["low"], changed["high"], is_unclear), zero],
        x_label=f"change in {score}",
        caption=f"To the {way} is better. Bars are 95% intervals, and grey changes are unclear.",
        rows=list(changed["cell"]),
    )
    ends = [
        rows[["before", "after"]].min().min(),
        rows[["before", "after"]].max().max(),
    ]
    series = [
        Series(
            str(outcome), own["before"], own["after"], "points", names=list(own["cell"])
        )
        for outcome, own in rows.groupby("outcome")
    ]
    both = Chart(
        "",
        f"{score} before and after",
        [Series("no change", ends, ends, "guide"), *series],
        x_label="before",
        y_label="after",
    )
    return [plot_of(largest), *([plot_of(both)] if len(rows) > 1 else [])]
