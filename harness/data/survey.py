"""Reading a data set once, to know its problems and what its truth holds before any work."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from xxhash import xxh3_128

from harness.core.arrays import FULL_SCALE
from harness.core.borders import both_sides
from harness.core.classes import Classes
from harness.core.family import TruthSummary
from harness.core.words import counted
from harness.data.class_tables import (
    ClassTable,
    Marks,
    marks_of,
    read_classes,
)
from harness.data.dataset import Dataset, Item, Sample
from harness.data.doubts import Signs, agreed_meaning, doubts, signs_of
from harness.data.duplicates import compute_signature
from harness.data.label_consistency import find_stray_values
from harness.data.options import Meaning
from harness.data.problems import Problem, Unreadable, refuse
from harness.errors import Meaningless
from harness.jit.types import Array
from harness.scores.truth import edge_truth

Inspect = Callable[[Item, Sample], Any]
_LEAST_BORDER_KNOWN = 0.25  # Below this share, the truth is scribbles.
_NO_LABELS = {
    False: "there is no truth; give --truth DIR",
    True: "the truth is drawn edges; if it is thin objects, set data.truth=classes",
}
_THUMBNAIL_SIDE, _PIXELS_A_SIDE = 12, 4


@dataclass(frozen=True)
class Surveyed:
    """What one reading of an item showed."""

    digest: str = ""  # Of the photo and its truth.
    key: str = ""  # Of those and its saved predictions.
    image_digest: str = ""
    truth_digest: str = ""
    signature: bytes = b""  # For finding transformed copies.
    pixels: int = 0
    left_out: int = 0
    truth: TruthSummary = field(default_factory=TruthSummary)
    signs: Signs | None = None  # None if it could not be read.
    marks: Marks | None = None  # If it has few labels.
    thumbnail: bytes = b""
    border: int = 0  # Pixels between labels, with any void filled from its sides.
    border_known: int = 0  # Those of them that count.
    problems: list[Problem] = field(default_factory=list)
    inspection: Any = None  # What the survey's `inspect` made of it.
    # Of its files before they were read, if a later survey may trust this.
    stamp: str = ""


Known = Mapping[str, Surveyed]  # From an earlier survey, by stamp.


@dataclass(frozen=True)
class Survey:
    dataset: Dataset  # With each truth read as the whole set shows that it must be.
    items: list[Surveyed]
    problems: list[Problem]
    notes: list[str]
    class_table: ClassTable | None = None
    why_no_classes: str = ""

    @property
    def digest(self) -> str:
        digests = "".join(item.digest for item in self.items)
        return xxh3_128(digests.encode()).hexdigest()

    @cached_property
    def truth(self) -> TruthSummary:
        each = [item.truth for item in self.items]
        exists = all(truth.exists for truth in each)
        return TruthSummary(
            exists=exists,
            has_labels=all(truth.has_labels for truth in each),
            has_edges=exists and not _is_scribbles(self.items),
            has_lighting=all(truth.has_lighting for truth in each),
            has_photos=all(truth.has_photos for truth in each),
            is_mask=all(truth.is_mask for truth in each),
            regions=float(np.median([truth.regions for truth in each])),
            photos=len({item.key for item in self.items}),
            most_pixels=max(item.pixels for item in self.items),
            classes=self.class_table.classes if self.class_table else None,
            is_classes=bool(self.class_table and self.class_table.is_plain),
        )

    @property
    def class_shares(self) -> dict[str, float]:
        """Of the pixels that count, the largest first."""
        pixels: Counter[str] = Counter()
        for marks in filter(None, (item.marks for item in self.items)):
            for label, area in zip(marks.labels, marks.areas.tolist(), strict=True):
                pixels[label.name] += area
        total = pixels.total()
        return {name: count / total for name, count in pixels.most_common()}

    @property
    def lack_of_classes(self) -> str:
        return f"classes cannot be learnt or scored, since {self.why_no_classes}"

    def require_sound(self) -> None:
        refuse(self.problems)


def survey(
    dataset: Dataset,
    jobs: int = -1,
    inspect: Inspect | None = None,
    known: Known | None = None,
) -> Survey:
    """Read every item that is not `known`. `inspect` is called on each that then loads."""
    found = _survey_unknown(dataset.items, jobs, inspect, known or {})
    signs = [each.signs for each in found if each.signs]
    items, meaning = list(dataset.items), agreed_meaning(signs)
    if meaning:
        misread = "edges" if meaning == "labels" else "unclear"
        for index, each in enumerate(found):
            if each.signs and misread in each.signs.how.looks:
                load = partial(items[index].load, meaning=meaning)
                items[index] = replace(items[index], load=load)
                found[index] = _survey_item(items[index], inspect)
    if not dataset.is_generated:
        settled = {"meaning": meaning} if meaning == "labels" else {}
        items = [
            replace(item, load=partial(item.load, is_surveyed=True, **settled))
            for item in items
        ]
    problems = [*dataset.problems, *(p for each in found for p in each.problems)]
    problems += doubts(signs)
    notes = [*dataset.notes, *_readings(signs, meaning), *_void_notes(found)]
    return _with_classes(Survey(replace(dataset, items=items), found, problems, notes))


def _survey_unknown(
    items: list[Item], jobs: int, inspect: Inspect | None, known: Known
) -> list[Surveyed]:
    stamps = [item.stamp() for item in items]
    read = iter(
        Parallel(jobs, backend="threading")(
            delayed(_survey_item)(item, inspect)
            for item, stamp in zip(items, stamps, strict=True)
            if stamp not in known
        )
    )
    return [
        known[stamp] if stamp in known else replace(next(read), stamp=stamp)
        for stamp in stamps
    ]


def _with_classes(found: Survey) -> Survey:
    """Where the labels can be classes, each photo then loads with them."""
    dataset, reading = found.dataset, found.dataset.reading
    if found.problems:
        return found
    try:
        if not found.truth.has_labels:
            raise Meaningless(_NO_LABELS[found.truth.exists])
        marks = [item.marks for item in found.items]
        if problems := find_stray_values(marks, dataset):
            return replace(found, problems=problems)
        table = read_classes(marks, dataset)
    except Meaningless as reason:
        if reading.truth == "classes" or reading.object is not None:
            cause = f"The truth cannot be read as classes: {reason}."
            return replace(found, problems=[Problem("", cause)])
        return replace(found, why_no_classes=str(reason))
    items = [
        replace(item, load=partial(_load_with, item.load, table.classes, of_labels))
        for item, of_labels in zip(dataset.items, table.of_labels, strict=True)
    ]
    return replace(found, dataset=replace(dataset, items=items), class_table=table)


def _load_with(
    load: Callable[[], Sample], classes: Classes, of_labels: tuple[int, ...]
) -> Sample:
    return replace(load(), classes=classes, class_of_label=of_labels)


def _is_scribbles(items: list[Surveyed]) -> bool:
    """Whether the void hides where the labels meet."""
    if not all(item.truth.has_labels for item in items):
        return False
    has_void = any(item.left_out for item in items)
    known = sum(item.border_known for item in items)
    whole = sum(item.border for item in items)
    return has_void and known <= _LEAST_BORDER_KNOWN * whole


def _readings(signs: list[Signs], meaning: Meaning | None) -> Iterator[str]:
    notes = Counter(note for each in signs for note in each.how.notes)
    for note, count in notes.items():
        yield f"{counted(count, 'photo')}: {note}."
    two_valued = sum(look != "regions" for each in signs for look in each.how.looks)
    if meaning and two_valued:
        what = "drawn edges" if meaning == "edges" else "object masks"
        truths = counted(two_valued, "two-valued truth")
        options = (
            "data.truth=labels or classes"
            if meaning == "labels"
            else "data.truth=edges"
        )
        yield f"{truths} read as {what} ({options})."


def _void_notes(items: list[Surveyed]) -> Iterator[str]:
    left_out = [item.left_out for item in items if item.left_out]
    if left_out:
        yield (
            f"{sum(left_out):,} transparent or void pixels in "
            f"{counted(len(left_out), 'image')} are left out."
        )
    if _is_scribbles(items):
        yield (
            "The truth is read as scribbles: only the marked pixels count. It shows no "
            "borders, so edges cannot be scored."
        )


def _survey_item(item: Item, inspect: Inspect | None) -> Surveyed:
    try:
        sample = item.load()
    except Unreadable as error:
        return Surveyed(problems=error.problems)
    pixels, digest = sample.pixels[..., 0].size, sample.digest()
    kept = pixels if sample.valid is None else int(np.count_nonzero(sample.valid))
    found = Surveyed(
        digest=digest,
        key=sample.key(digest),
        image_digest=sample.compute_image_digest(),
        truth_digest=sample.compute_truth_digest(),
        signature=compute_signature(sample.pixels),
        pixels=pixels,
        left_out=pixels - kept,
        truth=_summary(sample),
        signs=signs_of(item.name, sample),
        marks=marks_of(sample),
        thumbnail=_thumbnail(sample.pixels),
        inspection=inspect(item, sample) if inspect else None,
    )
    if not found.truth.has_labels:
        return found
    truths, valid = edge_truth(sample.truths[:1], sample.valid)
    labels = truths[0].labels
    assert labels is not None
    border = int(np.count_nonzero(both_sides(labels)))
    known = (
        border if valid is None else int(np.count_nonzero(both_sides(labels, valid)))
    )
    return replace(found, border=border, border_known=known)


def _thumbnail(pixels: Array) -> bytes:
    """Enough of its green channel to tell whether two photos show one scene."""
    side = _THUMBNAIL_SIDE * _PIXELS_A_SIDE
    rows, columns = (np.arange(side) * size // side for size in pixels.shape[:2])
    green = pixels[rows[:, None], columns, 1] / FULL_SCALE.get(pixels.dtype, 1)
    blocks = green.reshape(_THUMBNAIL_SIDE, _PIXELS_A_SIDE, _THUMBNAIL_SIDE, -1)
    return (255 * blocks.mean(axis=(1, 3))).astype(np.uint8).tobytes()


def _summary(sample: Sample) -> TruthSummary:
    truths = sample.truths
    label_maps = [truth.labels for truth in truths if truth.labels is not None]
    drawn_only = [truth for truth in truths if truth.labels is None]
    has_labels = bool(truths) and not drawn_only
    counts = [_effective_regions(labels, sample.valid) for labels in label_maps]
    return TruthSummary(
        exists=bool(truths),
        has_labels=has_labels,
        has_lighting=sample.lighting is not None,
        has_photos=sample.has_photo,
        is_mask=has_labels and all(labels.max() <= 1 for labels in label_maps),
        regions=float(np.median(counts)) if counts else 0,
    )


def _effective_regions(labels: Array, valid: Array | None) -> float:
    """How many regions of one size would hold as much information. Specks count for little."""
    counted_labels = labels.ravel() if valid is None else labels[valid]
    step = max(len(counted_labels) // 8192, 1) | 1
    areas = np.bincount(counted_labels[::step])
    shares = areas[areas > 0] / areas.sum()
    return float(np.exp(-shares @ np.log(shares)))
