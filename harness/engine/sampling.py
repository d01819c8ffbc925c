"""One pass over a course's photos, for a sample of pixels whose size does not grow with them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from xxhash import xxh3_64_intdigest

from harness.core.image import Photo
from harness.data.dataset import Sample
from harness.engine.batch import load_unchanged
from harness.engine.workers import Workers
from harness.errors import exits_as_errors
from harness.jit.types import Array
from harness.methods.classes.drawing import draw_pixels, drawing_rates
from harness.methods.classes.features import Features
from harness.methods.classes.learning import EXAMPLES
from harness.study.course import Course

_FEWEST_PIXELS = 2000


class Drawn(NamedTuple):
    """Labelled pixels from many photos, shuffled."""

    photos: Array  # Which each is from.
    labels: Array
    rates: Array  # At which each class was drawn.
    colours: Photo  # One row.
    # By their keys, the (features, n) that colours alone do not give, or why they failed.
    measured: dict[str, Array | Exception]

    def planes(self, features: Features) -> Array:
        return planes_from(self.source_of(features), features)

    def source_of(self, features: Features) -> Array | Exception:
        """All that a worker needs for `planes_from`."""
        if features.need_no_neighbours:
            return self.colours.pixels
        return self.measured[features.key]


def planes_from(source: Array | Exception, features: Features) -> Array:
    if isinstance(source, Exception):
        raise source
    if features.need_no_neighbours:
        # On a photo of its own, since threads must not share one's work.
        return features.of_all(Photo(source)).T
    return source


class _FromPhoto(NamedTuple):
    labels: Array
    colours: Array
    measured: list[Array | Exception]


def draw_sample(course: Course, wanted: Sequence[Features], workers: Workers) -> Drawn:
    """It holds about twice `EXAMPLES` pixels for each rule. The workers must be started."""
    photos = np.unique(np.concatenate(course.teachers))
    class_pixels = course.class_pixels[photos].sum(axis=0)
    of_a_rule = np.mean([course.class_pixels[each].sum() for each in course.teachers])
    size = np.clip(2 * of_a_rule, _FEWEST_PIXELS, 2 * EXAMPLES)
    rates = drawing_rates(class_pixels, size * class_pixels.sum() / of_a_rule)
    whole = [each for each in wanted if not each.need_no_neighbours]
    parts = Parallel()(
        delayed(_draw_from)(
            workers.loader(course.items[photo]), course.keys[photo], rates, whole
        )
        for photo in photos
    )
    sizes = [len(part.labels) for part in parts]
    order = np.random.default_rng(0).permutation(sum(sizes))
    measured: dict[str, Array | Exception] = {}
    for place, features in enumerate(whole):
        own = [part.measured[place] for part in parts if len(part.labels)]
        errors = [each for each in own if isinstance(each, Exception)]
        measured[features.key] = (
            errors[0] if errors else np.hstack(own).take(order, axis=1)
        )
    return Drawn(
        np.repeat(photos, sizes)[order],
        np.concatenate([part.labels for part in parts])[order],
        rates,
        Photo(
            np.concatenate([part.colours for part in parts]).take(order, axis=0)[None]
        ),
        measured,
    )


def _draw_from(
    load: Callable[[], Sample], key: str, rates: Array, wanted: Sequence[Features]
) -> _FromPhoto:
    sample = load_unchanged(load, key)
    photo, true_classes = Photo(sample.pixels), sample.true_classes()
    # Seeded by the labels alone, so that a photo's file type has no effect.
    rng = np.random.default_rng(xxh3_64_intdigest(true_classes.data))
    places = draw_pixels(true_classes, rates, rng)
    if not len(places):
        return _FromPhoto(np.empty(0, np.uint8), np.empty((0, 3), np.float32), [])
    measured: list[Array | Exception] = []
    for features in wanted:
        try:
            with exits_as_errors():
                measured.append(features.at(photo, places))
        except Exception as error:  # A user's space fails its own cells, and no others.
            measured.append(error)
    colours = Photo(photo.pixels.reshape(-1, 3).take(places, axis=0)[None]).rgb[0]
    return _FromPhoto(true_classes.ravel()[places], colours, measured)
