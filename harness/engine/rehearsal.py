"""Compiling a schedule's kernels on several cores, the first time that they are needed.

numba compiles one kernel at a time in a process. So other processes each run a few of the
trials on a tiny photo, and this one then finds their kernels in the disk cache.
"""

import gc
from collections import defaultdict
from contextlib import suppress
from itertools import chain, zip_longest
from pathlib import Path

from joblib import Parallel, delayed

from harness.core.cell import Cell
from harness.core.classes import Classes
from harness.data.dataset import Sample
from harness.engine.background import may_start_processes
from harness.engine.batch import Judging, Run, run_batch
from harness.engine.identity import digest, get_library_versions, own_source
from harness.engine.schedule import Schedule
from harness.engine.specimen import specimen_of, taught_by
from harness.engine.workers import Workers
from harness.jit.cache import mark_of

_SIDE = 96
_FEWEST_GROUPS = 3  # Fewer do not repay the start of the processes.
_MOST_PROCESSES = 16


def compile_ahead(schedule: Schedule, workers: Workers) -> None:
    """Users' own code is left out, since it would see trials that are not theirs."""
    if workers.cores == 1 or workers.scheduler or not may_start_processes():
        return
    scorers = [each for each in schedule.judging.scorers if each.method.is_built_in]
    judging = schedule.judging._replace(scorers=scorers)
    groups, marks = _to_rehearse(schedule, judging)
    if len(groups) < _FEWEST_GROUPS:
        return
    plan = schedule.plan
    classes = plan.course.classes if plan.course else None
    processes = min(workers.cores, len(groups), _MOST_PROCESSES)
    # It only saves time. Whatever goes wrong here, the trials will meet and report.
    with suppress(Exception), Workers(processes, "processes").started():
        sample = specimen_of(plan, _SIDE)
        Parallel(batch_size=1)(
            delayed(_rehearse)(group, judging, sample, classes) for group in groups
        )
        for mark in marks:
            mark.parent.mkdir(exist_ok=True)
            mark.touch()


def _to_rehearse(
    schedule: Schedule, judging: Judging
) -> tuple[list[list[Run]], list[Path]]:
    """Groups of runs that between them need each kernel, and the marks of having run them."""
    version = digest(own_source(), get_library_versions())
    scorers = [each.method.name for each in judging.scorers]
    met: set[tuple[object, ...]] = set()
    marks: list[Path] = []

    def is_new(*need: object) -> bool:
        if need in met:
            return False
        met.add(need)
        mark = mark_of(version, digest(need))
        if mark.exists():
            return False
        marks.append(mark)
        return True

    # The algorithms of one module share kernels, which two processes would both compile.
    by_module: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    by_colour: dict[str, list[Run]] = defaultdict(list)
    for run in schedule.runs.values():
        cell = run.predictor
        if not (isinstance(cell, Cell) and cell.is_built_in):
            continue
        if cell.finds in judging.skipped_families:
            continue
        space, distance, algorithm, is_smoothed, *switches = cell.code_path
        is_new_space = is_new("space", space, is_smoothed)
        is_new_distance = is_new("distance", distance, cell.finds)
        if is_new("algorithm", algorithm, *switches, *scorers):
            module = cell.algorithm.method.function.__module__
            by_module[cell.finds][module].append(run)
        elif is_new_space or is_new_distance:
            by_colour[space if is_new_space else distance].append(run)
    # Families take turns, since the algorithms of one share its scorers' kernels.
    in_turns = zip_longest(*(modules.values() for modules in by_module.values()))
    return [*filter(None, chain(*in_turns)), *by_colour.values()], marks


def _rehearse(
    runs: list[Run], judging: Judging, sample: Sample, classes: Classes | None
) -> None:
    gc.set_threshold(100_000)  # Compiling makes many objects, and little garbage.
    if classes is not None:
        runs = taught_by(sample, runs, classes)
    run_batch(lambda: sample, sample.key(), runs, judging)
