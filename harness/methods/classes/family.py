"""The family of classifiers."""

from typing import Any

import numpy as np

from harness.core import pictures
from harness.core.classes import GROUND, TINTS, Classes
from harness.core.family import Family, TruthSummary, register_family
from harness.core.image import Photo
from harness.core.registry import ALGORITHMS, NONE
from harness.jit.types import Array
from harness.methods.classes.declaration import Classifier, Examples
from harness.methods.classes.otsu import otsu
from harness.methods.classes.prediction import find_classes

# In a larger photo a blur of one pixel gains little, and the forest would run twice.
_MOST_PIXELS_FOR_BLUR = 2_000_000


def everywhere(colours: Array, label: Array) -> Array:
    """The same class for every colour."""
    return np.full(len(colours), label, np.uint8)


def one_class(examples: Examples) -> dict[str, Array]:
    """Every pixel is the object or, of several classes, the commonest."""
    pixels = np.bincount(examples.labels) * examples.class_weights
    return {"label": np.array(1 if examples.classes == 2 else pixels.argmax())}


def usual_grid(truth: TruthSummary) -> list[dict[str, Any]]:
    if not truth.is_classes:
        return []
    plain = ["rgb", "hsv", "lab", "ycbcr"]
    fields = ["nrgb", "h1h2h3", "cmyk", "exg", "exgr", "hed"]
    blurs = [0, 1] if truth.most_pixels <= _MOST_PIXELS_FOR_BLUR else [0]
    return [
        {"algorithm": "threshold", "space": [*plain, "gray", "luv", *fields]},
        {"algorithm": "threshold", "space": plain, "box": True},
        {
            "algorithm": ["logistic", "gaussian", "histogram"],
            "space": ["rgb", "hsv", "lab"],
            "blur": [0, 1.5],
        },
        {"algorithm": "nearest", "distance": ["euclidean", "angle"]},
        {"algorithm": "nearest", "space": "lab"},
        {"algorithm": "forest", "space": ["rgb", "hsv", "lab"], "blur": blurs},
    ]


def overlay(photo: Photo, classes: Array) -> Array:
    """The photo, faded, with each class but the ground in its tint."""
    small, picture = pictures.shrink(classes), pictures.photo_picture(photo)
    tints = np.array([*TINTS.values()], np.uint8)[(small - 1) % len(TINTS)]
    faded = picture // 2 + 127
    return np.where((small == GROUND)[..., None], faded, picture // 4 + tints // 4 * 3)


def truth_picture(photo: Photo, classes: Array | None, edges: Array) -> Array:
    assert classes is not None
    return overlay(photo, classes)


def key_of(classes: Classes) -> str:
    tints = [*TINTS] * len(classes)
    pairs = zip(classes.names[1:], tints, strict=False)
    return ", ".join(f"{name} in {tint}" for name, tint in pairs)


register_family(
    Family(
        name="classes",
        output="classes",
        pipeline=find_classes,
        ranked_by=("iou",),
        usual_grid=usual_grid,
        baselines=(
            ALGORITHMS[otsu.__name__],
            Classifier(
                one_class,
                "one_class",
                finds="classes",
                space=NONE,
                distance=NONE,
                evidence=everywhere,
            ),
        ),
        advice="Colour may not tell these classes apart, or the labels may not mean the "
        "same in every photo. Try algorithm=forest 'space=glob(*)', or label more photos.",
        picture=overlay,
        overlay=overlay,
        truth_picture=truth_picture,
        needs_classes=True,
        key=key_of,
    )
)
