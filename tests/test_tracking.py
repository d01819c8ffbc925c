import json
import math
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import chdir, closing, suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote
from urllib.request import urlopen

import pytest
from selenium.webdriver.support.wait import WebDriverWait

import harness
from harness.report.tracking.connection import ARTIFACTS, DATABASE, STORE, open_store
from harness.report.tracking.database import prepare_database, sqlite_uri
from harness.report.tracking.experiments import EXPERIMENT, experiment_to_show
from harness.report.tracking.record import record
from harness.report.tracking.settings import quiet_mlflow
from harness.report.tracking.sweeps import sweep_of

pytestmark = pytest.mark.slow

SMALL = ["data.count=2", "data.width=48", "data.height=32"]
AWKWARD = "it's 50% done? #é %20"
MARKUP = "<img src=x id=injected> **'\"%_"
OLD_TAGS = {"fingerprint": "f", "data": "staged", "data_digest": "d"}


@pytest.fixture(scope="module", autouse=True)
def _own_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
            patch.delenv(name)
        with quiet_mlflow():
            yield


def client_of(uri=None):
    """With no repairs, unlike `open_store`."""
    from mlflow import MlflowClient

    return MlflowClient(uri or sqlite_uri(DATABASE.resolve()))


def runs_in(client, name=EXPERIMENT, query=""):
    experiment = client.get_experiment_by_name(name).experiment_id
    return client.search_runs([experiment], query)


def folder_of(client, run):
    """Asked anew, as `list_artifacts` remembers a run's folder until Python ends."""
    return Path(unquote(client.get_run(run).info.artifact_uri.removeprefix("file://")))


def files_of(client, run):
    return set(os.listdir(folder_of(client, run)))


def contents(folder):
    return {
        path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def sql(statement):
    with closing(sqlite3.connect(DATABASE)) as connection, connection:
        return connection.execute(statement).fetchall()


def dump_database(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Two cells, and a function that tracks them with any changes to their manifest."""
    out = tmp_path_factory.mktemp("sweep")
    results = harness.run(
        *SMALL, "space=rgb,gray", out=out, track=False, report=False, quiet=True
    )

    def track(name="sweep", summary=results.summary, **data):
        manifest = results.manifest | {
            "config": results.manifest["config"] | {"name": name},
            "data": results.manifest["data"] | data,
        }
        changed = replace(results, manifest=manifest, summary=summary)
        return record(sweep_of(changed, out, ["metrics.json"]))

    return SimpleNamespace(results=results, track=track)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A project as version 0.1 left it, with one run that has one file."""
    project = tmp_path_factory.mktemp("template")
    with chdir(project):
        STORE.mkdir(parents=True)
        prepare_database(DATABASE.resolve())
        (STORE / "prepared-for").unlink()
        client = client_of()
        experiment = client.create_experiment(EXPERIMENT, ARTIFACTS.resolve().as_uri())
        run = client.create_run(experiment, run_name="sweep", tags=OLD_TAGS).info.run_id
        client.log_text(run, "kept from before", "old.txt")
        client.set_terminated(run)
    return SimpleNamespace(folder=project, run=run)


@pytest.fixture
def old_run(template):
    """The working folder becomes a copy of the template."""
    shutil.copytree(template.folder / STORE, STORE)
    return template.run


def test_a_parent_run_holds_the_tables_and_plots_and_each_cell_is_a_child(
    cli, monkeypatch, tmp_path
):
    Path(AWKWARD).mkdir()
    monkeypatch.chdir(AWKWARD)
    cli("run", *SMALL, "space=rgb,gray", "distance=euclidean,angle", "fom.alpha=0.9")
    assert os.listdir(tmp_path) == [AWKWARD] and os.listdir() == ["results"]
    client, results = client_of(), harness.load_results("results/sweep")
    (parent,) = runs_in(client, query="tags.kind = 'sweep'")
    children = runs_in(
        client, query=f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    )
    best, digest = results.summary.iloc[0], results.manifest["data"]["digest"]

    assert parent.info.run_name == (
        f"sobel in gray, rgb by angle, euclidean on staged {digest[:6]}"
    )
    assert parent.info.status == "FINISHED" and parent.data.params["fom.alpha"] == "0.9"
    assert {"summary.json", "report.html", "figures", "trials.parquet"} <= files_of(
        client, parent.info.run_id
    )
    (used,) = parent.inputs.dataset_inputs
    assert (used.dataset.name, used.dataset.digest) == ("staged", digest)
    assert json.loads(used.dataset.profile) == {"num_rows": 2}

    assert len(children) == 4 and children[0].data.tags["cell"] == best["cell"]
    assert children[0].data.metrics["fom"] == best["fom"]
    assert children[0].data.params["space"] == best["space"]


def test_runs_on_other_data_of_the_same_name_differ_in_name_and_tags(old_run, sweep):
    sweep.track("night", digest="a" * 32)
    sweep.track("night", digest="b" * 32)
    runs = runs_in(client_of(), query="tags.sweep = 'night'")
    assert {(run.info.run_name, run.data.tags["data_digest"]) for run in runs} == {
        (f"{title} on staged {letter * 6}", letter * 32)
        for title in ("night", "sobel rgb euclidean", "sobel gray euclidean")
        for letter in "ab"
    }


def test_scored_predictions_are_named_for_their_folder(old_run, cli, folders):
    shutil.copytree("truth", "mine")
    cli(
        "score",
        "--predictions",
        "mine",
        "--truth",
        "truth",
        "scores=[regions]",
        "--no-report",
    )
    (parent,) = runs_in(client_of(), query="tags.kind = 'sweep'")
    assert parent.info.run_name.startswith("mine on truth ")


def test_scores_whose_names_mlflow_refuses_all_arrive(old_run, sweep):
    scores = {"iou_a+b": 1, "iou_a/b": 2, "iou_a_b": 3, "..": 4, "x" * 300: 5}
    sweep.track("y" * 9000, sweep.results.summary.assign(**scores))
    cell = runs_in(client_of(), query="tags.kind = 'cell'")[0]
    expected = {"iou_a_b_2": 1, "iou_a_b_3": 2, "iou_a_b": 3, "__": 4, "x" * 240: 5}
    assert expected.items() <= cell.data.metrics.items()


@pytest.mark.parametrize("name", [MARKUP, "Default", "made in the UI"])
def test_the_environment_names_the_experiment(old_run, sweep, monkeypatch, name):
    client_of().create_experiment("made in the UI", "mlflow-artifacts:/2")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", name)
    run = sweep.track()
    assert len(runs_in(client_of(), name)) == 3 and len(runs_in(client_of())) == 1
    assert (ARTIFACTS / run / "artifacts/metrics.json").is_file()

    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    with open_store() as store:
        assert store.client.get_experiment(experiment_to_show(store)).name == name


def test_the_environment_gives_the_experiments_id(old_run, sweep, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "0")
    assert client_of().get_run(sweep.track()).info.experiment_id == "0"


def test_a_deleted_experiment_stays_deleted_and_can_be_restored(old_run, sweep):
    client = client_of()
    client.delete_experiment("1")
    sweep.track()
    assert client.get_run(old_run).info.lifecycle_stage == "deleted"
    assert len(runs_in(client)) == 3
    client.restore_experiment("1")
    (restored,) = runs_in(client, "colour-harness (deleted 1)")
    assert restored.info.run_id == old_run


@pytest.mark.parametrize("uri", ["", "sqlite:///results/mlflow/mlflow.db"])
def test_a_copy_leaves_the_original_alone(template, old_run, sweep, monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    before = contents(template.folder)
    run = sweep.track()
    assert contents(template.folder) == before
    assert (
        folder_of(client_of(), old_run)
        == Path.cwd() / ARTIFACTS / old_run / "artifacts"
    )
    assert (ARTIFACTS / run / "artifacts/metrics.json").is_file()


def test_artifacts_follow_each_move_but_those_kept_elsewhere_stay(
    template, old_run, sweep, monkeypatch, tmp_path
):
    elsewhere = (template.folder / ARTIFACTS).as_uri() + "-of-theirs"
    theirs = client_of().create_experiment("theirs", elsewhere)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "second")
    runs = []
    for place in (tmp_path / AWKWARD, tmp_path / "last"):
        runs.append(sweep.track())
        place.mkdir()
        Path("results").rename(place / "results")
        monkeypatch.chdir(place)
    with open_store() as store:
        assert all("metrics.json" in files_of(store.client, run) for run in runs)
        assert folder_of(store.client, old_run).is_relative_to(tmp_path / "last")
        assert store.client.get_experiment(theirs).artifact_location == elsewhere


def test_a_database_that_a_space_misplaced_is_fetched(
    template, sweep, monkeypatch, tmp_path
):
    shutil.copytree(template.folder, "my work")
    misplaced = tmp_path / "my%20work" / DATABASE
    misplaced.parent.mkdir(parents=True)
    monkeypatch.chdir("my work")
    DATABASE.rename(misplaced)
    sweep.track()
    assert files_of(client_of(), template.run) == {"old.txt"} and misplaced.exists()


def test_ctrl_c_while_the_store_is_made_does_no_harm(sweep):
    from sqlalchemy import Engine, event

    def interrupt(connection, cursor, statement, *_):
        if "CREATE TABLE _alembic_tmp" in statement:
            raise KeyboardInterrupt

    event.listen(Engine, "after_cursor_execute", interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            sweep.track()
    finally:
        event.remove(Engine, "after_cursor_execute", interrupt)
    assert sql("SELECT name FROM sqlite_master") == []
    sweep.track()
    assert len(runs_in(client_of())) == 3 and not list(STORE.glob("earlier-*"))


def test_a_half_made_store_is_set_aside(sweep):
    STORE.mkdir(parents=True)
    sql("CREATE TABLE experiments (experiment_id INTEGER)")
    sql("CREATE TABLE _alembic_tmp_experiments (experiment_id INTEGER)")
    broken = dump_database(DATABASE)
    sweep.track()
    assert [dump_database(path) for path in STORE.glob("earlier-*.db")] == [broken]
    assert len(runs_in(client_of())) == 3


def test_a_store_with_runs_that_cannot_be_opened_is_left_as_it_was(old_run, sweep):
    sql("UPDATE alembic_version SET version_num = 'of_a_later_mlflow'")
    before = DATABASE.read_bytes()
    with pytest.raises(harness.UsageError, match="MLflow that last wrote to it"):
        sweep.track()
    assert DATABASE.read_bytes() == before


def test_a_store_may_be_replaced_while_python_runs(template, old_run, sweep):
    sweep.track()
    shutil.rmtree(STORE)
    shutil.copytree(template.folder / STORE, STORE)
    sweep.track()
    assert sql("SELECT count(*) FROM runs") == [(1 + 3,)]


@pytest.mark.parametrize(
    ("error", "status"), [(KeyboardInterrupt, "KILLED"), (OSError, "FAILED")]
)
def test_stopping_inside_a_child_run_ends_it_and_its_parent(
    old_run, sweep, monkeypatch, error, status
):
    from mlflow import MlflowClient

    def fail_in_child_run(client, run_id, **batch):
        if client.get_run(run_id).data.tags["kind"] == "cell":
            raise error
        log_batch(client, run_id, **batch)

    log_batch = MlflowClient.log_batch
    monkeypatch.setattr(MlflowClient, "log_batch", fail_in_child_run)
    with pytest.raises(error):
        sweep.track()
    runs = runs_in(client_of(), query="tags.sweep = 'sweep'")
    assert [run.info.status for run in runs] == [status, status]


def test_child_runs_keep_their_order_status_and_extreme_metrics(old_run, sweep):
    summary = sweep.results.summary.assign(status=["ok", "failed"], far=-math.inf)
    sweep.track(MARKUP, summary)
    runs = runs_in(client_of(), query="tags.kind = 'cell'")
    assert [run.info.status for run in runs] == ["FINISHED", "FAILED"]
    assert [run.data.metrics["far"] for run in runs] == [-sys.float_info.max] * 2


def test_every_report_is_written_before_mlflow_is_awaited(cli, monkeypatch):
    def count_reports(sweep):
        return f"after {len(list(Path().glob('results/sweep/*/report.html')))} reports"

    monkeypatch.setattr("harness.commands.pipeline.record", count_reports)
    output = cli("run", "data=staged,mosaics", "space=rgb", *SMALL)
    assert output.count("MLflow run after 2 reports") == 2


@pytest.fixture
def add_mlflow_migration(old_run, sweep, monkeypatch):
    """Return a function that simulates an MLflow release with one more migration."""
    import mlflow

    def add_migration(*statements):
        scripts = Path("next_mlflow/store/db_migrations").resolve()
        shutil.copytree(Path(mlflow.__file__).parent / "store/db_migrations", scripts)
        [(head,)] = sql("SELECT version_num FROM alembic_version")
        (scripts / "versions/next.py").write_text(
            "import sqlite3, pytest\nfrom alembic import op\n"
            f"revision, down_revision = 'next', {head!r}\n"
            "def upgrade():\n" + "".join(f"    {line}\n" for line in statements)
        )
        monkeypatch.setattr(
            "mlflow.store.db.utils._get_package_dir", lambda: str(scripts.parents[1])
        )
        monkeypatch.setattr(mlflow, "__version__", "99.0")

    sweep.track()
    return add_migration


ADD_COLUMN = "op.execute('ALTER TABLE runs ADD COLUMN added TEXT')"


def test_store_is_upgraded_when_mlflow_adds_only_a_column(
    add_mlflow_migration, old_run, sweep
):
    runs_before = [run.to_dictionary() for run in runs_in(client_of())]
    dump_before = dump_database(DATABASE)
    add_mlflow_migration(
        ADD_COLUMN,
        # A run that another process wrote now would be lost, so it must be locked out.
        "with pytest.raises(sqlite3.OperationalError, match='locked'):",
        f"    sqlite3.connect({str(DATABASE)!r}, timeout=0).execute('DELETE FROM tags')",
    )
    sweep.track()
    assert sql("SELECT count(*) FROM runs WHERE added IS NULL") == [(4 + 3,)]
    assert [run.to_dictionary() for run in runs_in(client_of())][3:] == runs_before
    assert files_of(client_of(), old_run) == {"old.txt"}
    assert [dump_database(path) for path in STORE.glob("earlier-*.db")] == [dump_before]


def test_failed_upgrade_leaves_the_store_unchanged(add_mlflow_migration, sweep):
    content_before = DATABASE.read_bytes()
    add_mlflow_migration(ADD_COLUMN, "op.execute('DELETE FROM tags')", "raise OSError")
    with pytest.raises(harness.UsageError, match="left as it was"):
        sweep.track()
    assert DATABASE.read_bytes() == content_before


def test_the_next_sweep_ends_killed_runs_and_no_others(old_run, sweep, monkeypatch):
    with monkeypatch.context() as killed:  # Such a process ends none of its runs.
        killed.setattr("mlflow.MlflowClient.set_terminated", lambda *_: None)
        killed.setenv("MLFLOW_EXPERIMENT_NAME", "killed")
        sweep.track()
    client = client_of()
    theirs = client.create_run("1").info.run_id
    sweep.track()
    (parent,) = runs_in(client, "killed", "tags.kind = 'sweep'")
    assert parent.info.status == "KILLED"
    assert client.get_run(theirs).info.status == "RUNNING"


def test_the_tracking_uri_is_used_when_set(template, sweep, monkeypatch, tmp_path):
    shutil.copy(template.folder / DATABASE, "theirs.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{tmp_path}/theirs.db")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "new")
    sweep.track()
    assert len(runs_in(client_of(uri), "new")) == 3 and not STORE.exists()


def test_a_server_that_is_down_costs_no_results_and_shows_no_password(cli, monkeypatch):
    with socket.socket() as ours:  # Bound and not listening, so it refuses.
        ours.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{ours.getsockname()[1]}"
        )
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        printed = cli("run", *SMALL, "space=rgb", "--no-report") + cli("ui", status=2)
    assert "tracking failed, but the results are saved" in printed
    assert "runs cannot be read" in printed and "secret" not in printed
    assert harness.load_results("results/sweep").summary["n"][0] == 2


def test_the_ui_says_when_there_is_nothing_to_show(cli):
    assert "no tracked runs" in cli("ui", status=2) and not STORE.exists()


def test_the_ui_refuses_a_port_in_use(old_run, cli):
    with socket.create_server(("127.0.0.1", 0)) as ours:
        assert "--port" in cli("ui", "--port", ours.getsockname()[1], status=2)


@pytest.fixture(scope="module")
def server(template, sweep, tmp_path_factory):
    """`harness ui` in a project that was moved after its last sweep, which was killed."""
    first = tmp_path_factory.mktemp("served") / "first"
    shutil.copytree(template.folder, first)
    with chdir(first):
        sweep.track(MARKUP)
        killed = client_of().create_run("1", tags=OLD_TAGS).info.run_id
    project = first.rename(first.with_name(AWKWARD))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    uri, log = f"http://127.0.0.1:{port}", first.with_name("log")
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "harness", "ui", "--port", str(port)],
            cwd=project,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 120
        while not answers(f"{uri}/health"):
            assert process.poll() is None and time.monotonic() < deadline, (
                log.read_text()
            )
            time.sleep(0.2)
        (address,) = re.findall(r"http://127\S+", log.read_text())
        yield SimpleNamespace(uri=uri, address=address, project=project, killed=killed)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(address):
    with suppress(OSError), urlopen(address, timeout=5):
        return True
    return False


def test_the_ui_serves_a_moved_store_with_no_run_left_running(server, template):
    with urlopen(
        f"{server.uri}/get-artifact?run_id={template.run}&path=old.txt"
    ) as file:
        assert file.read() == b"kept from before"
    assert client_of(server.uri).get_run(server.killed).info.status == "KILLED"
    assert folder_of(client_of(server.uri), template.run).is_relative_to(server.project)


def test_a_tracking_server_gets_the_runs_and_their_files(server, cli, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri.replace("//", "//me:secret@"))
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", MARKUP)
    printed = cli("run", *SMALL, "space=rgb,gray", "--no-report") + cli("ui")

    client = client_of(server.uri)
    (parent,) = runs_in(client, MARKUP, "tags.kind = 'sweep'")
    assert [run.info.status for run in runs_in(client, MARKUP)] == ["FINISHED"] * 3
    assert parent.inputs.dataset_inputs[0].dataset.name == "staged"
    (uploaded,) = server.project.rglob(f"{parent.info.run_id}/artifacts/trials.parquet")
    assert uploaded.read_bytes() == Path("results/sweep/trials.parquet").read_bytes()
    assert not STORE.exists()
    assert opened == [server.address.replace("/1/", f"/{parent.info.experiment_id}/")]
    assert opened[0] in printed and "secret" not in printed


def test_on_a_server_only_old_runs_are_taken_for_killed(server, sweep, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server.uri)
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "shared")
    client = client_of(server.uri)
    experiment, now = client.create_experiment("shared"), int(1000 * time.time())
    runs = [
        client.create_run(experiment, start, OLD_TAGS).info.run_id
        for start in (now - 3_600_000, now)
    ]
    sweep.track()
    assert [client.get_run(run).info.status for run in runs] == ["KILLED", "RUNNING"]


def test_in_a_new_browser_the_printed_address_shows_the_runs(server, template, browser):
    def wait_for(text):
        WebDriverWait(browser, 60, poll_frequency=0.2).until(
            lambda _: text in browser.find_element("tag name", "body").text, text
        )

    browser.get(server.address)
    wait_for(f"{MARKUP} on staged")
    assert browser.find_elements("id", "injected") == []
    browser.get(server.address.replace("?", f"/{template.run}/artifacts/old.txt?"))
    wait_for("kept from before")
