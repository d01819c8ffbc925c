"""The cells that could be the best: a model confidence set (Hansen, Lunde and Nason 2011).

All pairs of cells get intervals that hold together. Each cell that another beats drops out,
which narrows the intervals of the rest, until none does. The headline, the figure of the
leaders and the claims about them all read these same intervals.

A pair's interval is the narrower of two. One uses the pair's own variance, so that an erratic
configuration cannot hide a steady pair's difference. The other draws that variance towards
the average pair's, which has more power on few images. They are calibrated together.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from harness.jit.types import Array
from harness.results.statistics.intervals import (
    ALPHA,
    aggregate_groups,
    clip_difference,
    student_quantile,
)
from harness.results.statistics.paired import DRAWS, critical_t, projections

# A pair's variance is drawn towards that of the average pair, which counts as this many
# images (Smyth 2004). With few images, some pair of many would have next to none by chance.
_PRIOR_IMAGES = 4
# Each cell meets this many of the best, which keeps the time linear.
_MOST_RIVALS = 256
_CELLS_IN_CACHE = 64
_ROUNDING = 1e-6  # A smaller gap is float32's, as between a space and its mirror image.


class _Round(NamedTuple):
    """How wide the intervals are among the cells that are left."""

    sample_size: int
    critical: float  # For a pair's own variance.
    moderated_critical: float = np.inf
    prior_squares: float = 1  # What moderation adds to each pair's sum of squares.

    def margin(self, squares: Array) -> Array:
        own = self.critical * np.sqrt(squares)
        moderated = self.moderated_critical * np.sqrt(squares + self.prior_squares)
        divisor = np.sqrt(self.sample_size * (self.sample_size - 1))
        return np.maximum(np.minimum(own, moderated) / divisor, _ROUNDING)


@dataclass(frozen=True)
class Leaders:
    cells: pd.Index  # Best first.
    _means: Array
    _residuals: Array  # (images, cells)
    _rounds: list[_Round]
    _last_round: Array  # Of each cell.
    _beaten_by: Array  # A cell's place, or −1.
    _max_difference: float

    @property
    def equals(self) -> list[str]:
        """The cells that could be the best, the first among them."""
        return list(self.cells[self._beaten_by < 0])

    def rival_of(self, cell: str) -> str:
        """The first cell if it beats this one or none does; else the one that does."""
        return self.cells[max(self._beaten_by[self._places[cell]], 0)]

    def margin(self, first: str, second: str) -> float:
        """The half-width of the interval for the difference between two cells."""
        i, j = self._places[first], self._places[second]
        squares = np.square(self._residuals[:, i] - self._residuals[:, j]).sum()
        last_together = min(self._last_round[i], self._last_round[j])
        return float(self._rounds[last_together].margin(squares))

    def speaks_for(self, first: str, second: str) -> bool:
        """Whether the set of equals rests on the comparison of these two cells."""
        if first not in self._places or second not in self._places:
            return False
        i, j = self._places[first], self._places[second]
        return self._beaten_by[i] in (-1, j) or self._beaten_by[j] in (-1, i)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {cell: place for place, cell in enumerate(self.cells)}

    def table(self) -> pd.DataFrame:
        """A row for each cell after the first, with its gap to its rival."""
        rows = []
        for place, cell in enumerate(self.cells[1:], 1):
            rival = self.rival_of(cell)
            gap = self._means[self._places[rival]] - self._means[place]
            margin = self.margin(rival, cell)
            could_be_best = self._beaten_by[place] < 0
            low, high = clip_difference(gap, margin, self._max_difference)
            rows.append((cell, could_be_best, rival, gap, low, high))
        columns = ["cell", "could_be_best", "behind", "gap", "low", "high"]
        return pd.DataFrame(rows, columns=columns)


def find_leaders(
    merit: pd.DataFrame, groups: Array | None = None, max_difference: float = np.inf
) -> Leaders:
    """`merit` has a row for each image and a column for each cell, the best first."""
    values = merit.to_numpy(float)
    values = values if groups is None else aggregate_groups(values, groups)
    means = values.mean(axis=0)
    residuals = values - means
    last_round = np.zeros(len(means), int)
    beaten_by = np.full(len(means), -1)
    rounds: list[_Round] = []
    left = np.arange(len(means))
    while len(left) > 1:
        last_round[left] = len(rounds)
        this_round, rivals = _compare(means[left], residuals[:, left])
        rounds.append(this_round)
        is_beaten = rivals >= 0
        if not is_beaten.any():
            break
        beaten_by[left[is_beaten]] = left[rivals[is_beaten]]
        left = left[~is_beaten]
    return Leaders(
        merit.columns, means, residuals, rounds, last_round, beaten_by, max_difference
    )


def _compare(means: Array, residuals: Array) -> tuple[_Round, Array]:
    """One round: its intervals, and for each cell the first that beats it, or −1."""
    images, cells = residuals.shape
    # What all cells share on an image cancels in every pair.
    residuals = residuals - residuals.mean(axis=1, keepdims=True)
    own = np.square(residuals).sum(axis=0)
    rivals = slice(min(cells - 1, _MOST_RIVALS))
    products = residuals[:, rivals].T @ residuals
    pair_squares = np.maximum(own[rivals, None] + own - 2 * products, 0)

    weight = _PRIOR_IMAGES / (images - 1)
    to_prior = weight * 2 / (cells - 1)  # From a sum over cells to the mean over pairs.
    prior_squares = to_prior * own.sum()
    pair_count = cells * (cells - 1) // 2
    if cells == 2 or images == 2 or not prior_squares:
        this_round = _Round(images, student_quantile(images, ALPHA / pair_count))
    else:
        along = projections(residuals / np.sqrt(prior_squares)).astype(np.float32)
        prior_left = 1 - to_prior * np.square(along).sum(axis=0)
        shares = _largest_shares(along, pair_squares / prior_squares, prior_left)
        alpha = _share_alpha(shares)
        critical, moderated = (critical_t(each, images, alpha) for each in shares)
        bonferroni = student_quantile(images, alpha / pair_count)
        this_round = _Round(images, min(critical, bonferroni), moderated, prior_squares)

    beats = means[rivals, None] - means > this_round.margin(pair_squares)
    return this_round, np.where(beats.any(axis=0), beats.argmax(axis=0), -1)


def _share_alpha(shares: Array) -> float:
    """Return the level for each of the statistics at which any exceeds it in ALPHA of draws."""
    ranks = shares.argsort(axis=1).argsort(axis=1).max(axis=0)
    return 1 - float(np.quantile(ranks, 1 - ALPHA)) / DRAWS


def _largest_shares(along: Array, pair_squares: Array, prior_left: Array) -> Array:
    """In each draw, the most that any pair's difference takes of its sum of squares.

    The first row is for the pair's own sum, and the second for the moderated one.
    """
    largest = np.zeros((2, DRAWS), np.float32)
    prior_left = np.maximum(prior_left, 1e-6).astype(np.float32)
    # The floor keeps rounding errors between identical configurations from counting.
    for rival, squares in enumerate(np.maximum(pair_squares, 1e-9).astype(np.float32)):
        for first in range(rival + 1, len(along), _CELLS_IN_CACHE):
            others = slice(first, first + _CELLS_IN_CACHE)
            projected, own = (
                np.square(along[others] - along[rival]),
                squares[others, None],
            )
            for row, divisor in zip(largest, (own, own + prior_left), strict=True):
                np.maximum(row, (projected / divisor).max(axis=0), out=row)
    return largest
