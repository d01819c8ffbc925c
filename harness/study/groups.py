"""Grouping the images that are not independent, so that folds and intervals count groups."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pandas as pd
import scipy

from harness.core.words import counted
from harness.data.duplicates import find_duplicate_pairs
from harness.data.survey import Survey
from harness.jit.types import Array
from harness.study.study import Tuning

DEFAULT_FOLD_COUNT = 5
# Three or fewer are usually splits, such as train, val and test.
_MIN_DIRECTORY_COUNT = 4
_MIN_SEQUENCE_LENGTH = 10
_DISTANT_IMAGE_COUNT = 8
# What tiling and augmentation tools, and file managers, append to a source image's name.
_DERIVED_SUFFIX = re.compile(
    r"""(?ix)
    (?: [-_. ] x[-_=]?\d+ [-_.,]? y[-_=]?\d+ .* | [-_. ] y[-_=]?\d+ [-_.,]? x[-_=]?\d+ .*
      | [-_. ] r(?:ow)?[-_=]?\d+ [-_.,]? c(?:ol)?[-_=]?\d+ .*
      | [ ]? \[ [^\]]* \bx=\d+,y=\d+ [^\]]* \] .*                     # QuPath
      | _(?:jpe?g|png|bmp|tiff?) \.rf\.[0-9a-z]+                      # Roboflow
      | [-_. ] (?:tile|patch|crop|aug|augmented|rot|rotated) [-_]? \d[-_\d]*
      | [-_. ] (?:[hv]?flip(?:ped)?|flip[-_]?(?:[hv]|lr|ud)|mirror(?:ed)?|rotated|cropped|aug)
      | (?:[ ]-)? [-_ ] copy (?:[ ]?\(?\d+\)?)?
    )+$"""
)
_TILE_COORDINATES = re.compile(r"(.+)[-_](\d+[-_]\d+)")

type _Pairs = Iterable[tuple[int, int]]


@dataclass(frozen=True)
class Grouping:
    ids: Array  # The group of each image, numbered from 0 in order of appearance.
    # How it constrains the folds, as in "5-fold cross-validation ...".
    constraint: str = ""
    notes: Sequence[str] = ()

    @property
    def count(self) -> int:
        return int(self.ids.max()) + 1


def find_groups(tune: Tuning, survey: Survey) -> Grouping:
    """Group copies of an image and, as `tune.group` says, sub-directories or sequences."""
    copies = _group_copies(survey, use_names=tune.group != "photo")
    if tune.group == "folder":
        return _merge_directories(
            copies, [parts[:-1] for parts in _split_paths(survey)]
        )
    if tune.group == "blocks":
        return _divide_into_blocks(copies, tune)
    if tune.group == "photo" or survey.dataset.is_generated:
        return copies
    if directories := _infer_directories(survey):
        grouping = _merge_directories(copies, directories)
        if grouping.count >= 2:
            note = (
                f"The images are in {len(set(directories)):,} sub-directories, which count "
                "as groups: each is held out whole. Set tune.group=photo if the images "
                "are independent."
            )
            return Grouping(grouping.ids, grouping.constraint, [*copies.notes, note])
    if _is_sequence(survey, copies):
        blocks = _divide_into_blocks(copies, tune)
        note = (
            "Consecutive images look alike, as a video's frames do, so they are held out in "
            "blocks. Set tune.group=photo if they are independent."
        )
        return Grouping(blocks.ids, blocks.constraint, [*copies.notes, note])
    return copies


def _group_copies(survey: Survey, use_names: bool) -> Grouping:
    items, count = survey.items, len(survey.items)
    identical = list(
        _pair_equal_keys([item.image_digest or item.key for item in items])
    )
    exact_ids = _connect_pairs(count, identical)
    if survey.dataset.is_generated:
        return Grouping(exact_ids)
    similar = list(find_duplicate_pairs([item.signature for item in items]))
    names = [item.name for item in survey.dataset.items]
    pixel_ids = ids = _connect_pairs(count, identical + similar)
    if use_names:
        named = list(_pair_equal_keys(_find_source_names(names)))
        ids = _connect_pairs(count, identical + similar + named)
    if ids.max() == 0 and exact_ids.max() > 0:
        note = (
            "By their names or pixels, all the images are tiles or copies of one image, so "
            "the scores apply to that image only. Add others to estimate the score on new ones."
        )
        return Grouping(pixel_ids if pixel_ids.max() > 0 else exact_ids, notes=[note])
    if ids.max() == count - 1:
        return Grouping(ids)
    sizes = np.bincount(ids)
    first, second = np.flatnonzero(ids == (sizes > 1).argmax())[:2]
    note = (
        f"{sizes[sizes > 1].sum():,} images are copies or tiles of "
        f"{counted(int((sizes > 1).sum()), 'source image')}, such as '{names[first]}' and "
        f"'{names[second]}'. Those of one source count as one group, and are held out together."
    )
    if ids.max() < pixel_ids.max():
        note += " Set tune.group=photo if their names do not mean that."
    return Grouping(ids, "that keeps the copies of an image in one fold", [note])


def _find_source_names(names: list[str]) -> list[str]:
    """Remove each name's tile or augmentation suffix."""
    sources = [_DERIVED_SUFFIX.sub("", name) for name in names]
    # Two plain numbers are coordinates only if the grid's origin recurs under several sources.
    matches = [_TILE_COORDINATES.fullmatch(name) for name in sources]
    origin_count = sum(not match[2].strip("0-_") for match in matches if match)
    if origin_count < 2:
        return sources
    return [
        match[1] if match else source
        for match, source in zip(matches, sources, strict=True)
    ]


def _split_paths(survey: Survey) -> list[tuple[str, ...]]:
    """Return the parts of each image's path, below the directory that they all share."""
    items = survey.dataset.items
    if not all(item.image_path for item in items):
        return [PurePath(item.name).parts for item in items]
    paths = [item.image_path.absolute() for item in items if item.image_path]
    root = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(root).parts for path in paths]


def _infer_directories(survey: Survey) -> list[tuple[str, ...]] | None:
    """Return each image's directory at the first depth that has enough directories."""
    paths = _split_paths(survey)
    for depth in range(1, max(map(len, paths))):
        # An image that lies above this depth is a group of its own.
        keys = [parts[:depth] for parts in paths]
        directory_count = len({parts[:depth] for parts in paths if len(parts) > depth})
        if directory_count >= _MIN_DIRECTORY_COUNT:
            is_trivial = len(set(keys)) == len(keys)
            return None if is_trivial or _separate_classes(survey, keys) else keys
    return None


def _separate_classes(survey: Survey, directories: list[tuple[str, ...]]) -> bool:
    """Return whether most classes have one directory each, which no fold could then learn."""
    table = survey.class_table
    if table is None or not table.is_plain or table.classes.has_object:
        return False
    directory_counts = Counter(
        class_index
        for _, class_index in {
            (directories[image], class_index)
            for image, class_index in np.argwhere(table.pixels > 0).tolist()
        }
    )
    confined_count = sum(count == 1 for count in directory_counts.values())
    return confined_count > len(table.classes) / 2


def _merge_directories(copies: Grouping, directories: Sequence[Hashable]) -> Grouping:
    pairs = [*_pair_equal_keys(copies.ids.tolist()), *_pair_equal_keys(directories)]
    ids = _connect_pairs(len(directories), pairs)
    return Grouping(ids, "that keeps each sub-directory in one fold", copies.notes)


def _divide_into_blocks(copies: Grouping, tune: Tuning) -> Grouping:
    fold_count = tune.folds if isinstance(tune.folds, int) else DEFAULT_FOLD_COUNT
    ids = copies.ids * min(fold_count, copies.count) // copies.count
    return Grouping(ids, "in blocks of consecutive images", copies.notes)


def _is_sequence(survey: Survey, copies: Grouping) -> bool:
    """Return whether most images are more like the next one than like any distant one."""
    count = copies.count
    if count < _MIN_SEQUENCE_LENGTH:
        return False
    _, representatives = np.unique(copies.ids, return_index=True)
    thumbnails = np.array(
        [list(survey.items[index].thumbnail) for index in representatives], np.int16
    )

    def measure_distances(lag: int) -> Array:
        return abs(thumbnails - np.roll(thumbnails, -lag, axis=0)).sum(axis=1)

    lags = np.linspace(count / 5, 4 * count / 5, _DISTANT_IMAGE_COUNT).round()
    to_distant = np.min([measure_distances(int(lag)) for lag in lags], axis=0)
    return bool((measure_distances(1) < to_distant).mean() > 0.5)


def _pair_equal_keys(keys: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    first_indices: dict[Hashable, int] = {}
    for index, key in enumerate(keys):
        yield index, first_indices.setdefault(key, index)


def _connect_pairs(count: int, pairs: _Pairs) -> Array:
    """Return the connected component of each of `count` images."""
    first, second = np.array(list(pairs)).T
    graph = scipy.sparse.coo_array(
        (np.ones(len(first)), (first, second)), shape=(count, count)
    )
    _, components = scipy.sparse.csgraph.connected_components(graph, directed=False)
    return pd.factorize(components)[0]
