"""The manifest: what was run, and all that a report must know once the scorers are gone."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from harness.core.family import FAMILIES
from harness.core.registry import NONE
from harness.engine.identity import digest, get_library_versions
from harness.engine.schedule import Schedule
from harness.results.model import FORMAT
from harness.results.uncertainty import IntervalEstimator
from harness.scores.declaration import Score, Scorer, signature
from harness.study.grid import UNCHANGED
from harness.study.plan import Plan
from harness.study.scoring import SECONDS


def describe(
    schedule: Schedule, summary: pd.DataFrame, columns: Iterable[str]
) -> dict[str, Any]:
    """Two runs with the same fingerprint give the same scores."""
    plan = schedule.plan
    config = plan.study.config()
    scores = describe_scores([each.method for each in plan.scorers], columns)
    classes, families = plan.survey.truth.classes, plan.ranking_candidates
    return {
        "format": FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "fingerprint": digest(config, plan.images, schedule.image_keys, schedule.keys),
        "config": config,
        "data": {
            "name": plan.dataset.name,
            "images": len(plan.images),
            "digest": plan.survey.digest,
            "has_truth": plan.survey.truth.exists,
            "is_scribbles": plan.survey.truth.is_scribbles,
            "credit": plan.dataset.credit,
            "notes": plan.notes,
            "classes": asdict(classes) if classes and "classes" in families else None,
        },
        "signatures": {
            name: signature(name, each.settings) for name, each in plan.settled.items()
        },
        "scores": scores,
        "rankings": _rankings(plan, summary, scores),
        "families": describe_families(families),
        "warnings": list(plan.warnings),
        "unchanged": UNCHANGED,
        "versions": get_library_versions(),
    }


def describe_scores(
    scorers: Sequence[Scorer], columns: Iterable[str]
) -> dict[str, dict[str, Any]]:
    """The declared scores, and then the other `columns`, which users' scorers returned."""

    def entry(score: Score, scorer: Scorer | None) -> dict[str, Any]:
        origin = {
            "scorer": scorer.name if scorer else None,
            "needs_truth": bool(scorer and scorer.truth != "none"),
        }
        return {
            key: value for key, value in asdict(score).items() if key != "name"
        } | origin

    scores = {
        name: entry(score, scorer)
        for scorer in scorers
        for name, score in scorer.scores.items()
    }
    scores[SECONDS.name] = entry(SECONDS, None) | {"role": "detail"}
    theirs = {each.name: each for each in scorers if not each.is_built_in}
    for name in columns:
        if name not in scores:
            scorer = theirs.get(name) or next(iter(theirs.values()), None)
            about = scorer.summary if scorer and scorer.name == name else ""
            scores[name] = entry(Score(name, about), scorer)
    return scores


def describe_families(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {
        name: {
            "baselines": [
                each.name for each in FAMILIES[name].baselines if each.space == NONE
            ],
            "learns": FAMILIES[name].needs_classes,
            "advice": FAMILIES[name].advice,
        }
        for name in names
        if name in FAMILIES.all()
    }


def _rankings(
    plan: Plan, summary: pd.DataFrame, scores: dict[str, dict[str, Any]]
) -> dict[str, dict[str, Any]]:
    is_users_choice = plan.study.scores is not None
    rankings = {}
    for family, candidates in plan.ranking_candidates.items():
        cells = summary[(summary["finds"] == family) & (summary["status"] == "ok")]
        if is_users_choice:  # Their scorer may return columns that it did not declare.
            candidates = candidates + [
                n for n, each in scores.items() if each["role"] == "ranks"
            ]
        present = [
            name for name in candidates if name in cells and cells[name].notna().any()
        ]
        if present:
            by = present[0]
            was_asked_for = is_users_choice or by == plan.study.rank_by
            rankings[family] = {
                "by": by,
                "lower_is_better": scores[by]["lower_is_better"],
                # We never crown a cell by a score without truth, unless told to.
                "names_winner": scores[by]["needs_truth"] or was_asked_for,
            }
            if reason := IntervalEstimator(plan).explain_missing_interval(by):
                rankings[family]["why_no_interval"] = reason
    return rankings
