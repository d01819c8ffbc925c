"""Loading one photo with its truths."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from harness.core.inputs import fill_void, is_pil_image, to_image
from harness.data.dataset import HowRead, Item, Sample, path_in_code
from harness.data.exports.exported import BACKGROUND
from harness.data.label_maps import Shape
from harness.data.layers import Layer
from harness.data.options import Meaning, Reading
from harness.data.problems import Problem, Unreadable, noted_in
from harness.data.reading import PhotoFile, check_size, read_photo
from harness.data.stamps import stamp_of
from harness.data.truths import (
    Truth,
    TruthFile,
    as_one_map,
    interpret,
    read_layers,
    require_one_kind,
)
from harness.errors import UsageError
from harness.jit.types import Array

Source = Any  # A path, or an image in memory.


def item_of(
    name: str, photo: Source, truths: Sequence[TruthFile], reading: Reading
) -> Item:
    load = partial(load_sample, name, photo, list(truths), reading)
    if not isinstance(photo, Path):
        return Item(name, load)
    options = {"bits": reading.bits, "linear": reading.linear, "bands": reading.bands}
    arguments = [f"{key}={value!r}" for key, value in options.items() if value]
    python = f"harness.read_image({', '.join([path_in_code(photo), *arguments])})"
    files = [file.source for file in truths if isinstance(file.source, Path)]
    stamp = partial(stamp_of, name, photo, truths, reading)
    return Item(name, load, python, (photo, *files), stamp, photo)


def load_sample(
    name: str,
    photo: Source | None,
    files: Sequence[TruthFile],
    reading: Reading,
    meaning: Meaning | None = None,
    is_surveyed: bool = False,
) -> Sample:
    """With no photo, the pixels are white. `meaning` is what the other truths turned out to be."""
    reading = replace(reading, truth=reading.truth or meaning, is_surveyed=is_surveyed)
    problems: list[Problem] = []
    read = None
    if photo is not None:
        with noted_in(problems, photo if isinstance(photo, Path) else name, name):
            read = _read_photo(photo, reading)
    shape = None if read is None else read.pixels.shape[:2]
    layers, truths = _read_truths(name, files, shape, reading, problems)
    if problems:
        raise Unreadable(*problems)
    if read is None:
        read = PhotoFile(np.full((*truths[0].annotation.shape, 3), 255, np.uint8))
    notes = [*read.readings, *(note for layer in layers for note in layer.notes)]
    if len(truths) > 1 and len(files) > 1:
        notes.append("several truths, averaged as annotators")
    how = HowRead(
        notes=tuple(dict.fromkeys(notes)),
        bits_used=read.bits_used,
        labels=truths[0].labels if truths else (),
        looks=tuple(truth.look for truth in truths if truth.look),
        has_void=any(layer.has_void for layer in layers),
        void=reading.ignore if truths else None,
    )
    return Sample(
        fill_void(read.pixels, read.opaque),
        tuple(truth.annotation for truth in truths),
        _valid_in_all(name, [read.opaque, *(truth.valid for truth in truths)]),
        how=how,
        has_photo=photo is not None,
    )


def _read_photo(photo: Source, reading: Reading) -> PhotoFile:
    if isinstance(photo, Path):
        return read_photo(photo, reading)
    if reading.bits or reading.linear or reading.bands:
        raise UsageError(
            "data.bits, data.linear and data.bands are for files, not arrays."
        )
    size = photo.size if is_pil_image(photo) else np.shape(photo)[:2]
    check_size(int(np.prod(size)), reading.megapixels)
    try:
        return PhotoFile(*to_image(photo))
    except ValueError as error:
        raise UsageError(str(error)) from None


def _read_truths(
    name: str,
    files: Sequence[TruthFile],
    shape: Shape | None,
    reading: Reading,
    problems: list[Problem],
) -> tuple[list[Layer], list[Truth]]:
    layers: list[Layer] = []
    origins: list[str] = []  # The file of each layer.
    class_names: list[str] = []
    for file in files:
        origin = str(file) or f"truth of {name}"
        with noted_in(problems, origin, name):
            own = read_layers(file, shape, reading)
            shape = own[0].values.shape
            layers += own
            origins += [origin] * len(own)
            class_names += _class_names(file, len(own), first=len(class_names) + 1)
    one_map = as_one_map(layers, class_names, reading)
    if one_map:
        layers, origins = [one_map], origins[:1]
    elif not problems:
        with noted_in(problems, name, name):
            require_one_kind(files)
    truths = []
    for layer, origin in zip(layers, origins, strict=True):
        with noted_in(problems, origin, name):
            truths.append(interpret(layer, reading))
    if len(truths) == len(class_names) == 1 and len(truths[0].labels) <= 2:
        truths = [_as_mask_of(truths[0], class_names[0])]
    return layers, truths


def _as_mask_of(truth: Truth, name: str) -> Truth:
    """Where other photos have a file for each class, this one may have only one class."""
    labels = tuple(
        label._replace(mask_name=name if label.value else BACKGROUND)
        for label in truth.labels
    )
    return replace(truth, labels=labels)


def _class_names(file: TruthFile, layers: int, first: int) -> list[str]:
    """What the file's masks are called, should they be classes."""
    if layers > 1 or not isinstance(file.source, Path):
        return [f"mask {first + index}" for index in range(layers)]
    own_part = re.sub(r"[_\-. ]*\*[_\-. ]*", "", file.kind.rpartition(".")[0]).strip(
        "/"
    )
    return [own_part or file.source.stem]


def _valid_in_all(name: str, masks: list[Array | None]) -> Array | None:
    present = [mask for mask in masks if mask is not None]
    if not present:
        return None
    valid = np.logical_and.reduce(present)
    if not valid.any():
        cause = (
            "every pixel is transparent or void, so nothing can be scored. Remove it."
        )
        raise Unreadable(Problem(name, cause, name))
    return None if valid.all() else valid
