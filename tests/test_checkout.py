"""Runs the manual's `shell` blocks in a copy of this checkout, with no downloads."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml
from conftest import ROOT


def lines_of(page):
    return "".join(
        re.findall(
            r"^```shell\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S
        )
    ).splitlines()


def shell(line, **environment):
    """This environment stands in for the one that `uv run` would make."""
    if prefix := re.match(r"uv run (--group (\w+) )?", line):
        assert prefix[2] in (
            None,
            *tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))[
                "dependency-groups"
            ],
        )
        line = line[prefix.end() :]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-ec", line],
        env=os.environ | {"PATH": path} | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, name)


@pytest.fixture
def one_core(monkeypatch):
    """A command then starts no other processes, for which the tests leave no core."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def needs(module, group):
    if find_spec(module) is None:
        pytest.skip(f"needs the dependency group {group}")


def test_no_shell_line_is_left_out():
    """test_installation.py runs the README's first line, and .ci/run its second."""
    pages = ["README.md", *(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
    counts = {page: len(lines_of(page)) for page in pages if lines_of(page)}
    assert counts == {"README.md": 2, "docs/speed.md": 1, "docs/studies.md": 3}


@pytest.mark.slow
def test_dvc_runs_a_study_once(one_core):
    needs("dvc", "studies")
    copy("harness", "conf", "experiments", ".dvc/config", ".dvcignore")
    copy("uv.lock", ".python-version")
    pipeline = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())
    pipeline["stages"]["study"]["foreach"] = ["best_edges"]
    Path("dvc.yaml").write_text(yaml.dump(pipeline))
    repro, metrics, _ = lines_of("docs/studies.md")
    shell("git init -q")
    assert "Running stage" in shell(repro) and "Running stage" not in shell(repro)
    assert re.search(r"best_edges/metrics.json +0\.\d+", shell(metrics))


@pytest.mark.slow
def test_publishing_a_study_gives_the_published_scores(public, one_core):
    public("colorsegdataset")
    copy("experiments", "results/published")
    script = Path("experiments/publish.py")  # Without BSDS500, which takes the longest.
    script.write_text(
        script.read_text("utf-8").replace(', "bsds500")\n', ")\n", 1), "utf-8"
    )
    shutil.rmtree("results/published/best_edges")
    shell(lines_of("docs/studies.md")[2])
    for data in ("generated", "colorseg"):
        new, old = (
            pd.read_csv(root / "results/published/best_edges" / data / "summary.csv")
            for root in (Path(), ROOT)
        )
        assert new["pratt"][0] == pytest.approx(old["pratt"][0], abs=0.002)
    assert "best_edges" in Path("results/README.md").read_text("utf-8")


@pytest.mark.slow
def test_the_benchmark_sets_a_job_beside_its_peers(public):
    needs("cv2", "peers")
    public("BSDS500")
    assert re.search(
        r"\| sobel \| OpenCV( \| [\d.]+){5} \|",
        shell(lines_of("docs/speed.md")[0], PYTHONPATH=str(ROOT)),
    )
