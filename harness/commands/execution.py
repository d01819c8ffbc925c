"""From a schedule to its results, with nothing printed and no report."""

from collections.abc import Sequence
from pathlib import Path

from harness.engine.cache import Cache
from harness.engine.runner import Advance, compute
from harness.engine.schedule import Schedule
from harness.engine.workers import Workers
from harness.results.assembly import add_gains, assemble, winners_controls
from harness.results.learnt_models import add_learnt_models
from harness.results.results import Results


def execute(
    schedule: Schedule,
    cache: Cache,
    workers: Workers,
    plugins: Sequence[Path] = (),
    advance: Advance = lambda trials: None,
    folder: Path | None = None,
) -> Results:
    plan = schedule.plan
    if schedule.training:
        compute(schedule.training, cache, workers, advance)
    compute(schedule, cache, workers, advance)
    results = assemble(schedule, cache, plugins)
    add_learnt_models(results, schedule, workers, list(plugins), folder)
    controls = winners_controls(results, plan)
    if controls:
        follow_up = Schedule(plan.only(list(controls.values())))
        compute(follow_up, cache, workers)
        add_gains(results, controls, follow_up, cache)
    return results
