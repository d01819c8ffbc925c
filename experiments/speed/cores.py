"""What more cores gain: on a sweep, and on one large photo."""

import time
from contextlib import closing
from functools import partial

import pandas as pd

import harness
from experiments.speed.common import once, picture, samples, side_by_side
from harness.core.cores import using_cores
from harness.engine.cache import Cache
from harness.engine.runner import compute
from harness.engine.schedule import Schedule
from harness.engine.workers import Workers
from harness.study.planning import make_plan
from harness.study.request import read_requests

MANY = 32
SWEEPS = {
    "58 edge cells on 200 photos": ["experiment=wesolkowski_edges"],
    "the usual grid, with nothing fitted, on 40 photos": ["data.limit=40", "fit=false"],
}


def sweeps():
    """Trials alone. What the run's own process does for its workers is the serial part."""

    def trials(schedule, workers):
        with closing(Cache(None)) as cache:
            compute(schedule, cache, workers)

    for name, overrides in SWEEPS.items():
        (request,) = read_requests(["data=bsds500", *overrides])
        run = partial(trials, Schedule(make_plan(request.study, request.inputs, -1)))
        for backend in ("threads", "processes"):  # To load the kernels.
            run(Workers(2, backend))
        alone, threads = once(partial(run, Workers(1))), once(partial(run, Workers(2)))
        before = time.process_time()
        processes = once(partial(run, Workers(2, "processes")))
        serial = (time.process_time() - before) / alone
        yield {
            "trials of": name,
            "one worker, s": alone,
            "two threads, s": threads,
            "two processes, s": processes,
            "serial, %": 100 * serial,
            f"× that predicts on {MANY} cores": 1 / (serial + (1 - serial) / MANY),
        }


def large_photo():
    photos = [each.pixels for each in samples(4)]
    masks = [each.truths[0].labels == 0 for each in samples(4)]
    models = {
        name: harness.Model(name, "lab", threshold=0.3)
        for name in ("sobel", "canny", "contours", "multiscale")
    }
    models |= {name: harness.Model(name, "lab") for name in ("kmeans", "hierarchy")}
    models |= {
        name: harness.fit(photos, masks, space="lab", algorithm=name)
        for name in ("logistic", "forest")
    }
    large = picture("photo", (4000, 6000))

    def predict(model, cores):
        with using_cores(cores):
            model.predict(large)

    for name, model in models.items():
        calls = (partial(predict, model, cores) for cores in (1, 2))
        one, two = side_by_side(*calls, seconds=3)
        yield {
            "a model on 24 MP": name,
            "one core, s": one,
            "two, s": two,
            "×": one / two,
        }


def measure():
    return {
        "workers": pd.DataFrame(sweeps()),
        "large_photo": pd.DataFrame(large_photo()),
    }
