"""The borders that may be boundaries, each with its features for the second pass.

They are the watershed's lines on the first pass. Much of what tells a boundary from
texture is in the regions that it comes to part, so two hierarchies describe each.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from harness.jit.types import Array
from harness.methods.boundaries.cues import (
    Cue,
    appearance_of,
    boundary_cues,
    weighted_sum,
)
from harness.methods.boundaries.regions import (
    colour_contrast,
    histogram_contrast,
    meetings,
    region_sums,
)
from harness.methods.regions.agglomeration import Cost, agglomerate, size_discount
from harness.methods.regions.basins import basins
from harness.methods.regions.graph import Borders, RegionGraph, graph_of

_DEPTH = 0.03  # Of the relief's root. It leaves about 1,500 basins in a natural photo.


class Candidates(NamedTuple):
    graph: RegionGraph
    relief: Array  # The first pass: each pixel's chance of lying near a boundary.
    sums: Array  # Of each basin.
    levels: Array  # Of each border, in a hierarchy that has learnt nothing further.
    features: Array  # (borders, features)


def candidates_of(planes: Array, first_pass: Array, seed: int) -> Candidates:
    """`first_pass` holds a weight for each cue, and then a bias."""
    appearance = appearance_of(planes, seed)
    cues = boundary_cues(appearance)
    relief = scipy.special.expit(
        weighted_sum(cues, first_pass[:-1]) + np.float32(first_pass[-1])
    )
    graph = graph_of(basins(np.sqrt(relief), _DEPTH))
    sums = region_sums(graph.labels, appearance, relief)
    strengths = graph.across(relief)
    everywhere = np.ones(len(graph.first), bool)
    levels, by_colour = _when_it_vanishes(graph, strengths, sums, _cost_by_colour)
    _, by_histograms = _when_it_vanishes(graph, strengths, sums, _cost_by_histograms)
    features = [
        _along_borders(graph, strengths, cues),
        meetings(graph.borders(strengths), sums, everywhere),
        by_colour,
        by_histograms,
    ]
    return Candidates(
        graph, relief, sums, levels, np.hstack(features, dtype=np.float32)
    )


def _cost_by_colour(borders: Borders, sums: Array) -> Array:
    contrast = colour_contrast(borders, sums) / 4
    return borders.strength**0.85 * contrast**0.15 * size_discount(borders, sums, 150)


def _cost_by_histograms(borders: Borders, sums: Array) -> Array:
    contrast = histogram_contrast(borders, sums) / 2
    return np.sqrt(borders.strength * contrast) * size_discount(borders, sums, 500)


def _when_it_vanishes(
    graph: RegionGraph, strengths: Array, sums: Array, cost: Cost
) -> tuple[Array, Array]:
    """Each border's level; and as features, that and the regions that it then parted."""
    nothing = np.zeros(len(graph.first), bool)
    seen = [meetings(graph.borders(strengths), sums, nothing)]

    def witness(borders: Borders, sums: Array, vanishes: Array) -> None:
        seen.append(meetings(borders, sums, vanishes))

    _, levels, endings = agglomerate(graph, strengths, sums, cost, witness=witness)
    return levels, np.column_stack([np.sqrt(levels), np.concatenate(seen)[endings]])


def _along_borders(graph: RegionGraph, strengths: Array, cues: Sequence[Cue]) -> Array:
    """(borders, features): strength, course and place, and the mean of each cue."""
    height, width = graph.labels.shape
    before, after = graph.steps
    rows, columns = np.divmod(before, width)

    mean = graph.mean_along(strengths) + 1e-6
    variance = np.maximum(graph.mean_along(strengths**2) - mean**2, 0)
    features = [mean, np.log(mean), np.sqrt(variance) / mean]

    # Steps from the first region to the second add up to the normal of the border's chord.
    is_outwards = graph.labels.ravel()[before] == graph.first[graph.border_of]
    sign, is_down = np.where(is_outwards, 1, -1), after - before == width
    down, across = graph.mean_along(sign * is_down), graph.mean_along(sign * ~is_down)
    straightness = np.hypot(down, across)
    features += [straightness, abs(across) / (straightness + 1e-9)]

    y, x = graph.mean_along(rows), graph.mean_along(columns)
    to_frame = np.min([y, x, height - 1 - y, width - 1 - x], axis=0)
    from_centre = np.hypot(y / height - 0.5, x / width - 0.5)
    features += [np.log1p(to_frame), from_centre, y / height]

    widths = {cue.size: cue.plane.shape[1] for cue in cues}
    places = {size: rows // size * widths[size] + columns // size for size in widths}
    features += [graph.mean_along(cue.plane.take(places[cue.size])) for cue in cues]
    return np.transpose(features)
