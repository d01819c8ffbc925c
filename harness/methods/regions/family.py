"""The family of segmenters."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from harness.core import pictures
from harness.core.borders import label_boundary
from harness.core.family import Family, Prediction, TruthSummary, register_family
from harness.core.image import ColourImage, Photo
from harness.core.labels import as_labels, components, relabel
from harness.core.parameters import Natural, Window
from harness.core.registry import ALGORITHMS, Algorithm
from harness.jit.types import Array
from harness.methods.regions.baselines import one_segment, regular_grid
from harness.methods.regions.filters import median_filter, mode_filter
from harness.methods.regions.merging import absorb_small

_MOST_CLASSES = 64  # The lowest of the segmenters' bounds on k.
_PIXELS_FOR_ORDER = 4096
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_TINTS = np.array(  # Okabe and Ito's colours.
    [
        (0, 114, 178),
        (230, 159, 0),
        (0, 158, 115),
        (204, 121, 167),
        (86, 180, 233),
        (213, 94, 0),
        (240, 228, 66),
    ],
    np.uint8,
)


def find_regions(
    run: Callable[[int], tuple[ColourImage, Array]],
    method: Algorithm,
    smooth: Window = 1,
    filter: Literal["none", "mode", "median"] = "none",
    min_size: Natural = 0,
    connect: bool = False,
) -> Prediction:
    image, found = run(smooth)
    labels = as_labels(found)
    if filter == "mode":
        labels = mode_filter(labels)
    elif filter == "median":
        labels = median_filter(labels, image.photo.planes)
    if min_size > 1:
        labels = absorb_small(image, labels, min_size)
    if connect:
        labels, _ = components(labels)
    elif method.is_built_in and "seed" in method.parameters:
        _number_by_lightness(labels, image.photo)
    return Prediction("regions", labels)


def _number_by_lightness(labels: Array, photo: Photo) -> None:
    """From dark to light, in place, so that a cluster's number is not the seed's chance."""
    flat, count = labels.ravel(), int(labels.max()) + 1
    step = max(len(flat) // _PIXELS_FOR_ORDER, 1) | 1
    luma = photo.pixels.reshape(-1, 3)[::step] @ _LUMA
    sizes = np.bincount(flat[::step], minlength=count)
    lightness = np.bincount(flat[::step], luma, count) / np.maximum(sizes, 1)
    lightness[sizes == 0] = np.inf  # Too small for the sample to meet.
    darkest_first = np.argsort(lightness, kind="stable")
    relabel(flat, np.argsort(darkest_first).astype(np.int32))


def from_truth(method: Algorithm, truth: TruthSummary) -> dict[str, Any]:
    """As many clusters as a typical truth has regions, with small ones counting for less."""
    k = method.parameters.get("k")
    if truth.has_labels and method.is_built_in and k and k.default is not None:
        return {"k": _clusters_for(truth)}
    return {}


def _clusters_for(truth: TruthSummary) -> int:
    return min(max(math.ceil(round(truth.regions, 1)), 2), _MOST_CLASSES)


def usual_grid(truth: TruthSummary) -> list[dict[str, Any]]:
    if truth.is_classes or (truth.exists and not truth.has_labels):
        return []
    spaces = ["rgb", "gray", "lab", "ab", "luv", "nrgb", "h1h2h3"]
    clusters = [3, 8]
    if truth.has_labels:
        k = _clusters_for(truth)
        clusters = [k, k + max(k // 2, 1)]
    merging = {"algorithm": "agglomerative", "threshold": [0.3, 0.4, 0.5]}
    return [
        {"algorithm": "kmeans", "space": spaces, "k": clusters},
        {"algorithm": "mpc", "k": clusters},
        merging | {"space": ["rgb", "luv", "h1h2h3"]},
        merging | {"distance": "ray"},
        {
            "algorithm": "hierarchy",
            "threshold": [0.1, 0.17, 0.27] if truth.exists else 0.27,
            "fit": [False, True] if truth.can_teach else False,
        },
    ]


def overlay(photo: Photo, labels: Array) -> Array:
    """The photo, tinted by label, under the borders."""
    tint = _TINTS[pictures.shrink(labels) % len(_TINTS)]
    picture = pictures.photo_picture(photo) // 2 + tint // 2
    picture[pictures.borders_when_shrunk(labels)] //= 3
    return picture


def truth_picture(photo: Photo, labels: Array | None, edges: Array) -> Array:
    if labels is None:
        return pictures.edge_picture(edges)
    return pictures.region_picture(photo, labels)


register_family(
    Family(
        name="regions",
        output="labels",
        pipeline=find_regions,
        ranked_by=("ari", "pratt", "agreement"),
        usual_grid=usual_grid,
        baselines=tuple(
            ALGORITHMS[function.__name__] for function in (one_segment, regular_grid)
        ),
        advice="Try more spaces and numbers of clusters, as in 'space=glob(*)' "
        "algorithm=kmeans,agglomerative k=2,3,5.",
        picture=pictures.region_picture,
        overlay=overlay,
        truth_picture=truth_picture,
        borders=label_boundary,
        from_truth=from_truth,
    )
)
