"""The verdicts on a study's claims, each with its reason and its comparisons."""

from typing import NamedTuple

import pandas as pd

from harness.report.tables import Table, as_text, intervals
from harness.results.claim_words import found, needed
from harness.results.results import Results

_MOST_COMPARISONS = 100


class Verdict(NamedTuple):
    id: str
    verdict: str
    claim: str
    section: str
    procedure: str
    why: str
    comparisons: Table | None


def claims_table(results: Results) -> Table | None:
    """For the terminal and for files."""
    claims = results.extras.get("claims")
    if claims is None:
        return None
    frame = claims[["id", "verdict", "claim"]].assign(why=_reasons(claims))
    caption = (
        "A claim holds if the 95% intervals of all its comparisons lie in the range that it "
        "needs, and fails if one lies wholly outside. Otherwise it is unclear."
    )
    return Table("claims", "Verdicts", caption, frame, scores=tuple(claims["score"]))


def claims_for_a_paper(results: Results) -> pd.DataFrame:
    """Each with the comparison that is worst for it, and without the names of its cells."""
    claims = results.extras["claims"]
    effects = pd.Series(_reasons(claims), claims["id"])
    if "comparisons" in results.extras:
        for row in (
            results.extras["comparisons"].drop_duplicates("id").to_dict("records")
        ):
            effects[row["id"]] = f"{found(row)}; needs {needed(row)}"
    return claims[["id", "verdict", "claim"]].assign(effect=list(effects))


def verdicts(results: Results) -> list[Verdict]:
    claims = results.extras.get("claims")
    if claims is None:
        return []
    return [
        Verdict(
            row["id"],
            row["verdict"],
            row["claim"],
            row.get("section", ""),  # Formats 1 and 2 have neither column.
            row.get("procedure", ""),
            why,
            _comparisons(results, row["id"]),
        )
        for row, why in zip(claims.to_dict("records"), _reasons(claims), strict=True)
    ]


def _reasons(claims: pd.DataFrame) -> list[str]:
    """Results of 0.1 have only the figures of each claim's worst comparison."""
    if "why" in claims:
        return list(claims["why"])
    return [
        f"For {row['comparison']}, the effect in {row['score']} is {as_text(row['effect'])} "
        f"({interval}), and the claim needs a {row['expected']}."
        if interval
        else f"{row['comparison'].capitalize()}."
        for row, interval in zip(
            claims.to_dict("records"), intervals(claims), strict=True
        )
    ]


def _comparisons(results: Results, claim: str) -> Table | None:
    table = results.extras.get("comparisons")
    if table is None or not (table["id"] == claim).any():
        return None
    own = table[table["id"] == claim]
    rows = own[:_MOST_COMPARISONS].to_dict("records")
    frame = pd.DataFrame(
        [
            (row["verdict"], row["first"], row["second"], found(row), needed(row))
            for row in rows
        ],
        columns=["verdict", "this", "against", "has (95% interval)", "and needs"],
    )
    caption = "The worst for the claim comes first."
    if len(own) > len(rows):
        caption += (
            f" These are {len(rows)} of {len(own):,}, and comparisons.csv has all."
        )
    return Table("", "", caption, frame)
