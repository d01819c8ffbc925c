"""Options that several commands share."""

import re
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from harness.data.arrays import is_path
from harness.data.containers import MAP_SUFFIXES
from harness.data.files import find_files
from harness.errors import UsageError
from harness.study.request import Request

AnyPath = str | PathLike[str]


def as_path(path: AnyPath) -> Path:
    return Path(path).expanduser()


def path_if_any(path: AnyPath | None) -> Path | None:
    return None if path is None else as_path(path)


def file_name(name: str) -> str:
    return re.sub(r"[^\w.\-]", "_", name).strip(".") or "sweep"


def out_folder(out: AnyPath | None, name: str, inputs: Iterable[Any] = ()) -> Path:
    """Never among the input files, where a later run would take one for the other."""
    folder = path_if_any(out) or Path("results") / file_name(name)
    resolved = folder.resolve()
    is_users = folder.is_dir() and not (folder / ".harness").exists()
    for source in (as_path(each).resolve() for each in inputs if is_path(each)):
        is_inside = is_users and resolved.is_relative_to(source)
        if resolved == source or (is_inside and find_files(folder, MAP_SUFFIXES)):
            raise UsageError(f"{folder} holds input files. Choose another --out.")
    return folder


def only_request(requests: list[Request], command: str) -> Request:
    if len(requests) > 1:
        raise UsageError(f"{command} takes one data set at a time.")
    return requests[0]


def subset_option(subset: bool) -> dict[str, Any]:
    """The flag as an override. Unset, it leaves a manifest's own value alone."""
    return {"data.subset": True} if subset else {}
