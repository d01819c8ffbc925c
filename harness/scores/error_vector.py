"""The colorimetric thesis's error vector: how well segments keep to colour, texture and edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.core.borders import both_sides
from harness.core.image import Photo
from harness.core.inputs import intersect_valid, to_image, to_labels, to_map
from harness.core.parameters import NonNegative
from harness.errors import UsageError
from harness.jit.buffers import full
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.methods.edges.operators import sobel
from harness.methods.texture.fractal import dimension_map
from harness.methods.texture.kasinski import intensity, kasinski_edges
from harness.scores.charts import Chart, RankedCell, Ranking, Series
from harness.scores.declaration import Score, scorer
from harness.scores.segments import Segments, segments_of
from harness.scores.trial import Trial


class ErrorVector(NamedTuple):
    colour: float
    texture: float
    edge: float
    badness: float
    segments: int
    overall: float


def error_vector(
    rgb: ArrayLike, labels: ArrayLike, weights: tuple[float, float, float] = (1, 1, 1)
) -> ErrorVector:
    """Measure a segmentation's colour, texture and edge errors, which need no truth.

    Parameters
    ----------
    rgb : array of shape (H, W, 3) or (H, W)
        An sRGB image of uint8, uint16, or float in [0, 1].
    labels : array of shape (H, W)
        Whole numbers. The segments are their 4-connected pieces.
    weights : (float, float, float)
        Of the three errors in ``badness``.

    Returns
    -------
    ErrorVector
        A named tuple: ``colour``, ``texture``, ``edge``, ``badness``, ``segments`` and
        ``overall``. Less is better.

    References
    ----------
    "Colorimetric Segmentation of Textured Images", a thesis, chapter 4.

    Examples
    --------
    >>> import harness
    >>> harness.error_vector([[0.0, 0.0, 1.0, 1.0]], [[0, 0, 1, 1]]).colour
    0.0
    """
    image, segmentation = to_image(rgb), to_map(labels, "labels")
    photo, classes = Photo(image.values), segmentation.values
    if classes.shape != photo.shape:
        raise UsageError(
            f"Expected labels of the image's shape {photo.shape}, not {classes.shape}."
        )
    valid = intersect_valid(image, segmentation)
    segments = segments_of(to_labels(classes, "labels"), photo.planes, valid)
    return _Evidence(photo, valid).errors(segments, weights)


class _Evidence:
    """The photo's side of each error, made once for all its segmentations."""

    def __init__(self, photo: Photo, valid: Array | None) -> None:
        from skimage.filters import threshold_otsu  # Slow to import.

        self.valid = valid
        whole = _as_one_segment(photo, valid)
        self.pixels = whole.areas.sum()
        self.colour_spread = whole.distances.sum()

        self.dimension = dimension_map(kasinski_edges(intensity(photo.planes)))
        dimensions = self._counted(self.dimension)
        deviation = dimensions.std(dtype=np.float64) if np.ptp(dimensions) else 0.0
        self.texture_spread = self.pixels * deviation

        self.strength = sobel(photo.in_rgb())
        strengths = self._counted(self.strength)
        strong = strengths[strengths > threshold_otsu(strengths)]
        self.strong_sum = strong.sum(dtype=np.float64)
        self.strong_count = len(strong)

    def errors(self, segments: Segments, weights: tuple[float, ...]) -> ErrorVector:
        colour = _ratio(segments.distances.sum(), self.colour_spread)
        deviations = _deviations(
            segments.labels.ravel(), self.dimension.ravel(), segments.areas
        )
        texture = _ratio(deviations, self.texture_spread)
        edge = self._edge_error(both_sides(segments.labels, self.valid))
        badness = float(np.dot(weights, (colour, texture, edge)))
        count = int(np.count_nonzero(segments.areas))
        return ErrorVector(colour, texture, edge, badness, count, badness * count)

    def _edge_error(self, boundary: Array) -> float:
        on_boundary = _sum_where(self.strength.ravel(), boundary.ravel())
        missed = max(0.0, 1 - on_boundary / self.strong_sum) if self.strong_sum else 0.0
        surplus = (np.count_nonzero(boundary) - self.strong_count) / self.pixels
        return float(missed + max(0.0, surplus))

    def _counted(self, plane: Array) -> Array:
        return plane.ravel() if self.valid is None else plane[self.valid]


def _chart(ranking: Ranking) -> Chart:
    def points(cells: list[RankedCell]) -> tuple[list[float], list[float]]:
        counts = [cell.scores["segments"] for cell in cells]
        return counts, [cell.scores["badness"] for cell in cells]

    by_algorithm: dict[str, list[RankedCell]] = {}
    for cell in ranking.cells:
        by_algorithm.setdefault(cell.algorithm, []).append(cell)
    series = [
        Series(name, *points(some), "points", names=[cell.name for cell in some])
        for name, some in by_algorithm.items()
    ]
    series += [
        Series(cell.name, *points([cell]), "guide") for cell in ranking.baselines
    ]
    return Chart(
        "badness",
        "Badness against segments",
        series,
        x_label="segments",
        y_label="badness",
        caption="The colorimetric thesis's trade-off: badness falls as segments multiply.",
        log_x=True,
    )


@scorer(
    name="error_vector",
    judges="regions",
    truth="none",
    columns=(
        Score("badness", "The sum of the colour, texture and edge errors."),
        Score("colour_error", "The spread of colour in segments, over the photo's."),
        Score("texture_error", "The spread of texture in segments, over the photo's."),
        Score("edge_error", "How far the borders miss or exceed the strong edges."),
        Score("segments", "The number of connected segments.", role="beside"),
        Score("overall", "Badness times segments.", role="shown"),
    ),
    lower=(
        "badness",
        "colour_error",
        "texture_error",
        "edge_error",
        "segments",
        "overall",
    ),
    chart=_chart,
    usual=lambda truth, is_changed: True,
)
def _error_vector(
    trial: Trial,
    colour: NonNegative = 1.0,
    texture: NonNegative = 1.0,
    edge: NonNegative = 1.0,
) -> dict[str, float]:
    """Colour, texture and edge errors; badness, their weighted sum; and badness × segments."""
    evidence = trial.photo.shared.get(
        "evidence", None, lambda: _Evidence(trial.photo, trial.valid)
    )
    errors = evidence.errors(trial.segments, (colour, texture, edge))
    return {
        "colour_error": errors.colour,
        "texture_error": errors.texture,
        "edge_error": errors.edge,
        "badness": errors.badness,
        "segments": errors.segments,
        "overall": errors.overall,
    }


def _as_one_segment(photo: Photo, valid: Array | None) -> Segments:
    """The pixels that count, even if they are not connected."""
    planes = photo.planes
    if valid is not None:
        planes = np.ascontiguousarray(planes[:, valid][:, None])
    return segments_of(np.zeros(planes.shape[1:], np.int32), planes, None)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


@kernel
def _sum_where(values: Array, chosen: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * chosen[i]
    return total


@kernel
def _deviations(labels: Array, values: Array, areas: Array) -> float:
    """The sum over segments of area × standard deviation."""
    moments = full((len(areas), 2), 0, np.float64)
    for i in range(len(labels)):
        segment, value = np.uint32(labels[i]), np.float64(values[i])
        moments[segment, 0] += value
        moments[segment, 1] += value * value
    total = 0.0
    for k in range(len(areas)):
        values_sum, squares_sum = moments[k, 0], moments[k, 1]
        total += max(areas[k] * squares_sum - values_sum**2, 0.0) ** 0.5
    return total
