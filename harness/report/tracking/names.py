"""The names and tags that tell runs apart, and the keys that MLflow accepts."""

import re
from collections.abc import Mapping
from typing import Any

from harness.core.words import counted
from harness.results.results import Results

_DEFAULT_NAMES = ("sweep", "score")
_MOST_LISTED = 3
_DIGEST_SHOWN = 6
# A name and a key take 250 characters in all.
_LONGEST_TITLE, _LONGEST_DATA_NAME, _LONGEST_KEY = 170, 60, 240


def sweep_name(results: Results) -> str:
    """As in "tour on staged 11dba9", or with no name "sobel in gray, rgb on staged 11dba9"."""
    title = _what_was_swept(results) if results.name in _DEFAULT_NAMES else results.name
    return on_data(title, results)


def on_data(title: str, results: Results) -> str:
    """With the digest, as many folders are called "images" and their content changes."""
    data = results.manifest["data"]
    name, digest = data["name"][:_LONGEST_DATA_NAME], data["digest"][:_DIGEST_SHOWN]
    return f"{title[:_LONGEST_TITLE]} on {name} {digest}"


def shared_tags(results: Results) -> dict[str, str]:
    """For a sweep and each of its cells."""
    data = results.manifest["data"]
    return {"sweep": results.name, "data": data["name"], "data_digest": data["digest"]}


def with_legal_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    """Users name classes and scores. Names that become the same key are numbered."""
    legal = {
        name: re.sub(r"[^\w.\- ]|^\.|[. ]$", "_", name[:_LONGEST_KEY])
        for name in values
    }
    renamed = {name: values[name] for name, key in legal.items() if key == name}
    for name, wanted in legal.items():
        if wanted != name:
            key, number = wanted, 1
            while key in renamed:
                number += 1
                key = f"{wanted}_{number}"
            renamed[key] = values[name]
    return renamed


def _what_was_swept(results: Results) -> str:
    def described(axis: str) -> str:
        names = sorted(set(results.summary[axis].dropna()) - {""})
        is_short = len(names) <= _MOST_LISTED
        return ", ".join(names) if is_short else counted(len(names), axis)

    if not results.is_timed:  # Its cells are folders of predictions.
        return described("cell")
    title = described("algorithm")
    if spaces := described("space"):
        title += f" in {spaces}"
    if results.summary["distance"].nunique() > 1:
        title += f" by {described('distance')}"
    return title
