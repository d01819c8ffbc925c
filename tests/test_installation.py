"""Real installations, as the README describes them. These download packages."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT
from test_checkout import lines_of

import harness

pytestmark = pytest.mark.slow


def run_shell(command, directory):
    """Run as a user would: without the virtual environment that runs the tests."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("VIRTUAL_ENV", "PYTHONPATH")
    }
    paths = environment["PATH"].split(os.pathsep)
    environment["PATH"] = os.pathsep.join(
        path for path in paths if Path(path) != ROOT / ".venv/bin"
    )
    process = subprocess.run(
        ["bash", "-ec", command],
        cwd=directory,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.fixture
def checkout(tmp_path):
    """A git repository with the working tree's package files."""
    directory = tmp_path / "checkout"
    for name in ("harness", "conf", "experiments"):
        shutil.copytree(ROOT / name, directory / name)
    for name in (
        "pyproject.toml",
        "uv.lock",
        "README.md",
        ".python-version",
        ".gitignore",
    ):
        shutil.copy(ROOT / name, directory)
    identity = "-c user.name=test -c user.email=test@example.invalid"
    run_shell(f"git init -q && git add . && git {identity} commit -qm Test", directory)
    return directory


def check_tour(output, directory):
    assert "MLflow run" in output
    results = harness.load_results(directory / "results/tour")
    assert set(results.families) == {"edges", "regions", "classes"}
    assert not results.summary["failed"].any()
    assert "<html" in (directory / "results/tour/report.html").read_text("utf-8")
    return results.manifest["versions"]


def test_first_readme_command_runs_the_tour_on_the_pinned_python(checkout):
    versions = check_tour(run_shell(lines_of("README.md")[0], checkout), checkout)
    pinned_version = (ROOT / ".python-version").read_text().strip()
    assert versions["python"].startswith(f"{pinned_version}.")
    assert run_shell("git status --porcelain", checkout) == ""


@pytest.mark.skipif(not shutil.which("python3.15"), reason="needs python3.15 on PATH")
def test_pip_installs_on_python_3_15_from_a_path_a_wheel_and_a_git_url(
    checkout, tmp_path
):
    run_shell("python3.15 -m venv venv", tmp_path)
    run_shell("venv/bin/pip wheel -q --no-deps -w dist ./checkout", tmp_path)
    sources = {
        "path": "./checkout",
        "wheel": "dist/*.whl",
        "git": f"git+{checkout.as_uri()}",
    }
    for name, source in sources.items():
        run_shell(f"venv/bin/pip install -q {source}", tmp_path)
        (tmp_path / name).mkdir()
        output = run_shell("../venv/bin/harness run", tmp_path / name)
        assert check_tour(output, tmp_path / name)["python"].startswith("3.15.")
        run_shell("venv/bin/pip uninstall -qy colour-harness", tmp_path)
