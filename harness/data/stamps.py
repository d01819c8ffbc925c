"""Telling that a photo's files have not changed, without reading them."""

import pickle
import time
from collections.abc import Sequence
from pathlib import Path

from xxhash import xxh3_128_hexdigest

from harness.data.exports import Exported
from harness.data.options import Reading
from harness.data.truths import TruthFile

# A file's times are coarse on some disks, so a second change this soon might not show.
_SETTLING_NANOSECONDS = 2_500_000_000


def stamp_of(
    name: str, photo: Path, truths: Sequence[TruthFile], reading: Reading
) -> str:
    """It differs if the sample might. Empty if that cannot be told."""
    parts: list[object] = [name, reading, [truth.kind for truth in truths]]
    for source in (photo, *(truth.source for truth in truths)):
        if isinstance(
            source, Exported
        ):  # Its file has been read, with those beside it.
            parts.append(pickle.dumps(source))
        elif isinstance(source, Path) and (state := _state_of(source)):
            parts.append(state)
        else:
            return ""
    return xxh3_128_hexdigest(ascii(parts).encode())


def _state_of(path: Path) -> tuple[object, ...] | None:
    """With the time of its last change of status, which no copying tool can set back."""
    try:
        found = path.stat()
    except OSError:  # Reading it will say why.
        return None
    if abs(time.time_ns() - found.st_ctime_ns) < _SETTLING_NANOSECONDS:
        return None
    times = found.st_mtime_ns, found.st_ctime_ns
    return str(path.absolute()), found.st_ino, found.st_size, *times
