"""Learning one rule from all the photos that are given."""

from dataclasses import replace
from typing import Any

from harness.commands.options import only_request
from harness.core.method import Files
from harness.core.plugins import load_plugins
from harness.core.registry import ALGORITHMS
from harness.data.named import get_read_options, open_data
from harness.data.options import Void
from harness.data.survey import survey
from harness.engine.batch import Run
from harness.engine.teaching import Teacher
from harness.engine.workers import Workers
from harness.errors import UsageError
from harness.results.model import Learnt, Model, model_of
from harness.results.winners import plain_params
from harness.study.course import course_of
from harness.study.grid import only_cell
from harness.study.request import Inputs, read_requests
from harness.study.scoring import NO_EDGES


def fit(
    images: Any,
    truths: Any,
    space: Any = "lab",
    algorithm: Any = "logistic",
    *,
    object: Void | None = None,
    ignore: Void | None = None,
    subset: bool = False,
    plugin: Files | None = None,
    jobs: int = -1,
    **options: Any,
) -> Model:
    """Learn a rule for classes, or fit a detector. To choose and score one, use `run`.

    Parameters
    ----------
    images : folder, array, or list or mapping of arrays or paths
        Arrays are (H, W, 3) or (H, W), of uint8, uint16, or float in [0, 1].
    truths : folder, array, list or mapping
        For each image a mask or a map of classes, which may be scribbles. A detector
        takes label maps or drawn edges.
    space : str or callable
        A name from ``harness list space``, or your own.
    algorithm : str, classifier or scikit-learn estimator
        Such as ``"threshold"``, ``"logistic"`` or ``"forest"``; or one of the detectors,
        ``"multiscale"`` and ``"hierarchy"``.
    object : int, str or (int, int, int), optional
        The one class to find: a label, a class's name, or a colour.
    ignore : int, str or (int, int, int), optional
        The truth's void, given in the same way.
    subset : bool
        Leave out the photos that have no truth.
    plugin : path or list of paths, optional
        Python files of your own methods.
    jobs : int
        The number of workers; -1 is one for each core.
    **options
        Any override of ``harness run``, with one value: ``distance="angle"``,
        ``blur=1.5``, ``min_size=20`` or ``seed=1``.

    Returns
    -------
    Model
        Its ``predict(rgb)`` gives classes in the truth's own values, each pixel's chance
        of being a boundary, or labels.

    Examples
    --------
    >>> import harness
    >>> photo, mask = [[0.1, 0.2, 0.8, 0.9]], [[0, 0, 255, 255]]
    >>> model = harness.fit([photo], [mask], space="lab", algorithm="threshold")
    >>> model.words
    'class 255 where L* is above 51.57, else class 0'
    >>> model.predict([[0.7, 0.3]])
    array([[255,   0]], dtype=uint8)
    """
    workers = Workers(jobs)
    load_plugins(plugin)
    named = {
        "data.object": object,
        "data.ignore": ignore,
        "data.subset": subset or None,
    }
    keywords = {key: value for key, value in named.items() if value is not None}
    method = ALGORITHMS.all().get(algorithm) if isinstance(algorithm, str) else None
    is_detector = method is not None and method.fitting is not None
    keywords |= {"fit": True} if is_detector else {"data.truth": "classes"}
    keywords |= {"space": space, "algorithm": algorithm} | options
    study, inputs, _ = only_request(
        read_requests((), keywords, Inputs(images, truths)), "fit"
    )
    cell, seed = only_cell(
        study, "fit takes one cell. To compare several, use harness.run."
    )
    if not cell.learns:
        raise UsageError(
            f"{cell.algorithm.method.name} learns nothing. Name a classifier, such as "
            "logistic, or the detector multiscale."
        )
    dataset = open_data(
        study.data, study.limits.megapixels, inputs.images, inputs.truths
    )
    found = survey(dataset, jobs)
    found.require_sound()
    if cell.is_fitted and not found.truth.has_edges:
        raise UsageError(f"A detector needs true edges, and {NO_EDGES}.")
    teacher = Teacher(course_of(found, folds=None))
    teacher.teach([Run(cell, seed)], workers)
    (rule,) = teacher.rules(cell, seed)
    if isinstance(rule, Exception):
        raise rule
    model = model_of(cell.keys, seed, None)
    learnt = Learnt.of(cell, rule, teacher.course.classes)
    return replace(
        model,
        params=plain_params(model, cell),
        read_options=get_read_options(study.data),
        learnt=learnt,
    )
