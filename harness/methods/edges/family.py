"""The family of edge operators."""

from collections.abc import Callable
from typing import Any

import numpy as np

from harness.core import pictures
from harness.core.family import Family, Prediction, TruthSummary, register_family
from harness.core.image import ColourImage
from harness.core.parameters import Window
from harness.core.registry import NONE, Algorithm
from harness.jit.types import Array
from harness.methods.edges.lines import edges_at
from harness.methods.edges.papers_suppression import (
    PROTOCOLS,
    ProtocolName,
    suppressed_by,
)
from harness.methods.edges.strength import peak_of
from harness.methods.edges.suppression import thin_ridges

_RULED_LINES = 32


def find_edges(
    run: Callable[[int], tuple[ColourImage, Array]],
    method: Algorithm,
    smooth: Window = 3,
    nms: bool | ProtocolName | None = None,
) -> Prediction:
    """With `nms` unset, it is left to each scorer whether to suppress non-maxima.

    A protocol of the papers takes a map in [0, 1], so a greater one is scaled down to that.
    """
    _, found = run(smooth)
    if found.dtype.kind == "i":
        raise ValueError(
            f"{method.name} gave whole numbers. "
            'For labels, use @harness.algorithm(finds="regions").'
        )
    strength = np.require(found, np.float32, ("C", "W"))
    if method.thin:
        return Prediction("edges", strength)
    if isinstance(nms, str):
        scaled = strength / max(peak_of(strength), 1)
        return Prediction(
            "edges", suppressed_by(PROTOCOLS[nms], scaled).astype(np.float32)
        )
    if nms:
        return Prediction("edges", thin_ridges(strength))
    return Prediction(
        "edges", strength, is_thick=nms is None, keeps_non_maxima=nms is False
    )


def ruled_lines(image: ColourImage) -> Array:
    """Rows and columns that ignore the photo. The threshold sets how many are kept."""
    # Multiples of the golden ratio keep the lines evenly spread at any threshold.
    strengths = (np.arange(1, _RULED_LINES + 1) * 0.618034 % 1).astype(np.float32)
    places = (np.arange(_RULED_LINES) + 0.5) / _RULED_LINES
    height, width = image.shape
    rows, columns = np.zeros(height, np.float32), np.zeros(width, np.float32)
    rows[(places * height).astype(int)] = strengths
    columns[(places * width).astype(int)] = strengths
    return np.maximum.outer(rows, columns)


def usual_grid(truth: TruthSummary) -> list[dict[str, Any]]:
    if not truth.exists:
        return [
            {"algorithm": "sobel", "space": ["rgb", "gray", "luv", "h1h2h3"]},
            {"algorithm": "sobel", "distance": ["angle_lifted", "ray"]},
        ]
    if truth.is_classes or truth.is_mask or not truth.has_edges:
        return []
    operators = ["sobel", "canny", "contours"]
    return [
        {"algorithm": operators, "space": ["rgb", "gray", "lab", "luv", "h1h2h3"]},
        {"algorithm": operators, "distance": ["angle_lifted", "ray"]},
        {"algorithm": "multiscale", "fit": [False, True] if truth.can_teach else False},
    ]


register_family(
    Family(
        name="edges",
        output="edges",
        pipeline=find_edges,
        ranked_by=("pratt",),
        usual_grid=usual_grid,
        baselines=(
            Algorithm(ruled_lines, "ruled_lines", space=NONE, distance=NONE, thin=True),
        ),
        advice="Try algorithm=multiscale,contours,canny, with a coarser scale such as "
        "sigma=2,4, and more spaces, as in 'space=glob(*)'.",
        picture=lambda photo, edges: pictures.edge_picture(edges),
        overlay=pictures.edges_over,
        truth_picture=lambda photo, labels, edges: pictures.edge_picture(edges),
        decide=edges_at,
    )
)
