"""Images and truths as Python programs hold them: arrays, paths, lists, mappings or folders."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from harness.core.inputs import is_pil_image, is_single_image
from harness.core.words import counted
from harness.data.dataset import Dataset
from harness.data.files import printable
from harness.data.folders import from_folders
from harness.data.options import Reading
from harness.data.samples import Source, item_of
from harness.data.truths import TruthFile
from harness.errors import UsageError


def is_path(value: Any) -> bool:
    return isinstance(value, str | PathLike)


def from_python(images: Any, truths: Any, reading: Reading) -> Dataset:
    if is_path(images) and not _path(images).is_file():
        if truths is not None and not is_path(truths):
            raise UsageError(
                "With a folder of images, the truths must be a folder too."
            )
        return from_folders(_path(images), truths and _path(truths), reading)
    if is_path(images) or is_single_image(images, truths):
        images = [images]
        truths = None if truths is None else [truths]
    photos = dict(images) if isinstance(images, Mapping) else _named(list(images))
    if not photos:
        raise UsageError("There are no images.")
    notes = []
    if reading.subset and isinstance(truths, Mapping) and photos.keys() & truths.keys():
        lacking = counted(len(photos.keys() - truths.keys()), "photo")
        notes.append(f"Left out, with no truth: {lacking}.")
        photos = {name: photo for name, photo in photos.items() if name in truths}
    truths = _by_name(truths, list(photos))
    items = [
        item_of(str(name), _source(photo), _several(truths[name]), reading)
        for name, photo in photos.items()
    ]
    return Dataset("arrays", items, notes=notes)


def _by_name(truths: Any, names: list[Any]) -> Mapping[Any, Any]:
    if truths is None:
        return {name: [] for name in names}
    if isinstance(truths, Mapping):
        missing = [str(name) for name in names if name not in truths]
        if missing:
            raise UsageError(f"These images have no truth: {', '.join(missing)}.")
        return truths
    in_order = [] if is_path(truths) else list(truths)
    if len(in_order) != len(names):
        raise UsageError(
            f"Expected a truth, or a list of them, for each of the {len(names)} images."
        )
    return dict(zip(names, in_order, strict=True))


def _several(truths: Any) -> list[TruthFile]:
    """One truth or a list of them, as a list. A list of rows is one truth."""
    is_list = isinstance(truths, list | tuple) and all(
        is_path(each) or np.ndim(each) >= 2 for each in truths
    )
    return [TruthFile(_source(each)) for each in (truths if is_list else [truths])]


def _named(images: list[Any]) -> dict[str, Any]:
    names = [
        printable(Path(image).stem) if is_path(image) else str(index)
        for index, image in enumerate(images)
    ]
    if len(set(names)) < len(names):
        names = [f"{index}/{name}" for index, name in enumerate(names)]
    return dict(zip(names, images, strict=True))


def _path(value: Any) -> Path:
    return Path(value).expanduser()


def _source(value: Any) -> Source:
    if is_path(value):
        return _path(value)
    if is_pil_image(value):
        value.load()  # Worker threads must not decode one lazily opened file together.
    return value
