"""Making and upgrading the SQLite file, so that no interruption can leave it half done.

MLflow's migrations commit step by step, and cannot go on from the middle of one. So they
run on a copy in memory, which also spares their waits for the disk, and SQLite writes the
outcome to the file in one transaction.
"""

import os
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from harness.errors import UsageError


def sqlite_uri(database: Path) -> str:
    """An address that finds this file whatever characters its path holds."""
    from sqlalchemy import URL

    # SQLite decodes the path itself, so that it may hold '?', '%' or non-UTF-8 bytes.
    # With no slash left, MLflow creates no parent directories.
    name = "file:" + quote(os.fsencode(database), safe="")
    # MLflow keeps an address's connections open, though the file was replaced since.
    query = {"uri": "true", "inode": str(database.stat().st_ino)}
    return URL.create("sqlite", database=name, query=query).render_as_string()


def prepare_database(database: Path) -> None:
    """Leave a database that the installed MLflow opens with no migration."""
    from mlflow import __version__

    note = database.with_name("prepared-for")
    prepared_for = note.read_text() if note.exists() else ""
    try:
        with closing(sqlite3.connect(database, timeout=20)) as stored:
            if prepared_for != f"{__version__} {_revision(stored)}":
                _migrate(stored, database)
                note.write_text(f"{__version__} {_revision(stored)}")
    # SQLite, SQLAlchemy, Alembic and MLflow each raise errors of their own.
    except Exception as error:
        raise UsageError(
            f"MLflow {__version__} cannot open {database}, which is left as it was. Use the "
            "MLflow that last wrote to it, or move its folder away to start a new store. "
            f"It says: {error}"
        ) from error


def _migrate(stored: sqlite3.Connection, database: Path) -> None:
    from mlflow import MlflowClient
    from mlflow.db import commands

    # Until `stored` is closed, no other process can write a run that the copy would lack.
    stored.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
    name = f"file:{uuid4().hex}?mode=memory&cache=shared"
    with closing(sqlite3.connect(name, uri=True)) as draft:
        if _revision(stored):
            stored.backup(draft)
        # `mlflow db upgrade`. MLflow's client migrates only if a table is missing.
        uri = f"sqlite:///{name}&uri=true"
        with commands.make_context("mlflow db", ["upgrade", uri]) as context:
            commands.invoke(context)
        # MLflow's client adds the default experiment to a new database.
        MlflowClient(uri)
        if _revision(draft) != _revision(stored):
            _save_backup(stored, database)
            draft.backup(stored)


def _revision(connection: sqlite3.Connection) -> str | None:
    """The version of its tables, or None if they were never finished."""
    tables = connection.execute("SELECT name FROM sqlite_master").fetchall()
    if ("experiments",) not in tables:
        return None
    # MLflow adds its default experiment last, so without one there is no run to lose.
    if not connection.execute("SELECT 1 FROM experiments").fetchall():
        return None
    return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def _save_backup(stored: sqlite3.Connection, database: Path) -> None:
    """Copy through SQLite, since closing another handle of the file would drop its lock."""
    if stored.execute("SELECT 1 FROM sqlite_master").fetchall():
        timestamp = datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%S.%f")
        path = database.with_name(f"earlier-{timestamp}.db")
        with closing(sqlite3.connect(path)) as backup:
            stored.backup(backup)
