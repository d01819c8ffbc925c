"""harness score."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from harness.commands.curves import read_curves
from harness.commands.options import (
    AnyPath,
    as_path,
    only_request,
    out_folder,
    path_if_any,
)
from harness.commands.pipeline import Delivery, execute_and_deliver
from harness.commands.terminal import Terminal
from harness.core.method import Files
from harness.core.plugins import load_plugins
from harness.data.options import Meaning, Void
from harness.data.predictions import Kind
from harness.engine.workers import Backend, Workers
from harness.report.helpers import helpers_for
from harness.results.results import Results
from harness.study.experiment import SCORING
from harness.study.planning import make_plan
from harness.study.request import Inputs, read_requests


def score(
    predictions: AnyPath | Sequence[AnyPath],
    truth: AnyPath,
    *overrides: str,
    images: AnyPath | None = None,
    out: AnyPath | None = None,
    thresholds: int | None = None,
    tolerance: float | None = None,
    thin: bool | None = None,
    nms: bool | None = None,
    protocol: str | None = None,
    nms_radius: int | None = None,
    nms_multiplier: float | None = None,
    curves: AnyPath | Sequence[AnyPath] | None = None,
    invert: bool | None = None,
    kind: Kind | None = None,
    truth_kind: Meaning | None = None,
    ignore: Void | None = None,
    subset: bool | None = None,
    megapixels: float | None = None,
    experiment: AnyPath | None = None,
    plugin: Files | None = None,
    jobs: int = -1,
    backend: Backend = "auto",
    scheduler: str | None = None,
    report: bool = True,
    track: bool = True,
    quiet: bool = False,
    **options: Any,
) -> Results:
    """Score any program's edges or regions, as ``harness score`` does.

    The scores are the Berkeley measures, unless ``scores=[...]`` names others.

    Parameters
    ----------
    predictions : folder or list of folders
        Images, .npy or .mat files, named for their truths. Each folder is one row.
    truth : folder
        Berkeley .mat files, label maps or drawn edges.
    *overrides : str
        As on the command line, such as ``"scores=[bsds,pratt]"``.
    images : folder, optional
        The photos, to show in the report.
    out : path, optional
        Where results go. By default ``results/score``.
    thresholds : int, optional
        How many, evenly spaced. By default 99.
    tolerance : float, optional
        How far a match may be, as a share of the diagonal. By default 0.0075.
    thin : bool, optional
        Thin the map at each threshold, as by default.
    nms : bool, optional
        Give thick maps the papers' ``hed`` suppression, as by default.
    protocol : {"hed", "rcf", "dexined", "teed", "crisp"}, optional
        The suppression for all strength maps. ``"crisp"`` is none, and no thinning.
    nms_radius, nms_multiplier : int and float, optional
        In place of the protocol's own.
    curves : path or list of paths, optional
        Others' ``eval_bdry_thr.txt``, to draw beside the precision and recall of these.
    invert : bool, optional
        Edges are dark on a bright ground.
    kind : {"strength", "labels", "mask"}, optional
        What the predictions are, if that is unclear. A soft mask is cut at one half.
    truth_kind : {"labels", "classes", "edges"}, optional
        What a two-valued truth is, if that is unclear.
    ignore : int, str or (int, int, int), optional
        The truth's void: a label, a class's name, or a colour.
    subset : bool, optional
        Leave out the truths that have no prediction.
    megapixels : float, optional
        Refuse larger images. By default 100.
    experiment : path, optional
        The manifest of an earlier scoring, whose settings are used again.
    plugin : path or list of paths, optional
        Python files of your own scorers.
    jobs : int
        The number of workers; -1 is one for each core.
    backend : {"threads", "processes"}
        Processes suit scorers that hold the GIL.
    scheduler : str, optional
        A Dask scheduler's address, or its .json scheduler file.
    report, track : bool
        Write the report; record the run in MLflow.
    quiet : bool
        Print nothing but warnings.
    **options
        Overrides as Python values, such as ``scores=["regions"]``.

    Returns
    -------
    Results
        With a cell for each folder.

    Examples
    --------
    >>> import harness, numpy as np, os
    >>> for folder in ("mine", "labels"):
    ...     os.mkdir(folder)
    ...     np.save(f"{folder}/a.npy", harness.staged_scene(0).truths[0].labels)
    >>> results = harness.score("mine", "labels", report=False, track=False, quiet=True)
    >>> results.summary["ods"].item()
    1.0
    """
    terminal, workers = Terminal(quiet), Workers(jobs, backend, scheduler)
    plugins = load_plugins(plugin)
    flags = {
        # By their short names, these go to whichever chosen scorers have them.
        "thresholds": thresholds,
        "tolerance": tolerance,
        "thin": thin,
        "nms": nms,
        "protocol": protocol,
        "nms_radius": nms_radius,
        "nms_multiplier": nms_multiplier,
        "predictions.invert": invert,
        "predictions.kind": kind,
        "predictions.subset": subset,
        "data.truth": truth_kind,
        "data.ignore": ignore,
        "limits.megapixels": megapixels,
    }
    options = {
        key: value for key, value in flags.items() if value is not None
    } | options
    folders = _paths(predictions)
    inputs = Inputs(images, truth, folders)
    settings = path_if_any(experiment) or SCORING
    request = only_request(read_requests(overrides, options, inputs, settings), "score")
    with helpers_for(report, track, jobs) as helpers:
        plan = make_plan(request.study, request.inputs, jobs)
        folder = out_folder(out, plan.study.name, (*folders, truth, images))
        scorers = [each.method for each in plan.scorers]
        others = read_curves(_paths(curves or ()), scorers)
        delivery = Delivery(folder, report, track, terminal, helpers, plugins, others)
        (results,) = execute_and_deliver([(plan, delivery)], workers)
    return results


def _paths(given: AnyPath | Sequence[AnyPath]) -> tuple[Path, ...]:
    return tuple(map(as_path, [given] if isinstance(given, str | PathLike) else given))
