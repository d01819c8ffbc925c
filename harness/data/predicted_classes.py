"""Other programs' masks as classes: which of their values stands for which class."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness.core.classes import VOID
from harness.core.labels import is_whole, labels_and_values
from harness.core.words import listed
from harness.data.class_tables import ClassTable
from harness.data.dataset import Item, Sample, SavedMaps
from harness.data.label_maps import colour_code, colour_name, is_marred_by_loss
from harness.data.predictions import Kind
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.symptoms import as_strength

_MOST_VALUES = 256
_MOST_IN_A_MASK = 8  # A mask of one object with more values than this is soft.


class Coding(NamedTuple):
    """How one folder's files are read."""

    class_of: tuple[tuple[int, int], ...]  # Each value and its class.
    by_colour: bool = False  # A palette's colours count, and not its indices.
    is_soft: bool = False  # The values are 0 below one half, and 1 from there.

    def classes(self, saved: SavedMaps) -> Array:
        """(H, W) uint8 indices. A value that is no class gets VOID."""
        values = _is_high(saved) if self.is_soft else _codes(saved, self.by_colour)
        labels, present = labels_and_values(values)
        class_of = dict(self.class_of)
        return np.array([class_of.get(int(each), VOID) for each in present], np.uint8)[
            labels
        ]


class Values(NamedTuple):
    """What one file holds."""

    numbers: frozenset[int] | None  # None if they are fractions, blended or very many.
    colours: frozenset[int] | None  # If its colours are other than its numbers.
    planes: int  # How many classes' probabilities it holds, or else 0.
    high_by_label: Array | None  # The pixels of each true label that are not low.
    problem: str = ""


def _codes(saved: SavedMaps, by_colour: bool) -> Array:
    codes = saved.maps[0] if saved.codes is None else saved.codes
    if by_colour and saved.palette is not None:
        return colour_code(*saved.palette.T)[codes]
    return codes


def _is_high(saved: SavedMaps) -> Array:
    return as_strength(saved.maps[0]) >= 0.5


def inspect_values(item: Item, sample: Sample) -> dict[str, Values]:
    """For the survey: the values of each folder's file."""
    return {title: _values(saved, sample) for title, saved in sample.saved.items()}


def _values(saved: SavedMaps, sample: Sample) -> Values:
    labels, codes = sample.truths[0].labels, _codes(saved, by_colour=False)
    if len(saved.maps) > 1 or codes.shape != sample.pixels.shape[:2]:
        return Values(None, None, 0, None, "its files hold several maps or a hierarchy")
    numbers = colours = None
    if is_whole(codes) and not is_marred_by_loss(codes, saved.is_lossy):
        _, present = labels_and_values(codes)
        numbers = frozenset(map(int, present)) if len(present) <= _MOST_VALUES else None
    if numbers and saved.palette is not None:
        colours = frozenset(colour_code(*saved.palette[list(numbers)].T).tolist())
    if numbers and len(numbers) <= 2:
        high = _codes(saved, by_colour=True) != 0
    else:
        try:
            high = _is_high(saved)
        except ValueError as error:
            return Values(
                numbers, colours, saved.planes, None, "" if numbers else str(error)
            )
    counted = high if sample.valid is None else high & sample.valid
    by_label = None if labels is None else np.bincount(labels[counted])
    return Values(numbers, colours, saved.planes, by_label)


def coding_of(
    title: str,
    files: Sequence[Values],
    table: ClassTable,
    kind: Kind | None,
    invert: bool | None,
) -> tuple[Coding, str]:
    """A folder's coding, decided from all its files, and a note that states it."""
    for file in files:
        if file.problem:
            raise UsageError(f"{title} cannot be read as classes: {file.problem}")
    numbers = {number for file in files for number in file.numbers or ()}
    is_crisp = all(file.numbers for file in files)
    if len(table.by_value) > 2 or not table.classes.has_object:
        planes = {file.planes for file in files}
        if planes == {len(table.by_value)}:
            in_order = [table.by_value[value] for value in sorted(table.by_value)]
            note = "is read with its planes in the order of the truth's values"
            return Coding(tuple(enumerate(in_order))), note
    is_soft = kind == "mask" or not is_crisp
    if not table.classes.has_object:
        if is_soft:
            raise UsageError(
                f"{title}: its values are blended, as JPEG, smooth resizing or a probability "
                "leaves them. Save classes as PNG or .npy, or choose one with data.object."
            )
        return _by_own_values(title, files, table)
    if not is_soft and len(table.by_value) > 2 and len(numbers) > 2:
        is_soft = len(numbers) > len(table.by_value) + _MOST_IN_A_MASK
        if not is_soft:
            return _by_own_values(title, files, table)
    is_soft = is_soft or len(numbers) > _MOST_IN_A_MASK
    return _as_mask(title, files, table, is_soft, invert)


def _by_own_values(
    title: str, files: Sequence[Values], table: ClassTable
) -> tuple[Coding, str]:
    numbers = {number for file in files for number in file.numbers or ()}
    colours = {each for file in files for each in file.colours or file.numbers or ()}
    by_colour = (
        colours <= table.by_colour.keys() or not numbers <= table.by_value.keys()
    )
    by_colour &= len(colours & table.by_colour.keys()) >= len(
        numbers & table.by_value.keys()
    )
    used, class_of = (
        (colours, table.by_colour) if by_colour else (numbers, table.by_value)
    )
    unknown, unused = sorted(used - class_of.keys()), class_of.keys() - used
    if unknown and (unused or len(unknown) > _MOST_IN_A_MASK):
        raise UsageError(
            f"{title} holds {_spoken(sorted(used))}, but the truth's classes are "
            f"{_spoken(sorted(table.by_value))}. Save the masks in the truth's own values."
        )
    note = "is read in the truth's own values"
    if unknown:
        note += f", and its {_spoken(unknown)} as no class, which is wrong wherever it stands"
    return Coding(tuple(class_of.items()), by_colour), note


def _as_mask(
    title: str,
    files: Sequence[Values],
    table: ClassTable,
    is_soft: bool,
    invert: bool | None,
) -> tuple[Coding, str]:
    """Dark and light stand for the truth's dark and light, whatever their exact values."""
    shown = sorted(
        {each for file in files for each in file.colours or file.numbers or ()}
    )
    is_black_and_light = shown == [0, 1, 255] or (0 in shown and len(shown) <= 2)
    is_all_light = len(shown) == 1 and shown[0] not in table.by_colour
    if not (is_soft or is_black_and_light or is_all_light):
        return _by_own_values(title, files, table)
    darkest = table.by_colour[min(table.by_colour)] if len(table.by_value) == 2 else 0
    high_pixels: Counter[int] = Counter()
    for file, of_labels in zip(files, table.of_labels, strict=True):
        for label, pixels in enumerate(
            () if file.high_by_label is None else file.high_by_label
        ):
            high_pixels[of_labels[label]] += pixels
    totals = table.pixels.sum(axis=0)
    right = high_pixels[1 - darkest] + totals[darkest] - high_pixels[darkest]
    is_blank = high_pixels.total() in (0, totals.sum())
    if invert is None and right < totals.sum() / 2 and not is_blank:
        shares = [high_pixels[each] / totals[each] for each in (darkest, 1 - darkest)]
        if shares[0] > shares[1]:
            raise UsageError(
                f"{title}: these masks look inverted, since they are light where the truth "
                "is dark. Pass --invert, or --no-invert to score them as they are."
            )
    low = 1 - darkest if invert else darkest
    highs = [1] if is_soft else [value for value in shown if value]
    coding = Coding(((0, low), *((value, 1 - low) for value in highs)), True, is_soft)
    what = "soft masks, cut at one half," if is_soft else "masks"
    return coding, f"is read as {what} in which light is {table.classes.names[1 - low]}"


def _spoken(values: Sequence[int]) -> str:
    return listed(
        [str(each) if each < 1 << 48 else colour_name(each) for each in values], 12
    )
