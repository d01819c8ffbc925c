import gc
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import threadpool_limits
from typer.testing import CliRunner

import harness
from harness.cli import app
from harness.core.family import FAMILIES
from harness.core.registry import ALGORITHMS, DISTANCES, SPACES
from harness.scores.declaration import SCORERS

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("HARNESS_DATA") or ROOT / "data").resolve()

# As in the command. Compiling creates many objects, which each collection would traverse.
gc.set_threshold(100_000)


@pytest.hookimpl(tryfirst=True)  # Before -m deselects.
def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "server", "public"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Each test has its own working folder, and the methods that it registers end with it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_DATA", str(DATA))
    for name in ("TRACKING_URI", "EXPERIMENT_NAME", "EXPERIMENT_ID"):
        monkeypatch.delenv(f"MLFLOW_{name}", raising=False)
    for registry in (SPACES, DISTANCES, ALGORITHMS, SCORERS, FAMILIES):
        monkeypatch.setattr(registry, "entries", dict(registry.all()))


@pytest.fixture(autouse=True)
def _figures_are_not_saved(request, monkeypatch):
    """They are still made. Saving them takes most of a small run, and has tests of its own."""
    if request.module.__name__ not in ("test_report", "test_paper"):
        empty = {"png": b"", "pdf": b""}
        monkeypatch.setattr("harness.report.figures.saved", lambda figure: empty)


@pytest.fixture(scope="session", autouse=True)
def _no_helpers():
    """The tests fill the cores already. Commands that they start do use other processes."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("background", "rehearsal", "runner"):
            patch.setattr(f"harness.engine.{module}.may_start_processes", lambda: False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _one_thread_for_blas():
    """The tests fill the cores already, and its threads would spin while they wait."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def public():
    """The path of a public data folder, or a skip."""

    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"needs {name} under HARNESS_DATA")
        return DATA / name

    return find


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Headless Chromium, with a fresh profile."""
    if not shutil.which("chromedriver"):
        pytest.skip("needs Chromium and chromedriver on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--disable-sync", f"--user-data-dir={tmp_path_factory.mktemp('profile')}"]
    flags += ["--window-size=1500,1000"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    for flag in flags:
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield driver


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def cli():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(
            app, list(map(str, arguments)), catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.output

    return invoke


@pytest.fixture(scope="session")
def scenes():
    """Three small photos, and their label maps."""
    samples = [
        harness.staged_scene(seed, width=80, height=60, objects=3) for seed in range(3)
    ]
    return [each.pixels for each in samples], [
        each.truths[0].labels.astype(np.uint8) for each in samples
    ]


@pytest.fixture
def folders(scenes):
    """The scenes as a, b and c under ./photos and ./truth. Gives the flags that name them."""
    for folder, pictures in zip(("photos", "truth"), scenes, strict=True):
        Path(folder).mkdir()
        for name, picture in zip("abc", pictures, strict=True):
            Image.fromarray(picture).save(f"{folder}/{name}.png")
    return ["--images", "photos", "--truth", "truth"]
