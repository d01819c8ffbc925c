"""Digests of everything that a trial's scores depend on, besides its photo and truth."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, distributions, version
from pathlib import Path
from typing import Any

import pyvips

from harness.core.cell import Cell
from harness.core.family import FAMILIES
from harness.core.method import Choice, Method
from harness.core.registry import AXES
from harness.engine.batch import Judging, Run
from harness.engine.file_reads import hash_file
from harness.engine.user_code import Code, code_of, find_named_files
from harness.study.plan import Plan

_PACKAGE = Path(__file__).parents[1]
# The code that scores depend on. Planning, statistics and reports may change freely.
_SCORING_CODE = ("jit", "core", "methods", "scores", "data")
_SCORING_FILES = (
    "engine/batch.py",
    "engine/cache.py",
    "engine/fitting.py",
    "engine/sampling.py",
    "engine/teaching.py",
    "study/saved.py",
)
# Decoders are included: another release may decode a JPEG to other pixels.
_LIBRARIES = (
    *("colour-harness", "numpy", "scipy", "numba", "llvmlite", "scikit-image"),
    *("scikit-learn", "pandas", "joblib", "hydra-core", "msgspec", "pyyaml", "xxhash"),
    *("pyvips", "pillow", "tifffile", "imagecodecs", "netpbmfile", "pi-heif", "h5py"),
    "pycocotools",
)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:24]


@cache
def get_library_versions() -> dict[str, str]:
    """Return the versions of Python and of the installed libraries that affect scores."""
    # pyvips may load the system's libvips, which has no Python distribution.
    libvips_version = ".".join(str(pyvips.version(part)) for part in range(3))
    versions = {"python": sys.version.split()[0], "libvips": libvips_version}
    for name in _LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions


@cache
def _get_environment_digest() -> str:
    """Return a digest of every installed distribution's version.

    A user's method may depend on any of them, also indirectly.
    """
    return digest(sorted({f"{each.name}=={each.version}" for each in distributions()}))


@cache
def own_source() -> str:
    paths = [
        path
        for folder in _SCORING_CODE
        for pattern in ("*.py", "*.npz")
        for path in (_PACKAGE / folder).rglob(pattern)
    ]
    paths = sorted(paths, key=Path.as_posix) + [
        _PACKAGE / name for name in _SCORING_FILES
    ]
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in paths])


def run_keys(runs: Sequence[Run], judging: Judging, plan: Plan) -> list[str]:
    """A predictor with no random choice has one key for all its seeds."""
    # Remembered for this call only: in a notebook, a function's globals change between sweeps.
    theirs = _UserCode()
    options = [(each.method.name, each.settings) for each in judging.scorers]
    common = digest(
        get_library_versions(), own_source(), options, theirs.digests(judging.scorers)
    )
    classes, teaching = _class_digest(plan), _teaching_digest(plan)
    return [
        digest(
            common,
            classes if FAMILIES[predictor.finds].needs_classes else None,
            teaching if predictor.learns else None,
            None if isinstance(predictor, Cell) else repr(predictor),
            predictor.keys,
            seed if predictor.is_random else None,
            judging.skipped_families.get(predictor.finds),
            theirs.digests(predictor.choices),
        )
        for predictor, seed, _ in runs
    ]


def _class_digest(plan: Plan) -> str:
    """Of what each label stands for."""
    table = plan.survey.class_table
    return digest(table and (table.classes, sorted(table.by_value.items())))


def _teaching_digest(plan: Plan) -> str:
    """Of the photos that teach each rule."""
    courses = filter(None, (plan.course, plan.training_course))
    return digest([(each.keys, each.rule_of_image.tolist()) for each in courses])


def _list_parameter_files(choice: Choice[Any]) -> list[Path]:
    """Return the files that parameters name, as in `weights="w.npy"`, or a directory's files."""
    texts = [
        os.fspath(value)
        for _, value in choice.settings
        if isinstance(value, str | os.PathLike)
    ]
    # A bare word, such as "lab", names a directory only by coincidence.
    directories = [text for text in texts if os.sep in text.strip(os.sep + ".")]
    contents = [str(path) for text in directories for path in Path(text).glob("*")]
    return find_named_files([*texts, *contents])


class _UserCode:
    """Finds every method of the user's that some choices may run."""

    def __init__(self) -> None:
        self._code = cache(code_of)
        self._hash_file = cache(hash_file)
        self._theirs = [
            method
            for methods in AXES.values()
            for method in methods.all().values()
            if not method.is_built_in
        ]

    def digests(self, choices: Iterable[Choice[Any]]) -> list[str]:
        """A method may name another in a parameter, or in its code, as text."""
        waiting: list[Method] = []
        paths: list[Path] = []
        for choice in choices:
            if not choice.method.is_built_in:
                paths += _list_parameter_files(choice)
            waiting.append(choice.method)
            waiting += self._named({str(value) for _, value in choice.settings})
        found: dict[Method, Code] = {}
        while waiting:
            method = waiting.pop()
            if not method.is_built_in and method not in found:
                found[method] = self._code(method)
                waiting += self._named(found[method].texts)
        digests = [
            digest(code.digest, _get_environment_digest()) for code in found.values()
        ]
        return digests + list(map(self._hash_file, paths))

    def _named(self, texts: set[str]) -> list[Method]:
        return [method for method in self._theirs if method.name in texts]
