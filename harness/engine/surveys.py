"""What a run's survey found, kept so that a resumed run need not read unchanged files again."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from xxhash import xxh3_128_hexdigest

from harness.data.atomic_write import write_atomically
from harness.data.survey import Surveyed
from harness.engine.identity import digest, get_library_versions, own_source
from harness.study.plan import Plan


def remember_surveys(plan: Plan, path: Path) -> None:
    surveys = [plan.survey, *plan.training[1:]] if plan.training else [plan.survey]
    items = [item for each in surveys for item in each.items if item.stamp]
    if items:
        packed = msgspec.msgpack.encode(items, enc_hook=_packed_array)
        write_atomically(path, _seal(packed) + packed)


def recalled_surveys(path: Path) -> dict[str, Surveyed]:
    """By stamp. A file that is missing, damaged or of another version holds none."""
    with suppress(OSError):
        content = path.read_bytes()
        seal, _, packed = content.partition(b"\n")
        if seal + b"\n" == _seal(packed):
            items = msgspec.msgpack.decode(
                packed, type=list[Surveyed], dec_hook=_unpacked_array
            )
            return {item.stamp: item for item in items}
    return {}


def _seal(packed: bytes) -> bytes:
    return f"{digest(own_source(), get_library_versions(), xxh3_128_hexdigest(packed))}\n".encode()


def _packed_array(array: Any) -> Any:
    return array.tolist()


def _unpacked_array(kind: type, values: Any) -> Any:
    return np.array(values)
