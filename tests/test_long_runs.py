"""Interruptions, the cache, the results folder, and other backends."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image

import harness
from harness.data import downloads
from harness.results.folder import claim

pytestmark = pytest.mark.slow

QUICK = ["--no-track", "--no-report", "--out", "out"]
# It logs each real trial, and can be told to misbehave on the seventh.
PLUGIN = """
import os, signal, time
from pathlib import Path
import harness

@harness.algorithm
def logged(image, power=1.0):
    if image.shape != (12, 16):
        log = Path(HOME, "log")
        with log.open("a") as file:
            file.write("x")
        fault = Path(HOME, "fault")
        if log.stat().st_size >= 7 and fault.exists():
            number = int(fault.read_text())
            fault.unlink()
            os.kill(os.getpid(), number)
            time.sleep(1)
        if log.stat().st_size >= 7 and Path(HOME, "kill").exists():
            run = os.getppid()
            time.sleep(0.3)  # For finished trials to be saved.
            os.kill(run, 9)
            time.sleep(60)
    return harness.edge_strength(image.photo.rgb) ** power
"""
SWEEP = [
    "--plugin",
    "lab.py",
    "algorithm=logged",
    "power=1,2",
    "data.count=9",
    "data.width=40",
    "data.height=30",
]


@pytest.fixture
def calls(tmp_path):
    Path("lab.py").write_text(PLUGIN.replace("HOME", repr(str(tmp_path))))
    return lambda: Path("log").stat().st_size


def trials(folder="out"):
    return harness.load_results(folder).trials.drop(columns="seconds")


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "harness", *arguments],
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )


def unbroken(cli):
    cli("run", *SWEEP, *QUICK, "--out", "unbroken")
    return trials("unbroken")


def test_the_same_command_resumes_after_ctrl_c(calls, cli):
    Path("fault").write_text(str(int(signal.SIGINT)))
    done = command("run", *SWEEP, *QUICK, "--jobs", "1")
    assert done.returncode == 130 and "Traceback" not in done.stderr and calls() == 7
    # Three of the nine photos are done. Each has two cells and a baseline.
    assert "18 are still to compute" in cli("run", *SWEEP, *QUICK, "--dry-run")
    Path("log").unlink()
    cli("run", *SWEEP, *QUICK)
    resumed = calls()
    Path("log").unlink()
    assert_frame_equal(trials(), unbroken(cli), check_exact=True)
    assert resumed == calls() - 6


def test_a_run_that_is_piped_to_head_still_writes_its_files(folders):
    run = [sys.executable, "-m", "harness", "run", *folders, "space=rgb", *QUICK]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(run, **pipes) as process:
        process.stdout.close()
        assert "Error" not in process.stderr.read()
    assert process.returncode == 0 and len(harness.load_results("out").examples)


def failures():
    summary = harness.load_results("out").summary
    failed = summary[summary["status"] != "ok"]
    return dict(zip(failed["cell"], failed["reason"], strict=True))


def test_a_killed_run_leaves_no_worker_and_resumes(calls, cli):
    Path("kill").touch()
    start = time.monotonic()
    # It returns when the last process that shares the run's output has ended.
    done = command("run", *SWEEP, *QUICK, "--backend", "processes", "--jobs", "2")
    assert done.returncode == -9 and time.monotonic() - start < 60
    Path("kill").unlink()
    Path("log").unlink()
    cli("run", *SWEEP, *QUICK)
    resumed = calls()
    Path("log").unlink()
    assert_frame_equal(trials(), unbroken(cli), check_exact=True)
    assert resumed < calls()


def test_a_cell_that_crashes_in_a_trial_or_in_learning_fails_alone(cli, folders):
    @harness.algorithm
    def fatal(image):
        os._exit(3)

    @harness.classifier
    def unteachable(examples):
        os._exit(4)

    flags = ["--backend", "processes", "--jobs", "2", "data.truth=classes", "space=rgb"]
    algorithms = "algorithm=fatal,unteachable,gaussian"
    cli("run", *folders, *QUICK, *flags, algorithms, status=1)
    reasons = {cell.split()[0]: reason for cell, reason in failures().items()}
    assert set(reasons) == {"fatal", "unteachable"}
    assert "EXIT(3) on the photo" in reasons["fatal"]
    assert "EXIT(4) while it learnt" in reasons["unteachable"]


def test_an_exit_fails_only_its_own_cells(cli, folders):
    @harness.algorithm
    def quits(image):
        sys.exit(0)

    @harness.classifier
    def truant(examples):
        sys.exit(0)

    @harness.space
    def nowhere(r, g, b):
        sys.exit(0)

    grid = ["algorithm=quits,truant,sobel,gaussian", "space=rgb,nowhere"]
    cli("run", *folders, *QUICK, *grid, "data.truth=classes", status=1)
    reasons = failures()
    assert len(reasons) == 6
    assert all("called sys.exit(0)" in reason for reason in reasons.values())


def test_an_exit_while_loading_is_an_error_and_in_a_picture_a_warning(cli, folders):
    Path("lab.py").write_text("import sys\nsys.exit(0)\n")
    assert "lab.py, line 2" in cli("run", *folders, "--plugin", "lab.py", status=2)
    with pytest.raises(harness.UsageError, match=r"called sys\.exit"):
        harness.load_plugins("lab.py")

    @harness.algorithm
    def shy(image):
        if Path("out/manifest.json").exists():
            sys.exit(0)
        return image.planes[0]

    printed = cli("run", *folders, *QUICK, "algorithm=shy")
    assert "pictures could not be made" in printed and not failures()


def test_a_damaged_cache_of_trials_is_rebuilt(cli, folders):
    sweep = ["run", *folders, *QUICK, "space=rgb"]
    assert "damaged" not in cli(*sweep)
    expected, cache = trials(), Path("out/.harness/trials.sqlite")
    whole = cache.read_bytes()
    for content in (b"no database", whole[:-5000], whole.replace(b'[{"', b"[[[")):
        cache.write_bytes(content)
        assert "trials.sqlite is damaged" in cli(*sweep)
        assert_frame_equal(trials(), expected, check_exact=True)
    cache.write_bytes(b"no database")
    assert "6 are still to compute" in cli(*sweep, "--dry-run")
    assert cache.read_bytes() == b"no database"


@pytest.mark.parametrize("address", [str, lambda path: path.resolve().as_uri()])
def test_fetch_takes_an_archive_on_disk(address, cli, monkeypatch):
    archive = Path("my copy.zip")
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("top/Dataset 1/1.png", "photo")
        zipped.extractall()
    monkeypatch.setenv("HARNESS_DATA", "data")
    fetch = ["fetch", "wbc", "--url", address(archive)]
    assert "does not match" in cli(*fetch, status=2)
    source = downloads.DOWNLOADS["wbc"]
    digest = downloads.content_digest(Path("top"), source.checked)
    monkeypatch.setitem(downloads.DOWNLOADS, "wbc", replace(source, digest=digest))
    cli(*fetch)
    assert Path("data/wbc/Dataset 1/1.png").read_text() == "photo" and archive.exists()


def test_no_trial_runs_in_the_client_and_late_workers_get_work(scenes, monkeypatch):
    from distributed import LocalCluster, get_worker

    # Four tasks are then in flight, until the work is shared anew.
    monkeypatch.setattr("harness.engine.dask_backend._FEWEST_WORKERS", 2)

    @harness.algorithm
    def waits(image, number=0):
        Path(f"worker {get_worker().name}").touch()  # In the client, this raises.
        time.sleep(0.05)
        return image.planes[0]

    def grow():
        while not Path("worker 0").exists():
            time.sleep(0.01)
        cluster.scale(6)

    local = {
        "host": "127.0.0.1",
        "protocol": "tcp://",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **local
    ) as cluster:
        Thread(target=grow, daemon=True).start()
        found = harness.sweep(
            *scenes,
            algorithm="waits",
            number=list(range(24)),
            scheduler=cluster.scheduler_address,
        )
    assert (found["status"] == "ok").all()
    assert len(list(Path().glob("worker *"))) == 6


def test_a_dead_worker_process_is_replaced(calls, cli):
    Path("fault").write_text("9")
    cli("run", *SWEEP, *QUICK, "--backend", "processes", "--jobs", "2")
    assert not Path("fault").exists()
    assert_frame_equal(trials(), unbroken(cli), check_exact=True)


def test_a_full_disk_stops_cleanly_and_the_run_resumes(calls, cli):
    expected = unbroken(cli)

    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    done = command("run", *SWEEP, *QUICK, preexec_fn=little_room)
    assert (
        done.returncode == 1
        and "the same command resumes" in done.stderr
        and "Traceback" not in done.stderr
    )
    cli("run", *SWEEP, *QUICK)
    assert_frame_equal(trials(), expected, check_exact=True)


def test_dask_workers_need_no_data_and_one_may_die(calls, cli, folders, tmp_path):
    # The workers' folder, from which the relative paths lead nowhere.
    os.mkdir("elsewhere")
    address = tmp_path / "scheduler.json"
    common = [
        "--scheduler-file",
        address,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    roles = [
        ["dask_scheduler", "--port", "0"],
        *[["dask_worker", "--no-nanny", "--nthreads", "1"]] * 2,
    ]
    cluster = [
        subprocess.Popen(
            [sys.executable, "-m", f"distributed.cli.{role}", *rest, *common],
            cwd="elsewhere",
            stderr=subprocess.DEVNULL,
        )
        for role, *rest in roles
    ]
    try:
        from distributed import Client

        with Client(scheduler_file=address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        Path("fault").write_text("9")
        sweep = [
            *folders,
            "--plugin",
            "lab.py",
            "algorithm=logged,kmeans,sobel",
            "power=range(1,6)",
            "space=rgb,lab",
            *QUICK,
        ]
        cli("run", *sweep, "--scheduler", json.loads(address.read_text())["address"])
        time.sleep(0.2)
        assert sorted(worker.poll() or 0 for worker in cluster[1:]) == [-9, 0]
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    cli("run", *sweep, "--out", "local")
    assert_frame_equal(trials(), trials("local"), check_exact=True)


def test_only_what_is_new_or_changed_is_computed(calls, cli, folders, scenes):
    def computed(*extra):
        Path("log").write_text("")
        cli("run", *folders, "--plugin", "lab.py", "algorithm=logged", *QUICK, *extra)
        # The examples are drawn afresh.
        return calls() - 3 * len(harness.load_results("out").summary)

    assert [computed(), computed(), computed("power=1,2"), computed("seed=0,1")] == [
        3,
        0,
        3,
        0,
    ]
    assert computed("fom.alpha=0.5") == 3
    Image.fromarray(255 - scenes[0][0]).save("photos/a.png")
    assert computed() == 1
    shutil.copy("truth/a.png", "truth/b.png")
    assert computed() == 1
    Path("lab.py").write_text(
        Path("lab.py").read_text().replace("** power", "** (2 * power)")
    )
    assert computed() == 3


def test_a_changed_helper_module_or_notebook_value_is_noticed(cli, folders):
    Path("their_helper.py").write_text("POWER = 1\n")
    Path("lab.py").write_text(
        "import harness, their_helper\n"
        "@harness.space\n"
        "def bent(r, g, b):\n"
        "    return r ** their_helper.POWER, g, b\n"
    )
    seen = []
    for power in (1, 30):
        Path("their_helper.py").write_text(f"POWER = {power}\n")
        cli("run", *folders, *QUICK, "--plugin", "lab.py", "space=bent")
        del sys.modules["their_helper"]  # As in a new process.
        seen.append(trials()["fom"][0])

    @harness.space
    def bent(r, g, b):
        return r**power, g, b

    for power in (1, 30):  # noqa: B007
        seen.append(
            harness.run(
                "space=bent",
                images="photos",
                truth="truth",
                out="out",
                track=False,
                report=False,
            ).trials["fom"][0]
        )
    assert seen[0] == seen[2] != seen[1] == seen[3]


def test_failures_are_tried_again(cli, folders):
    @harness.algorithm
    def moody(image):
        return np.loadtxt("mood") * image.planes[0]

    cli("run", *folders, *QUICK, "algorithm=moody", status=1)
    Path("mood").write_text("1")
    cli("run", *folders, *QUICK, "algorithm=moody")


def test_a_run_destroys_nothing(cli, folders):
    Path("out/figures").mkdir(parents=True)
    for name in ("notes.txt", "figures/mine.png", "figures/edges_ranking.png"):
        Path("out", name).write_text(name)
    cli("run", *folders, "--out", "out", "--no-track", "space=rgb,lab")
    first = trials()
    Path("out/summary.csv").write_text("my remarks")
    cli("run", *folders, *QUICK, "space=rgb,lab")
    cli("run", *folders, *QUICK, "space=gray")
    texts = {path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert {
        b"notes.txt",
        b"figures/mine.png",
        b"figures/edges_ranking.png",
        b"my remarks",
    } <= texts
    assert (
        Path("out/figures/mine.png").exists() and not Path("out/report.html").exists()
    )
    (earlier,) = Path("out/earlier").glob("*/manifest.json")
    assert_frame_equal(trials(earlier.parent), first)


def test_a_folder_of_foreign_results_or_in_use_is_refused(cli, folders):
    os.mkdir("theirs")
    Path("theirs/summary.csv").write_text("theirs")
    assert "Choose another --out" in cli("run", *folders, "--out", "theirs", status=2)
    assert os.listdir("theirs") == ["summary.csv"]
    with claim(Path("out")):
        assert "Another run is writing" in cli("run", *folders, *QUICK, status=2)


def test_a_newer_format_is_refused(cli, folders):
    cli("run", *folders, *QUICK, "space=rgb")
    Path("out/manifest.json").write_text('{"format": 99}')
    for arguments in (
        ["report", "out"],
        ["compare", "out", "out"],
        ["run", *folders, *QUICK],
    ):
        assert "format 99" in cli(*arguments, status=2)


def test_a_dry_run_counts_and_writes_nothing(cli, folders):
    printed = cli(
        "run",
        *folders,
        "space=rgb,lab",
        "algorithm=kmeans",
        "seed=range(5)",
        "--dry-run",
    )
    assert "= 30 trials" in printed and "Estimated time: 0:00:" in printed
    assert sorted(os.listdir()) == ["photos", "truth"]


def test_limits_are_refused_under_a_memory_cap():
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    done = command(
        "run",
        "space=glob(*)",
        "algorithm=canny",
        "sigma=range(1,99,0.01)",
        "seed=range(9000)",
        preexec_fn=capped,
    )
    assert done.returncode == 2 and "limits.trials" in done.stderr


def test_a_scheduler_file_that_never_comes_is_an_error(cli, folders, monkeypatch):
    monkeypatch.setattr("harness.engine.workers._PATIENCE", 0)
    assert "has written none.json" in cli(
        "run", *folders, "space=rgb", "--scheduler", "none.json", status=2
    )
