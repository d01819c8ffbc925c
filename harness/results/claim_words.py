"""A comparison's effect, and what its claim needs of it, in words with no sign to read."""

from collections.abc import Mapping
from math import inf
from typing import Any

from harness.core.words import counted, number

Row = Mapping[str, Any]  # Of the table of comparisons.


def found(row: Row) -> str:
    """As in "0.024 less badness (0.010 to 0.038)"."""
    effect, low, high, score = (row[key] for key in ("effect", "low", "high", "score"))
    if row["kind"] == "ratio":
        return f"{effect:.3g} times the {score} ({low:.3g} to {high:.3g})"
    if row["kind"] == "share":
        return f"the better {score} on {effect:.0%} of the photos ({low:.0%} to {high:.0%})"
    better, worse = _directions(row)
    way = better
    if effect < 0:
        way, effect, low, high = worse, -effect, -high, -low
    return f"{number(effect)} {way} {score} ({number(low)} to {number(high)})"


def needed(row: Row) -> str:
    """As in "more fom by under 0.05"."""
    least, most = row["least"], row["most"]
    if row["kind"] == "ratio":
        return f"{_range(f'{least:g}', f'{most:g}', least, most)} times"
    if row["kind"] == "share":
        return _range(f"{least:.0%}", f"{most:.0%}", least, most)
    better, worse = _directions(row)
    score = row["score"]
    if least == -most:
        return f"a difference under {most:g}"
    if least >= 0:
        return f"{better} {score}{_describe_amount(least, most)}"
    if most <= 0:
        return f"{worse} {score}{_describe_amount(-most, -least)}"
    if least == -inf:
        return f"at most {most:g} {better} {score}"
    return f"at most {-least:g} {worse} {score}"


def why(worst: Row, agreeing: int, comparisons: int) -> str:
    """For a claim, from the comparison that is worst for it. So many share that verdict."""
    sentence = (
        f"Against {worst['second']}, {worst['first']} has {found(worst)}. "
        f"The claim needs {needed(worst)}"
    )
    sentence += {
        "holds": ".",
        "fails": ", which this interval rules out.",
        "unclear": ", which this interval allows and does not show.",
    }[worst["verdict"]]
    if comparisons == 1:
        return sentence
    of_all = counted(comparisons, "comparison")
    if worst["verdict"] == "holds":
        every = "Both comparisons" if comparisons == 2 else f"All {of_all}"
        return f"{every} hold, and this is the closest. {sentence}"
    verb = {"fails": ("fails", "fail"), "unclear": ("is unclear", "are unclear")}
    return (
        f"Of {of_all}, {agreeing:,} {verb[worst['verdict']][agreeing > 1]}. {sentence}"
    )


def _describe_amount(least: float, most: float) -> str:
    if most == inf:
        return f" by over {least:g}" if least else ""
    return f" by {least:g} to {most:g}" if least else f" by under {most:g}"


def _directions(row: Row) -> tuple[str, str]:
    return ("less", "more") if row["lower_is_better"] else ("more", "less")


def _range(low: str, high: str, least: float, most: float) -> str:
    if most == inf:
        return f"over {low}"
    return f"from {low} to {high}" if least > 0 else f"under {high}"
