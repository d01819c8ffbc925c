"""Whole commands, as a user starts them: wall time and peak memory."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from PIL import Image

import harness
from experiments.speed.common import bsds, labels, once, picture, side_by_side
from harness.commands.pipeline import write_report
from harness.commands.terminal import Terminal
from harness.engine.background import Background
from harness.report.page import Report
from harness.report.tracking.record import record
from harness.report.tracking.sweeps import sweep_of
from harness.results.folder import claim
from harness.results.store import result_files

# A child's peak memory starts at its parent's, so commands are started from this small process.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
BARE = ["--no-track", "--no-report"]
STUDY = ["run", "experiment=wesolkowski_edges", "data=bsds500"]


def timed(*arguments, until=None, **environment):
    """Seconds and megabytes, with no finished trials to reuse.

    `until` stops the clock at a line of output.
    """
    shutil.rmtree("out", ignore_errors=True)
    flags = ["--out", "out"] if arguments[0] in ("run", "score") else []
    start, reached = time.perf_counter(), None
    command = [
        sys.executable,
        "-c",
        LAUNCHER,
        Path(sys.executable).with_name("harness"),
        *arguments,
        *flags,
    ]
    process = subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | environment,
    )
    lines = []
    for line in process.stdout:
        lines.append(line)
        reached = reached or (
            time.perf_counter() if until and line.startswith(until) else None
        )
    assert process.wait() == 0, "".join(lines)
    return (reached or time.perf_counter()) - start, int(lines[-1]) // 1024


def large_photos():
    for folder, array in (
        ("photos", picture("photo", (4000, 6000))),
        ("truth", labels((4000, 6000)).astype("u1")),
    ):
        Path(folder).mkdir()
        for name in "ab":
            Image.fromarray(array if name == "a" else array[::-1]).save(
                f"{folder}/{name}.{'jpg' if folder == 'photos' else 'png'}"
            )
    return ["run", "--images", "photos", "--truth", "truth", "--jobs", "1"]


def commands():
    score = [
        "score",
        "--predictions",
        bsds("ucm2/test"),
        "--truth",
        bsds("data/groundTruth/test"),
    ]
    usual = ["run", "data=colorseg"]
    for warm_up in (["run"], [*STUDY, "data.limit=2"], [*usual, "data.limit=6"], score):
        timed(*warm_up)
    shutil.rmtree("results")
    yield "harness --help", *timed("--help")
    yield (
        "a small run, to its first finished trial",
        *timed("run", "space=rgb", "data.count=1", *BARE, until="Trials"),
    )
    yield (
        "the tour, compiling and a new MLflow store included",
        *timed("run", HARNESS_CACHE=str(Path.cwd() / "cache")),
    )
    yield "the tour, later", *timed("run")
    yield "58 edge cells on 200 BSDS photos, with report and tracking", *timed(*STUDY)
    yield "the same on 50 photos", *timed(*STUDY, "data.limit=50")
    yield "the usual grid on colorseg's 32 photos, likewise", *timed(*usual)
    many = [*STUDY, "algorithm.smooth=1,3,5", *BARE]
    for jobs in "12":
        yield (
            f"174 edge cells on 200 photos, --jobs {jobs}",
            *timed(*many, "--jobs", jobs),
        )
    yield (
        "the same, --jobs 2 --backend processes",
        *timed(*many, "--backend", "processes"),
    )
    yield "harness score on 200 ucm2 files, with report and tracking", *timed(*score)
    score[2] = bsds("").parent / "pidinet/maps"
    yield "the same on PiDiNet's 200 raw maps, with their suppression", *timed(*score)
    tiny = [
        "data.count=1000",
        "data.width=16",
        "data.height=16",
        "data.objects=1",
        "--jobs",
        "1",
        *BARE,
    ]
    yield (
        "a million trials on 16×16 scenes, one core",
        *timed("run", "distance=mix_intensity", "offset=range(0,1,0.001)", *tiny),
    )
    large = large_photos()
    yield (
        "58 edge cells on two 24 MP photos, one worker",
        *timed(*large, "experiment=wesolkowski_edges"),
    )
    yield (
        "four segmenters on them, all scores",
        *timed(*large, "algorithm=kmeans,mpc,split_merge,watershed", "space=lab"),
    )


def stages():
    results = harness.run(
        *STUDY[1:], out="stages", report=False, track=False, quiet=True
    )
    path = bsds("data/images/test/100007.jpg")
    yield "reading a 481×321 JPEG", side_by_side(lambda: harness.read_image(path))[0]
    yield (
        "reading a 24 MP JPEG",
        side_by_side(lambda: harness.read_image("photos/a.jpg"))[0],
    )
    with claim(Path("stages")) as folder:
        yield (
            "saving 11,600 trials",
            once(lambda: folder.publish(results.manifest, result_files(results))),
        )
        yield (
            "their report",
            once(
                lambda: write_report(
                    Report(results, Background()), folder, Terminal(quiet=True)
                )
            ),
        )
    yield (
        "their 59 MLflow runs, import included",
        once(lambda: record(sweep_of(results, Path("stages"), ["report.html"]))),
    )


def measure():
    home = Path.cwd()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HARNESS_DATA"] = str(bsds("").parent.resolve())
        os.chdir(scratch)
        try:
            return {
                "commands": pd.DataFrame(
                    commands(), columns=["command", "seconds", "peak MB"]
                ),
                "stages": pd.DataFrame(stages(), columns=["stage", "seconds"]),
            }
        finally:
            os.chdir(home)
