"""Which files in a directory are our own output, so that they are never read as input unasked."""

import json
from collections.abc import Mapping
from pathlib import Path

from harness.data.atomic_write import write_atomically

STATE_DIRECTORY = ".harness"
_APPLIED_RECORD = Path(STATE_DIRECTORY, "applied.json")

# By path below the directory. The digest is None until the file has been written.
type FileDigests = dict[str, str | None]


def read_applied_files(directory: Path) -> FileDigests | None:
    """Return the files that `apply` wrote, or None if there is no record of them."""
    return _read_json(directory / _APPLIED_RECORD)


def record_applied_files(directory: Path, digests: Mapping[str, str | None]) -> None:
    """Add to the record of the files that `apply` wrote."""
    record = (read_applied_files(directory) or {}) | dict(digests)
    write_atomically(directory / _APPLIED_RECORD, json.dumps(record).encode())


def list_run_output(directory: Path) -> set[Path]:
    """Return the files and directories that `run` or `score` wrote into `directory`."""
    if not (directory / STATE_DIRECTORY).is_dir():
        return set()
    manifest = _read_json(directory / "manifest.json")
    if manifest is None:
        return set()
    return {
        directory / name
        for name in (*manifest.get("files", ()), "manifest.json", "earlier")
    }


def is_unrecorded_output(directory: Path) -> bool:
    """Return whether it is an MLflow store, or output of a version that listed no files."""
    state = directory / STATE_DIRECTORY
    return (directory / "mlflow.db").exists() or (
        state.is_dir() and not any(state.iterdir())
    )


def _read_json(path: Path) -> dict | None:
    try:
        content = json.loads(path.read_bytes())
    except OSError, ValueError:
        return None
    return content if isinstance(content, dict) else None
