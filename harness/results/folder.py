"""Writing to a results folder without ever losing a file.

A file is replaced only if we wrote it, nobody has changed it, and it came from the same sweep.
Any other that is in the way moves to earlier/<time>/.
"""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from harness.errors import UsageError
from harness.results.store import MANIFEST, File, hash_content, read_manifest, to_json

# A folder that holds one of these, and no manifest of ours, is somebody else's.
_OUR_NAMES = (
    *("trials.csv", "trials.parquet", "summary.csv", "summary.parquet"),
    *("claims.csv", "report.html", "eval_bdry.txt", "model.json"),
)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.private = path / ".harness"
        self.cache = self.private / "trials.sqlite"
        self.surveys = self.private / "surveys.msgpack"
        self.moved_to: Path | None = None

    def publish(self, manifest: dict[str, Any], files: Iterable[File]) -> None:
        """Add files to the sweep that `manifest` describes. A full disk changes nothing."""
        staging = self.private / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            new = {name: _write(staging / name, content) for name, content in files}
            earlier = (
                read_manifest(self.path) if (self.path / MANIFEST).exists() else {}
            )
            recorded = {
                name: digest
                for name, digest in earlier.get("files", {}).items()
                if _stays_inside(name)
            }
            if earlier.get("fingerprint") == manifest["fingerprint"]:
                listed = recorded | new
                in_the_way = [
                    name
                    for name, digest in new.items()
                    if _digest_of(self.path / name) not in (recorded.get(name), digest)
                ]
            else:
                listed = new
                in_the_way = [*(recorded | new), MANIFEST]
            _write(staging / MANIFEST, to_json(manifest | {"files": listed}))
            self._move_away(in_the_way, earlier.get("created", "files"))
            for name in (MANIFEST, *new):
                _move(staging / name, self.path / name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _move_away(self, names: list[str], created: str) -> None:
        names = [name for name in names if (self.path / name).exists()]
        if not names:
            return
        stamp = re.sub(r"\W", "-", created[:19])
        target, number = self.path / "earlier" / stamp, 1
        while any((target / name).exists() for name in names):
            number += 1
            target = target.with_name(f"{stamp}-{number}")
        for name in names:
            _move(self.path / name, target / name)
        self.moved_to = target


@contextmanager
def claim(path: Path) -> Iterator[Folder]:
    """The folder, locked against other runs. One that is somebody else's is refused."""
    folder = Folder(path)
    taken = [name for name in _OUR_NAMES if (path / name).exists()]
    if (path / MANIFEST).exists():
        read_manifest(path)
    elif taken and not folder.private.is_dir():
        raise UsageError(
            f"{path} already holds {', '.join(taken)} from something else. "
            "Choose another --out."
        )
    try:
        folder.private.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.private / "lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"Another run is writing to {path}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot write to {path}: {error.strerror}. Choose another --out."
        ) from None
    with lock:
        yield folder


def _write(path: Path, content: bytes) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return hash_content(content)


def _digest_of(path: Path) -> str:
    return hash_content(path.read_bytes()) if path.is_file() else ""


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _stays_inside(name: str) -> bool:
    return not Path(name).is_absolute() and ".." not in Path(name).parts
