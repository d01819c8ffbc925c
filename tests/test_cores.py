"""More cores and other processes make a run sooner, and never different."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import BrokenExecutor
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import harness
from harness.core import cores
from harness.engine import background, rehearsal, runner
from harness.engine.pace import Moment, Pace
from harness.engine.workers import Workers

pytestmark = pytest.mark.skipif(background.cores_for(-1) < 2, reason="needs two cores")


@pytest.fixture
def tiny_parts(monkeypatch):
    """A small photo is then cut up as a large one is."""
    monkeypatch.setattr(cores, "_LEAST_PIXELS", 500)
    monkeypatch.setattr("harness.core.image._WHOLE_PIXELS", 1000)
    monkeypatch.setattr("harness.core.image._BAND_PIXELS", 500)
    monkeypatch.setattr("harness.core.tiles._MOST_PIXELS", 2500)


def on_one_and_on_seven(predict, photo):
    for allowed in (1, 7):
        with cores.using_cores(allowed):
            yield predict(photo)


@pytest.mark.parametrize("space", ["rgb", "lab", "pca"])
@pytest.mark.parametrize("algorithm", ["sobel", "canny", "di_zenzo", "kmeans"])
def test_a_photo_in_parts_gives_the_same_output(algorithm, space, tiny_parts, rng):
    params = {"smooth": 5} | ({} if algorithm == "kmeans" else {"nms": True})
    model = harness.Model(algorithm, space, params=params)
    photo = rng.integers(0, 256, (201, 53, 3), np.uint8)
    assert_array_equal(*on_one_and_on_seven(model.predict, photo))


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "gaussian"},
        {"algorithm": "gaussian", "blur": 1},
        {"algorithm": "forest"},
    ],
)
def test_so_does_a_rule(options, scenes, tiny_parts):
    photos, labels = scenes
    masks = [each > 0 for each in labels]

    def predict(photo):  # Afresh, since a model remembers the colours that it has met.
        return harness.fit(photos, masks, space="lab", **options).predict(photo)

    one, seven = on_one_and_on_seven(predict, np.vstack(photos))
    assert 0 < one.mean() < one.max()
    assert_array_equal(one, seven)


def test_only_a_thread_that_is_alone_takes_all_cores(tiny_parts):
    def spans():
        found = []
        cores.by_rows(lambda *span: found.append(span), 100, 100)
        return sorted(found)

    in_a_thread = []
    thread = threading.Thread(target=lambda: in_a_thread.extend(spans()))
    thread.start()
    thread.join()
    with Workers(1).started():
        assert spans() == in_a_thread == [(0, 100)]
    assert len(spans()) > 1


@pytest.mark.parametrize(
    ("busy_cores", "trials_left", "moves"),
    [(6, 100_000, True), (30, 100_000, False), (6, 3000, False)],
    ids=["held back", "already busy", "nearly done"],
)
def test_processes_are_taken_only_where_they_repay_their_start(
    busy_cores, trials_left, moves
):
    judge = Pace(32, Moment(0, 0, trials_left + 5000))
    verdicts = [
        judge.favours_processes(
            Moment(second, busy_cores * second, trials_left + 1000 * (5 - second))
        )
        for second in (1, 2, 3, 4, 5)
    ]
    assert any(verdicts) == moves and not any(verdicts[:3])


@pytest.fixture
def backends_used(monkeypatch):
    """Threads are found too slow at once."""
    used, started = [], Workers.started
    monkeypatch.setattr(runner, "may_start_processes", lambda: True)
    monkeypatch.setattr(Pace, "favours_processes", lambda *_: True)
    monkeypatch.setattr(
        Workers, "started", lambda self: used.append(self.backend) or started(self)
    )
    return used


@pytest.mark.slow
def test_a_sweep_that_moves_to_processes_has_the_same_trials(
    scenes, backends_used, monkeypatch
):
    def held_back(*arguments):
        """Else the threads may finish all the photos before their pace is judged."""
        if next(batches) > 0:
            assert judged.wait(60)
            time.sleep(0.05)
        return run_batch(*arguments)

    judged, batches, run_batch = threading.Event(), count(), runner.run_batch
    monkeypatch.setattr(runner, "run_batch", held_back)
    monkeypatch.setattr(Pace, "favours_processes", lambda *_: judged.set() or True)
    photos, truths = (each * 4 for each in scenes)
    photos = [np.roll(photo, shift) for shift, photo in enumerate(photos)]
    moved, stayed = (
        harness.sweep(photos, truths, space=["rgb", "lab"], jobs=2, backend=backend)
        for backend in ("auto", "threads")
    )
    assert backends_used == ["auto", "processes", "threads"]
    assert_frame_equal(moved.drop(columns="seconds"), stayed.drop(columns="seconds"))


def test_a_users_method_stays_in_this_process(scenes, backends_used):
    @harness.space
    def redness(r, g, b):
        return r - g

    harness.sweep(*scenes, space=["rgb", "redness"], jobs=2)
    assert backends_used == ["auto"]


@pytest.fixture
def in_background(monkeypatch):
    monkeypatch.setattr(background, "may_start_processes", lambda: True)
    yield lambda: background.in_background(os.getpid, 1)
    while background._pools:
        background._pools.popitem()[1].terminate()


def test_a_helper_stays_and_follows_the_folder_and_environment(
    in_background, monkeypatch, tmp_path
):
    with in_background() as helper:
        first = helper.submit(os.getpid)()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "later")
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    with in_background() as helper:
        assert helper.submit(os.getpid)() == first != os.getpid()
        assert helper.submit(Path.cwd)() == tmp_path / "inner"
        assert helper.submit(os.getenv, "MLFLOW_EXPERIMENT_NAME")() == "later"


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_helper_that_was_killed_is_replaced_and_an_error_ends_it(in_background):
    with in_background() as helper, pytest.raises(BrokenExecutor):
        helper.submit(signal.raise_signal, signal.SIGKILL)()
    with pytest.raises(KeyboardInterrupt), in_background() as helper:
        second = helper.submit(os.getpid)()
        for _ in range(20):
            helper.submit(time.sleep, 60)
        raise KeyboardInterrupt
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


def test_kernels_are_rehearsed_once_and_without_users_code(
    scenes, monkeypatch, tmp_path
):
    @harness.space
    def redness(r, g, b):
        return r - g

    groups, rehearse = [], rehearsal._rehearse

    def watched(runs, *others):
        groups.append([run.predictor.name for run in runs])
        rehearse(runs, *others)

    monkeypatch.setattr(rehearsal, "may_start_processes", lambda: True)
    monkeypatch.setattr(rehearsal, "Workers", lambda *_: Workers(1))
    monkeypatch.setattr(rehearsal, "_rehearse", watched)
    monkeypatch.setattr(rehearsal.gc, "set_threshold", lambda count: None)
    monkeypatch.setattr(rehearsal, "mark_of", lambda _, work: tmp_path / work)
    grid = {
        "space": ["gray", "lab", "redness"],
        "algorithm": ["sobel", "kmeans", "mpc"],
    }
    for _ in range(2):
        harness.sweep(*scenes, k=3, **grid)
    assert groups == [
        ["mpc gray angle k=3", "kmeans gray euclidean k=3"],
        ["sobel gray euclidean"],
        ["mpc lab angle k=3", "sobel lab euclidean"],
    ]


@pytest.mark.slow
def test_a_script_with_no_main_guard_gets_its_figures_and_imports_no_plotting(folders):
    Path("script.py").write_text(
        "import sys, harness\n"
        "print('started')\n"
        "harness.run(images='photos', truth='truth', space=['rgb', 'lab'],\n"
        "            algorithm='sobel', track=False, quiet=True)\n"
        "print('matplotlib' in sys.modules)\n"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["started", "False"], "")
    figure = Path("results/sweep/figures/edges_pratt_curves.pdf")
    assert figure.read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_worker_processes_follow_a_change_of_working_directory(folders, monkeypatch):
    def sweep():
        return harness.sweep("photos", "truth", jobs=2, backend="processes")["pratt"]

    expected = list(sweep())
    Path("moved").mkdir()
    for name in ("photos", "truth"):
        Path(name).move_into("moved")
    monkeypatch.chdir("moved")
    assert list(sweep()) == expected
