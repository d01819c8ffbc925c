"""What a classifier declares, and the examples that it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np

from harness.core.method import Files, decorator, name_of
from harness.core.metric import Metric
from harness.core.registry import ALGORITHMS, NONE, Algorithm, Space
from harness.errors import UsageError
from harness.jit.types import Array

Sight = Literal["colour", "photo", "surroundings"]
_PROBE_SIZE, _MIN_AGREEMENT = 256, 0.9


@dataclass(frozen=True)
class Examples:
    """What a classifier learns from: pixels drawn from the labelled photos, shuffled.

    A rare class has more than its share of them. The harness corrects for that afterwards,
    when it chooses the decision.

    Attributes
    ----------
    features : ndarray of shape (n, features)
        Float32: each pixel's channels in the cell's space, and its surroundings if the
        classifier sees them.
    labels : ndarray of shape (n,)
        Each pixel's class, from 0, which is the ground. Every class has examples.
    class_weights : ndarray of shape (classes,)
        How many of the photos' pixels one example of each class stands for.
    distance : callable
        The cell's ``distance(a, b)``, for arrays of colours with their channels last.
    space : Space
        The cell's space.

    Examples
    --------
    >>> import harness, numpy as np
    >>> @harness.classifier
    ... def nearest_mean(examples: harness.Examples):
    ...     means = np.array([each.mean(axis=0) for each in examples.by_class])
    ...     return lambda colours: -examples.distance(colours[:, None], means)
    """

    features: Array
    labels: Array
    class_weights: Array
    distance: Metric
    space: Space

    @property
    def classes(self) -> int:
        return len(self.class_weights)

    @cached_property
    def by_class(self) -> list[Array]:
        """The (n, features) of each class."""
        planes = self.features.T
        return [
            planes.compress(self.labels == label, axis=1).T
            for label in range(self.classes)
        ]

    @cached_property
    def variances(self) -> Array:
        """Of each feature. One that is constant, but for rounding, gets 1."""
        variances = self.features[:4096].var(axis=0, dtype=np.float64)
        return np.where(variances > 1e-12, variances, 1)

    def extent(self) -> tuple[Array, Array]:
        """Each feature's least and greatest value, but for a few outliers."""
        some = np.sort(self.features[:4096].T, axis=1)
        outliers = some.shape[1] // 1000
        return some[:, outliers], some[:, -1 - outliers]


@dataclass(frozen=True, eq=False)
class Classifier(Algorithm):
    sees: Sight = "colour"
    evidence: Callable[..., Array] | None = None
    keeps_hue: bool = False
    # The rest is for built-in classifiers.
    # How hard a rule is to state and to ship, or a function of the options that says so.
    complexity: Any = 9
    # The weights that hold indices, and what those index: "features" or "classes".
    indices: tuple[tuple[str, str], ...] = ()
    # From a rule, its space and its classes' names, the rule as a sentence, or None.
    words: Callable[..., str | None] | None = None

    @property
    def learns(self) -> bool:
        return True

    def check_options(self) -> None:
        super().check_options()
        if self.evidence is not None and not callable(self.evidence):
            raise UsageError("evidence must be a function of (features, **weights).")


def classifier(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    files: Files = (),
    sees: Sight = "colour",
    evidence: Callable[..., Array] | None = None,
    keeps_hue: bool = False,
    distance: str | None = None,
    **hooks: Any,
) -> Any:
    """Register a classifier: a function that learns from examples, or an estimator.

    Parameters
    ----------
    function : callable or scikit-learn estimator
        Maps `Examples` to a fitted estimator or to a function. That function maps
        (n, features) to (n, classes) scores such as log-likelihoods, or to (n,) classes.
        Further arguments with defaults are parameters of the grid, and one that is named
        ``seed`` gets the trial's seed.
    name : str, optional
        Its name in the grid. By default, the function's or that of the estimator's class.
    files : path or list of paths, optional
        Files that it reads. Trials are computed again when one changes.
    sees : {"colour", "photo", "surroundings"}
        It judges each colour alone; it is given all of a photo's colours at once; or each
        pixel comes with its blurs and gradients, as for ``forest``.
    evidence : callable, optional
        With this, `function` returns a dict of arrays, and ``evidence(features, **those)``
        gives the scores. The model then stores those arrays, and not the examples.
    keeps_hue : bool
        A hue comes as an angle. Otherwise hue and saturation come as a point in a plane.
    distance : str, optional
        ``"any"`` if it uses ``examples.distance``, so that the grid's distances are swept.
    **hooks
        For built-in classifiers: see `harness.methods.classes.declaration.Classifier`.

    Returns
    -------
    callable
        The function or estimator, unchanged.

    Examples
    --------
    >>> import harness
    >>> from sklearn.naive_bayes import GaussianNB
    >>> _ = harness.classifier(GaussianNB(), name="bayes")
    >>> model = harness.fit([[[0.1, 0.2, 0.8, 0.9]]], [[[0, 0, 7, 7]]], algorithm="bayes")
    >>> model.predict([[0.85, 0.15]])
    array([[7, 0]], dtype=uint8)
    """

    def register(given: Any) -> Any:
        if is_estimator(given):
            validate_estimator(given() if isinstance(given, type) else given)
        decorator(
            ALGORITHMS,
            Classifier,
            Estimator(given) if is_estimator(given) else given,
            name or name_of(given),
            files,
            finds="classes",
            distance=distance or NONE,
            sees=sees,
            evidence=evidence,
            keeps_hue=keeps_hue,
            **hooks,
        )
        return given

    return register if function is None else register(function)


def is_estimator(value: Any) -> bool:
    return hasattr(value, "fit") and hasattr(value, "get_params")


@dataclass
class Estimator:
    """A scikit-learn estimator."""

    given: Any  # Or its class.

    def __call__(self, examples: Examples, seed: int = 0) -> Any:
        from sklearn.base import clone

        # Unlike a copy, a clone has forgotten any earlier fit.
        fresh = self.given() if isinstance(self.given, type) else clone(self.given)
        # A saved model fits it again, and must get the same rule.
        unseeded = [
            name
            for name, value in fresh.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        fresh.set_params(**dict.fromkeys(unseeded, seed % 2**32))
        fresh.fit(examples.features, examples.labels)
        return fresh


def validate_estimator(estimator: Any) -> None:
    """Refuse a scikit-learn estimator whose outputs are not the classes that it was given."""
    if not hasattr(estimator, "__sklearn_tags__"):
        return
    from sklearn.base import is_classifier

    if not is_classifier(estimator):
        raise UsageError(
            f"{type(estimator).__name__} is not a classifier, so its outputs are not the "
            "ground truth's classes. Pass a classifier, or for clustering write a function "
            'under @harness.algorithm(finds="regions").'
        )


def make_decision_function(fitted: Any, examples: Examples) -> Callable[[Array], Array]:
    """Return a fitted estimator's class scores if it has a column for each, or else `predict`."""
    validate_estimator(fitted)
    if not np.array_equal(getattr(fitted, "classes_", ()), np.arange(examples.classes)):
        return fitted.predict
    if hasattr(fitted, "predict_proba"):
        return partial(_compute_log_probabilities, fitted)
    if not hasattr(fitted, "decision_function"):
        return fitted.predict
    # A one-against-one classifier has a column for each pair, which for three classes is three.
    features = examples.features[:_PROBE_SIZE]
    scores = _compute_margins(fitted, features)
    agreement = np.mean(scores.argmax(axis=1) == fitted.predict(features))
    is_by_class = scores.shape[1] == examples.classes and agreement > _MIN_AGREEMENT
    return partial(_compute_margins, fitted) if is_by_class else fitted.predict


def _compute_log_probabilities(fitted: Any, features: Array) -> Array:
    return np.log(np.maximum(fitted.predict_proba(features), 1e-9))


def _compute_margins(fitted: Any, features: Array) -> Array:
    scores = fitted.decision_function(features)
    return scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2
