"""A user's trial is reused only while its code, values and files are unchanged."""

from pathlib import Path

import numpy as np
import pytest

import harness

HEADER = "import functools, os, pathlib, harness, numpy as np\n"
DETECT = "return image.between((0, -radius), (0, radius))"


@pytest.fixture
def run_method(scenes):
    """Return a function that gives the scores from a cached run, and those from no cache."""

    def run(**options):
        arguments = {"algorithm": "mine", "space": "rgb", **options}
        cached = harness.run(
            images=scenes[0], truth=scenes[1], track=False, report=False, **arguments
        )
        fresh = harness.sweep(*scenes, **arguments)
        return list(cached.trials["pratt"]), list(fresh["pratt"])

    return run


@pytest.mark.parametrize(
    ("parameters", "expression", "backend"),
    [
        (", weights: str = 'w1.npy'", "np.load(weights)", "threads"),
        (", weights=pathlib.Path('w1.npy')", "np.load(weights)", "threads"),
        (", fold=1", "np.load(f'w{fold}.npy')", "threads"),
        ("", "load()", "threads"),
        ("", "os.environ['RADIUS']", "threads"),
        pytest.param("", "load()", "processes", marks=pytest.mark.slow),
    ],
)
def test_a_changed_file_or_variable_invalidates_trials(
    parameters, expression, backend, run_method, monkeypatch, capsys
):
    decorator = "@functools.cache\n" if backend == "threads" else ""
    Path("lab.py").write_text(
        f"{HEADER}{decorator}def load():\n    return np.load('w' + str(1) + '.npy')\n"
        f"@harness.algorithm\ndef mine(image{parameters}):\n"
        f"    radius = int({expression})\n    {DETECT}\n"
    )
    scores, reuse_counts = [], []
    for radius in (1, 1, 4):
        np.save("w1.npy", radius)
        monkeypatch.setenv("RADIUS", str(radius))
        cached, fresh = run_method(plugin="lab.py", backend=backend)
        assert cached == fresh
        scores.append(cached)
        reuse_counts.append(capsys.readouterr().out.count("Reused 3 of 3 trials"))
    assert scores[0] != scores[2] and reuse_counts == [0, 1, 0]


@pytest.mark.parametrize(
    "helper",
    [
        "@functools.cache\ndef get_radius(): return RADIUS",
        "@functools.lru_cache(4)\ndef get_radius(): return RADIUS",
        "def get_radius(): return get_radius.value\nget_radius.value = RADIUS",
        "def inner(x): return RADIUS\nouter = np.vectorize(inner)\n"
        "def get_radius(): return int(outer(0))",
        "class Options:\n    @functools.cached_property\n    def radius(self): return RADIUS\n"
        "def get_radius(): return Options().radius",
    ],
    ids=["cache", "lru_cache", "attribute", "vectorize", "cached_property"],
)
def test_an_edited_helper_in_a_notebook_invalidates_trials(helper, run_method, capsys):
    scores, reuse_counts = [], []
    for radius in ("1", "1", "4"):
        exec(
            f"{HEADER}{helper.replace('RADIUS', radius)}\n"
            f"@harness.algorithm\ndef mine(image):\n    radius = get_radius()\n    {DETECT}",
            {"__name__": "__main__"},
        )
        cached, fresh = run_method()
        assert cached == fresh
        scores.append(cached)
        reuse_counts.append(capsys.readouterr().out.count("Reused"))
    assert scores[0] != scores[2] and reuse_counts == [0, 1, 0]


def test_a_dry_run_counts_the_trials_of_a_changed_file(cli, folders):
    Path("lab.py").write_text(
        f"{HEADER}@harness.algorithm\ndef mine(image):\n"
        f"    radius = int(open('radius.txt').read())\n    {DETECT}\n"
    )
    arguments = ["run", *folders, "--plugin", "lab.py", "algorithm=mine,sobel"]
    Path("radius.txt").write_text("1")
    cli(*arguments, "--no-track", "--no-report")
    assert "\n0 are still to compute" in cli(*arguments, "--dry-run")
    Path("radius.txt").write_text("2")
    assert "\n3 are still to compute" in cli(*arguments, "--dry-run")
