"""The disk cache of compiled kernels.

numba notices edits to a kernel's own file only. So each module's kernels are kept in a
folder that is named for its source and for the source of all that it imports.
"""

import atexit
import hashlib
import logging
import os
import pickle
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from threading import Lock
from typing import Any

import numba
from numba.core import caching
from platformdirs import user_cache_path

_ROOT = Path(__file__).parents[2]
_CONFIG_LOCK = Lock()
_UNUSED_SECONDS = 30 * 24 * 3600  # After which a folder is taken for an old version's.
_OUR_FOLDER = re.compile(r"[0-9a-f]{16}")
_OUR_FILE = re.compile(r".+\.(nb[ic](\.tmp\.\w+)?|compiled)")

# Imports as ruff formats them. Parsing each file instead would slow down every start.
_IMPORT = re.compile(r"\n *import (harness[\w.]*)")
_FROM_IMPORT = re.compile(
    r"""
    \n[ ]*from[ ](?P<parent>harness[\w.]*)[ ]import[ ]
    (?P<names>
        \( [\s\S]*? \n[ ]*\)  # In brackets, of which the last starts a line,
        | .*                  # or on the same line.
    )
    """,
    re.VERBOSE,
)


@contextmanager
def cached_with(module: str) -> Iterator[None]:
    """Kernels that are defined in this block are cached in the folder of `module`."""
    folder = _folder_in_use(source_digest(module))
    with _CONFIG_LOCK:
        their_folder = numba.config.CACHE_DIR
        their_index = caching.IndexDataCacheFile
        numba.config.CACHE_DIR = str(folder)
        caching.IndexDataCacheFile = _FilesByKey
        try:
            yield
        finally:
            numba.config.CACHE_DIR = their_folder
            caching.IndexDataCacheFile = their_index


class _FilesByKey(caching.IndexDataCacheFile):
    """Names each compiled form of a kernel for its key.

    numba numbers them, so two processes can file different ones under the same number.
    A damaged file counts as missing, so its kernel is compiled and saved again.
    """

    def save(self, key: Any, data: Any) -> None:
        name = f"{self._index_name}.{_digest(repr(key))}.nbc"
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})

    def _load_index(self) -> dict[Any, str]:
        try:
            return super()._load_index()
        except Exception:  # Unpickling damaged bytes can raise any error.
            _tell_of_damage()
            return {}

    def _save_data(self, name: str, data: Any) -> None:
        # With a checksum, since damaged machine code may well unpickle, and then crash.
        pickled = self._dump(data)
        super()._save_data(name, (pickled, zlib.crc32(pickled)))

    def _load_data(self, name: str) -> Any:
        with suppress(Exception):
            pickled, checksum = super()._load_data(name)
            if zlib.crc32(pickled) == checksum:
                return pickle.loads(pickled)
        _tell_of_damage()
        return None


@cache  # Once is enough.
def _tell_of_damage() -> None:
    logging.getLogger(__name__).warning(
        "Warning: the cache of kernels in %s is damaged, and is being rebuilt.",
        _cache_root(),
    )


def mark_of(version: str, work: str) -> Path:
    """A file to make once the kernels for some work are compiled. It goes when they do."""
    return _folder_in_use(_digest(version)) / f"{work}.compiled"


@cache
def _folder_in_use(name: str) -> Path:
    """Its time is renewed, so that no other installed version removes it."""
    folder = _cache_root() / name
    with suppress(OSError):  # It may be yet to come, or another user's.
        os.utime(folder)
    return folder


def _remove_unused(root: Path) -> None:
    cutoff = time.time() - _UNUSED_SECONDS
    for folder in root.glob("*"):
        with suppress(OSError):  # Another process may be removing it too.
            if _OUR_FOLDER.fullmatch(folder.name) and _is_unused(folder, cutoff):
                shutil.rmtree(folder)


def _is_unused(folder: Path, cutoff: float) -> bool:
    """It holds only kernels. A version that does not renew its folders still reads them."""
    if folder.stat().st_mtime > cutoff:
        return False
    return all(
        _OUR_FILE.fullmatch(path.name)
        and max(path.stat().st_atime, path.stat().st_mtime) < cutoff
        for path in folder.rglob("*")
        if not path.is_dir()
    )


@cache
def _cache_root() -> Path:
    home = os.environ.get("HARNESS_CACHE") or user_cache_path("colour-harness")
    root = Path(home) / "kernels"
    try:
        root.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=root).close()
    except OSError:  # Compute nodes and containers often have no home to write to.
        # Through the environment, so that worker processes share it.
        os.environ["HARNESS_CACHE"] = mkdtemp(prefix="colour-harness-")
        return _cache_root()
    # At the end, when this version has renewed its own folders.
    atexit.register(_remove_unused, root)
    return root


@cache
def source_digest(module: str) -> str:
    """A digest of our `module` and of all of ours that it imports, directly or not."""
    seen = {module}
    waiting = [module]
    while waiting:
        unseen = _imported_by(waiting.pop()) - seen
        waiting.extend(unseen)
        seen |= unseen
    return _digest("".join(_source(name) for name in sorted(seen)))


@cache
def _imported_by(module: str) -> set[str]:
    """The modules of ours that this one's import statements name."""
    lines = "\n" + _source(module)
    names = set(_IMPORT.findall(lines))
    for statement in _FROM_IMPORT.finditer(lines):
        parent = statement["parent"]
        names.add(parent)
        # What is imported may be a module itself, as registry is from harness.core.
        for name in re.findall(r"\w+", statement["names"]):
            names.add(f"{parent}.{name}")
    return {name for name in names if _file_of(name).is_file()}


@cache
def _file_of(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _source(module: str) -> str:
    return _file_of(module).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
