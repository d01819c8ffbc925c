"""What one file cannot settle, and all of a folder's files can: a reading, or a refusal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harness.core.words import listed
from harness.data.dataset import HowRead, Sample
from harness.data.label_maps import are_strokes, off_ground, rim_label
from harness.data.options import Meaning
from harness.data.problems import Problem

_FEWEST_BITS_OF_SIXTEEN = 15


class Signs(NamedTuple):
    """What one photo and its truth suggest."""

    image: str
    how: HowRead
    rim: str | None = None  # The value that is a thin band between the others.
    ground: str | None = None  # The value on which the others are mere strokes.


def signs_of(image: str, sample: Sample) -> Signs:
    how = sample.how
    labels = sample.truths[0].labels if sample.truths else None
    if "regions" not in how.looks or labels is None or not how.names or how.has_void:
        return Signs(image, how)
    marks = off_ground(labels)
    if sample.valid is None and are_strokes(marks):
        return Signs(image, how, ground=how.names[labels.flat[np.argmin(marks)]])
    rim = rim_label(labels, len(how.names))
    return Signs(image, how, rim=None if rim is None else how.names[rim])


def agreed_meaning(signs: Sequence[Signs]) -> Meaning | None:
    """What the two-valued truths are, if most files plainly say so."""
    looks = Counter(look for each in signs for look in each.how.looks)
    solid = looks["mask"] + looks["regions"]
    # A small object can look like a stroke, but no drawn edge looks like an object.
    if solid >= max(looks["unclear"], 9 * looks["edges"], 1):
        return "labels"
    if not solid and looks["edges"] >= max(looks["unclear"], 1):
        return "edges"
    return None


def doubts(signs: Sequence[Signs]) -> Iterator[Problem]:
    yield from _two_valued(signs)
    yield from _undeclared_void(signs)
    yield from _unused_void(signs)
    yield from _unused_bits(signs)


def _two_valued(signs: Sequence[Signs]) -> Iterator[Problem]:
    example = {look: each.image for each in signs for look in each.how.looks}
    if agreed_meaning(signs) or not example:
        return
    fix = "Set data.truth=labels or data.truth=edges; or, to learn it, data.truth=classes."
    solid = example.get("mask") or example.get("regions")
    if solid and "edges" in example:
        cause = f"its truth looks like drawn edges, but that of {solid} like objects."
        yield Problem(example["edges"], f"{cause} {fix}", example["edges"])
        return
    cause = "its truth has two values, and could be an object mask or drawn edges."
    for each in signs:
        if "unclear" in each.how.looks:
            yield Problem(each.image, f"{cause} {fix}", each.image)


def _undeclared_void(signs: Sequence[Signs]) -> Iterator[Problem]:
    maps = [each for each in signs if "regions" in each.how.looks]
    rim = _of_most([each.rim for each in maps])
    ground = _of_most([each.ground for each in maps])
    for each in maps:
        if rim and each.rim == rim:
            cause = (
                f"in its truth, {rim} is a thin rim between the other labels. If that is "
                f"void, set 'data.ignore={rim}'. If it is meant, set data.truth=labels "
                "or classes."
            )
        elif ground and each.ground == ground:
            cause = (
                f"its truth is strokes of several values on a ground of {ground}. For "
                f"scribbles, set 'data.ignore={ground}'. For thin objects, set "
                "data.truth=labels or classes. For several people's edges averaged into "
                "greys, save each one's as a PNG."
            )
        else:
            continue
        yield Problem(each.image, cause, each.image)


def _of_most(values: list[str | None]) -> str | None:
    """The value that more than half of them have."""
    for value, count in Counter(values).most_common(1):
        if count > len(values) / 2:
            return value
    return None


def _unused_void(signs: Sequence[Signs]) -> Iterator[Problem]:
    asked = [each.how for each in signs if each.how.void is not None]
    if asked and not any(how.has_void for how in asked):
        void = asked[0].void
        shown = list(void) if isinstance(void, tuple) else void
        values = list(dict.fromkeys(name for how in asked for name in how.names))
        held = f" They hold {listed(values, 12)}." if values else ""
        yield Problem(
            "",
            f"data.ignore={shown} matches no pixel of any truth.{held} Give a label, a "
            "class's name or a colour, as in 'data.ignore=[224,224,192]', or leave it out.",
        )


def _unused_bits(signs: Sequence[Signs]) -> Iterator[Problem]:
    deep = {each.image: each.how.bits_used for each in signs if each.how.bits_used}
    most = max(deep.values(), default=_FEWEST_BITS_OF_SIXTEEN)
    if most < _FEWEST_BITS_OF_SIXTEEN:
        likely = max(most + most % 2, 8)
        cause = (
            f"it is stored in 16 bits, but no photo here uses more than {most}. Set "
            f"data.bits={likely} if that is the camera's depth, or data.bits=16 if the "
            "photos are dark."
        )
        yield from (Problem(image, cause, image) for image in deep)
