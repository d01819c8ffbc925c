"""Finding masks whose values differ from those of the other masks in a data set."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from harness.core.classes import MOST_CLASSES
from harness.core.words import listed
from harness.data.class_tables import Marks, choose_class_key, read_classes
from harness.data.dataset import Dataset
from harness.data.problems import Problem

# A value is rare in at most this fraction of the masks, and common in at least that.
_MAX_RARE_FRACTION, _MIN_COMMON_FRACTION = 0.25, 0.75
_MAX_CLASS_INDEX = 15  # Larger values are grey levels, chosen to be visible.


def find_stray_values(
    all_marks: Sequence[Marks | None], dataset: Dataset
) -> list[Problem]:
    """Name each mask whose values would add classes to those of all the other masks."""
    marks = [each for each in all_marks if each and each.is_only_truth]
    if len(marks) < len(all_marks) or dataset.reading.truth == "labels":
        return []
    identify = choose_class_key(marks)
    if (
        any(label.is_named for each in marks for label in each.labels)
        or dataset.is_generated
    ):
        return []
    value_sets: list[Any] = [frozenset(map(identify, each.labels)) for each in marks]
    stray = _find_inconsistent_masks(value_sets)
    if dataset.reading.truth == "classes":  # One rare class may replace a common one.
        stray = {index: values for index, values in stray.items() if len(values) > 1}
    others = [each for index, each in enumerate(marks) if index not in stray]
    if not stray or len({identify(e) for each in others for e in each.labels}) < 2:
        return []
    table = read_classes(
        others, replace(dataset, reading=replace(dataset.reading, object=None))
    )
    if not table.is_plain:
        return []
    problems = []
    for index, values in stray.items():
        item = dataset.items[index]
        own = listed([label.name for label in marks[index].labels], MOST_CLASSES)
        cause = (
            f"its values are {own}, but the other masks use "
            f"{listed(sorted(table.classes.names), MOST_CLASSES)}. Save it with their values."
        )
        if len(values) == 1:
            cause += " If it shows a class that they lack, set data.truth=classes."
        problems.append(
            Problem(
                str(item.files[-1] if item.files[1:] else item.name), cause, item.name
            )
        )
    return problems


def _find_inconsistent_masks(
    value_sets: Sequence[frozenset[int]],
) -> dict[int, set[int]]:
    """Return, by index, the rare values of each mask that has them in place of common ones.

    A mask that has a rare value beside all the common ones shows a rare class, and is left out.
    """
    counts = Counter(value for values in value_sets for value in values)
    max_rare_count = _MAX_RARE_FRACTION * len(value_sets)
    rare = {value for value, count in counts.items() if count <= max_rare_count}
    others = [values for values in value_sets if not values & rare]
    if len(others) < _MIN_COMMON_FRACTION * len(value_sets):
        return {}
    usual = set(counts) - rare
    common = {
        value
        for value in usual
        if sum(value in values for values in others)
        >= _MIN_COMMON_FRACTION * len(others)
    }
    return {
        index: set(values & rare)
        for index, values in enumerate(value_sets)
        if values & rare
        and (_replaces_values(values, rare, common) or _uses_other_scale(values, usual))
    }


def _replaces_values(values: frozenset[int], rare: set[int], common: set[int]) -> bool:
    """With many classes, an image often lacks one and has another, so those do not count."""
    return len(common - values) >= len(values & rare) and len(common) <= 4


def _uses_other_scale(values: frozenset[int], usual: set[int]) -> bool:
    own, others = values - {0}, usual - {0}
    if not own or not others or own & others:
        return False
    return (max(own) <= _MAX_CLASS_INDEX) != (max(others) <= _MAX_CLASS_INDEX)
