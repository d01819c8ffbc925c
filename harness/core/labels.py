"""Label maps: numbering them, splitting them into segments, and summing over them."""

import numpy as np

from harness.jit.buffers import empty, full
from harness.jit.compiler import inline, kernel
from harness.jit.types import Array


def number_labels(values: Array, valid: Array | None = None) -> tuple[Array, int]:
    """The labels renumbered from 0 in their order, and how many there are.

    Pixels that are not valid become 0.
    """
    labels, names = labels_and_values(values, valid)
    return labels, len(names)


def labels_and_values(values: Array, valid: Array | None = None) -> tuple[Array, Array]:
    """The labels of `number_labels`, and the value that each stands for."""
    if valid is not None:
        lowest = values[valid].min() if valid.any() else 0
        values = np.where(valid, values, lowest)
    # Sort runs, not pixels.
    flat = values.ravel()
    run_starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    run_lengths = np.diff(run_starts, append=values.size)
    names, run_labels = _distinct(flat[run_starts])
    labels = np.repeat(run_labels.astype(np.int32), run_lengths)
    return labels.reshape(values.shape), names


def _distinct(values: Array) -> tuple[Array, Array]:
    """As np.unique with its inverse. Counting is quicker for an image's 8 or 16 bits."""
    if values.dtype not in (np.uint8, np.uint16):
        return np.unique(values, return_inverse=True)
    is_used = np.bincount(values) > 0
    places = np.cumsum(is_used) - 1
    return np.flatnonzero(is_used).astype(values.dtype), places.take(values)


def is_binary(values: Array) -> bool:
    """Whether all values are 0 or one other."""
    if values.dtype == bool:
        return True
    highest = values.max(initial=0)
    return bool(((values == 0) | (values == highest)).all())


def is_whole(values: Array) -> bool:
    """Whether all values are whole numbers, of whatever type."""
    kind = values.dtype.kind
    return kind in "bui" or (kind == "f" and bool((values % 1 == 0).all()))


def as_labels(values: Array) -> Array:
    """Any whole-number labels as int32 from 0, small enough to index a table.

    Some numbers may be unused.
    """
    if not is_whole(values):
        raise ValueError(
            f"Expected whole-number labels, not {values.dtype} values "
            "with fractions or NaN."
        )
    if values.min() >= 0 and values.max() < values.size:
        return np.require(values, np.int32, ("C", "W"))
    labels, _ = number_labels(values)
    return labels


@inline
def four_neighbours(p: int, width: int, size: int) -> tuple[int, int, int, int]:
    """The flat indices around pixel p. A neighbour beyond the border is p itself."""
    x = np.uint32(p) % np.uint32(width)
    above = p - width if p >= width else p
    left = p - 1 if x else p
    right = p + 1 if x + 1 < width else p
    below = p + width if p + width < size else p
    return above, left, right, below


@inline
def singletons(count: int) -> Array:
    """Union-find's parents, before any are joined."""
    parent = empty(count, np.int32)
    for i in range(count):
        parent[i] = i
    return parent


@inline
def root(parent: Array, i: int) -> int:
    """Union-find's find, with path halving."""
    up = parent[np.uint32(i)]
    while parent[np.uint32(up)] != up:
        grandparent = parent[np.uint32(up)]
        parent[np.uint32(i)] = grandparent
        i = grandparent
        up = parent[np.uint32(i)]
    return up


@inline
def join(parent: Array, i: int, j: int) -> None:
    """Union-find's union. The lower index becomes the root, as `flatten` needs."""
    i, j = root(parent, i), root(parent, j)
    parent[np.uint32(max(i, j))] = min(i, j)


@inline
def flatten(parent: Array) -> int:
    """Replace each entry by its set's number, and return the count of sets.

    Sets are numbered in order of first appearance.
    """
    count = 0
    for i in range(len(parent)):
        up = parent[i]
        parent[i] = count  # A root reads this back, and no branch is needed.
        parent[i] = parent[np.uint32(up)]
        count += up == i
    return count


@kernel
def components(labels: Array) -> tuple[Array, int]:
    """The 4-connected segments of one label each, in raster order, and their count.

    Each run of one label in a row starts as a set, and is joined to those above it.
    """
    height, width = labels.shape
    out = empty((height, width), np.int32)
    parent = empty(labels.size + 1, np.int32)
    meets = np.empty(width, np.bool_)
    contacts = np.empty(width + 1, np.uint32)
    runs = 0
    for y in range(height):
        first_run = runs
        runs = _number_runs(labels[y], first_run, out[y])
        for run in range(np.uint64(first_run), np.uint64(runs)):
            parent[run] = run
        if y > 0:
            count = _list_contacts(labels[y], labels[y - 1], meets, contacts)
            for x in contacts[:count]:
                join(parent, out[y - 1, x], out[y, x])
    segments = flatten(parent[:runs])
    relabel(out.ravel(), parent)
    return out, segments


@inline
def _number_runs(row: Array, first_run: int, out: Array) -> int:
    """Give each pixel of a row its run's number, and return the next free number."""
    run = first_run
    out[0] = run
    for x in range(len(row) - 1):
        run += row[x + 1] != row[x]
        out[x + 1] = run
    return run + 1


@inline
def _list_contacts(row: Array, above: Array, meets: Array, out: Array) -> np.uint64:
    """List the columns where a run first lies under a run of its own label.

    Returns their count. There are no branches, which short runs would mispredict.
    """
    meets[0] = row[0] == above[0]
    for x in range(len(row) - 1):
        either_starts = (row[x + 1] != row[x]) | (above[x + 1] != above[x])
        meets[x + 1] = (row[x + 1] == above[x + 1]) & either_starts
    count = np.uint64(0)
    for x in range(len(row)):
        out[count] = x
        count += np.uint64(meets[x])
    return count


@kernel
def relabel(flat: Array, table: Array) -> None:
    """Replace each label by its entry in the table."""
    for i in range(len(flat)):
        flat[i] = table[np.uint32(flat[i])]


@kernel
def label_sums(labels: Array, count: int, planes: Array) -> Array:
    """(count, 4): for each label, the sums of three planes and then its area."""
    sums = full((count, 4), 0, np.float64)
    flat = labels.ravel()
    values = planes.reshape(3, -1)
    for i in range(len(flat)):
        label = np.uint32(flat[i])
        for c in range(3):
            sums[label, c] += values[c, i]
        sums[label, 3] += 1
    return sums


def label_means(labels: Array, planes: Array) -> Array:
    """(labels, 3): the mean of three planes over each label, or 0 if it is unused."""
    sums = label_sums(labels, int(labels.max()) + 1, planes)
    totals, areas = sums[:, :3], sums[:, 3:]
    return totals / np.maximum(areas, 1)


@kernel
def order_by(keys: Array, size: int) -> tuple[Array, Array]:
    """A stable counting sort of whole numbers below `size`.

    Returns the order, and where each key starts in it.
    """
    # Counts are stored two places up, so their running sum has each key's start one
    # place up. Filling the order advances that to its end, the next key's start.
    starts = np.zeros(size + 2, np.int64)
    for key in keys:
        starts[key + 2] += 1
    for k in range(2, size + 2):
        starts[k] += starts[k - 1]
    order = empty(len(keys), np.int32)
    for i in range(len(keys)):
        order[starts[keys[i] + 1]] = i
        starts[keys[i] + 1] += 1
    return order, starts[:-1]
