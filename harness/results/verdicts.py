"""Judging claims. A claim is comparisons of cells, and each puts a paired effect in a range.

It holds if every interval lies inside its range, fails if any lies outside, and is otherwise
unclear. The intervals of one claim hold together with 95% confidence.
"""

from collections.abc import Iterable, Iterator
from itertools import product
from math import inf, isnan, log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from harness.core.family import FEWEST_IMAGES
from harness.core.registry import AXES
from harness.jit.types import Array
from harness.results.claim_sides import compute_side_scores
from harness.results.claim_words import why
from harness.results.results import Results
from harness.results.statistics.intervals import ALPHA, clip_difference
from harness.results.statistics.paired import joint_margins
from harness.study.claims import Claim, Comparison, read_claims
from harness.study.selectors import attributes, select

_WORST_FIRST = ("fails", "unclear", "holds")
_COLUMNS = [
    *("id", "verdict", "effect", "low", "high", "score", "expected", "comparison"),
    *("held", "comparisons", "images", "claim", "why", "section", "procedure"),
]


class _Group(NamedTuple):
    """Cells that stand on one side of a comparison."""

    title: str
    matched_values: tuple[str, ...]
    cells: pd.Index


class _Contest(NamedTuple):
    comparison: Comparison
    first: _Group
    second: _Group
    first_scores: Array  # One for each image.
    second_scores: Array


class _Finding(NamedTuple):
    verdict: str
    effect: float
    low: float
    high: float
    score: str
    kind: str  # A gain, a ratio or a share.
    least: float  # The range that the claim needs.
    most: float
    lower_is_better: bool
    first: str
    second: str
    slack: float  # How far inside its range the effect is, in widths of its interval.


def judge_claims(results: Results) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each claim, with the effect that is worst for it; and one for each comparison."""
    cells = attributes(results.summary[results.summary["status"] == "ok"])
    rows, comparisons = [], []
    for name, claim in read_claims(results.manifest["config"]["claims"]).items():
        contests = [list(_contests(results, cells, each)) for each in claim.comparisons]
        findings = _findings(results, [each for some in contests for each in some])
        findings.sort(key=lambda each: (_WORST_FIRST.index(each.verdict), each.slack))
        is_whole = all(contests) and _all_ran(cells, claim)
        if is_whole or (findings and findings[0].verdict == "fails"):
            verdict = _by_the_worst(findings, len(results.images))
        else:
            verdict = _not_run(claim)
        counts = {
            "held": sum(each.verdict == "holds" for each in findings),
            "comparisons": len(findings),
            "images": len(results.images),
        }
        texts = {
            "claim": claim.says,
            "section": claim.section,
            "procedure": claim.procedure,
        }
        rows.append({"id": name, **verdict, **counts, **texts})
        comparisons += [(name, *each) for each in findings]
    table = pd.DataFrame(comparisons, columns=["id", *_Finding._fields])
    return pd.DataFrame(rows, columns=_COLUMNS), table.drop(columns="slack")


def _by_the_worst(findings: list[_Finding], images: int) -> dict[str, Any]:
    worst = findings[0]
    title = f"{worst.first} against {worst.second}"
    agreeing = sum(each.verdict == worst.verdict for each in findings)
    reason = why(worst._asdict(), agreeing, len(findings))
    if images < FEWEST_IMAGES:
        title += "; too few images"
        reason = f"A verdict takes at least {FEWEST_IMAGES} photos, and this run has {images}."
    return worst._asdict() | {
        "expected": _expectation(worst),
        "comparison": title,
        "why": reason,
    }


def _not_run(claim: Claim) -> dict[str, Any]:
    return {
        "verdict": "unclear",
        "score": claim.comparisons[0].score,
        "expected": "",
        "comparison": "some of its cells were not run",
        "why": "Some of its cells were not run.",
    }


def _all_ran(cells: pd.DataFrame, claim: Claim) -> bool:
    named = [pair for comparison in claim.comparisons for pair in comparison.selected()]
    return all(len(select(cells, {key: value})) for key, value in named)


def _contests(
    results: Results, cells: pd.DataFrame, comparison: Comparison
) -> Iterator[_Contest]:
    for score in comparison.score_names:
        if not results.has_per_image(score):
            return
        cells = cells[cells.index.isin(results.per_image(score).dropna(axis=1).columns)]
    cells = select(cells, comparison.where)
    first = select(cells, comparison.of)
    second = select(cells.drop(first.index), comparison.against)
    matched = [key for key in comparison.each if key in cells]
    keys = matched + [key for key in comparison.apart if key in cells]

    def groups(side: pd.DataFrame, named_by: Iterable[str]) -> Iterator[_Group]:
        """One side's cells, parted by their values of `keys`."""
        parts = side.groupby(keys, sort=False, dropna=False) if keys else [((), side)]
        for _, part in parts:
            if len(part):
                yield _Group(
                    _title(part, [*named_by, *keys]),
                    tuple(str(part[key].iloc[0]) for key in matched),
                    part.index,
                )

    sides = groups(first, comparison.of), groups(second, comparison.against)
    for one, other in product(*sides):
        if one.matched_values == other.matched_values:
            scores = compute_side_scores(results, comparison, one.cells, other.cells)
            yield _Contest(comparison, one, other, *scores)


def _title(cells: pd.DataFrame, keys: list[str]) -> str:
    if len(cells) == 1:
        return str(cells.index[0])
    words = []
    for key in dict.fromkeys(keys):
        values = "/".join(map(str, cells[key].dropna().unique()))
        if values:  # A key of `apart` may belong to the other side alone.
            words.append(values if key in AXES else f"{key}={values}")
    return " ".join(words) or "the rest"


def _findings(results: Results, contests: list[_Contest]) -> list[_Finding]:
    if not contests:
        return []
    differences = np.transpose([_differences(results, each) for each in contests])
    margins = joint_margins(differences, results.groups)
    findings = []
    for contest, gains, margin in zip(contests, differences.T, margins, strict=True):
        if contest.comparison.share:
            is_gain = np.bincount(results.groups, gains) > 0
            test = scipy.stats.binomtest(int(is_gain.sum()), len(is_gain))
            effect = test.statistic
            low, high = test.proportion_ci(1 - ALPHA / len(contests))
        else:
            effect = gains.mean()
            margin = _margin_in_ranking(results, contest) or margin
            comparison = contest.comparison
            limit = (
                inf
                if comparison.ratio
                else results.get_max_difference(comparison.score)
            )
            low, high = clip_difference(effect, margin, limit)
        if contest.comparison.ratio:
            effect, low, high = np.exp([effect, low, high])
        findings.append(_finding(results, contest, effect, low, high))
    return findings


def _differences(results: Results, contest: _Contest) -> Array:
    """On each image, the first side's gain; or for a ratio, the logarithm of that."""
    comparison = contest.comparison
    first, second = contest.first_scores, contest.second_scores
    if comparison.ratio:
        return np.log(np.maximum(first, 1e-12) / np.maximum(second, 1e-12))
    return results.sign(comparison.score) * (first - second)


def _margin_in_ranking(results: Results, contest: _Contest) -> float | None:
    """A pair that the headline speaks of has the same interval here as there."""
    pair = [*contest.first.cells, *contest.second.cells]
    if contest.comparison.ratio or len(pair) != 2:
        return None
    for family, ranking in results.rankings.items():
        leaders = results.leaders(family)
        if (
            ranking["by"] == contest.comparison.score
            and leaders
            and leaders.speaks_for(*pair)
        ):
            return leaders.margin(*pair)
    return None


def _finding(
    results: Results, contest: _Contest, effect: float, low: float, high: float
) -> _Finding:
    comparison = contest.comparison
    least, most = comparison.bounds
    if len(results.images) < FEWEST_IMAGES:
        verdict = "unclear"
    elif least < low and high < most:
        verdict = "holds"
    elif high <= least or low >= most:
        verdict = "fails"
    else:
        verdict = "unclear"

    def scaled(value: float) -> float:
        if not comparison.ratio:
            return float(value)
        return log(value) if value > 0 else -inf

    room = min(scaled(effect) - scaled(least), scaled(most) - scaled(effect))
    slack = room / (scaled(high) - scaled(low) + 1e-12)
    return _Finding(
        verdict,
        effect,
        low,
        high,
        comparison.score,
        "ratio" if comparison.ratio else "share" if comparison.share else "gain",
        least,
        most,
        results.sign(comparison.score) < 0,
        contest.first.title,
        contest.second.title,
        0.0 if isnan(slack) else slack,
    )


def _expectation(finding: _Finding) -> str:
    least, most = finding.least, finding.most
    kind = "share of images" if finding.kind == "share" else finding.kind
    if most == inf:
        return f"{kind} over {least:g}"
    if least == -inf:
        return f"{kind} under {most:g}"
    return f"{kind} from {least:g} to {most:g}"
