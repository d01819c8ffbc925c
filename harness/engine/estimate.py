"""How long a schedule will take, from a few of its trials."""

from time import perf_counter

import numpy as np

from harness.engine.batch import Run, run_batch
from harness.engine.schedule import Schedule
from harness.engine.specimen import specimen_of, taught_by

_SECONDS_TO_SPEND = 3.0
_LONGEST_SIDE = 1000
_STRETCH = 16  # Neighbouring runs share work, so they are timed together.


def estimate_seconds(schedule: Schedule, unfinished: list[int]) -> float:
    """One core's time for so many trials of each image, timed on one of middling size."""
    plan = schedule.plan
    pixels = np.array([item.pixels for item in plan.survey.items])
    sample = specimen_of(plan, _LONGEST_SIDE)
    runs, key = list(schedule.runs.values()), sample.key()

    def seconds(stretch: list[Run]) -> float:
        start = perf_counter()
        run_batch(lambda: sample, key, stretch, schedule.judging)
        return perf_counter() - start

    spent, to_learn, timed = 0.0, 0.0, 0
    for first in np.random.default_rng(0).permutation(
        np.arange(0, len(runs), _STRETCH)
    ):
        stretch = runs[first : first + _STRETCH]
        if plan.course:
            taught_by(sample, stretch, plan.course.classes)  # It includes compiling.
            start = perf_counter()
            stretch = taught_by(sample, stretch, plan.course.classes)
            to_learn += (perf_counter() - start) * len(plan.course.teachers)
        seconds(stretch)  # The first time includes compiling.
        spent += seconds(stretch)
        timed += len(stretch)
        if spent > _SECONDS_TO_SPEND:
            break
    seconds_a_pixel = spent / timed / sample.pixels[..., 0].size
    learning = to_learn / timed * max(unfinished)
    return seconds_a_pixel * float(pixels @ unfinished) + learning
