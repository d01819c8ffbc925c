"""Results as files. Parquet and JSON are the record, and the CSV files are for people."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from harness.core.method import Files
from harness.core.plugins import load_plugins
from harness.errors import UsageError
from harness.results.migration import as_layers, from_format_1
from harness.results.model import (
    FORMAT,
    Model,
    Role,
)
from harness.results.model_loading import add_read_options, model_from_bytes
from harness.results.results import Results
from harness.scores.declaration import Scorer

MANIFEST = "manifest.json"
_TABLES = ("trials", "summary", "curves", "counts", "baselines", "terms")
_EXTRAS = ("claims", "comparisons", "tuning", "leaders", "controls", "images")
_MOST_EXPORTED = 100

File = tuple[str, bytes]  # Its path in the folder, and its content.


def result_files(results: Results) -> Iterator[File]:
    tables = {name: getattr(results, name) for name in _TABLES} | results.extras
    for name, table in tables.items():
        yield f"{name}.parquet", _to_parquet(table)
        if name in ("trials", "summary", *_EXTRAS):
            yield f"{name}.csv", to_csv(table)
    yield "model.json", to_json(results.models)
    yield from results.model_files.items()
    yield "metrics.json", to_json(results.headlines())


def picture_files(results: Results) -> Iterator[File]:
    yield "examples.parquet", _to_parquet(results.examples)
    yield "charts.json", json.dumps(results.charts).encode()


def exported_files(results: Results, scorer: Scorer) -> Iterator[File]:
    """A scorer's own files: beside the rest for one cell, and else in a folder for each."""
    if scorer.exports is None:
        return
    tallies, summary = results.tallies(scorer.name), results.summary
    cells = summary[summary["cell"].isin(tallies) & (summary["status"] == "ok")]
    columns = [name for name in scorer.scores if name in results.trials]
    per_image = {name: results.per_image(name) for name in columns}
    taken: set[str] = set()
    for cell in cells.sort_values("rank", kind="stable")[:_MOST_EXPORTED].to_dict(
        "records"
    ):
        folder = re.sub(r"[^\w=\-]+", "_", cell["cell"])[:200]
        if folder.casefold() in taken:
            folder += f"_{len(taken)}"
        taken.add(folder.casefold())
        own = {
            name: table[cell["cell"]].to_numpy() for name, table in per_image.items()
        }
        for name, text in scorer.exports(cell, tallies[cell["cell"]], own).items():
            yield f"eval/{folder}/{name}" if len(cells) > 1 else name, text.encode()


def hash_content(content: bytes) -> str:
    """Return the digest under which a manifest lists a file."""
    return hashlib.sha256(content).hexdigest()[:16]


def to_json(value: Any) -> bytes:
    return json.dumps(value, indent=1, default=str).encode()


def _to_parquet(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def to_csv(frame: pd.DataFrame) -> bytes:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    for index, column in enumerate(table.columns):
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            safe = pc.replace_substring_regex(column, r"^(\s*[=+\-@]|[\t\r])", r"'\1")
            table = table.set_column(index, table.column_names[index], safe)
    sink = pa.BufferOutputStream()
    csv.write_csv(table, sink, csv.WriteOptions(quoting_header="none"))
    return sink.getvalue().to_pybytes()


def read_manifest(folder: Path) -> dict[str, Any]:
    """As it is stored, in whichever format."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        stored = int(manifest["format"])
        is_ours = stored > FORMAT or "fingerprint" in manifest
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        is_ours = False
    if not is_ours:
        raise UsageError(
            f"{folder} holds no results: {MANIFEST} is missing or is not one of ours."
        )
    if stored > FORMAT:
        raise UsageError(
            f"{folder} holds results in format {stored}, and this version reads up to "
            f"{FORMAT}. Upgrade colour-harness."
        )
    return manifest


def load_results(folder: str | PathLike[str]) -> Results:
    """Open the results that `run` or `score` stored, in this release or an earlier one.

    Parameters
    ----------
    folder : path
        The run's ``--out`` folder.

    Returns
    -------
    Results
        Its tables, manifest and models.

    Examples
    --------
    >>> import harness
    >>> _ = harness.run("space=lab", "data.count=2", report=False, track=False, quiet=True)
    >>> harness.load_results("results/sweep").summary["cell"].item()
    'sobel lab euclidean'
    """
    path = Path(folder).expanduser()
    manifest = read_manifest(path)
    listed = manifest["files"]

    def table(name: str) -> pd.DataFrame:
        return pd.read_parquet(pa.BufferReader((path / f"{name}.parquet").read_bytes()))

    try:
        is_old = manifest["format"] == 1
        parts: dict[str, Any] = {
            name: table(name) for name in _TABLES if not (is_old and name == "terms")
        }
        parts["extras"] = {
            name: table(name) for name in _EXTRAS if f"{name}.parquet" in listed
        }
        if "examples.parquet" in listed:
            parts["examples"] = as_layers(table("examples"))
        for part, name in (("models", "model.json"), ("charts", "charts.json")):
            if name in listed:
                parts[part] = json.loads((path / name).read_bytes())
        parts["model_files"] = {
            name: (path / name).read_bytes()
            for name in listed
            if re.fullmatch(r"models/\w+\.npz", name)
        }
    except (OSError, pa.ArrowException, json.JSONDecodeError, RecursionError) as error:
        raise UsageError(
            f"The results in {folder} are incomplete ({error}). Run the same command again."
        ) from None
    return from_format_1(manifest, parts) if is_old else Results(manifest, **parts)


def load_model(
    folder: str | PathLike[str],
    finds: str | None = None,
    plugin: Files | None = None,
    rule: Role = "winner",
) -> Model:
    """Load the winner of a run, which is the model behind its headline and `apply`.

    Parameters
    ----------
    folder : path
        The run's ``--out`` folder, or the file of a model that was saved.
    finds : {"edges", "regions", "classes"}, optional
        Which, if the run has several families.
    plugin : path or list of paths, optional
        The files of your own methods, if the winner is one of them.
    rule : {"winner", "simplest", "threshold"}
        For classes: the winner, the simplest rule that cannot be told from it, or the
        best threshold.

    Returns
    -------
    Model
        Call ``model.predict(rgb)``.

    Examples
    --------
    >>> import harness
    >>> _ = harness.run("space=rgb,lab", "data.count=6", report=False, track=False, quiet=True)
    >>> model = harness.load_model("results/sweep")
    >>> model.predict(harness.staged_scene(99).pixels).shape
    (240, 320)
    """
    load_plugins(plugin)
    path = Path(folder).expanduser()
    if not path.is_file():
        return load_results(path).model(finds, rule)
    content, run_directory = path.read_bytes(), path.resolve().parent.parent
    model = model_from_bytes(content, path)
    if (run_directory / MANIFEST).is_file():
        with suppress(UsageError):  # The manifest may be another program's.
            manifest = read_manifest(run_directory)
            if hash_content(content) in manifest["files"].values():
                return add_read_options(model, manifest)
    return model
