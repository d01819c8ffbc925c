"""Inputs and timers. The photos are from BSDS500 test, which no kernel was tuned on."""

import statistics
import time
import tracemalloc
from functools import cache

import numpy as np

from harness.data.downloads import stored
from harness.data.named import open_data

SIZES = {
    "64×64": (64, 64),
    "481×321": (321, 481),
    "1.2 MP": (960, 1250),
    "12 MP": (3000, 4000),
}


@cache
def samples(count=12):
    items = open_data(
        {"name": "bsds500", "split": "test", "limit": 3 * count}, 100, None, None
    ).items
    return [
        each for each in (item.load() for item in items) if each.pixels.shape[0] == 321
    ][:count]


def bsds(path):
    return stored("bsds500") / path


def tiled(arrays, shape):
    """A large picture with a real photo's detail: many photos side by side."""
    rows, columns = -(-shape[0] // 321), -(-shape[1] // 481)
    grid = [
        np.hstack([arrays[(y * columns + x) % len(arrays)] for x in range(columns)])
        for y in range(rows)
    ]
    return np.ascontiguousarray(np.vstack(grid)[: shape[0], : shape[1]])


def picture(content, shape):
    if content == "photo":
        return tiled([each.pixels for each in samples()], shape)
    if content == "noise":
        return np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    return np.full((*shape, 3), (200, 120, 40), np.uint8)


def labels(shape):
    return tiled([each.truths[0].labels for each in samples()], shape)


def once(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def side_by_side(*calls, seconds=0.3):
    """The median time of each call. They take turns, so that a busy machine slows all alike."""
    calls[0]()  # It may have to be compiled.
    first = [once(call) for call in calls]
    if max(first) > 2:
        return first
    times, deadline = [[] for _ in calls], time.perf_counter() + seconds
    while not times[0] or time.perf_counter() < deadline:
        for call, own, cold in zip(calls, times, first, strict=True):
            own += [once(call) for _ in range(5 if cold < 0.02 else 1)]
    return [statistics.median(own) for own in times]


def peak_bytes(call):
    """Of what NumPy and numba allocate."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
