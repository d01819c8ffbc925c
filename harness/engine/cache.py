"""Finished trials, saved as they arrive. Results are read from here, whether new or resumed."""

import json
import math
import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any, Literal, NamedTuple

import numpy as np

from harness.engine.file_reads import hash_file
from harness.jit.types import Array

_SCHEMA = """
PRAGMA synchronous = NORMAL;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS trials (image, run, status, reason, seconds, scores, tallies);
CREATE UNIQUE INDEX IF NOT EXISTS identity ON trials (image, run);
CREATE INDEX IF NOT EXISTS runs ON trials (run);
CREATE INDEX IF NOT EXISTS failures ON trials (status) WHERE status = 'failed';
CREATE TABLE IF NOT EXISTS user_runs (run PRIMARY KEY);
CREATE TABLE IF NOT EXISTS read_files (path PRIMARY KEY, digest);
DELETE FROM trials WHERE status = 'failed';
"""
_OUTCOME = "status, reason, seconds, scores, tallies"
# Seconds. A commit waits for the disk, for longer than many cores take over a batch.
_BETWEEN_COMMITS = 0.1
# The last is for a missing table or column. A full disk or a lock has another code.
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Outcome(NamedTuple):
    status: Literal["ok", "skipped", "failed"]
    reason: str
    seconds: float = math.nan
    values: Mapping[str, float] = {}
    tallies: Mapping[str, Array] = {}  # By scorer, as flat float32.


class Cache:
    """Outcomes by the key of a sample and that of a run.

    Opening it forgets the failures, so that they are tried again. A damaged file is
    replaced or, if `read_only`, taken for an empty one.
    """

    def __init__(self, path: Path | None, read_only: bool = False) -> None:
        self.was_damaged = False
        if path and path.exists() and _is_damaged(path):
            self.was_damaged = True
            if read_only:
                path, read_only = None, False
            else:
                path.unlink()  # SQLite discards the journal of a database that is gone.
        self._lock = Lock()  # joblib asks for the next task from its own threads.
        self._db = sqlite3.connect(path or "", check_same_thread=False)
        self._last_commit = -math.inf
        self._is_finished = "status != 'failed'" if read_only else "true"
        if not read_only:
            self._db.executescript(_SCHEMA)
        self._read_files = self._load_read_files()
        self._discard_stale_trials(read_only)

    def _load_read_files(self) -> dict[bytes, str]:
        has_table = self._db.execute(
            "SELECT 1 FROM sqlite_master WHERE name = 'read_files'"
        )
        if not has_table.fetchall():  # An earlier version's cache, opened read-only.
            return {}
        return dict(self._db.execute("SELECT path, digest FROM read_files"))

    def _discard_stale_trials(self, read_only: bool) -> None:
        """If a file that users' code read has changed, any of their trials may be wrong."""
        if all(
            hash_file(Path(os.fsdecode(path))) == digest
            for path, digest in self._read_files.items()
        ):
            return
        if read_only:
            self._is_finished += " AND run NOT IN user_runs"
            return
        self._db.executescript(
            "BEGIN; DELETE FROM trials WHERE run IN user_runs; DELETE FROM read_files; COMMIT;"
        )
        self._read_files = {}

    def record_dependencies(
        self, user_runs: Iterable[str], paths: Iterable[str]
    ) -> None:
        """Note the runs that execute users' code, and the files that such code has read."""
        new_paths = set(map(os.fsencode, paths)) - self._read_files.keys()
        digests = {path: hash_file(Path(os.fsdecode(path))) for path in new_paths}
        self._read_files |= digests
        with self._lock:
            insert = "INSERT OR IGNORE INTO user_runs VALUES (?)"
            self._db.executemany(insert, [(run,) for run in user_runs])
            self._db.executemany(
                "INSERT INTO read_files VALUES (?, ?)", digests.items()
            )

    def close(self) -> None:
        with self._lock, closing(self._db):
            self._db.commit()

    def finished(self, image: str) -> set[str]:
        query = f"SELECT run FROM trials WHERE image = ? AND {self._is_finished}"
        return {run for (run,) in self._select(query, image)}

    def save(self, image: str, outcomes: Iterable[tuple[str, Outcome]]) -> None:
        rows = [(image, run, *_as_row(outcome)) for run, outcome in outcomes]
        with self._lock:
            self._db.executemany(
                "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?)", rows
            )
            if monotonic() - self._last_commit > _BETWEEN_COMMITS:
                self._db.commit()
                self._last_commit = monotonic()

    def of_image(self, image: str) -> dict[str, Outcome]:
        """By run."""
        query = f"SELECT run, {_OUTCOME} FROM trials WHERE image = ?"
        return {run: _as_outcome(*row) for run, *row in self._select(query, image)}

    def of_run(self, run: str) -> dict[str, Outcome]:
        """By image."""
        query = f"SELECT image, {_OUTCOME} FROM trials WHERE run = ?"
        return {image: _as_outcome(*row) for image, *row in self._select(query, run)}

    def _select(self, query: str, key: str) -> list[Any]:
        with self._lock:
            return self._db.execute(query, (key,)).fetchall()


def _is_damaged(path: Path) -> bool:
    """Checked whole, so that damage is not first met after hours of trials."""
    unreadable = "SELECT count(*) FROM trials WHERE NOT json_valid(scores)"
    with closing(sqlite3.connect(path)) as db:
        db.text_factory = bytes
        try:
            (verdict,) = db.execute("PRAGMA integrity_check(1)").fetchone()
            return verdict != b"ok" or db.execute(unreadable).fetchone() != (0,)
        except UnicodeDecodeError:  # SQLite's message quotes a damaged schema.
            return True
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in _DAMAGE:  # Without its extension.
                return True
            raise


def _as_row(outcome: Outcome) -> tuple[Any, ...]:
    sizes = {name: len(tally) for name, tally in outcome.tallies.items()}
    return (
        outcome.status,
        outcome.reason.encode(errors="backslashreplace").decode(),
        outcome.seconds,
        json.dumps([outcome.values, sizes]),
        b"".join(tally.tobytes() for tally in outcome.tallies.values()),
    )


def _as_outcome(
    status: Any, reason: str, seconds: float | None, scores: str, blob: bytes
) -> Outcome:
    values, sizes = json.loads(scores)
    numbers = np.frombuffer(blob, np.float32)
    tallies, start = {}, 0
    for name, size in sizes.items():
        tallies[name] = numbers[start : start + size]
        start += size
    return Outcome(
        status, reason, math.nan if seconds is None else seconds, values, tallies
    )
