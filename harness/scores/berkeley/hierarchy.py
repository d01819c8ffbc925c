"""Region scores at every level of an ultrametric contour map, from one table.

The map has twice the image's size, with the pixels at its odd rows and columns. Its
leaves are the regions at the lowest threshold, and all its other cells are walls. As
the threshold rises, walls fall and the regions on their sides merge.
"""

from collections.abc import Sequence

import numpy as np
import scipy

from harness.core.labels import join, root
from harness.jit.compiler import kernel
from harness.jit.types import Array
from harness.scores.contingency import RegionScores, add_up, measure, overlaps

_STANDING = 0  # The node of the walls that have not fallen.


def hierarchy_scores(
    ucm2: Array, thresholds: Array, truths: Sequence[Array], valid: Array | None
) -> Array:
    """(thresholds, 3): covering, PRI and VOI, each the mean over the truths."""
    nodes, last_leaf = scipy.ndimage.label(ucm2 <= thresholds[0], np.ones((3, 3)))
    heights = ucm2.ravel()
    walls = np.flatnonzero(nodes == _STANDING)
    walls = walls[np.argsort(heights[walls], kind="stable")]
    fallen = np.searchsorted(heights[walls], thresholds, side="right")
    leaves = nodes[1::2, 1::2].copy()
    regions = _merge_as_walls_fall(nodes, last_leaf + 1, walls, fallen)
    scores = [
        _score_levels(regions, *overlaps(leaves, truth, valid)) for truth in truths
    ]
    return np.mean(scores, axis=0)


@kernel
def _merge_as_walls_fall(
    nodes: Array, leaf_count: int, walls: Array, fallen: Array
) -> Array:
    """(thresholds, leaves): the region that each leaf belongs to.

    By threshold t, the first fallen[t] of the walls have fallen. Each becomes a node of
    its own, which joins all the nodes around it.
    """
    height, width = nodes.shape
    parent = np.arange(leaf_count + len(walls))
    regions = np.empty((len(fallen), leaf_count), np.int32)
    done = 0
    for t in range(len(fallen)):
        for i in range(done, fallen[t]):
            y, x = divmod(walls[i], width)
            node = leaf_count + i
            nodes[y, x] = node
            for v in range(max(y - 1, 0), min(y + 2, height)):
                for u in range(max(x - 1, 0), min(x + 2, width)):
                    if nodes[v, u] != _STANDING:
                        join(parent, node, np.int64(nodes[v, u]))
        done = fallen[t]
        for leaf in range(leaf_count):
            regions[t, leaf] = root(parent, leaf)
    return regions


@kernel
def _score_levels(regions: Array, found: Array, true: Array, pixels: Array) -> Array:
    """Score each level, given the contingency table of the leaves and one truth."""
    scores = np.empty((len(regions), 3))
    for t in range(len(regions)):
        # A region is named by its lowest leaf, so each level's table is a merging of
        # the last one's rows.
        for i in range(len(found)):
            found[i] = regions[t, found[i]]
        found, true, pixels = add_up(found, true, pixels)
        level = RegionScores(*measure(found, true, pixels))
        scores[t] = level.covering, level.pri, level.voi
    return scores
