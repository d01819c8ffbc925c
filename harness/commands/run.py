"""harness run."""

import json
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any

import yaml

from harness.commands.options import (
    AnyPath,
    file_name,
    out_folder,
    path_if_any,
    subset_option,
)
from harness.commands.pipeline import Delivery, announce, execute_and_deliver
from harness.commands.terminal import Terminal
from harness.core.method import Files
from harness.core.plugins import load_plugins
from harness.core.words import counted
from harness.engine.cache import Cache
from harness.engine.estimate import estimate_seconds
from harness.engine.schedule import Schedule
from harness.engine.surveys import recalled_surveys
from harness.engine.workers import Backend, Workers
from harness.errors import UsageError
from harness.report.helpers import helpers_for
from harness.results.folder import Folder
from harness.results.results import Results
from harness.results.store import to_json
from harness.study.plan import Plan
from harness.study.planning import make_plan
from harness.study.request import Inputs, Request, read_requests


def run(
    *overrides: str,
    images: Any = None,
    truth: Any = None,
    subset: bool = False,
    experiment: AnyPath | None = None,
    config_dir: AnyPath | None = None,
    out: AnyPath | None = None,
    plugin: Files | None = None,
    jobs: int = -1,
    backend: Backend = "auto",
    scheduler: str | None = None,
    cfg: str | None = None,
    dry_run: bool = False,
    report: bool = True,
    track: bool = True,
    quiet: bool = False,
    **options: Any,
) -> Results | dict[str, Results] | None:
    """Run a study and store its results and report, as ``harness run`` does.

    Parameters
    ----------
    *overrides : str
        As on the command line, such as ``"space=rgb,lab"``.
    images : folder, or list or mapping of arrays or paths, optional
        Your photos, in place of the experiment's data.
    truth : folder, list or mapping, optional
        For each photo a label map, an edge map, or a list of them.
    subset : bool
        Leave out the photos that have no truth.
    experiment : path, optional
        An experiment file, or a run's manifest.
    config_dir : path, optional
        A folder with your own ``data`` and ``experiment`` groups. By default ``./conf``.
    out : path, optional
        Where results go. By default ``results/NAME``.
    plugin : path or list of paths, optional
        Python files of your own methods.
    jobs : int
        The number of workers; -1 is one for each core.
    backend : {"auto", "threads", "processes"}
        Processes suit methods that hold the GIL. ``"auto"`` takes threads, and moves a
        sweep of built-in methods to processes if that would be quicker.
    scheduler : str, optional
        A Dask scheduler's address, or its .json scheduler file.
    cfg : {"job"}, optional
        Print the composed config, and run nothing.
    dry_run : bool
        Count the trials and estimate their time, and write nothing.
    report, track : bool
        Write the report; record the run in MLflow.
    quiet : bool
        Print nothing but warnings.
    **options
        Overrides as Python values: ``space=["rgb", "lab"]``, ``algorithm=my_function``,
        ``tune={"folds": 3}``.

    Returns
    -------
    Results, dict of str to Results, or None
        A dict by name for several data sets, and None if nothing was run.

    Examples
    --------
    >>> import harness
    >>> results = harness.run(
    ...     "data.count=6", space=["rgb", "gray"], report=False, track=False, quiet=True
    ... )
    >>> list(results.summary["space"])
    ['rgb', 'gray']
    """
    terminal, workers = Terminal(quiet), Workers(jobs, backend, scheduler)
    plugins = load_plugins(plugin)
    requests = read_requests(
        overrides,
        options | subset_option(subset),
        Inputs(images, truth),
        path_if_any(experiment),
        path_if_any(config_dir),
    )
    if cfg:
        _print_configs(requests, cfg)
        return None
    folders = [
        _folder(each, out, is_one_of_several=len(requests) > 1) for each in requests
    ]
    with helpers_for(report and not dry_run, track and not dry_run, jobs) as helpers:
        # All are planned first, so that a problem with the last does not come after hours.
        plans = [
            make_plan(
                each.study, each.inputs, jobs, recalled_surveys(Folder(folder).surveys)
            )
            for each, folder in zip(requests, folders, strict=True)
        ]
        if dry_run:
            for plan, folder in zip(plans, folders, strict=True):
                announce(plan, terminal)
                _forecast(plan, Folder(folder).cache, workers.cores, terminal)
            return None
        deliveries = [
            Delivery(folder, report, track, terminal, helpers, plugins)
            for folder in folders
        ]
        results = execute_and_deliver(zip(plans, deliveries, strict=True), workers)
    if len(results) == 1:
        return results[0]
    return dict(zip((request.data for request in requests), results, strict=True))


def _folder(request: Request, out: AnyPath | None, is_one_of_several: bool) -> Path:
    inputs = request.inputs.images, request.inputs.truths
    folder = out_folder(out, request.study.name, inputs)
    return folder / file_name(request.data) if is_one_of_several else folder


def _print_configs(requests: list[Request], cfg: str) -> None:
    if cfg != "job":
        raise UsageError("--cfg takes job. Hydra's own config has no effect here.")
    configs = []
    for request in requests:
        study = request.study
        overrides = {key: list(values) for key, values in study.overrides.items()}
        config = study.config() | {"grid": [block | overrides for block in study.grid]}
        # Through JSON, so that YAML sees plain lists and writes no aliases.
        configs.append(json.loads(to_json(config)))
    print(yaml.safe_dump_all(configs, sort_keys=False, allow_unicode=True), end="")


def _forecast(plan: Plan, saved: Path, cores: int, terminal: Terminal) -> None:
    schedule = Schedule(plan)
    trials, seconds = 0, 0.0
    with closing(
        Cache(saved, read_only=True) if saved.exists() else Cache(None)
    ) as cache:
        for each in filter(None, (schedule, schedule.training)):
            images = range(len(each.image_keys))
            waiting = [len(each.unfinished(cache, image)) for image in images]
            trials += sum(waiting)
            seconds += estimate_seconds(each, waiting)
    time = timedelta(seconds=round(seconds / cores + 0.5))
    terminal.say(
        f"{trials:,} are still to compute, with those of the baselines. Estimated time: {time} "
        f"on {counted(cores, 'core')}, and a few seconds for the report. Nothing was written."
    )
