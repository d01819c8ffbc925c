"""Which images a plan holds out, for its fitted models and for its selection."""

from dataclasses import replace

from harness.core.family import FAMILIES
from harness.errors import UsageError
from harness.study import scoring
from harness.study.course import course_of
from harness.study.folds import choosing_folds, cross_validation, on_split
from harness.study.groups import find_groups
from harness.study.plan import Plan

_ONE_PHOTO = "a rule is scored on photos that it has not seen, and there is only one"


def with_folds(plan: Plan) -> Plan:
    found = plan.survey
    plan = replace(plan, notes=[*plan.notes, *plan.grouping.notes])
    learners = [each for each in plan.predictors if each.learns]
    fitted = [each for each in learners if not FAMILIES[each.finds].needs_classes]
    if fitted and not found.truth.has_edges:
        why = scoring.NO_EDGES if found.truth.exists else "there is no --truth DIR"
        raise UsageError(f"fit=true needs true edges, and {why}.")
    if len(learners) > len(fitted):
        if found.class_table is None:
            plan = replace(plan, why_no_rules=found.lack_of_classes)
        elif len(found.items) == 1 and len(learners) < len(plan.predictors):
            plan = replace(plan, why_no_rules=_ONE_PHOTO)
    if fitted or (learners and not plan.why_no_rules):
        plan = _with_course(plan)
    return _with_choosing_folds(plan)


def _with_course(plan: Plan) -> Plan:
    """A rule is always held out, whether or not the choice among them is."""
    tune = plan.study.tune
    teaching = plan.training[1] if plan.training else plan.survey
    grouping = find_groups(tune, teaching) if plan.training else plan.grouping
    course = course_of(
        teaching, cross_validation(tune, teaching, grouping, learns=True)
    )
    if plan.training:
        scored = course.for_other_photos(len(plan.images))
        return replace(plan, course=scored, training_course=course)
    return replace(plan, course=course)


def _with_choosing_folds(plan: Plan) -> Plan:
    tune = plan.study.tune
    if plan.training:
        folds = on_split(str(tune.split), len(plan.training[0].items), len(plan.images))
        return replace(plan, folds=folds)
    return replace(
        plan, folds=choosing_folds(tune, plan.survey, plan.grouping, bool(plan.course))
    )
