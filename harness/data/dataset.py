"""A data set: named items that load on demand, so memory does not grow with their number."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from xxhash import xxh3_128

from harness.core.classes import VOID, Classes
from harness.data.options import Reading, Void
from harness.data.problems import Problem
from harness.jit.types import Array
from harness.scores.trial import Lighting
from harness.scores.truth import Annotation

# A two-valued truth looks like a mask, like edges or like either. Others are regions.
Look = Literal["mask", "edges", "unclear", "regions"]


class Label(NamedTuple):
    """What one label of a truth is in its file."""

    name: str
    value: int  # The stored number, or a colour's code.
    shown: int | None = None  # The code of its colour in the file's palette.
    is_named: bool = False  # A tool or a file's name says which class it is.
    mask_name: str = ""  # Its class, should its file be the mask of one class.


class HowRead(NamedTuple):
    """What reading a photo's files showed, for the survey to weigh and to print."""

    notes: tuple[str, ...] = ()
    bits_used: int | None = None  # Of 16, where nothing gives the depth.
    labels: tuple[Label, ...] = ()  # Of its first truth, unless it has very many.
    looks: tuple[Look, ...] = ()  # Of each truth whose meaning was left to us.
    void: Void | None = None  # What data.ignore asked for.
    has_void: bool = False  # Some pixel matches that.

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)


class SavedMaps(NamedTuple):
    """What another program saved for one photo."""

    maps: list[Array]
    is_colour: bool = False  # The map numbers the file's colours.
    is_lossy: bool = False
    note: str = ""
    # For classes, which go by their own values: the file's numbers or its colours' codes.
    codes: Array | None = None
    palette: Array | None = None
    planes: int = 0  # If the map is the likeliest of so many classes.


@dataclass(frozen=True)
class Sample:
    """A photo with its truth."""

    pixels: Array  # (H, W, 3) of uint8, uint16 or float.
    truths: tuple[Annotation, ...] = ()
    valid: Array | None = None  # The pixels that count, unless all do.
    how: HowRead = field(default_factory=HowRead)
    lighting: Lighting | None = None
    has_photo: bool = True  # Without one, the pixels are white.
    # The maps that other programs saved for it, by the name of their folder.
    saved: Mapping[str, SavedMaps] = field(default_factory=dict)
    # Once the whole data set has been read, if its labels can be classes.
    classes: Classes | None = None
    class_of_label: tuple[int, ...] = ()

    def true_classes(self) -> Array:
        """(H, W) uint8: the index of each pixel's class, or VOID."""
        labels = self.truths[0].labels
        assert labels is not None
        indices = np.array(self.class_of_label, np.uint8).take(labels)
        return indices if self.valid is None else np.where(self.valid, indices, VOID)

    def digest(self) -> str:
        """Of the photo and its truth."""
        return _digest(
            [self.pixels, self.valid, *(self.lighting or ()), *self._truth_maps]
        )

    def compute_image_digest(self) -> str:
        """Return a digest of the pixels alone, or an empty string if there is no image."""
        return _digest([self.pixels]) if self.has_photo else ""

    def compute_truth_digest(self) -> str:
        """Return a digest of the ground truth alone, or an empty string if there is none."""
        return _digest([self.valid, *self._truth_maps]) if self.truths else ""

    @property
    def _truth_maps(self) -> list[Array | None]:
        return [each for truth in self.truths for each in (truth.labels, truth.drawn)]

    def key(self, digest: str = "") -> str:
        """Of all that a trial reads. The `digest` spares time, if it is known."""
        parts = [digest or self.digest(), self.how.labels]
        for folder, saved in self.saved.items():
            parts += [folder, _digest([*saved.maps, saved.codes, saved.palette])]
        return xxh3_128(ascii(parts).encode()).hexdigest()


def _digest(arrays: Iterable[Array | None]) -> str:
    digest = xxh3_128()
    for array in arrays:
        if array is None:
            digest.update(b"-")
        else:
            digest.update(f"{array.dtype}{array.shape}".encode())
            digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


@dataclass(frozen=True)
class Item:
    name: str
    # Unless it is generated, it takes `meaning` and `is_surveyed`.
    load: Callable[..., Sample]
    python: str = ""  # An expression for its pixels, for the code in the report.
    # Its photo and its maps, to show if they have a problem.
    files: tuple[Path, ...] = ()
    # Gives a text that differs whenever the sample might, or none if that cannot be told.
    stamp: Callable[[], str] = str
    image_path: Path | None = None


@dataclass(frozen=True)
class Dataset:
    name: str
    items: list[Item]
    credit: str = ""
    problems: list[Problem] = field(default_factory=list)  # Found while pairing files.
    notes: list[str] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    is_generated: bool = False


def path_in_code(path: Path) -> str:
    """A path as a Python literal, from the working folder, that names no home folder."""
    path, home = path.absolute(), Path.home()
    if path.is_relative_to(home) and not Path.cwd().is_relative_to(home):
        return repr(str("~" / path.relative_to(home)))
    return repr(os.path.relpath(path))
