"""Finding the files in a folder, and naming them."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from harness.data.own_output import (
    is_unrecorded_output,
    list_run_output,
    read_applied_files,
)
from harness.data.problems import Problem
from harness.errors import UsageError

Files = dict[Path, str]  # Each with its name.
_ARCHIVERS_FOLDERS = ("__MACOSX", "@eaDir")


def find_files(
    folder: Path, suffixes: Collection[str], besides: Path | None = None
) -> Files:
    """Each file's name: its path below the folder, with no extension. Sorted as text."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    seen = {each.resolve() for each in (folder, besides) if each is not None}
    paths = [
        path
        for path in _walk(folder, seen, list_run_output(folder))
        if path.suffix.lower() in suffixes
    ]
    return {
        path: printable(path.relative_to(folder).with_suffix("").as_posix())
        for path in sorted(paths, key=Path.as_posix)
    }


def with_suffix(files: Files, suffixes: Collection[str]) -> Files:
    return {
        path: name for path, name in files.items() if path.suffix.lower() in suffixes
    }


def _walk(folder: Path, seen: set[Path], own_output: set[Path]) -> Iterator[Path]:
    """Follows links, once each. Passes over hidden files, and our own results."""
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"{folder} cannot be listed: {error.strerror}.") from None
    for path in entries:
        if path.name.startswith(".") or path.name in _ARCHIVERS_FOLDERS:
            continue
        if path in own_output:
            continue
        if not path.is_dir():
            yield path
            continue
        if path.resolve() not in seen and not is_unrecorded_output(path):
            seen.add(path.resolve())
            applied = {path / name for name in read_applied_files(path) or ()}
            yield from _walk(path, seen, own_output | applied | list_run_output(path))


def printable(name: str) -> str:
    """A file name as valid Unicode, whatever bytes the file system holds."""
    return os.fsencode(name).decode("utf-8", "backslashreplace")


def key_of(name: str) -> str:
    """Names match whatever their case, and however their accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def shared_names(files: Files, fix: str) -> list[Problem]:
    groups = defaultdict(list)
    for path, name in files.items():
        groups[key_of(name)].append(path)
    return [
        Problem(
            " and ".join(map(str, paths)), f"they share a name. {fix}", files[paths[0]]
        )
        for paths in groups.values()
        if len(paths) > 1
    ]
