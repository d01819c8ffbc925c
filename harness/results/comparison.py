"""What changed between two runs."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from harness.core.family import FEWEST_IMAGES, TruthSummary
from harness.core.words import counted
from harness.errors import UsageError
from harness.jit.types import Array
from harness.results.pooling import terms_of
from harness.results.results import Results
from harness.results.statistics.intervals import clip_difference
from harness.results.statistics.paired import joint_margins
from harness.scores.declaration import SCORERS, Scorer, protocol_of

_SAME = 1e-6
_COLUMNS = ["cell", "outcome", "score", "before", "after", "change", "low", "high"]


class _Pair(NamedTuple):
    cell: str
    score: str
    before: Array  # For each image that both runs have.
    after: Array


def changed_scores(
    before: Results, after: Results, score: str | None = None
) -> pd.DataFrame:
    """A row for each cell of either run. Scores are compared on the images that both have."""
    if score and not (before.has_per_image(score) and after.has_per_image(score)):
        raise UsageError(
            f"Both runs must have {score}. See the columns of summary.csv."
        )
    old_images, new_images = pair_images(before, after)
    scores = {
        family: score or _common_score(before, after, family)
        for family in after.families
    }
    rows: list[dict[str, Any]] = []
    pairs = []
    for old, new in _matched_cells(before, after):
        name = scores.get(new["finds"]) if new else None
        outcome = _outcome_without_scores(old, new)
        if not outcome and (name is None or new_images.empty):
            outcome = "not comparable"
        if outcome:
            rows.append({"cell": (new or old)["cell"], "outcome": outcome})
        else:
            _require_one_protocol(before, after, str(name))
            old_values = _on_images(before, old["cell"], str(name), old_images)
            new_values = _on_images(after, new["cell"], str(name), new_images)
            if np.isnan([old_values, new_values]).any():
                rows.append({"cell": new["cell"], "outcome": "not comparable"})
            else:
                pairs.append(_Pair(new["cell"], str(name), old_values, new_values))
    groups = pd.factorize(pd.Series(after.groups, after.images)[new_images])[0]
    table = pd.DataFrame(_compared(pairs, after, groups) + rows, columns=_COLUMNS)
    largest_first = (
        (-table["change"].astype(float).abs()).sort_values(kind="stable").index
    )
    return table.loc[largest_first].reset_index(drop=True)


def pair_images(before: Results, after: Results) -> tuple[pd.Index, pd.Index]:
    """Return the names, in each run, of the images whose pixels and ground truth are equal."""
    if before.manifest["data"]["digest"] == after.manifest["data"]["digest"]:
        return pd.Index(before.images), pd.Index(after.images)
    if "images" not in before.extras or "images" not in after.extras:
        raise UsageError(
            "These runs have different data, and one is from version 0.2 or earlier, which "
            "did not record each image's digest. Run that one again to compare them."
        )
    tables = [run.extras["images"] for run in (before, after)]
    # `harness score` may have had no images, and `harness run` no ground truth.
    keys = [
        key
        for key in ("image_digest", "truth_digest")
        if all((table[key] != "").all() for table in tables)
    ]
    if not keys:
        return pd.Index([]), pd.Index([])
    old, new = (table.assign(copy=table.groupby(keys).cumcount()) for table in tables)
    if "image_digest" not in keys:
        # Equal ground truth, such as an empty mask, does not show which image it is of.
        for table in (old, new):
            is_repeated = table.duplicated(keys, keep=False)
            table["copy"] = table["image"].where(is_repeated, "")
    pairs = new.merge(old, on=[*keys, "copy"], suffixes=("", "_before"))
    return pd.Index(pairs["image_before"]), pd.Index(pairs["image"])


def _matched_cells(
    before: Results, after: Results
) -> list[tuple[dict[str, Any], dict[str, Any]]]:
    """Pairs of rows, by name, with an empty one for a cell that a run lacks."""
    old, new = (
        {
            row["cell"]: row
            for row in run.summary[["cell", "finds", "status"]].to_dict("records")
        }
        for run in (before, after)
    )
    # Two single cells are compared, whatever their names.
    if len(old) == len(new) == 1:
        return list(zip(old.values(), new.values(), strict=True))
    return [(old.get(name, {}), new.get(name, {})) for name in old | new]


def _outcome_without_scores(old: dict[str, Any], new: dict[str, Any]) -> str | None:
    if not old or not new:
        return "added" if new else "removed"
    if old["status"] != new["status"]:
        return f"{old['status']}, now {new['status']}"
    return None if new["status"] == "ok" else "same"


def _common_score(before: Results, after: Results, family: str) -> str | None:
    """The score that ranks the later run or, if the earlier lacks that, the one that ranks it."""
    for run in (after, before):
        by = run.rankings.get(family, {}).get("by")
        if by and before.has_per_image(by) and after.has_per_image(by):
            return by
    return None


def _require_one_protocol(before: Results, after: Results, score: str) -> None:
    if before.classes and after.classes and before.classes.names != after.classes.names:
        raise UsageError(
            "These runs have different classes, so their scores cannot be compared:\n  "
            + "\n  ".join(
                ", ".join(each.names) for each in (before.classes, after.classes)
            )
        )
    old, new = (
        protocol_of(run.manifest["signatures"].get(run.scores[score]["scorer"], ""))
        if score in run.scores
        else ""
        for run in (before, after)
    )
    if old and new and old != new:
        raise UsageError(
            f"These runs measure {score} differently, so a change in it would say nothing "
            f"about the methods:\n  {old}\n  {new}\n"
            "Run one again with the other's options, or choose another --score."
        )


def _on_images(run: Results, cell: str, score: str, images: pd.Index) -> Array:
    """A data-set score is pooled anew where only some of the run's images count."""
    counts, scorer = run.counts, run.scores.get(score, {}).get("scorer")
    # A perturbed configuration keeps the threshold of the unperturbed images.
    is_perturbed = run.summary.loc[run.summary["cell"] == cell, "change"].any()
    if score not in run.trials and len(images) < len(run.images) and not is_perturbed:
        own = counts[(counts["cell"] == cell) & (counts["scorer"] == scorer)]
        if len(own):
            tallies = own.groupby("image")["tally"].apply(
                lambda each: np.mean(list(each), axis=0)
            )
            by_image = np.array(list(tallies[images]), np.float64)
            return terms_of(_scorer(run, str(scorer)), by_image, [score]).get(
                score, by_image[:, 0] * np.nan
            )
    return run.per_image(score).loc[images, cell].to_numpy()


def _scorer(run: Results, name: str) -> Scorer:
    scorer = SCORERS[name]
    if scorer.for_truth:
        return scorer.for_truth(scorer, TruthSummary(classes=run.classes))
    return scorer


def _compared(
    pairs: list[_Pair], after: Results, groups: Array
) -> list[dict[str, Any]]:
    if not pairs:
        return []
    differences = np.transpose([pair.after - pair.before for pair in pairs])
    rows = []
    for pair, each, margin in zip(
        pairs, differences.T, joint_margins(differences, groups), strict=True
    ):
        change = each.mean()
        if np.abs(each).max() < _SAME:
            outcome = "same"
        elif len(each) < FEWEST_IMAGES or not abs(change) > margin:
            outcome = "unclear"
        else:
            outcome = "better" if after.sign(pair.score) * change > 0 else "worse"
        means = pair.before.mean(), pair.after.mean()
        values = (
            pair.cell,
            outcome,
            pair.score,
            *means,
            change,
            *clip_difference(change, margin, after.get_max_difference(pair.score)),
        )
        rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return rows


def changed_settings(before: Results, after: Results) -> list[str]:
    old, new = _settings(before), _settings(after)
    paired_count = len(pair_images(before, after)[0])
    lines = []
    if paired_count < max(len(before.images), len(after.images)):
        lines.append(
            f"The runs share {counted(paired_count, 'image')} with the same pixels and "
            "ground truth. Only those are compared, whatever their names."
        )
    return lines + [
        f"{key}: {old.get(key)} → {new.get(key)}"
        for key in old | new
        if old.get(key) != new.get(key)
    ]


def _settings(results: Results) -> dict[str, Any]:
    manifest = results.manifest
    config = {
        key: value
        for key, value in manifest["config"].items()
        if key not in ("grid", "claims", "reference")
    }
    settings = (
        pd.json_normalize(config | {"versions": manifest["versions"]}).iloc[0].to_dict()
    )
    if "claims" in results.extras:
        for claim in results.extras["claims"].itertuples():
            settings[f"claim {claim.id}"] = claim.verdict
    data = manifest["data"]
    return settings | {"images": data["images"], "data digest": data["digest"]}
