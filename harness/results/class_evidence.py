"""The figures of classes that need the photos again: the channels, and the learning curve."""

from typing import Any

from harness.core.cell import Cell
from harness.engine.sampling import draw_sample
from harness.engine.schedule import Schedule
from harness.engine.workers import Workers
from harness.methods.classes.features import Features
from harness.results.charts import as_data
from harness.results.learning_curve import learning_curve, sort_by_content
from harness.results.results import Results
from harness.results.separation import channel_evidence

_FAMILY = "classes"


def class_evidence(
    results: Results, schedule: Schedule, workers: Workers
) -> list[dict[str, Any]]:
    """As charts.json holds them."""
    plan, teacher = schedule.plan, schedule.teacher
    if teacher is None or _FAMILY not in results.models:
        return []
    cells: list[Any] = list(
        map(plan.predictor_of, results.cells(_FAMILY).to_dict("records"))
    )
    plain = [Features(cell.space, "colour", is_straightened=False) for cell in cells]
    spaces = list({features.space.method.name: features for features in plain}.values())
    winner = plan.predictor_of(results.best(_FAMILY))
    assert isinstance(winner, Cell)
    course, groups = sort_by_content(teacher.course, plan.grouping.ids)
    with workers.started():
        drawn = draw_sample(course, [Features.of(winner), *spaces], workers)
        curve = learning_curve(winner, plan.seeds[0], drawn, course.classes, groups)
    parts = channel_evidence(spaces, drawn, course.classes)
    return [as_data(part, _FAMILY) for part in (curve, *parts) if part]
