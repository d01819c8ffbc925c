"""What a user's folders hold: which files are photos, and which are the truths of each."""

import filecmp
from pathlib import Path

from joblib import Parallel, delayed

from harness.core.words import counted
from harness.data.containers import MAP_SUFFIXES, read_stored
from harness.data.dataset import Dataset
from harness.data.exports import EXPORT_SUFFIXES
from harness.data.files import (
    Files,
    find_files,
    key_of,
    printable,
    shared_names,
    with_suffix,
)
from harness.data.label_maps import looks_like_labels
from harness.data.options import Reading
from harness.data.pairing import TAG, pair
from harness.data.problems import Problem, noted_in, summarise
from harness.data.reading import IMAGE_SUFFIXES, UNREAD_PHOTOS, read_photo
from harness.data.samples import item_of
from harness.data.truth_folders import Truths, find_truths, truth_files
from harness.errors import UsageError

_UNREAD_SUFFIXES = {Path(f"name{ending}").suffix for ending in UNREAD_PHOTOS}
_NEVER_TRUTH = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".avif")


def from_folders(images: Path, truth: Path | None, reading: Reading) -> Dataset:
    found = find_files(images, IMAGE_SUFFIXES | _UNREAD_SUFFIXES, besides=truth)
    photos = with_suffix(found, IMAGE_SUFFIXES)
    unread = _unread(found, photos, reading)
    if not photos:
        types = " ".join(sorted(IMAGE_SUFFIXES))
        lines = [f"No photos in {images}. These types are read: {types}"]
        raise UsageError("\n".join(lines + summarise(unread)))
    if truth is None:
        fix = "Rename or remove one. If one is the truth, give this folder as --truth too."
        notes = []
        if reading.passes_over_truth and shared_names(photos, fix):
            files, photos = photos, photos_among(photos, reading)
            masks = counted(len(files) - len(photos), "file")
            notes.append(
                f"Passed over, as the masks of the photos beside them: {masks}."
            )
        truths = Truths({name: [] for name in photos.values()})
        truths.problems = shared_names(photos, fix)
        truths.notes = notes + _truths_among(photos)
    else:
        files = truth_files(truth, besides=images)
        if truth.samefile(images):
            photos = photos_among(files, reading)
            files = {path: name for path, name in files.items() if path not in photos}
        files = _without_copies(files, photos)
        truths = find_truths(list(photos.values()), truth, files, reading)
        truths.problems += shared_names(photos, "Rename or remove one.")
        truths.problems += _that_have_truth(unread, files, truths)
        if truth.is_dir() and not any(truths.of.values()):
            others = find_files(truth, _UNREAD_SUFFIXES, besides=images)
            truths.problems += _unread(others, {}, reading)
        photos = _with_truth(photos, truths, truth, reading.subset)
    by_name = [each._replace(file=printable(Path(each.file).name)) for each in unread]
    truths.notes += [f"Passed over: {line}" for line in summarise(by_name)]
    items = [
        item_of(name, path, truths.of[name], reading) for path, name in photos.items()
    ]
    name = printable(images.resolve().name)
    return Dataset(name, items, "", truths.problems, truths.notes)


def _with_truth(photos: Files, truths: Truths, truth: Path, subset: bool) -> Files:
    """Photos with no truth are a problem, or with `subset` are left out."""
    lacking = {path: name for path, name in photos.items() if not truths.of[name]}
    others = ""
    if truths.unmatched:
        count, example = len(truths.unmatched), printable(truths.unmatched[0].name)
        others = f"No photo matches {counted(count, 'truth')}, such as {example}."
    if subset and len(lacking) < len(photos):
        if lacking:
            truths.notes.append(
                f"Left out, with no truth: {counted(len(lacking), 'photo')}."
            )
        photos = {path: name for path, name in photos.items() if path not in lacking}
    elif lacking:
        fix = "Name each truth for its photo, as in a.png or a_gt.png for a.jpg."
        if len(lacking) < len(photos):
            fix += " To take only the photos that have one, pass --subset."
        cause = " ".join(filter(None, [f"no truth in {truth}.", others, fix]))
        truths.problems += [
            Problem(str(path), cause, name) for path, name in lacking.items()
        ]
        return photos
    if others:
        truths.notes.append(others)
    return photos


def photos_among(files: Files, reading: Reading) -> Files:
    """Where photos and truths share a folder: by their tags, or else by their look."""
    images = with_suffix(files, IMAGE_SUFFIXES)
    untagged = {
        path: name for path, name in images.items() if not TAG.search(key_of(name))
    }
    maps = with_suffix(files, MAP_SUFFIXES)
    others = {path: name for path, name in maps.items() if path not in untagged}
    if untagged and all(pair(list(untagged.values()), others).matches.values()):
        return untagged
    looks = Parallel(-1, backend="threading")(
        delayed(_looks_like_truth)(path, reading) for path in untagged
    )
    photos = {
        path: name
        for (path, name), is_truth in zip(untagged.items(), looks, strict=True)
        if not is_truth
    }
    # A flat photo, such as a blank frame, stays a photo unless truths have its type.
    flat = {path: name for path, name in untagged.items() if path not in photos}
    unmatched = set(pair(list(photos.values()), flat).unmatched if photos else flat)
    types_of_truth = {path.suffix for path in flat if path not in unmatched}
    truths = {path for path in flat if path.suffix in types_of_truth}
    return {
        path: name for path, name in (untagged or images).items() if path not in truths
    }


def _looks_like_truth(path: Path, reading: Reading) -> bool:
    if path.suffix.lower() not in _NEVER_TRUTH:
        with noted_in([], path, ""):  # As a photo, it will be reported.
            return looks_like_labels(read_stored(path, reading.megapixels).maps[0])
    return False


def _without_copies(files: Files, photos: Files) -> Files:
    """Labelling tools keep a copy of each photo beside their own files."""
    if not with_suffix(files, EXPORT_SUFFIXES):
        return files
    by_file_name = {path.name: path for path in photos}
    return {
        path: name
        for path, name in files.items()
        if path.name not in by_file_name
        or not filecmp.cmp(path, by_file_name[path.name], shallow=False)
    }


def _truths_among(photos: Files) -> list[str]:
    keys = {key_of(name) for name in photos.values()}
    tagged = [
        key for key in sorted(keys) if TAG.search(key) and TAG.sub("", key) in keys
    ]
    if not tagged:
        return []
    return [
        f"Named like truth, but taken for photos: {counted(len(tagged), 'file')}, such as "
        f"{tagged[0]}. To use them as truth, give this folder as --truth too."
    ]


def _unread(found: Files, photos: Files, reading: Reading) -> list[Problem]:
    """Sound files of other kinds. One that has a photo's name is that photo's raw file."""
    keys = {key_of(name) for name in photos.values()}
    problems: list[Problem] = []
    for path, name in found.items():
        is_unread = path.name.lower().endswith(tuple(UNREAD_PHOTOS))
        if is_unread and key_of(name) not in keys:
            with noted_in(problems, path, name):
                read_photo(path, reading)  # Its refusal says how to convert the file.
    return problems


def _that_have_truth(
    unread: list[Problem], files: Files, truths: Truths
) -> list[Problem]:
    """These were meant as photos, and are no notes that may be passed over."""
    unmatched = set(map(str, truths.unmatched))
    spare = {path: name for path, name in files.items() if str(path) in unmatched}
    matches = pair([problem.image for problem in unread], spare).matches
    return [problem for problem in unread if matches[problem.image]]
