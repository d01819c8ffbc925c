"""Recording the files that users' code reads, so that a change to one invalidates its trials."""

import inspect
import os
import sys
from functools import cache
from hashlib import file_digest
from pathlib import Path
from types import FrameType
from typing import Any

from xxhash import xxh3_128

from harness.engine.user_code import LIBRARY_PREFIXES, PACKAGE_PREFIX

_IGNORED_PREFIXES = (*LIBRARY_PREFIXES, "/proc/", "/sys/", "/dev/")
# Source files are part of a method's digest, and the others are compiled forms of them.
_IGNORED_SUFFIXES = (".py", ".pyc", ".nbi", ".nbc")

# For the life of the process, since a memoised loader opens its file only once.
_read_paths: set[str] = set()
_written_paths: set[str] = set()


@cache
def start_recording() -> None:
    """Install the audit hook, which Python offers no way to remove."""
    sys.addaudithook(_record_open)


def get_read_paths() -> frozenset[str]:
    """Return the files that were read, except logs and counters that were also written."""
    return frozenset(_read_paths - _written_paths)


def hash_file(path: Path) -> str:
    """Return a digest of a file's content, which is empty if it cannot be read."""
    try:
        with path.open("rb") as file:
            return file_digest(file, xxh3_128).hexdigest()
    except OSError:
        return ""


def _record_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or isinstance(arguments[0], int):
        return
    if not _is_in_user_code(inspect.currentframe()):
        return
    path = str(Path(os.fsdecode(arguments[0])).absolute())
    if path.startswith(_IGNORED_PREFIXES) or path.endswith(_IGNORED_SUFFIXES):
        return
    is_written = arguments[2] & (os.O_WRONLY | os.O_RDWR)
    (_written_paths if is_written else _read_paths).add(path)


def _is_in_user_code(frame: FrameType | None) -> bool:
    """Return whether the harness has called a user's code, which has not yet returned."""
    has_user_frame = False
    while frame:
        filename = frame.f_code.co_filename
        if filename.startswith(PACKAGE_PREFIX):
            if has_user_frame:
                return True
        elif not filename.startswith((*LIBRARY_PREFIXES, "<frozen", "<string>")):
            has_user_frame = True
        frame = frame.f_back
    return False
