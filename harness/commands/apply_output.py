"""The output directory of `apply`, which must never mix predictions with a user's files."""

from pathlib import Path

from harness.core.words import counted
from harness.data.containers import MAP_SUFFIXES
from harness.data.dataset import Item
from harness.data.exports import EXPORT_SUFFIXES, read_exports
from harness.data.files import find_files
from harness.data.own_output import (
    is_unrecorded_output,
    read_applied_files,
)
from harness.data.reading import IMAGE_SUFFIXES
from harness.errors import UsageError
from harness.results.store import hash_content

CONTACT_SHEET = "contact_sheet.html"


def validate_output_directory(directory: Path) -> None:
    """Refuse a directory of images or annotations, which predictions would then join."""
    if not directory.is_dir() or is_unrecorded_output(directory):
        return
    recorded = read_applied_files(directory) or {}
    paths = list(find_files(directory, IMAGE_SUFFIXES | MAP_SUFFIXES | EXPORT_SUFFIXES))
    exports = [path for path in paths if path.suffix.lower() in EXPORT_SUFFIXES]
    annotations = {each.source for each in read_exports(exports, directory)[0]}
    for path in paths:
        name = path.relative_to(directory).as_posix()
        if path.suffix.lower() in EXPORT_SUFFIXES and path not in annotations:
            continue
        if name in recorded and recorded[name] in (
            None,
            hash_content(path.read_bytes()),
        ):
            continue
        origin = "has been edited" if name in recorded else "was not written by apply"
        raise UsageError(
            f"Cannot write to {directory}: {path} {origin}, so the directory may hold images "
            "or ground truth, which predictions would be mixed with. Set --out to a new "
            "directory."
        )


def _list_output_names(items: list[Item]) -> list[str]:
    return [item.name + suffix for item in items for suffix in (".png", ".npy")]


def list_recorded_names(directory: Path, items: list[Item]) -> list[str]:
    """Include the files of an earlier version, which marked the directory and listed none."""
    earlier = (
        find_files(directory, MAP_SUFFIXES) if is_unrecorded_output(directory) else ()
    )
    names = [path.relative_to(directory).as_posix() for path in earlier]
    return names + _list_output_names(items)


def reject_existing_files(folder: Path, items: list[Item]) -> None:
    names = _list_output_names(items)
    taken = [
        folder / name for name in (*names, CONTACT_SHEET) if (folder / name).exists()
    ]
    if taken:
        raise UsageError(
            f"This would replace {counted(len(taken), 'file')}, such as {taken[0]}. "
            "Choose another --out, or pass --overwrite."
        )
