"""A sweep as one call that writes no files."""

from contextlib import closing
from dataclasses import replace
from typing import Any

import pandas as pd

from harness.commands.execution import execute
from harness.commands.options import AnyPath, only_request, path_if_any
from harness.core.method import Files
from harness.core.plugins import load_plugins
from harness.data.options import Meaning, Void
from harness.engine.cache import Cache
from harness.engine.runner import compute
from harness.engine.schedule import Schedule
from harness.engine.workers import Backend, Workers
from harness.errors import UsageError
from harness.results.gathering import gather
from harness.results.results import Results
from harness.results.tables import trial_table
from harness.study.planning import make_plan
from harness.study.request import Inputs, names_an_axis, read_requests


def sweep(
    images: Any,
    truths: Any = None,
    *,
    full_output: bool = False,
    truth_kind: Meaning | None = None,
    ignore: Void | None = None,
    subset: bool = False,
    megapixels: float | None = None,
    most_trials: int | None = None,
    experiment: AnyPath | None = None,
    plugin: Files | None = None,
    jobs: int = -1,
    backend: Backend = "auto",
    scheduler: str | None = None,
    **options: Any,
) -> pd.DataFrame | Results:
    """Run every cell of a grid on every image, and write nothing.

    Parameters
    ----------
    images : folder, array, or list or mapping of arrays or paths
        Arrays are (H, W, 3) or (H, W), of uint8, uint16, or float in [0, 1].
    truths : folder, array, list or mapping, optional
        For each image a label map, an edge map, or a list of them.
    full_output : bool
        Return the whole `Results`: the ranking, data-set scores such as ODS, the held-out
        score and the model.
    truth_kind : {"labels", "classes", "edges"}, optional
        What a two-valued truth is, if that is unclear.
    ignore : int, str or (int, int, int), optional
        The truth's void: a label, a class's name, or a colour.
    subset : bool
        Leave out the photos that have no truth.
    megapixels, most_trials : number, optional
        Raise the limits of 100 megapixels and 10 million trials.
    experiment : path, optional
        An experiment file, or a run's manifest.
    plugin : path or list of paths, optional
        Python files of your own methods.
    jobs : int
        The number of workers; -1 is one for each core.
    backend : {"auto", "threads", "processes"}
        Processes suit methods that hold the GIL. ``"auto"`` takes threads, and moves a
        sweep of built-in methods to processes if that would be quicker.
    scheduler : str, optional
        A Dask scheduler's address, or its .json scheduler file.
    **options
        Any override of ``harness run``, as a Python value. Axes and parameters take one
        value or a list: ``space=["rgb", "lab"]``, ``algorithm=my_function``,
        ``sigma=[1, 2]``, ``seed=range(5)``. The others take one: ``scores=["bsds"]``,
        ``rank_by="ods"``, ``tune={"folds": 3}``, ``alpha=0.9``. With no axis, the one cell
        is Euclidean Sobel in RGB.

    Returns
    -------
    DataFrame or Results
        A row for each trial, unless `full_output` is set.

    Examples
    --------
    >>> import harness
    >>> scene = harness.staged_scene(0)
    >>> trials = harness.sweep(scene.pixels, scene.truths[0].labels, space=["rgb", "lab"])
    >>> list(trials["space"]), bool(trials["pratt"].between(0, 1).all())
    (['rgb', 'lab'], True)
    """
    if "truth" in options:
        raise UsageError(
            "Give the annotations as the second argument, and say what a two-valued one is "
            "with truth_kind='labels' or truth_kind='edges'."
        )
    workers, plugins = Workers(jobs, backend, scheduler), load_plugins(plugin)
    named = {
        "data.truth": truth_kind,
        "data.ignore": ignore,
        "data.subset": subset or None,
        "limits.megapixels": megapixels,
        "limits.trials": most_trials,
    }
    options = {
        key: value for key, value in named.items() if value is not None
    } | options
    if not (experiment or "grid" in options or names_an_axis(options)):
        options["algorithm"] = "sobel"
    requests = read_requests(
        (), options, Inputs(images, truths), path_if_any(experiment)
    )
    request = only_request(requests, "sweep")
    plan = make_plan(request.study, request.inputs, jobs)
    with closing(Cache(None)) as cache:
        if full_output:
            return execute(Schedule(plan), cache, workers, plugins)
        # The trials alone need no baselines, and nothing is chosen.
        schedule = Schedule(replace(plan, baselines=[], training=None))
        compute(schedule, cache, workers)
        return trial_table(
            gather(schedule, cache, None, with_terms=False), schedule.plan
        )
