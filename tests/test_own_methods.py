"""Users' methods, applying a winner, and fetching data."""

import io
import os
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

import harness
from harness.core.registry import ALGORITHMS
from harness.data import downloads

QUICK = ["--no-track", "--no-report", "--out", "out"]


@pytest.mark.slow
def test_a_space_of_one_plane_works_with_every_algorithm(scenes):
    @harness.space(signed=False)
    def green(r, g, b):
        return g

    trials = harness.sweep(
        scenes[0][0],
        scenes[1][0],
        space="green",
        algorithm=list(ALGORITHMS.all()),
    )
    assert dict(trials.query("status != 'ok'")[["algorithm", "status"]].to_numpy()) == {
        name: "skipped"  # One photo cannot be held out from a classifier.
        for name, method in ALGORITHMS.all().items()
        if name == "mpc" or method.learns
    }


def test_common_slips_are_named_and_never_scored(scenes):
    @harness.space
    def ratios(r, g, b):
        return np.log(r - r), g, b

    @harness.distance
    def summed(a, b):
        return np.abs(a - b).sum()

    @harness.algorithm
    def halves(image):
        return np.indices(image.shape)[0] // 30

    @harness.algorithm
    def vandal(image):
        image.pixels[:] = 0

    with np.errstate(divide="ignore"):
        for cell, message in (
            ({"space": "ratios"}, "NaN or infinity"),
            ({"distance": "summed"}, "must return shape"),
            ({"algorithm": "halves"}, 'finds="regions"'),
            ({"algorithm": "vandal"}, "read-only"),
        ):
            assert (
                message
                in harness.sweep(scenes[0][0], scenes[1][0], jobs=1, **cell)[
                    "reason"
                ].item()
            )
    with pytest.raises(harness.UsageError, match="built-in space"):

        @harness.space
        def lab(r, g, b):
            return r, g, b


def test_a_broken_plugin_names_its_line(cli):
    Path("lab.py").write_text("import harness\n\nharnes.space\n")
    assert "lab.py, line 3: NameError" in cli("list", "--plugin", "lab.py", status=2)


def test_an_installed_packages_entry_point_is_found():
    Path("mylab-1.0.dist-info").mkdir()
    Path("mylab-1.0.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: mylab\nVersion: 1.0\n"
    )
    Path("mylab-1.0.dist-info/entry_points.txt").write_text(
        "[colour_harness.plugins]\nmylab = mylab\n"
    )
    Path("mylab.py").write_text(
        "import harness\n@harness.space\ndef reversed_rgb(r, g, b):\n    return b, g, r\n"
    )
    assert "reversed_rgb" in subprocess.check_output(
        [sys.executable, "-m", "harness", "list", "space"], text=True
    )


def test_apply_uses_the_runs_best_cell_at_its_threshold(cli, folders, scenes):
    grid = ["space=rgb,lab", "algorithm=sobel,kmeans", "k=3,5"]
    cli("run", *folders, *QUICK, *grid, "scores=[fom,regions]")
    assert "--finds" in cli("apply", "--run", "out", "--images", "photos", status=2)
    results = harness.load_results("out")
    for family in ("edges", "regions"):
        cli(
            "apply",
            "--run",
            "out",
            "--images",
            "photos",
            "--out",
            family,
            "--finds",
            family,
        )
    maps = {
        family: [np.asarray(Image.open(f"{family}/{name}.png")) for name in "abc"]
        for family in ("edges", "regions")
    }
    true_edges = [
        harness.staged_scene(i, 80, 60, 3).truths[0].edges(None) for i in range(3)
    ]
    assert np.mean(
        list(map(harness.pratt_fom, maps["edges"], true_edges, strict=True))
    ) == pytest.approx(results.best("edges")["fom_ods"], abs=1e-4)
    assert np.mean(
        [
            harness.region_scores(*pair).ari
            for pair in zip(maps["regions"], scenes[1], strict=True)
        ]
    ) == pytest.approx(results.best("regions")["ari"])


def test_apply_runs_one_named_cell_and_overwrites_nothing(cli, folders, scenes):
    cell = ["--images", "photos", "space=lab", "algorithm=canny"]
    cli("apply", *cell, "--out", "maps")
    strength = harness.edge_strength(scenes[0][0], "lab", algorithm="canny").astype(
        float
    )
    assert_array_equal(
        Image.open("maps/a.png"), np.rint(65535 * (strength / strength.max()))
    )
    assert "--overwrite" in cli("apply", *cell, "--out", "maps", status=2)
    assert "outside --images" in cli(
        "apply", *cell, "--out", "photos", "--overwrite", status=2
    )
    assert "Name one cell" in cli(
        "apply", "--images", "photos", "space=rgb,lab", status=2
    )


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves an archive in GitHub's layout from loopback, and gives its address."""
    monkeypatch.setenv("HARNESS_DATA", str(tmp_path / "data"))
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()

    def serve(files):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, content in files.items():
                archive.writestr(f"repository-commit/{name}", content)
        (tmp_path / "archive.zip").write_bytes(buffer.getvalue())
        return f"http://127.0.0.1:{server.server_port}/archive.zip"

    yield serve
    server.shutdown()
    server.server_close()


def test_fetch_keeps_only_what_matches_its_digest(cli, mirror, monkeypatch):
    files = {
        "BSDS500/data/images/val/1.jpg": b"photo",
        "bench/code.m": b"not ours to keep",
    }
    assert "harness fetch bsds500" in cli("run", "data=bsds500", status=2)
    assert "does not match" in cli("fetch", "bsds500", "--url", mirror(files), status=2)
    assert "Cannot fetch" in cli(
        "fetch", "bsds500", "--url", mirror(files) + ".missing", status=2
    )
    assert os.listdir("data") == []

    Path("expected/data/images/val").mkdir(parents=True)
    Path("expected/data/images/val/1.jpg").write_bytes(b"photo")
    source = downloads.DOWNLOADS["bsds500"]
    monkeypatch.setitem(
        downloads.DOWNLOADS,
        "bsds500",
        replace(
            source, digest=downloads.content_digest(Path("expected"), source.checked)
        ),
    )
    printed = cli("fetch", "bsds500", "--url", mirror(files))
    assert "Arbeláez" in printed and "research use" in printed
    assert [path.as_posix() for path in Path("data").rglob("*.*")] == [
        "data/BSDS500/data/images/val/1.jpg"
    ]
    assert "already" in cli("fetch", "bsds500", "--url", mirror({}))


def test_the_real_colorseg_passes_through_a_mirror(cli, public, mirror):
    root = public("colorsegdataset")
    cli(
        "fetch",
        "colorseg",
        "--url",
        mirror(
            {
                path.relative_to(root): path.read_bytes()
                for path in root.rglob("*")
                if path.is_file()
            }
        ),
    )
    assert "1 photo of colorseg" in cli(
        "run", "data=colorseg", "data.limit=1", "space=rgb", *QUICK
    )


def test_the_pinned_digest_is_that_of_bsds500(public):
    source = downloads.DOWNLOADS["bsds500"]
    assert downloads.content_digest(public("BSDS500"), source.checked) == source.digest
