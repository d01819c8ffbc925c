"""Each channel's histograms by class, in order of how well it parts the classes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from harness.core.classes import Classes
from harness.engine.sampling import Drawn
from harness.jit.types import Array
from harness.methods.classes.features import Features
from harness.scores.charts import Chart, Series, Sheet

_BINS = 60
_MOST_DRAWN = 36


class _Channel(NamedTuple):
    space: str
    name: str
    middles: Array
    pixels: Array  # (classes, bins)
    separation: float


def channel_evidence(
    spaces: Sequence[Features], drawn: Drawn, classes: Classes
) -> list[Chart | Sheet]:
    channels = [each for space in spaces for each in _channels(space, drawn, classes)]
    channels.sort(key=lambda channel: -channel.separation)
    about = (
        "Its separation is the IoU that its values alone can reach on the labelled pixels"
        + (
            "."
            if classes.has_object
            else ", for each class against the rest, averaged."
        )
    )
    series = [
        Series(
            name,
            channel.middles.round(5),
            (pixels / pixels.max(initial=1e-9)).round(3),
            style="area",
            panel=f"{channel.name} of {channel.space}: {channel.separation:.3f}",
        )
        for channel in channels[:_MOST_DRAWN]
        for name, pixels in zip(classes.names, channel.pixels, strict=True)
    ]
    chart = Chart(
        "channels",
        "Which channel parts the classes?",
        series,
        caption=f"Each channel's histograms, the best first, each class at full height. {about}",
    )
    if len(channels) <= _MOST_DRAWN:
        return [chart]
    columns = {
        "channel": [channel.name for channel in channels],
        "space": [channel.space for channel in channels],
        "separation": [channel.separation for channel in channels],
    }
    return [chart, Sheet("channels", "All channels", about, columns)]


def _channels(features: Features, drawn: Drawn, classes: Classes) -> Iterator[_Channel]:
    space = features.space.method
    planes = drawn.planes(features)
    for index, (name, values) in enumerate(
        zip(space.channel_names(len(planes)), planes, strict=True)
    ):
        if space.hue and index == 0:
            values, edges = values * (360 / math.tau), np.linspace(0, 360, _BINS + 1)
        else:
            edges = _edges(values)
        bins = ((values - edges[0]) / (edges[1] - edges[0])).clip(0, len(edges) - 2)
        cells = drawn.labels * np.int32(len(edges) - 1) + bins.astype(np.int32)
        counts = np.bincount(cells, minlength=len(classes) * (len(edges) - 1))
        pixels = counts.reshape(len(classes), -1) / drawn.rates[:, None]
        middles = (edges[1:] + edges[:-1]) / 2
        yield _Channel(space.name, name, middles, pixels, _separation(pixels, classes))


def _edges(values: Array) -> Array:
    """Where values come in even steps, as levels do, each bin holds as many as any other."""
    some = np.sort(values[:4096]).astype(float)
    outliers = len(some) // 500
    low, high = some[outliers], some[-1 - outliers]
    gaps = np.diff(some)
    gaps = gaps[gaps > 1e-4 * (high - low)]
    if high == low or not len(gaps):
        return low + np.array([-1.5, -0.5, 0.5, 1.5])
    step = float(np.median(gaps))
    width = step * math.ceil((high - low) / _BINS / step)
    return (
        low - step / 2 + width * np.arange(math.ceil((high - low + step) / width) + 1)
    )


def _separation(pixels: Array, classes: Classes) -> float:
    """The best set of bins for a class is those that it holds the largest shares of."""
    totals, best = pixels.sum(axis=0), []
    for own in pixels[classes.scored & pixels.any(axis=1)]:
        purest_first = np.argsort(-own / np.maximum(totals, 1e-9))
        right, found = own[purest_first].cumsum(), totals[purest_first].cumsum()
        best.append((right / (own.sum() + found - right)).max())
    return float(np.mean(best))
