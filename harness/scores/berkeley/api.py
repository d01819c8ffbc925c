"""The benchmark for Python programs, such as a training loop."""

import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.core.inputs import (
    intersect_valid,
    is_pil_image,
    to_levels,
    to_map,
    to_maps,
)
from harness.core.labels import is_binary
from harness.core.method import choose
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.papers_suppression import crispness
from harness.methods.edges.symptoms import as_strength, is_thick, looks_inverted
from harness.scores.berkeley.boundaries import (
    TOLERANCE,
    BoundaryCounts,
    Judges,
    even_thresholds,
    thin_wide_truths,
)
from harness.scores.berkeley.pooling import counts_in, pool, tally_of
from harness.scores.berkeley.protocol import Name, Preparation
from harness.scores.berkeley.scorer import bsds
from harness.scores.declaration import SCORERS, signature

# In pixels. A caller's 4-connected lines, which reach 1.41, count as in MATLAB's code.
_MAX_TRUTH_WIDTH = 1.5


def boundary_counts(
    strength: ArrayLike,
    true_edges: Sequence[ArrayLike] | ArrayLike,
    thresholds: int = 99,
    tolerance: float = TOLERANCE,
    thin: bool = True,
    nms: bool = True,
    protocol: Name | None = None,
    nms_radius: int | None = None,
    nms_multiplier: float | None = None,
) -> BoundaryCounts:
    """Count one image's matched boundary pixels at each threshold.

    Parameters
    ----------
    strength : array or tensor of shape (H, W)
        Float in [0, 1], uint8, uint16 or boolean.
    true_edges : boolean array or tensor of shape (H, W), or a list of them
        One for each annotator.
    thresholds : int
        How many, evenly spaced between 0 and 1.
    tolerance : float
        How far a match may be, as a share of the diagonal, up to 0.1.
    thin : bool
        Thin the map at each threshold.
    nms : bool
        Give a thick map the papers' ``hed`` suppression first. A thin one is left alone.
    protocol : {"hed", "rcf", "dexined", "teed", "crisp"}, optional
        The suppression for any map. ``"crisp"`` is none, and no thinning.
    nms_radius, nms_multiplier : int and float, optional
        In place of the protocol's own.

    Returns
    -------
    BoundaryCounts
        Arrays with an entry for each threshold: ``thresholds``, ``matched_true``,
        ``true``, ``matched_found``, ``found``, ``recall``, ``precision`` and ``f``.

    References
    ----------
    Arbeláez, Maire, Fowlkes and Malik, "Contour detection and hierarchical image
    segmentation", IEEE TPAMI 33(5), 2011.

    Examples
    --------
    >>> import harness, numpy as np
    >>> line = np.eye(20, dtype=bool)
    >>> harness.boundary_counts(0.6 * line, line, thresholds=3).recall
    array([1., 1., 0.])
    """
    benchmark = BoundaryBenchmark(
        thresholds, tolerance, thin, nms, protocol, nms_radius, nms_multiplier
    )
    return benchmark._counts(_checked(strength, true_edges))[0]


class _Image(NamedTuple):
    strength: Array
    truths: list[Array]


def _holds_maps(given: Any) -> bool:
    """Whether it is several maps, and not one."""
    shape = tuple(getattr(given, "shape", ()))
    if is_pil_image(given) or len(shape) == 2 or (len(shape) == 3 and shape[2] == 1):
        return False
    return len(given) == 0 or is_pil_image(given[0]) or len(np.shape(given[0])) >= 2


def _checked(strength: Any, true_edges: Any) -> _Image:
    predicted = to_map(to_levels(strength), "strength")
    annotations = to_maps(true_edges, "true_edges", predicted.values.shape)
    values, truths = predicted.values, [each.values for each in annotations]
    if (valid := intersect_valid(predicted, *annotations)) is not None:
        values, truths = values * valid, [truth * valid for truth in truths]
    values = as_strength(values)
    if not all(map(is_binary, truths)):
        raise UsageError("Expected boolean true edges, not labels or strengths.")
    truths = [truth != 0 for truth in truths]
    if looks_inverted(values, truths[0]):
        warnings.warn(
            "This map looks inverted, with dark edges on a bright ground. "
            "Pass 1 - strength.",
            stacklevel=3,
        )
    return _Image(values, truths)


class BoundaryBenchmark:
    """Pool `boundary_counts` over images or batches, in constant memory.

    Add two benchmarks to join their images.

    Parameters
    ----------
    thresholds : int
        How many, evenly spaced between 0 and 1.
    tolerance : float
        How far a match may be, as a share of the diagonal, up to 0.1.
    thin : bool
        Thin the map at each threshold.
    nms : bool
        Give a thick map the papers' ``hed`` suppression first. A thin one is left alone.
    protocol : {"hed", "rcf", "dexined", "teed", "crisp"}, optional
        The suppression for any map. ``"crisp"`` is none, and no thinning.
    nms_radius, nms_multiplier : int and float, optional
        In place of the protocol's own.

    Examples
    --------
    >>> import harness, numpy as np
    >>> benchmark = harness.BoundaryBenchmark()
    >>> line = np.eye(20, dtype=bool)
    >>> counts = benchmark.add(0.6 * line, [line])
    >>> benchmark.scores()["ods"]
    1.0
    """

    def __init__(
        self,
        thresholds: int = 99,
        tolerance: float = TOLERANCE,
        thin: bool = True,
        nms: bool = True,
        protocol: Name | None = None,
        nms_radius: int | None = None,
        nms_multiplier: float | None = None,
    ) -> None:
        given = {
            "thresholds": thresholds,
            "tolerance": tolerance,
            "thin": thin,
            "nms": nms,
            "protocol": protocol,
            "nms_radius": nms_radius,
            "nms_multiplier": nms_multiplier,
        }
        self._options = choose(SCORERS[bsds.__name__], given).options
        self._preparation = Preparation.of(self._options)
        self.reset()

    def reset(self) -> None:
        """Forget all images."""
        self.images = 0
        self._total: Any = 0
        self._total_crispness = 0.0
        self._any_is_thick = False

    def add(self, strength: Any, true_edges: Any) -> Any:
        """Add one image, given as for `boundary_counts`, or a batch of them.

        A batch is (N, H, W), (N, 1, H, W) or a list of maps, with the true edges of each.
        It uses all cores, and a list of its images' counts is returned.
        """
        if not _holds_maps(strength):
            image = _checked(strength, true_edges)
            return self._record(*self._counts(image), crispness(image.strength))
        if len(strength) != len(true_edges):
            raise UsageError(
                f"A batch of {len(strength)} maps needs as many truths, not {len(true_edges)}. "
                "Put each image's annotators in a list of their own."
            )
        images = list(map(_checked, strength, true_edges, strict=True))
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            counted = threads.map(self._counts, images)
            crisp = threads.map(crispness, [image.strength for image in images])
            return [
                self._record(*one, share)
                for one, share in zip(counted, crisp, strict=True)
            ]

    def __add__(self, other: BoundaryBenchmark) -> BoundaryBenchmark:
        if other._options != self._options:
            raise UsageError(f"Cannot join {self._options} with {other._options}.")
        joined = copy(self)
        joined.images = self.images + other.images
        joined._total = self._total + other._total
        joined._total_crispness = self._total_crispness + other._total_crispness
        joined._any_is_thick = self._any_is_thick or other._any_is_thick
        return joined

    @property
    def signature(self) -> str:
        """The protocol as it was carried out, to quote beside the scores."""
        matching = {name: self._options[name] for name in ("thresholds", "tolerance")}
        return signature(
            "bsds", matching | self._preparation.settings(self._any_is_thick)
        )

    def curve(self) -> BoundaryCounts:
        """An image's mean counts, whose `recall` and `precision` are the pooled curve."""
        return counts_in(self._mean())

    def scores(self) -> dict[str, float]:
        """ODS, OIS, AP, R50 and crispness, with the threshold, recall and precision of each F."""
        return pool(self._mean()) | {
            "crispness": float(self._total_crispness / self.images)
        }

    def _counts(self, image: _Image) -> tuple[BoundaryCounts, bool]:
        """Also whether the map is thick."""
        preparation, thick = self._preparation, is_thick(image.strength)
        truths = image.truths
        if preparation.thins:
            truths = thin_wide_truths(truths, _MAX_TRUTH_WIDTH)
        judges = Judges(truths, self._options["tolerance"])
        strength = preparation.prepared(image.strength, thick)
        levels = even_thresholds(self._options["thresholds"])
        return judges.count(strength, levels, preparation.thins), thick

    def _record(
        self, counts: BoundaryCounts, thick: bool, crisp: float
    ) -> BoundaryCounts:
        self.images += 1
        self._total = self._total + tally_of(counts)
        self._total_crispness += crisp
        self._any_is_thick |= thick
        return counts

    def _mean(self) -> Array:
        if not self.images:
            raise UsageError("There are no scores before the first image is added.")
        return self._total / self.images
