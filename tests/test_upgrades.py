"""A library upgrade invalidates stale results, and a change to a private API is detected."""

import ast
import hashlib
import inspect
import sys
import textwrap
from importlib.metadata import packages_distributions, version
from pathlib import Path

import pytest
import pyvips
import yaml
from conftest import ROOT
from joblib._dask import DaskDistributedBackend
from numba.core import caching

import harness
from harness.engine import identity


def hash_source(value):
    """Hash the syntax tree, so that comments and formatting do not count."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(value)))
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()[:12]


@pytest.mark.parametrize(
    ("upstream", "reviewed_hash", "subclass_file"),
    [
        (caching.IndexDataCacheFile, "fe7ffc491011", "jit/cache.py"),
        (caching.Cache.__init__, "a6bf565e82d8", "jit/cache.py"),
        (DaskDistributedBackend, "a645a1bda7ba", "engine/dask_backend.py"),
    ],
    ids=["numba_index", "numba_cache", "joblib_dask"],
)
def test_private_upstream_code_is_unchanged(upstream, reviewed_hash, subclass_file):
    assert hash_source(upstream) == reviewed_hash, (
        f"{upstream.__qualname__} has changed. Review harness/{subclass_file} against it, "
        "run the slow tests, and update the hash."
    )


def test_every_library_that_scoring_code_imports_is_in_the_cache_key():
    modules = set()
    for package in identity._SCORING_CODE:
        for path in (ROOT / "harness" / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import):
                    modules |= {alias.name.partition(".")[0] for alias in node.names}
                elif isinstance(node, ast.ImportFrom):
                    modules.add(node.module.partition(".")[0])
    third_party = modules - sys.stdlib_module_names - {"harness"}
    providers = packages_distributions()
    imported = {name.lower() for module in third_party for name in providers[module]}
    only_locate_files = {"platformdirs", "pooch"}
    assert imported - set(identity.get_library_versions()) == only_locate_files


@pytest.fixture
def count_pending_trials(cli, monkeypatch):
    """Finish a run, and return a function that counts what a rerun would compute."""
    harness.algorithm(lambda image: image.planes[0], name="mine")
    arguments = ["run", "algorithm=sobel,mine", "data.count=1", "data.width=32"]
    cli(*arguments, "--no-report", "--no-track")

    def clear_caches():
        identity.get_library_versions.cache_clear()
        identity._get_environment_digest.cache_clear()

    def count():
        clear_caches()
        return int(cli(*arguments, "--dry-run").splitlines()[-1].split()[0])

    assert count() == 0
    yield count
    clear_caches()


def install_metadata(name, monkeypatch):
    directory = Path(f"site/{name.replace('-', '_')}-999.dist-info")
    directory.mkdir(parents=True)
    (directory / "METADATA").write_text(f"Name: {name}\nVersion: 999\n")
    monkeypatch.syspath_prepend(directory.parent.resolve())
    assert version(name) == "999"


@pytest.mark.parametrize(
    ("library", "expected_count"),
    # Besides the two configurations, there is one baseline.
    [("scikit-learn", 3), ("pillow", 3), ("torch", 1)],
)
def test_upgrading_a_library_recomputes_the_trials_that_may_use_it(
    library, expected_count, count_pending_trials, monkeypatch
):
    install_metadata(library, monkeypatch)
    assert count_pending_trials() == expected_count


def test_upgrading_libvips_recomputes_all_trials(count_pending_trials, monkeypatch):
    monkeypatch.setattr(pyvips, "version", lambda part: 99)
    assert count_pending_trials() == 3


def test_dvc_stages_depend_on_the_locked_environment():
    stage = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]["study"]["do"]
    assert {"uv.lock", ".python-version"} <= set(stage["deps"])


@pytest.mark.parametrize(
    ("module", "package", "name", "content"),
    [
        ("pi_heif", "pi-heif", "photos/a.heic", b"\0\0\0\x18ftypheic" + bytes(12)),
        ("h5py", "h5py", "truth/a.mat", b"MATLAB 7.3".ljust(124) + b"\0\2IM"),
    ],
    ids=["heic", "mat"],
)
def test_absent_decoder_is_named_with_the_remedy(
    module, package, name, content, cli, folders, monkeypatch
):
    monkeypatch.setitem(sys.modules, module, None)
    Path(name).with_suffix(".png").unlink()
    Path(name).write_bytes(content)
    message = " ".join(cli("check", *folders, status=2).split())
    assert name in message and f"pip install {package}" in message
    assert "damaged" not in message
