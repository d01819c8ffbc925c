"""Which scorers a study gets, with which options, and which scores may rank each family."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from harness.core.family import FAMILIES, TruthSummary
from harness.core.method import Choice, choose
from harness.errors import UsageError, unknown
from harness.scores.declaration import SCORERS, Score, Scorer
from harness.study.request import as_list
from harness.study.study import Study, unknown_option

SECONDS = Score("seconds", "One core's time for a photo.", lower_is_better=True)
NO_EDGES = "the truth is scribbles, which do not say where the edges are"
_NEEDS = {
    "none": "the photos: give --images DIR",
    "labels": "truth with regions, not drawn edges",
    "classes": "truth whose labels are classes: at most 64, with one truth for each photo",
    "edges": f"true edges, and {NO_EDGES}",
    "lighting": "known shadows and highlights: use data=staged",
}


def select_scorers(
    study: Study, families: Collection[str], truth: TruthSummary, is_changed: bool
) -> list[Scorer]:
    """Those asked for, each of which must fit; or else the usual ones that do."""
    chosen = _chosen_scorers(study, families, truth, is_changed)
    return [each.for_truth(each, truth) if each.for_truth else each for each in chosen]


def _chosen_scorers(
    study: Study, families: Collection[str], truth: TruthSummary, is_changed: bool
) -> list[Scorer]:
    if study.scores is None:
        usual = [
            each
            for each in SCORERS.all().values()
            if each.usual and each.usual(truth, is_changed) and each.fits(truth)
        ]
        return _judging(sorted(usual, key=_order_of_columns), families)
    names = [] if study.scores == [] else as_list("scores", study.scores)
    asked = [SCORERS[name] for name in dict.fromkeys(map(str, names))]
    for each in asked:
        if not each.fits(truth):
            is_missing = not truth.exists and each.truth not in ("none", "lighting")
            needs = "truth: give --truth DIR" if is_missing else _NEEDS[each.truth]
            raise UsageError(
                f"The scorer {each.name} needs {needs}. Or choose other scores=[...]."
            )
    if asked and not _judging(asked, families):
        raise UsageError(
            f"None of the scorers {list(names)} can judge {' or '.join(sorted(families))}."
        )
    return _judging(asked, families)


def asks_for_classes(study: Study) -> bool:
    """Whether the first scorer that is named judges classes."""
    if not study.scores:
        return False
    first = SCORERS[str(as_list("scores", study.scores)[0])]
    return FAMILIES[first.judges[0]].needs_classes


def _judging(scorers: list[Scorer], families: Collection[str]) -> list[Scorer]:
    return [each for each in scorers if set(each.judges) & set(families)]


def _order_of_columns(scorer: Scorer) -> tuple[Any, ...]:
    """Those with truth first; then the more particular, and those that rank, first."""
    ranking = {name for family in FAMILIES.all().values() for name in family.ranked_by}
    needs = ("classes", "labels", "edges", "any", "lighting", "none").index(
        scorer.truth
    )
    return needs, ranking.isdisjoint(scorer.scores), scorer.name


def set_options(
    study: Study,
    scorers: Sequence[Scorer],
    short: Mapping[str, Sequence[Any]],
    parameters: Sequence[str],
) -> list[Choice[Scorer]]:
    """An option by its `short` name goes to each of these scorers that has it, and no other."""
    for name, options in study.scorer_options.items():
        # A misspelling is an error even where it is unused.
        choose(SCORERS[name], options)
    known = [name for each in scorers for name in each.parameters]
    for key, values in short.items():
        if key not in known:
            raise unknown_option(key, [*parameters, *known])
        if len(values) > 1:
            raise UsageError(
                f"{key} takes one value: a scorer's options are not swept."
            )
    chosen = []
    for each in scorers:
        own = {
            key: values[0] for key, values in short.items() if key in each.parameters
        }
        chosen.append(choose(each, study.scorer_options.get(each.name, {}) | own))
    return chosen


def ranking_candidates(
    study: Study, scorers: Sequence[Scorer], family: str
) -> list[str]:
    """A family is ranked by the first of these scores that its cells have."""
    rankable = [name for each in scorers for name in _rankable(each)]
    if study.rank_by not in (None, SECONDS.name, *rankable):
        raise unknown("score to rank by", study.rank_by, [SECONDS.name, *rankable])
    preferred = FAMILIES[family].ranked_by if study.scores is None else rankable
    return [name for name in (study.rank_by, *preferred) if name]


def _rankable(scorer: Scorer) -> list[str]:
    """A scorer that returns one number need not declare it."""
    declared = [name for name, score in scorer.scores.items() if score.role == "ranks"]
    return declared or [scorer.name]
