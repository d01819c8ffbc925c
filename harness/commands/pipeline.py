"""The one path of `run`, `sweep` and `score`: plan, trials, results, and then the report."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from harness.commands.execution import execute
from harness.commands.terminal import Terminal
from harness.core.words import counted
from harness.engine.cache import Cache
from harness.engine.schedule import Schedule
from harness.engine.surveys import remember_surveys
from harness.engine.workers import Workers
from harness.errors import exits_as_errors
from harness.report.helpers import Helpers
from harness.report.page import Report
from harness.report.tracking.record import record
from harness.report.tracking.sweeps import sweep_of
from harness.results.charts import charts_of
from harness.results.class_evidence import class_evidence
from harness.results.examples import make_examples
from harness.results.folder import Folder, claim
from harness.results.results import Results
from harness.results.store import (
    MANIFEST,
    exported_files,
    picture_files,
    read_manifest,
    result_files,
)
from harness.scores.charts import Series
from harness.study.plan import Plan

_SLOW_TRACKING_RUN_COUNT = 200  # MLflow takes about 20 ms for each child run.


@dataclass(frozen=True)
class Delivery:
    """Where results go, and what is made of them."""

    out: Path
    report: bool
    track: bool
    terminal: Terminal
    helpers: Helpers
    plugins: Sequence[Path] = ()
    curves: Mapping[str, Sequence[Series]] = field(default_factory=dict)  # By scorer.


def announce(plan: Plan, terminal: Terminal) -> None:
    sizes = [
        counted(len(plan.predictors), "cell"),
        counted(len(plan.seeds), "seed"),
        counted(len(plan.images), "photo"),
    ]
    terminal.say(
        f"{plan.study.name}: {' × '.join(sizes)} of {plan.dataset.name} = "
        f"{counted(plan.trials, 'trial')}"
    )
    for note in plan.notes:
        terminal.say(note)


def execute_and_deliver(
    runs: Iterable[tuple[Plan, Delivery]], workers: Workers
) -> list[Results]:
    """Run each plan and write its outputs. MLflow is awaited only after the last report."""
    all_results, pending_tracking = [], []
    # Each directory stays locked until MLflow has copied its files.
    with ExitStack() as locks:
        for plan, delivery in runs:
            announce(plan, delivery.terminal)
            folder = locks.enter_context(claim(delivery.out))
            results = _execute_and_report(plan, workers, delivery, folder)
            all_results.append(results)
            if delivery.track:
                pending_tracking.append(_start_tracking(results, folder, delivery))
        for wait_for_tracking in pending_tracking:
            wait_for_tracking()
    return all_results


def _execute_and_report(
    plan: Plan, workers: Workers, delivery: Delivery, folder: Folder
) -> Results:
    terminal, schedule = delivery.terminal, Schedule(plan)
    total = schedule.size + (schedule.training.size if schedule.training else 0)
    remember_surveys(plan, folder.surveys)
    with closing(Cache(folder.cache)) as cache, terminal.progress(total) as advance:
        if cache.was_damaged:
            terminal.warn(
                f"Warning: {folder.cache} is damaged, so its trials are computed again."
            )
        if reused_count := schedule.count_reused_trials(cache):
            terminal.say(
                f"Reused {reused_count:,} of {counted(plan.trials, 'trial')} from the cache "
                f"in {folder.private}."
            )
        results = execute(
            schedule, cache, workers, delivery.plugins, advance, folder.path
        )
    exports = [exported_files(results, each.method) for each in plan.scorers]
    folder.publish(results.manifest, chain(result_files(results), *exports))
    terminal.results(results, folder.path)

    _add_charts(results, schedule, workers, delivery)
    report = Report(results, delivery.helpers.drawing) if delivery.report else None
    with _may_fail("The example pictures", results, terminal):
        results.examples = make_examples(results, schedule, workers)
    folder.publish(results.manifest, picture_files(results))
    if report:
        write_report(report, folder, terminal)
    if folder.moved_to:
        terminal.say(f"The files that were there are now in {folder.moved_to}")
    return results


def write_report(report: Report, folder: Folder, terminal: Terminal) -> None:
    # The stored manifest, which may be of an earlier format, stays as it is.
    folder.publish(read_manifest(folder.path), report.files())
    terminal.say(f"Report: {folder.path / 'report.html'}")


def _add_charts(
    results: Results, schedule: Schedule, workers: Workers, delivery: Delivery
) -> None:
    for choice in schedule.plan.scorers:
        scorer = choice.method
        others = delivery.curves.get(scorer.name, ())
        with _may_fail(f"The figure of {scorer.name}", results, delivery.terminal):
            results.charts += charts_of(results, [scorer], others)
    with _may_fail("The figures of classes", results, delivery.terminal):
        results.charts += class_evidence(results, schedule, workers)


@contextmanager
def _may_fail(what: str, results: Results, terminal: Terminal) -> Iterator[None]:
    """Users' code runs again here. The scores are stored, so a failure costs only pictures."""
    try:
        with exits_as_errors():
            yield
    except Exception as error:
        warning = f"{what} could not be made: {type(error).__name__}: {error}"
        results.manifest["warnings"].append(warning)
        terminal.warn(f"Warning: {warning}")


def _start_tracking(
    results: Results, folder: Folder, delivery: Delivery
) -> Callable[[], None]:
    """Start recording in MLflow, and return a function that waits and prints the run's id."""
    terminal = delivery.terminal
    files = [
        name for name in read_manifest(folder.path)["files"] if name != "trials.csv"
    ]
    with _warn_if_tracking_fails(folder, terminal):
        sweep = sweep_of(results, folder.path, [MANIFEST, *files])
        get_run_id = delivery.helpers.tracking.submit(record, sweep)

        def wait_for_tracking() -> None:
            if len(sweep.cells) >= _SLOW_TRACKING_RUN_COUNT:
                terminal.say(
                    f"Recording {len(sweep.cells):,} configurations in MLflow."
                )
            with _warn_if_tracking_fails(folder, terminal):
                terminal.say(f"MLflow run {get_run_id()}. Open it with: harness ui")

        return wait_for_tracking
    return lambda: None


@contextmanager
def _warn_if_tracking_fails(folder: Folder, terminal: Terminal) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = re.sub(r"://\S*@", "://", str(error))  # A URI can hold a password.
        terminal.warn(
            f"MLflow tracking failed, but the results are saved in {folder.path}. "
            f"The cause: {cause}"
        )
