"""One-to-one matching of found pixels with true ones.

There are as many pairs as possible, and near ones are preferred. The matching is greedy
first, and then takes augmenting paths. Found pixels are its sources, and true ones its
targets.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from harness.core.labels import order_by
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array
from harness.scores.berkeley.targets import (
    GAP,
    NEAREST,
    NOBODY,
    Targets,
    candidates,
    contains,
    entries,
    list_candidates,
    nearest,
    pixels_of,
    target_at,
    targets_of,
    toggle,
    unlisted_within_reach,
)

_SHORT = 2048  # Steps of a search. On a photo of BSDS500, nearly all are shorter.


class _Matching(NamedTuple):
    free: Array  # The set of targets that have no source.
    owner: Array  # Each target's source, unless it is free.
    partner: Array  # Each source's target, or NOBODY.


class Matcher:
    """One annotator's boundary, to be matched at many thresholds and by many trials.

    `found` holds flat indices of pixels, and each row of `spans` is where one
    threshold's begin and end in it. Those that get a partner are set in `matched`.
    """

    def __init__(self, truth: Array, radius: float) -> None:
        self.true_count = np.count_nonzero(truth)
        self._targets = targets_of(truth, radius)
        # Where each pixel's list of candidates starts. It is made when first needed.
        self._starts = unlisted_within_reach(self._targets, len(truth))
        self._lists = np.empty(0, np.uint32)
        self._used = 0

    def count_pairs(self, found: Array, spans: Array, matched: Array) -> Array:
        """Match, and give the number of pairs in each span."""
        pairs, _ = self._match(found, spans, matched)
        return pairs

    def missed(self, found: Array, spans: Array, matched: Array) -> Array:
        """Match, and give the true pixels that the last span missed."""
        _, free = self._match(found, spans, matched)
        return pixels_of(self._targets, free)

    def _match(self, found: Array, spans: Array, matched: Array) -> tuple[Array, Array]:
        self._lists, self._used = list_candidates(
            self._targets, found, self._starts, self._lists, self._used
        )
        return _match_spans(
            self._targets, self._lists, self._starts, found, spans, matched
        )


@kernel
def _match_spans(
    targets: Targets,
    lists: Array,
    starts: Array,
    found: Array,
    spans: Array,
    matched: Array,
) -> tuple[Array, Array]:
    """The number of pairs in each span, and the set of targets that the last missed."""
    begins, ends = spans[:, 0], spans[:, 1]
    longest = (ends - begins).max()
    pairs = np.zeros(len(spans), np.int64)
    free = targets.filled.copy()
    owner = np.empty(targets.rows.size, np.int32)
    partner = np.empty(longest, np.int32)
    place = np.empty(longest, np.uint64)  # Of each source, in `found`.
    list_of = np.empty(longest, np.uint32)  # Where each source's list starts.

    for t in range(len(spans)):
        if t > 0 and begins[t] == begins[t - 1] and ends[t] == ends[t - 1]:
            pairs[t] = pairs[t - 1]
            continue
        # The sources are the pixels that have a list. Writing first leaves no branch.
        sources = np.uint64(0)
        for i in range(np.uint64(begins[t]), np.uint64(ends[t])):
            start = starts[np.uint32(found[i])]
            place[sources] = i
            list_of[sources] = start
            partner[sources] = NOBODY
            sources += np.uint64(start >= 0)

        free = targets.filled.copy()
        matching = _Matching(free, owner, partner[:sources])
        _nearest_first(targets, lists, list_of[:sources], matching)
        _maximise(targets, lists, list_of, matching)

        count = 0
        for source in range(sources):
            has_partner = partner[source] >= 0
            matched[place[source]] |= has_partner
            count += has_partner
        pairs[t] = count
    return pairs, free


@kernel
def _nearest_first(
    targets: Targets, lists: Array, list_of: Array, matching: _Matching
) -> None:
    """Match greedily, in order of distance.

    Each source queues under the squared distance of the target that it wants, its
    nearest. If that is taken when its turn comes, it queues for the nearest free one.
    """
    free, owner, partner = matching
    # Each queue is a linked list.
    head = np.full(targets.farthest + 1, NOBODY, np.int32)
    following = np.empty(len(list_of), np.int32)
    wanted = np.empty(len(list_of), np.uint32)
    for i in range(len(list_of)):
        wanted[i] = lists[np.uint64(list_of[i] + NEAREST)]
        gap = lists[np.uint64(list_of[i] + GAP)]
        following[i] = head[gap]
        head[gap] = i

    for queue in range(len(head)):
        if head[queue] >= 0 and not free.any():
            return
        while head[queue] >= 0:
            source = np.uint32(head[queue])
            head[queue] = following[source]
            target = wanted[source]
            if contains(free, target):
                toggle(free, target)
                owner[target] = source
                partner[source] = target
            else:
                other, gap = nearest(targets, lists, list_of[source], free)
                if other >= 0:
                    wanted[source] = other
                    following[source] = head[gap]
                    head[gap] = source


@inline
def _maximise(
    targets: Targets, lists: Array, list_of: Array, matching: _Matching
) -> None:
    """Take augmenting paths until none is left.

    Trying the candidates backwards in every other round halves the number of rounds.
    """
    settled = False
    backwards = False
    while matching.free.any() and not settled:
        # Where sources compete, the nearest should win, as they would in a matching of
        # least total length.
        unmatched = np.flatnonzero(matching.partner < 0)
        gaps = lists[list_of[unmatched] + GAP]
        by_gap, _ = order_by(gaps, targets.farthest + 1)
        unseen = targets.filled.copy()
        sources = unmatched[by_gap]
        settled = _augment(lists, list_of, sources, unseen, matching, backwards)
        backwards = not backwards


@kernel
def _augment(
    lists: Array,
    list_of: Array,
    sources: Array,
    unseen: Array,
    matching: _Matching,
    backwards: bool,
) -> bool:
    """Search depth first from each source in turn, for a path to a free target.

    The targets that a failed search passed are on no later path, and stay closed. So do
    those of a long search, until the next round (Pothen and Fan 1990), so that no round
    costs much more than one look at each. The result is whether no path can be left.

    A search goes on through a source's first entry that has an unseen target, or
    through its last if `backwards`.
    """
    free, owner, partner = matching
    path = np.empty(len(owner) + 1, np.uint32)  # Sources.
    passed = np.empty(len(owner), np.uint32)  # Targets.
    settled = True
    for source in sources:
        path[0] = source
        depth = steps = 0
        end = NOBODY
        while depth >= 0 and end < 0:
            # Look for a free candidate to end at, or else a taken one to go on through.
            # As a helper this loop would count references, and take twice as long.
            onward = NOBODY
            for entry in entries(lists, list_of[path[np.uint64(depth)]]):
                word, lanes = candidates(lists, entry, unseen)
                if lanes & free[word]:
                    end = _lowest(word, lanes & free[word])
                    break
                preferred = (lanes != 0) & (backwards or onward < 0)
                onward = _lowest(word, lanes) if preferred else onward
            if end >= 0:
                toggle(free, end)
                _flip(path, depth, end, owner, partner)
            elif onward >= 0:
                toggle(unseen, onward)
                passed[np.uint64(steps)] = onward
                steps += 1
                depth += 1
                path[np.uint64(depth)] = owner[np.uint64(onward)]
            else:
                depth -= 1
        if end >= 0 and steps > _SHORT:
            settled = False
        elif end >= 0:
            for target in passed[:steps]:
                toggle(unseen, target)
    return settled


@inline
def _lowest(word: int, lanes: int) -> np.int64:
    """The target in the lowest of some lanes of a word."""
    return target_at(word, trailing_zeros(lanes))


@inline
def _flip(path: Array, depth: int, end: int, owner: Array, partner: Array) -> None:
    """From the far end, each source takes a target and hands back the one it had."""
    target = end
    for i in range(depth, -1, -1):
        source = path[np.uint64(i)]
        handed_back = partner[source]
        owner[target] = source
        partner[source] = target
        target = handed_back
