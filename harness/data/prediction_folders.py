"""Folders of predictions: pairing them with truth, and settling how each is read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from harness.core.words import counted
from harness.data.containers import MAP_SUFFIXES
from harness.data.dataset import Dataset, Item, Sample, SavedMaps
from harness.data.files import find_files, printable, shared_names, with_suffix
from harness.data.folders import photos_among
from harness.data.options import Reading
from harness.data.pairing import pair
from harness.data.prediction_kinds import Guess, guess_kind, why_not_labels
from harness.data.predictions import Kind, as_prediction, read_maps
from harness.data.problems import Problem, Unreadable, noted_in
from harness.data.reading import IMAGE_SUFFIXES
from harness.data.samples import load_sample
from harness.data.truth_folders import find_truths, truth_files
from harness.data.truths import TruthFile
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.symptoms import is_thick, looks_inverted

_FAINT = 0.1


class MapTraits(NamedTuple):
    """What one file looks like."""

    file: str
    kind: Guess
    maps: int
    not_strength: str = ""  # Why it cannot be a strength map, or a soft mask.
    not_labels: str = ""
    hardly_labels: str = ""  # Why it is unlikely to be labels, unless the user says so.
    inverted: bool = False
    is_thick: bool = False
    is_ucm2: bool = False
    peak: float = 0.0
    is_whole: bool = False  # Its scale is that of its type, which may not be meant.


class FolderReading(NamedTuple):
    name: str
    kind: Kind
    invert: bool
    warnings: list[str]
    is_thick: bool = False  # Its edges are wider than suppressed ones.
    is_ucm2: bool = False


def open_predictions(
    folders: Sequence[Path],
    truth: Path,
    images: Path | None,
    reading: Reading,
    subset: bool,
) -> Dataset:
    """A data set whose samples hold each folder's maps."""
    problems: list[Problem] = []
    found = [_prediction_files(folder, truth, problems) for folder in folders]
    files = _by_first_names(found, folders, problems)
    in_truth, shown = (
        truth_files(truth),
        find_files(images, IMAGE_SUFFIXES) if images else {},
    )
    is_shared = images is not None and images.samefile(truth)
    # Masks may lie beside their photos, as a.png beside a.bmp.
    if is_shared or shared_names(with_suffix(in_truth, IMAGE_SUFFIXES), ""):
        beside = photos_among(in_truth, reading)
        in_truth = {path: name for path, name in in_truth.items() if path not in beside}
        shown = beside if is_shared else shown
    truths = find_truths(list(files), truth, in_truth, reading)
    problems += truths.problems
    if truths.unmatched and (subset or reading.subset):
        left_out = counted(len(truths.unmatched), "truth")
        truths.notes.append(f"Left out, with no prediction: {left_out}.")
    else:
        cause = "no prediction for it. To score only those there are, pass --subset."
        problems += [Problem(str(file), cause) for file in truths.unmatched]
    photos = pair(files, shown).matches
    titles = _titles(folders)
    items = []
    for name in sorted(files):
        if not truths.of[name]:
            problems.append(Problem(name, f"no truth of that name in {truth}."))
            continue
        photo = photos[name][0].path if photos[name] else None
        saved = {titles[place]: path for place, path in files[name].items()}
        load = partial(_load, name, photo, truths.of[name], saved, reading)
        items.append(Item(name, load))
    name = printable(truth.resolve().name)
    return Dataset(name, items, "", problems, truths.notes, reading)


def _prediction_files(
    folder: Path, truth: Path, problems: list[Problem]
) -> dict[Path, str]:
    found = find_files(folder, MAP_SUFFIXES, besides=truth)
    if not found:
        raise UsageError(
            f"No predictions in {folder}. They may be images, .npy, .npz or .mat files."
        )
    problems += shared_names(found, "Rename or remove one.")
    return found


def _by_first_names(
    found: list[dict[Path, str]], folders: Sequence[Path], problems: list[Problem]
) -> dict[str, dict[int, Path]]:
    """For each name in the first folder, the file that each folder has for it."""
    files = {name: {0: path} for path, name in found[0].items()}
    for place in range(1, len(found)):
        pairing = pair(files, found[place])
        extra = pairing.unmatched + pairing.passed_over
        for name, matches in pairing.matches.items():
            # The shortest is the name itself, and any other has a number after it.
            paths = sorted(
                (each.path for each in matches), key=lambda path: len(path.stem)
            )
            if paths:
                files[name][place] = paths[0]
                extra += paths[1:]
            else:
                problems.append(
                    Problem(name, f"no prediction for it in {folders[place]}.")
                )
        cause = f"no prediction of that name in {folders[0]}."
        problems += [Problem(str(path), cause) for path in extra]
    return files


def _titles(folders: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    parts = [folder.resolve().parts for folder in folders]
    for depth in range(1, max(map(len, parts)) + 1):
        titles = [printable("/".join(each[-depth:])) for each in parts]
        if len(set(titles)) == len(parts):
            return titles
    raise UsageError("The same --predictions folder is given twice.")


def _load(
    name: str,
    photo: Path | None,
    truths: list[TruthFile],
    files: dict[str, Path],
    reading: Reading,
    **known: Any,
) -> Sample:
    sample = load_sample(name, photo, truths, reading, **known)
    saved: dict[str, SavedMaps] = {}
    problems: list[Problem] = []
    for title, path in files.items():
        with noted_in(problems, path, name):
            saved[title] = read_maps(path, sample.pixels.shape[:2], reading.megapixels)
    if problems:
        raise Unreadable(*problems)
    notes = [f"{title} has {each.note}" for title, each in saved.items() if each.note]
    how = sample.how._replace(notes=(*sample.how.notes, *notes))
    return replace(sample, saved=saved, how=how)


def inspect_maps(item: Item, sample: Sample) -> dict[str, MapTraits]:
    """For the survey: the traits of each folder's file."""
    true_edges = sample.truths[0].edges(sample.valid)
    return {
        title: _traits(maps, true_edges, f"{title}/{item.name}")
        for title, maps in sample.saved.items()
    }


def _traits(saved: SavedMaps, true_edges: Array, file: str) -> MapTraits:
    shape = true_edges.shape
    traits = MapTraits(file, guess_kind(saved, shape), len(saved.maps))
    try:
        as_prediction(saved, shape, "labels")
        certain, likely = why_not_labels(saved, traits.kind)
        traits = traits._replace(not_labels=certain, hardly_labels=likely)
    except UsageError as error:
        traits = traits._replace(not_labels=str(error))
    try:
        strength = as_prediction(saved, shape, "strength").values
    except UsageError as error:
        hint = "For label maps, pass --kind labels."
        return traits._replace(not_strength=f"{error} {hint}")
    inverted = looks_inverted(strength, true_edges)
    return traits._replace(
        inverted=inverted,
        is_thick=is_thick(1 - strength if inverted else strength),
        is_ucm2=saved.maps[0].shape != shape,
        peak=strength.max(),
        is_whole=saved.maps[0].dtype.kind == "u",
    )


def settle_readings(
    inspections: list[dict[str, MapTraits]], kind: Kind | None, invert: bool | None
) -> tuple[list[FolderReading], list[Problem]]:
    """How each folder is read, decided from all its files; and the problems with that."""
    by_folder = {
        title: [each[title] for each in inspections] for title in inspections[0]
    }
    dark = {
        title
        for title, files in by_folder.items()
        if sum(file.inverted for file in files) > len(files) / 2
    }
    readings, problems = [], []
    for title, files in by_folder.items():
        if len({file.maps for file in files}) > 1:
            cause = "its files hold different numbers of segmentations."
            problems.append(Problem(title, cause))
        agreed = kind or _agreed_kind(title, files)
        for file in files:
            cause = file.not_strength
            if agreed == "labels":
                cause = file.not_labels or ("" if kind else file.hardly_labels)
            if cause:
                problems.append(Problem(file.file, cause))
        if agreed != "strength":
            readings.append(FolderReading(title, agreed, False, []))
            continue
        peak = max(file.peak for file in files)
        if 0 < peak < _FAINT and all(file.is_whole for file in files):
            cause = (
                f"its strongest edge is only {peak:.2%} of what its files can hold. Scale "
                "the maps to the full 8 or 16 bits, or save them in [0, 1] as .npy."
            )
            problems.append(Problem(title, cause))
        if title in dark and invert is None:
            cause = (
                "these maps look inverted, with dark edges on a bright ground. "
                "Pass --invert, or --no-invert to score them as they are."
            )
            problems.append(Problem(title, cause))
        # Among several folders, --invert is meant for those that look inverted.
        is_inverted = bool(invert) and (title in dark or not dark)
        drawn = [file for file in files if file.kind]
        thick = sum(file.is_thick for file in drawn) > len(drawn) / 2
        warnings = _warnings(title, files, is_inverted)
        is_ucm2 = all(file.is_ucm2 for file in files)
        readings.append(
            FolderReading(
                title, "strength", is_inverted, warnings, thick and not is_ucm2, is_ucm2
            )
        )
    return readings, problems


def _agreed_kind(title: str, files: list[MapTraits]) -> Kind:
    votes = Counter(file.kind for file in files if file.kind)
    kinds: tuple[Kind, ...] = ("strength", "labels", "mask")
    first = max(kinds, key=lambda kind: votes[kind])
    # The soft mask of a small object looks like an edge, but no edge map like an object.
    needed = 0.5 if first == "mask" else 0.9
    clear = votes.total() - votes["unclear"]
    if votes[first] < max(needed * clear, votes["unclear"]):
        looks = {
            "strength": "strength maps",
            "labels": "label maps",
            "mask": "soft masks",
            "unclear": "strengths in a few steps, or the labels of thin objects",
        }
        seen = [f"{count} like {looks[kind]}" for kind, count in votes.most_common()]
        raise UsageError(
            f"{title}: its files look unclear: {'; '.join(seen)}. "
            "Pass --kind strength, --kind labels or --kind mask."
        )
    return first


def _warnings(title: str, files: list[MapTraits], is_inverted: bool) -> list[str]:
    warnings = []
    peak = max(file.peak for file in files)
    if peak < _FAINT:
        warnings.append(
            f"{title}: its strongest edge is only {peak:.3g}, so most thresholds find "
            "nothing. Scale the maps to [0, 1]."
        )
    doubtful = sum(file.inverted != is_inverted for file in files if file.kind)
    if doubtful:
        warnings.append(
            f"{title}: {counted(doubtful, 'map')} may have the wrong polarity as scored. "
            "See --invert."
        )
    return warnings
