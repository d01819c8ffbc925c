"""Runs each page's blocks in order, in a folder with photos, labels and predictions."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from conftest import ROOT
from PIL import Image

import harness
from harness.core.registry import ALGORITHMS, DISTANCES, SPACES
from harness.scores.declaration import SCORERS

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def lay_out_folders(scenes):
    Path("truth").rename("labels")
    for folder in ("masks", "mine", "theirs"):
        os.mkdir(folder)
    for name, photo, labels in zip("abc", *scenes, strict=True):
        Image.fromarray(np.uint8(labels > 2) * 255).save(f"masks/{name}.png")
        for folder, space in (("mine", "lab"), ("theirs", "gray")):
            strength = harness.edge_strength(photo, space, algorithm="canny")
            Image.fromarray(np.uint8(255 * strength / strength.max())).save(
                f"{folder}/{name}.png"
            )


def run_script(script):
    """With one task on loopback in place of SLURM's."""
    Path("bin").mkdir(exist_ok=True)
    Path("bin/srun").write_text('#!/bin/sh\nexec "$@"\n')
    Path("bin/srun").chmod(0o755)
    # The other pages show that reports and tracking work.
    quick = f'exec "{sys.executable}" -m harness "$@" --no-report --no-track'
    Path("bin/harness").write_text(f"#!/bin/sh\n{quick}\n")
    Path("bin/harness").chmod(0o755)
    path = os.pathsep.join(
        [
            str(Path("bin").resolve()),
            str(Path(sys.executable).parent),
            os.environ["PATH"],
        ]
    )
    shell = subprocess.Popen(
        ["bash", "-ec", script],
        env=os.environ | {"PATH": path, "NET": "lo", "SLURM_JOB_ID": "1"},
        start_new_session=True,
    )
    try:
        assert shell.wait(120) == 0
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, 9)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if re.search("```(sh|bash|python)\n", page.read_text("utf-8"))
    ],
    ids=lambda page: page.name,
)
@pytest.mark.slow
def test_every_block_runs(page, cli, folders, scenes):
    lay_out_folders(scenes)
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    ):
        if named := re.match(r"# (\w+\.\w+)\n", code):
            Path(named[1]).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        elif language == "bash":
            run_script(code)
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "harness"
            if (arguments[0] != "fetch" and "data=colorseg" not in arguments) or (
                Path(os.environ["HARNESS_DATA"]) / "colorsegdataset"
            ).is_dir():
                # With the data there, fetch checks it and downloads nothing.
                cli(*arguments)


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "results/README.md"]:
        for target, _, anchor in (
            link.partition("#")
            for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8"))
        ):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name}: {target}"
            headings = (
                re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
                if anchor
                else []
            )
            assert not anchor or anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-")
                for each in headings
            ], anchor


def test_every_method_is_in_the_manual():
    text = "".join(
        (ROOT / "docs" / name).read_text("utf-8")
        for name in ("methods.md", "scores.md")
    )
    kinds = (SPACES, DISTANCES, ALGORITHMS, SCORERS)
    assert [
        name for kind in kinds for name in kind.all() if f"`{name}`" not in text
    ] == []


def test_dvc_has_a_stage_for_every_study():
    stages = yaml.safe_load((ROOT / "dvc.yaml").read_bytes())["stages"]["study"][
        "foreach"
    ]
    assert {*stages, "tour"} == {path.stem for path in ROOT.glob("experiments/*.yaml")}


@pytest.mark.parametrize(
    ("study", "score"),
    [("wesolkowski_edges", "fom"), ("colorimetric_algorithms", "ari")],
)
@pytest.mark.slow
def test_a_rerun_gives_the_published_scores(study, score):
    results, published = (
        harness.run(f"experiment={study}", track=False, report=False),
        ROOT / "results/published" / study / "generated",
    )
    expected = pd.read_csv(published / "summary.csv").set_index("cell")[score]
    assert dict(results.summary.set_index("cell")[score]) == pytest.approx(
        dict(expected), abs=0.002
    )
    assert list(results.extras["claims"]["verdict"]) == list(
        pd.read_csv(published / "claims.csv")["verdict"]
    )
