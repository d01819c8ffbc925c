"""One method on one image."""

from typing import Any

from numpy.typing import ArrayLike

from harness.core.arrays import as_planes
from harness.core.cell import Cell
from harness.core.image import Photo
from harness.core.inputs import mask_void, reject_void, to_image
from harness.core.method import choose
from harness.core.parameters import Seed, checked, parameters_of, resolve
from harness.core.registry import ALGORITHMS, SPACES
from harness.errors import UsageError, unknown
from harness.jit.types import Array
from harness.methods.texture.features import FEATURES, Step, measure


def convert(rgb: ArrayLike, space: str, **params: Any) -> Array:
    """Convert an image to a colour space.

    Parameters
    ----------
    rgb : array of shape (H, W, 3) or (H, W)
        An sRGB image of uint8, uint16, or float in [0, 1].
    space : str
        A name from ``harness list space``.
    **params
        The space's own parameters.

    Returns
    -------
    ndarray of shape (H, W, channels)
        Float32. Hues are in radians.

    Examples
    --------
    >>> import harness
    >>> harness.convert([[[1.0, 0.0, 0.0]]], "lab").round()
    array([[[53., 80., 67.]]], dtype=float32)
    """
    pixels, valid = to_image(rgb)
    planes = Photo(pixels).in_space(choose(SPACES[space], params))
    return mask_void(planes.transpose(1, 2, 0), valid)


def edge_strength(
    rgb: ArrayLike,
    space: str | None = None,
    distance: str | None = None,
    algorithm: str = "sobel",
    **params: Any,
) -> Array:
    """Run an edge operator.

    Parameters
    ----------
    rgb : array of shape (H, W, 3) or (H, W)
        An sRGB image of uint8, uint16, or float in [0, 1].
    space : str, optional
        A name from ``harness list space``. By default the algorithm's own, or else ``"rgb"``.
    distance : str, optional
        By default the algorithm's own, or else ``"euclidean"``.
    algorithm : str
        An edge operator from ``harness list algorithm``.
    **params
        Each goes to whichever method has it, as in ``smooth=1``, ``nms=True``,
        ``sigma=2`` or ``offset=0.5``.

    Returns
    -------
    ndarray of shape (H, W)
        Float32 strengths, in the units of the distance.

    See Also
    --------
    Model : Thin edges at a threshold.

    Examples
    --------
    >>> import harness
    >>> harness.edge_strength([[0.0, 0.0, 1.0, 1.0]], "gray", smooth=1)
    array([[0., 4., 4., 0.]], dtype=float32)
    """
    cell = Cell.named(space, distance, algorithm, params)
    if cell.finds != "edges":
        raise _wrong_function(cell)
    pixels, valid = to_image(rgb)
    return mask_void(cell.predict(Photo(pixels)).values, valid)


def segment(
    rgb: ArrayLike,
    space: str | None = None,
    distance: str | None = None,
    algorithm: str = "kmeans",
    *,
    seed: int = 0,
    **params: Any,
) -> Array:
    """Run a segmenter.

    Parameters
    ----------
    rgb : array of shape (H, W, 3) or (H, W)
        An sRGB image of uint8, uint16, or float in [0, 1].
    space : str, optional
        A name from ``harness list space``. By default the algorithm's own, or else ``"rgb"``.
    distance : str, optional
        By default the algorithm's own, or else ``"euclidean"``.
    algorithm : str
        A segmenter from ``harness list algorithm``.
    seed : int
        The source of every random choice.
    **params
        Each goes to whichever method has it, as in ``k=4`` or ``min_size=50``.

    Returns
    -------
    ndarray of shape (H, W)
        Int32 labels from 0. Clusters are numbered from dark to light.

    Examples
    --------
    >>> import harness
    >>> harness.segment([[0.9, 0.8, 0.1, 0.2]], k=2)
    array([[1, 1, 0, 0]], dtype=int32)
    """
    cell = Cell.named(space, distance, algorithm, params)
    if cell.finds != "regions":
        raise _wrong_function(cell)
    pixels, valid = to_image(rgb)
    labels = cell.predict(Photo(pixels), checked("seed", seed, Seed)).values
    return mask_void(labels, valid)


def _wrong_function(cell: Cell) -> UsageError:
    functions = {"edges": "edge_strength", "regions": "segment", "classes": "fit"}
    return UsageError(
        f"{cell.algorithm.method.name} finds {cell.finds}: "
        f"call harness.{functions.get(cell.finds, 'Model')}."
    )


def texture_features(
    rgb: ArrayLike, feature: str = "gabor", *, step: int = 4, **params: Any
) -> Array:
    """Measure the features that a texture segmenter groups by.

    Parameters
    ----------
    rgb : array of shape (H, W, 3) or (H, W)
        An sRGB image of uint8, uint16, or float in [0, 1].
    feature : {"gabor", "fractal", "glcm", "edge_histogram"}
        The segmenter whose features these are.
    step : int
        Every `step`-th pixel is measured, from 1 to 64.
    **params
        The feature's own parameters, such as ``bank="large"`` or ``enhance="none"``.

    Returns
    -------
    ndarray of shape (rows, columns, features)
        Float32.

    Examples
    --------
    >>> import harness
    >>> harness.texture_features(harness.mosaic(0).pixels, "gabor").shape
    (64, 64, 4)
    """
    if feature not in FEATURES:
        raise unknown("feature", feature, FEATURES)
    parameters = parameters_of(ALGORITHMS[feature].function)
    parameters.pop("threshold", None)  # It belongs to the grouping.
    options = resolve(feature, parameters, params)
    step = checked("step", step, Step)
    planes = as_planes(reject_void(to_image(rgb), "rgb"))
    return measure(planes, feature, step=step, **options).transpose(1, 2, 0)
