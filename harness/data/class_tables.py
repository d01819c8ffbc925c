"""Reading a data set's labels as classes: which they are, and whether they plainly are."""

import shlex
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy
from PIL import ImageColor

from harness.core.arrays import FULL_SCALE
from harness.core.classes import MOST_CLASSES, Classes
from harness.core.words import listed
from harness.data.dataset import Dataset, Label, Sample
from harness.data.exports.exported import BACKGROUND, class_of
from harness.data.label_maps import colour_code, colour_of
from harness.data.options import Void
from harness.errors import Meaningless
from harness.jit.types import Array

_PIXELS_FOR_COLOURS = 4096
_PURE_COLOURS = {
    (0, 0, 0): "black",
    (1, 0, 0): "red",
    (0, 1, 0): "green",
    (0, 0, 1): "blue",
    (1, 1, 0): "yellow",
    (1, 0, 1): "magenta",
    (0, 1, 1): "cyan",
    (1, 1, 1): "white",
}


class Marks(NamedTuple):
    """What one photo's truth holds of each of its labels."""

    labels: tuple[Label, ...]
    areas: Array
    on_frame: Array  # Its pixels along the photo's four sides.
    colours: Array  # (labels, 3): its mean less the photo's, or NaN if it is a speck.
    is_only_truth: bool


@dataclass(frozen=True)
class ClassTable:
    classes: Classes
    of_labels: list[tuple[int, ...]]  # For each photo, the class of each of its labels.
    pixels: Array  # (photos, classes)
    by_value: dict[int, int]  # The class of each stored number or colour's code.
    by_colour: dict[int, int]  # The class of each colour that a viewer shows.
    is_plain: bool  # Nobody need say that these are classes.
    # The question to ask, if the masks do not show which of two classes is the object.
    object_question: str | None = None

    @property
    def note(self) -> str:
        names, shares = self.classes.names, self.pixels.sum(axis=0) / self.pixels.sum()
        parts = [
            f"{name} ({share:.1%})" for name, share in zip(names, shares, strict=True)
        ]
        if self.classes.has_object:
            return (
                f"The object is {parts[1]}, on a ground of {parts[0]}. "
                "Set data.object to find another."
            )
        note = f"The classes are {listed(parts, MOST_CLASSES)}."
        if sorted(self.by_value)[-2] < len(names) and 255 in self.by_value:
            note += " If 255 is unlabelled, set data.ignore=255."
        return note


def marks_of(sample: Sample) -> Marks | None:
    labels, count = (
        sample.truths[0].labels if sample.truths else None,
        len(sample.how.labels),
    )
    if labels is None or not count:
        return None
    if sample.valid is not None:
        labels = np.where(sample.valid, labels, count)

    def counts(some: Array, weights: Array | None = None) -> Array:
        return np.bincount(some, weights, minlength=count)[:count]

    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    step = max(labels.size // _PIXELS_FOR_COLOURS, 1) | 1
    some, colours = labels.ravel()[::step], sample.pixels.reshape(-1, 3)[::step]
    colours = (colours - colours.mean(axis=0)) / FULL_SCALE.get(colours.dtype, 1)
    sums, sizes = np.array([counts(some, each) for each in colours.T]), counts(some)
    means = sums / np.where(sizes > 0, sizes, np.nan)
    return Marks(
        sample.how.labels,
        counts(labels.ravel()),
        counts(frame),
        means.T,
        is_only_truth=len(sample.truths) == 1,
    )


@dataclass
class _Found:
    """One class, over all photos."""

    labels: Counter[Label]
    area: int = 0
    on_frame: int = 0

    @property
    def colours(self) -> set[int]:
        return {_shown(label) for label in self.labels}


def read_classes(all_marks: Sequence[Marks | None], dataset: Dataset) -> ClassTable:
    """Raises `Meaningless` if the labels cannot be classes."""
    marks = [each for each in all_marks if each]
    if not all(each.is_only_truth for each in marks):
        raise Meaningless("photos have several truths; choose one with data.pick")
    identify = choose_class_key(marks)
    found: dict[Any, _Found] = {}
    for each in marks:
        for label, area, on_frame in zip(
            each.labels, each.areas, each.on_frame, strict=True
        ):
            one = found.setdefault(identify(label), _Found(Counter()))
            one.labels[label] += 1
            one.area += area
            one.on_frame += on_frame
    if len(marks) < len(all_marks) or len(found) > MOST_CLASSES:
        raise Meaningless(f"the truths hold more than {MOST_CLASSES} different labels")
    if len(found) < 2:
        raise Meaningless("the truths hold only one label; mark the ground as well")

    described = _described(found, identify)
    keys = _ground_first(found, described)
    classes, index_of = _classes(keys, described, found, dataset.reading.object)
    of_labels = [tuple(index_of[identify(label)] for label in m.labels) for m in marks]
    pixels = [
        np.bincount(indices, each.areas, len(classes))
        for indices, each in zip(of_labels, marks, strict=True)
    ]
    return ClassTable(
        classes,
        of_labels,
        np.array(pixels, np.int64),
        {described[key].value: index_of[key] for key in keys},
        {colour: index_of[key] for key in keys for colour in found[key].colours},
        _is_plain(dataset, marks, identify, keys),
        _ask_for_object(classes, keys, described, dataset),
    )


def _shown(label: Label) -> int:
    return label.value if label.shown is None else label.shown


def _name(label: Label) -> str:
    return class_of(label.name) if label.is_named else label.mask_name or label.name


def _stored(label: Label) -> int:
    return label.value


def _as_mask(label: Label) -> int:
    return 255 if _shown(label) else 0


def choose_class_key(marks: Sequence[Marks]) -> Callable[[Label], Hashable]:
    """What stays the same about a class from one file to the next."""
    labels = {label for each in marks for label in each.labels}
    if any(label.is_named for label in labels):
        return _name
    values, colours = set(map(_stored, labels)), set(map(_shown, labels))
    have_one_object = all(len(set(map(_shown, m.labels)) - {0}) < 2 for m in marks)
    if colours == {0, 1, 255} and values != {0, 1} and have_one_object:
        return _as_mask
    palettes = {(label.value, label.shown) for label in labels}
    are_told_apart = all(
        len(set(map(_shown, m.labels))) == len(m.labels) for m in marks
    )
    kinds_of_file = {label.shown is None for label in labels}
    # Editors and optimisers give each file a palette of its own.
    is_mixed = len(palettes) > len(values) or len(kinds_of_file) > 1
    if is_mixed and are_told_apart and len(colours) <= len(values):
        return _shown
    return _stored


def _described(
    found: dict[Any, _Found], identify: Callable[[Label], Hashable]
) -> dict[Any, Label]:
    """The name, value and colour by which each class is to be known."""
    usual = {key: one.labels.most_common(1)[0][0] for key, one in found.items()}
    if identify is _name:
        values = [label.value for label in usual.values()]
        if len(set(values)) < len(values) or not all(
            e.is_named for e in usual.values()
        ):
            names = sorted(usual, key=lambda name: (name != BACKGROUND, name))
            values = [names.index(name) for name in usual]
        return {
            name: Label(name, value, _colour_for(value), is_named=True)
            for name, value in zip(usual, values, strict=True)
        }
    is_coloured = any(len(set(colour_of(key))) > 1 for key in found)
    described = {}
    for key, label in usual.items():
        name = _colour_name(key) if is_coloured else str(key)
        if label.name == "transparent":
            name = label.name
        described[key] = Label(name, key, label.shown if identify is _stored else None)
    return described


def _colour_for(index: int) -> int:
    """Pascal VOC's palette, which labelling tools export: the index's bits, dealt out."""
    channels = np.zeros(3, int)
    for bit in range(index.bit_length()):
        channels[bit % 3] |= (index >> bit & 1) << (7 - bit // 3)
    return int(colour_code(*channels))


def _colour_name(code: int) -> str:
    colour = colour_of(code)
    if set(colour) <= {0, 255}:
        return _PURE_COLOURS[colour[0] // 255, colour[1] // 255, colour[2] // 255]
    return "#" + "".join(f"{channel:02x}" for channel in colour)


def _ground_first(found: dict[Any, _Found], described: dict[Any, Label]) -> list[Any]:
    keys = sorted(found, key=lambda key: described[key].value)
    named = [key for key in keys if described[key].name in (BACKGROUND, "transparent")]
    if named:
        ground = named[0]
    elif len(keys) > 2:
        ground = max(keys, key=lambda key: found[key].area)
    else:
        dark, light = sorted(keys, key=lambda key: _sum_channels(described[key]))
        ground = light if _surrounds(found[light], found[dark]) else dark
    return [ground, *(key for key in keys if key != ground)]


def _ask_for_object(
    classes: Classes, keys: list[Any], described: dict[Any, Label], dataset: Dataset
) -> str | None:
    """Dark objects on white look the same as a white object with gaps, such as a canopy."""
    # The named sets are read correctly.
    is_known = dataset.is_generated or dataset.credit
    if len(keys) > 2 or dataset.reading.object is not None or is_known:
        return None
    background, foreground = (described[key] for key in keys)
    if background.is_named or background.name == "transparent":
        return None
    if _sum_channels(background) <= _sum_channels(foreground):
        return None
    light, dark = (shlex.quote(name) for name in classes.names)
    return (
        f"The masks do not show which class is the object: the lighter, {light}, covers most "
        f"of their borders, as a background would. Set data.object={light} if it is the "
        f"object, or data.object={dark} if the darker is."
    )


def _sum_channels(label: Label) -> int:
    return sum(colour_of(_shown(label)))


def _surrounds(light: _Found, dark: _Found) -> bool:
    """Masks are white on black, unless it is plain that the black lies on the white."""
    share_of_frame = light.on_frame / max(light.on_frame + dark.on_frame, 1)
    return share_of_frame > (0.5 if light.area > dark.area else 0.9)


def _classes(
    keys: list[Any],
    described: dict[Any, Label],
    found: dict[Any, _Found],
    wanted: Void | None,
) -> tuple[Classes, dict[Any, int]]:
    """With an object, all the other classes are its ground."""
    index_of = {key: index for index, key in enumerate(keys)}
    labels = [described[key] for key in keys]
    if wanted is not None:
        chosen = _object_among(keys, described, found, wanted)
        ground = described[next(key for key in keys if key != chosen)]
        rest = ground._replace(name="the rest") if len(keys) > 2 else ground
        labels, index_of = (
            [rest, described[chosen]],
            {key: int(key == chosen) for key in keys},
        )

    values = [label.value for label in labels]
    if labels[0].name == "transparent":  # No file holds a number for it.
        values[0] = next(value for value in range(len(values)) if value not in values)
    colours: Any = tuple(tuple(colour_of(value)) for value in values)
    is_coloured = any(len(set(colour)) > 1 for colour in colours)
    palette: Any = ()
    if all(label.shown is not None and 0 <= label.value < 256 for label in labels):
        palette = tuple(tuple(colour_of(_shown(label))) for label in labels)
    names = tuple(label.name for label in labels)
    return Classes(names, colours if is_coloured else tuple(values), palette), index_of


def _object_among(
    keys: list[Any], described: dict[Any, Label], found: dict[Any, _Found], wanted: Void
) -> Any:
    colour = wanted if isinstance(wanted, tuple) else None
    if isinstance(wanted, str):
        with suppress(ValueError):
            colour = ImageColor.getrgb(wanted)[:3]
    code = None if colour is None else int(colour_code(*np.array(colour)))
    tests: list[Callable[[Any], bool]] = [
        lambda key: described[key].name.casefold() == str(wanted).casefold(),
        lambda key: described[key].value == wanted,
        lambda key: code in found[key].colours,
        # People call both (0, 255, 0) and (0, 128, 0) green.
        lambda key: any(
            _PURE_COLOURS[red > 0, green > 0, blue > 0] == wanted
            for red, green, blue in map(colour_of, found[key].colours)
        ),
    ]
    for test in tests:
        matches = list(filter(test, keys))
        if len(matches) == 1:
            return matches[0]
    names = listed([described[key].name for key in keys], MOST_CLASSES)
    shown = list(wanted) if isinstance(wanted, tuple) else wanted
    raise Meaningless(f"data.object={shown} is not one of them. They are {names}")


def _is_plain(
    dataset: Dataset,
    marks: Sequence[Marks],
    identify: Callable[[Label], Any],
    keys: list[Any],
) -> bool:
    reading = dataset.reading
    if reading.truth == "classes" or reading.object is not None:
        return True
    if reading.truth or dataset.is_generated or len(marks) < 2:
        return False
    if len(keys) <= 3 or identify is _name:
        return True
    return _keep_their_colours(marks, identify, ground=keys[0])


def _keep_their_colours(
    marks: Sequence[Marks], identify: Callable[[Label], Any], ground: Any
) -> bool:
    """Whether a label's mean colour is like its own in other photos, by analysis of variance.

    That of a region which is merely numbered is not. The ground is left out, since it is
    often the same behind numbered objects too.
    """
    by_class: dict[Any, list[Array]] = {}
    for each in marks:
        for label, colour in zip(each.labels, each.colours, strict=True):
            if identify(label) != ground and not np.isnan(colour).any():
                by_class.setdefault(identify(label), []).append(colour)
    groups = list(map(np.array, by_class.values()))
    count = sum(map(len, groups))
    if len(groups) < 2 or count <= len(groups):
        return False
    whole = count * np.concatenate(groups).var(axis=0).sum()
    within = sum(len(group) * group.var(axis=0).sum() for group in groups) + 1e-12
    freedoms = len(groups) - 1, count - len(groups)
    f_ratio = (whole - within) / freedoms[0] / (within / freedoms[1])
    return bool(
        within < 0.7 * whole and scipy.special.fdtrc(*freedoms, f_ratio) < 0.001
    )
