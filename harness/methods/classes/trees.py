"""Gradient boosting (Friedman 2001) of oblivious trees, each of which votes for all classes.

An oblivious tree asks all pixels the same question at each level. So a leaf's number is its
answers as bits, and many pixels go down a tree at once.
"""

from typing import NamedTuple

import numpy as np

from harness.jit.compiler import inline, kernel
from harness.jit.types import Array

_BINS = 32
_ROWS_FOR_CUTS = 4096
_ROWS_FOR_QUESTIONS = 4096
_FEATURES_A_LEVEL = 6
_TREES_A_DRAW = 8  # So many trees choose their questions on the same rows.
_RIDGE = 5.0
_BLOCK = 512
# Votes have 16 bits, so that one 64-bit addition serves four classes.
_CLASSES_A_WORD, _MOST_VOTES = 4, 65535


class Trees(NamedTuple):
    asked: Array  # (trees, depth): the feature that each level asks about.
    cuts: Array  # (trees, depth): the answer is yes above this.
    votes: Array  # (trees, leaves, classes) of uint16.
    vote_size: Array  # What one vote adds to a log-likelihood.


def grow_trees(
    features: Array,
    labels: Array,
    trees: int,
    depth: int,
    rate: float,
    rng: np.random.Generator,
) -> Trees:
    """Fit (features, n) planes to labels from 0, by Newton's steps on the softmax loss."""
    cuts = _quantiles(features)
    bins = _binned(features, cuts)
    classes = int(labels.max()) + 1
    truth = (labels == np.arange(classes)[:, None]).astype(np.float32)
    scores = np.zeros_like(truth)
    asked = np.empty((trees, depth), np.int64)
    cut_bins = np.empty((trees, depth), np.int64)
    leaves = np.empty((trees, classes, 2**depth), np.float32)
    for tree in range(trees):
        chances = softmax(scores)
        errors = truth - chances
        if tree % _TREES_A_DRAW == 0:
            rows, row_weights = _hard_rows(errors, rng)
            drawn_bins = bins.take(rows, axis=1)
        candidates = rng.random((depth, len(bins))).argsort()[:, :_FEATURES_A_LEVEL]
        moments = _moments(errors, chances, rows, row_weights)
        _choose_questions(drawn_bins, moments, candidates, asked[tree], cut_bins[tree])
        _add_tree(
            bins,
            asked[tree],
            cut_bins[tree],
            errors,
            chances,
            rate,
            leaves[tree],
            scores,
        )
    return Trees(asked, cuts[asked, cut_bins], *_as_votes(leaves))


def softmax(scores: Array) -> Array:
    """The chances of (classes, n) log-likelihoods."""
    likelihoods = np.exp(np.maximum(scores - scores.max(axis=0), -60))
    likelihoods /= likelihoods.sum(axis=0)
    return likelihoods


def _quantiles(features: Array) -> Array:
    """Cuts that lie between values, so that rounding moves no pixel across one."""
    some = np.sort(features[:, :_ROWS_FOR_CUTS], axis=1)
    places = np.arange(1, _BINS) * some.shape[1] // _BINS
    cuts = np.empty((len(some), _BINS - 1), np.float32)
    for values, own_cuts in zip(some, cuts, strict=True):
        below = values[places]
        above = values.take(np.searchsorted(values, below, "right"), mode="clip")
        own_cuts[:] = (below + above) / 2
    return cuts


@kernel
def _binned(features: Array, cuts: Array) -> Array:
    bins = np.zeros(features.shape, np.uint8)
    for feature in range(len(features)):
        for cut in cuts[feature]:
            for i in range(features.shape[1]):
                bins[feature, i] += features[feature, i] > cut
    return bins


def _hard_rows(errors: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rows drawn by the size of their errors, and the weights that undo that bias."""
    sizes = abs(errors).sum(axis=0, dtype=np.float64)
    sizes += 0.1 * sizes.mean() + 1e-12
    chances = np.minimum(sizes * (_ROWS_FOR_QUESTIONS / sizes.sum()), 1)
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    return rows, (1 / chances[rows]).astype(np.float32)


@kernel
def _moments(errors: Array, chances: Array, rows: Array, weights: Array) -> Array:
    """For each row, its error in each class and then the loss's mean curvature."""
    classes = len(errors)
    moments = np.zeros((len(rows), classes + 1), np.float32)
    for i, row in enumerate(rows):
        for label in range(classes):
            chance = chances[label, row]
            moments[i, label] = weights[i] * errors[label, row]
            moments[i, classes] += weights[i] * chance * (1 - chance) / classes
    return moments


@kernel
def _choose_questions(
    bins: Array, moments: Array, candidates: Array, asked: Array, cut_bins: Array
) -> None:
    """At each level, the feature and cut that lower the loss most over all its nodes."""
    rows, size = moments.shape
    nodes = np.zeros(rows, np.uint32)
    for level in range(len(asked)):
        sums = np.empty((size, 2**level, _BINS), np.float32)
        flat = sums.reshape(size, -1)
        best = -1.0
        for feature in candidates[level]:
            sums.fill(0)
            for i in range(rows):
                place = np.uint32(nodes[i] * _BINS + bins[feature, i])
                for moment in range(size):
                    flat[moment, place] += moments[i, moment]
            gains = _gains(sums)
            if gains.max() > best:
                best = gains.max()
                asked[level], cut_bins[level] = feature, gains.argmax()
        for i in range(rows):
            nodes[i] = 2 * nodes[i] + (bins[asked[level], i] > cut_bins[level])


@inline
def _gains(sums: Array) -> Array:
    """For each cut, Σ error² / curvature over both sides of every node."""
    size, nodes, _ = sums.shape
    gains = np.zeros(_BINS - 1, np.float32)
    left, right = np.empty(_BINS, np.float32), np.empty(_BINS, np.float32)
    for node in range(nodes):
        for moment in range(size):
            for cut in range(1, _BINS):
                sums[moment, node, cut] += sums[moment, node, cut - 1]
        for cut in range(_BINS):
            curvature = sums[size - 1, node, cut]
            rest = sums[size - 1, node, _BINS - 1] - curvature
            left[cut] = np.float32(1) / (curvature + np.float32(_RIDGE))
            right[cut] = np.float32(1) / (rest + np.float32(_RIDGE))
        for label in range(size - 1):
            total = sums[label, node, _BINS - 1]
            for cut in range(_BINS - 1):
                error = sums[label, node, cut]
                gains[cut] += error**2 * left[cut] + (total - error) ** 2 * right[cut]
    return gains


@kernel
def _add_tree(
    bins: Array,
    asked: Array,
    cut_bins: Array,
    errors: Array,
    chances: Array,
    rate: float,
    leaves: Array,
    scores: Array,
) -> None:
    """Set the leaves from all rows, and add them to the rows' scores."""
    classes, rows = scores.shape
    leaf_of = np.zeros(rows, np.uint8)
    for level in range(len(asked)):
        answers, cut = bins[asked[level]], np.uint8(cut_bins[level])
        for i in range(rows):
            leaf_of[i] = 2 * leaf_of[i] + (answers[i] > cut)
    for label in range(classes):
        error = np.zeros(leaves.shape[1], np.float32)
        curvature = np.full(leaves.shape[1], _RIDGE, np.float32)
        for i in range(rows):
            chance = chances[label, i]
            error[leaf_of[i]] += errors[label, i]
            curvature[leaf_of[i]] += chance - chance * chance
        for leaf in range(len(error)):
            # Newton's step overshoots where a leaf is sure and wrong.
            leaves[label, leaf] = rate * min(max(error[leaf] / curvature[leaf], -4), 4)
        for i in range(rows):
            scores[label, i] += leaves[label, leaf_of[i]]


def _as_votes(leaves: Array) -> tuple[Array, Array]:
    """What all classes share in a leaf has no effect, so its least is made 0."""
    above_least = leaves - leaves.min(axis=1, keepdims=True)
    most = float(above_least.max(axis=(1, 2)).sum()) or 1
    vote_size = np.float32(most / (_MOST_VOTES - len(leaves)))
    votes = np.rint(above_least / vote_size).astype(np.uint16)
    return np.ascontiguousarray(votes.transpose(0, 2, 1)), np.array(vote_size)


def count_votes(features: Array, asked: Array, cuts: Array, votes: Array) -> Array:
    """The (n, classes) votes of all trees for (n, features)."""
    trees, leaves, classes = votes.shape
    # The kernel does not check its indices.
    if not (asked.shape == cuts.shape == (trees, leaves.bit_length() - 1)):
        raise ValueError("the trees' arrays have inconsistent shapes")
    words = -(-classes // _CLASSES_A_WORD)
    padded = np.zeros((trees, leaves, words * _CLASSES_A_WORD), np.uint16)
    padded[..., :classes] = votes
    packed = np.ascontiguousarray(padded.view(np.uint64).transpose(0, 2, 1))
    totals = np.empty((len(features), words), np.uint64)
    _descend(np.ascontiguousarray(features.T), asked, cuts, packed, totals)
    return totals.view(np.uint16)[:, :classes]


@kernel
def _descend(
    features: Array, asked: Array, cuts: Array, packed: Array, totals: Array
) -> None:
    trees, words, _ = packed.shape
    leaf_of = np.empty(_BLOCK, np.uint32)
    sums = np.empty((words, _BLOCK), np.uint64)
    for first in range(0, len(totals), _BLOCK):
        start, count = np.uint64(first), np.uint64(min(_BLOCK, len(totals) - first))
        sums.fill(0)
        for tree in range(trees):
            leaf_of.fill(0)
            for level in range(asked.shape[1]):
                feature, cut = asked[tree, level], cuts[tree, level]
                for i in range(count):
                    leaf_of[i] = 2 * leaf_of[i] + (features[feature, start + i] > cut)
            for word in range(words):
                for i in range(count):
                    sums[word, i] += packed[tree, word, leaf_of[i]]
        for i in range(count):
            for word in range(words):
                totals[start + i, word] = sums[word, i]
