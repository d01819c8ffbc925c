"""Keeping the project's store whole when its folder is moved or copied."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

_ADDRESSES = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
}


def point_artifacts_at(root: str, database: Path) -> None:
    """MLflow stores absolute addresses and has no call to change them, so this is SQL."""
    with closing(sqlite3.connect(database, timeout=20)) as stored, stored:
        # One of the first two experiments, MLflow's default and ours, has the last root.
        former_roots = stored.execute(
            "SELECT artifact_location FROM experiments WHERE experiment_id <= 1 "
            "AND artifact_location GLOB 'file:*/artifacts' AND artifact_location != ?",
            [root],
        ).fetchall()
        for (former,) in former_roots:
            for table, column in _ADDRESSES.items():
                stored.execute(
                    f"UPDATE {table} SET {column} = :root || substr({column}, :length + 1) "
                    f"WHERE substr({column} || '/', 1, :length + 1) = :former || '/'",
                    {"root": root, "former": former, "length": len(former)},
                )
        # The default experiment would write to ./mlruns, and one made in the UI to a server.
        stored.execute(
            "UPDATE experiments SET artifact_location = :root WHERE artifact_location != :root "
            "AND (experiment_id = 0 OR artifact_location GLOB 'mlflow-artifacts:*')",
            {"root": root},
        )


def retrieve_misplaced(database: Path, artifacts: Path) -> None:
    """Under SQLAlchemy 2.0, version 0.1 put the database of "my work" in "my%20work"."""
    misplaced = Path(quote(os.fsencode(database.as_posix()), safe="/:"))
    if database.exists() or not any(artifacts.iterdir()) or not misplaced.exists():
        return
    # With artifacts beside it, it is the store of a project that has that very name.
    if not misplaced.with_name(artifacts.name).exists():
        shutil.copy2(misplaced, partial := database.with_suffix(".partial"))
        partial.replace(database)
