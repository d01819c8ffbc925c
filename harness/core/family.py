"""What a family of algorithms declares: its output, grid, ranking score and pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from harness.core.classes import Classes
from harness.core.method import Registry
from harness.core.parameters import Parameter, parameters_of
from harness.jit.types import Array

Thinning = Literal["never", "before", "after"]
# With five, even a win on every image has a chance of 1 in 16 either way.
FEWEST_IMAGES = 6


@dataclass(frozen=True)
class Prediction:
    """What a cell, or another program, found in one photo."""

    finds: str
    values: Array  # Edge strengths, region labels, or the indices of classes.
    is_thick: bool = False  # Scorers that want lines may suppress its non-maxima.
    # Its non-maxima are never to be suppressed, so it can be thinned only once it is cut.
    keeps_non_maxima: bool = False
    is_scaled: bool = False  # Its strengths are on a scale of 0 to 1 already.
    hierarchy: Array | None = None  # The ucm2 that the strengths came from.
    stack: tuple[Array, ...] = ()  # All its label maps, where it has several.


@dataclass(frozen=True)
class Decision:
    """How strengths become a yes or a no for each pixel."""

    threshold: float
    relative: bool = False  # The threshold is a share of each map's maximum.
    suppress: bool = False  # The non-maxima of a thick map go first.
    thinning: Thinning = "never"  # To one-pixel lines, before or after the threshold.


@dataclass(frozen=True)
class TruthSummary:
    """What a data set's truth holds, which the usual grid and scorers follow."""

    exists: bool = False
    has_labels: bool = False
    has_edges: bool = False  # False for scribbles, whose borders are unknown.
    has_lighting: bool = False
    has_photos: bool = True
    is_mask: bool = False  # Every truth is one object against its ground.
    regions: float = 0  # The effective number of regions in a typical truth.
    photos: int = 0  # Different ones.
    most_pixels: int = 0  # In the largest photo.
    classes: Classes | None = None  # If the labels can be read as classes.
    is_classes: bool = False  # They plainly are, or the user says so.

    @property
    def is_scribbles(self) -> bool:
        return self.exists and not self.has_edges

    @property
    def can_teach(self) -> bool:
        """Whether there is enough of it to fit a detector to, and to test that."""
        return self.has_edges and self.photos >= FEWEST_IMAGES


@dataclass(frozen=True, eq=False)
class Family:
    """Algorithms that give one kind of output, and so are ranked together."""

    name: str
    output: str  # What a model gives, as code would name it.
    # ``pipeline(run, algorithm, ...)`` gives a Prediction. `run` takes the smoothing.
    # For an algorithm that learns, it is ``pipeline(cell, photo, rule, ...)``.
    # Its parameters belong to every algorithm of the family.
    pipeline: Callable[..., Prediction]
    ranked_by: tuple[str, ...]  # The first that the truth allows.
    usual_grid: Callable[[TruthSummary], list[dict[str, Any]]]
    baselines: tuple[Any, ...]  # Algorithms that a winner should beat.
    advice: str  # What to try when nothing beats those.
    picture: Callable[[Any, Array], Array]  # Of a photo and an output.
    overlay: Callable[[Any, Array], Array]  # The same, over the photo.
    # Of a photo, its true labels or classes if there are any, and its true edges.
    truth_picture: Callable[[Any, Array | None, Array], Array]
    # The output at a threshold, on the pixels that count. None if it needs no threshold.
    decide: Callable[[Prediction, Decision, Array | None], Array] | None = None
    # The lines between the parts of an output, on the pixels that count, for the viewer.
    borders: Callable[[Array, Array | None], Array] | None = None
    # The parameters of an algorithm that follow the truth, unless they are set.
    from_truth: Callable[[Any, TruthSummary], dict[str, Any]] | None = None
    needs_classes: bool = False
    # From the truth's classes, what the colours of its pictures stand for.
    key: Callable[[Classes], str] | None = None

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.pipeline)


FAMILIES: Registry[Family] = Registry("family")


def register_family(family: Family) -> None:
    FAMILIES.entries[family.name] = family
