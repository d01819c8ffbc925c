import numpy as np
import pytest
from numpy.testing import assert_array_equal

import harness

PLAIN = {"shading": 0, "shadows": 0, "highlights": 0, "blur": 0, "noise": 0}


def spread(scene, space):
    """How far pixels lie from their region's median colour, at the 99.5th percentile."""
    colours, labels = harness.convert(scene.pixels, space), scene.truths[0].labels
    unclipped = scene.pixels.max(axis=2) < 255
    regions = [
        colours[unclipped & (labels == label)] for label in np.unique(labels[unclipped])
    ]
    return np.percentile(
        np.concatenate(
            [abs(each - np.median(each, axis=0)).max(axis=1) for each in regions]
        ),
        99.5,
    )


def test_with_no_effects_each_region_is_one_colour():
    assert spread(harness.staged_scene(3, **PLAIN), "rgb") == 0


@pytest.mark.parametrize(
    ("effect", "invariant"),
    [("shading", "nrgb"), ("shadows", "nrgb"), ("highlights", "h1h2h3")],
)
def test_scenes_follow_the_dichromatic_model(effect, invariant):
    scene = harness.staged_scene(
        3, **PLAIN | {effect: 0.7}, dark=0, same_hue=0, linear=True
    )
    assert spread(scene, invariant) < 0.02 < 0.08 < spread(scene, "rgb")


@pytest.mark.parametrize(
    "effect", ["shading", "shadows", "highlights", "dark", "same_hue", "blur", "noise"]
)
def test_an_effect_changes_the_photo_and_not_its_truth(effect):
    off, on = (harness.staged_scene(5, **{effect: amount}) for amount in (0, 0.9))
    assert (off.pixels != on.pixels).any()
    assert_array_equal(off.truths[0].labels, on.truths[0].labels)
    assert_array_equal(on.pixels, harness.staged_scene(5, **{effect: 0.9}).pixels)
