"""The colorimetric thesis's ways of joining texture and colour: in turn, or at once."""

from functools import partial
from typing import Annotated, Any, Literal

import numpy as np

from harness.core.borders import both_sides
from harness.core.image import ColourImage
from harness.core.labels import label_means
from harness.core.parameters import Between, Natural, NonNegative, Share, parameters_of
from harness.core.registry import algorithm
from harness.jit.types import Array
from harness.methods.regions.clustering import Classes
from harness.methods.regions.feature_grouping import conditioned, group
from harness.methods.regions.hybrid import hybrid_kmeans
from harness.methods.regions.merging import merge_similar
from harness.methods.texture.features import (
    BESIDE_COLOUR,
    FEATURES,
    Enhancement,
    Feature,
    Side,
    Step,
    measure,
)
from harness.methods.texture.gabor import MASK, Bank, MaskSize
from harness.methods.texture.kasinski import TAU
from harness.methods.texture.windows import sampled, spread_out, window_means

Blur = Annotated[float, Between(0, 100)]


def _group_then_merge(
    image: ColourImage,
    features: Array,
    step: Step = 4,
    blur: Blur = 4.0,
    threshold: NonNegative = 0.1,
    k: Classes | None = None,
    merge: NonNegative = 0.3,
    min_size: Natural = 200,  # The pipeline applies it. It is here for its default.
    seed: int = 0,
) -> Array:
    groups = group(conditioned(features, step, blur), threshold, k, seed)
    labels = spread_out(groups, image.shape, step)
    return merge_similar(image, labels, merge) if merge else labels


def _features(
    feature: str, image: ColourImage, /, step: int = 4, **settings: Any
) -> Array:
    """Computed once for a photo, whatever the space. Other settings are passed over."""
    own = ("enhance", *parameters_of(FEATURES[feature]))
    options = {name: value for name, value in settings.items() if name in own}
    key = (feature, step, image.smooth, *options.items())
    # Dense maps are large, so they share one slot.
    slot = key if step > 2 else "dense features"
    return image.photo.shared.get(
        slot,
        key,
        lambda: measure(
            image.photo.smoothed(image.smooth), feature, step=step, **options
        ),
    )


def _texture_first(function: Any) -> Any:
    """Register a segmenter that is named for the feature that it groups by."""
    return algorithm(
        function,
        finds="regions",
        passes_on_to=_group_then_merge,
        features=partial(_features, function.__name__),
    )


@_texture_first
def gabor(
    image: ColourImage,
    bank: Bank = "small",
    enhance: Enhancement = "sobel",
    mask_size: MaskSize = MASK,
    **grouping: Any,
) -> Array:
    """Group by the magnitudes of 4 or 16 Gabor filters, then merge by colour."""
    options = {"bank": bank, "enhance": enhance, "mask_size": mask_size}
    features = _features("gabor", image, grouping["step"], **options)
    return _group_then_merge(image, features, **grouping)


@_texture_first
def fractal(
    image: ColourImage,
    kind: Literal["capacity", "information", "correlation", "hurst"] = "information",
    window: Side = 16,
    enhance: Enhancement = "kasinski",
    threshold: NonNegative = 0.02,  # A single feature chains more readily than many.
    **grouping: Any,
) -> Array:
    """Group by local fractal dimension, then merge by colour."""
    features = _features(
        "fractal", image, grouping["step"], kind=kind, window=window, enhance=enhance
    )
    return _group_then_merge(image, features, threshold=threshold, **grouping)


@_texture_first
def glcm(
    image: ColourImage,
    window: Side = 16,
    levels: Annotated[int, Between(2, 64)] = 8,
    lag: Annotated[int, Between(1, 8)] = 1,
    enhance: Enhancement = "none",
    **grouping: Any,
) -> Array:
    """Group by features of grey-level co-occurrence, then merge by colour."""
    options = {"window": window, "levels": levels, "lag": lag, "enhance": enhance}
    features = _features("glcm", image, grouping["step"], **options)
    return _group_then_merge(image, features, **grouping)


@_texture_first
def edge_histogram(
    image: ColourImage,
    window: Side = 16,
    tau: Share = TAU,
    enhance: Enhancement = "none",
    **grouping: Any,
) -> Array:
    """Group by local histograms of Kasinski's edge types, then merge by colour."""
    options = {"window": window, "tau": tau, "enhance": enhance}
    features = _features("edge_histogram", image, grouping["step"], **options)
    return _group_then_merge(image, features, **grouping)


def _texture_of_classes(
    image: ColourImage, classes: Array, feature: str, step: int
) -> Array:
    """The features of the cluster picture, in which each class has its mean colour."""
    means = label_means(classes, image.photo.planes).astype(np.float32)
    return measure(means.T[:, classes], feature, step=step, **BESIDE_COLOUR[feature])


def _colour_texture_features(
    image: ColourImage, k: int, feature: str, step: int, seed: int, **_: Any
) -> Array:
    classes = hybrid_kmeans(image, k, "mean", seed)
    return _texture_of_classes(image, classes, feature, step)


@algorithm(finds="regions", features=_colour_texture_features)
def colour_texture(
    image: ColourImage,
    k: Classes = 8,
    feature: Feature = "gabor",
    textures: Classes = 4,
    busy: Share = 0.35,
    step: Step = 4,
    blur: Blur = 8.0,
    merge: NonNegative = 0.0,
    min_size: Natural = 200,
    seed: int = 0,
) -> Array:
    """Cluster by colour, and regroup by texture where over a share `busy` is borders."""
    classes = hybrid_kmeans(image, k, "mean", seed)
    features = _texture_of_classes(image, classes, feature, step)
    kinds = group(conditioned(features, step, blur), 0, textures, seed)
    is_textured = window_means(both_sides(classes), 24) > busy
    labels = np.where(is_textured, k + spread_out(kinds, image.shape, step), classes)
    return merge_similar(image, labels, merge) if merge else labels


def _joint_features(image: ColourImage, feature: str, step: int, **_: Any) -> Array:
    return _features(feature, image, step, **BESIDE_COLOUR[feature])


@algorithm(finds="regions", distance="euclidean", features=_joint_features)
def joint(
    image: ColourImage,
    k: Classes = 8,
    feature: Feature = "edge_histogram",
    weight: Share = 0.5,
    step: Step = 4,
    blur: Blur = 8.0,
    merge: NonNegative = 0.0,
    min_size: Natural = 200,
    seed: int = 0,
) -> Array:
    """Cluster local mean colour and texture features together; `weight` is texture's share."""
    texture = conditioned(_joint_features(image, feature, step), step, blur)
    local_means = image.blurred(max(blur, step) / 2).planes[: image.channels]
    colour = conditioned(sampled(local_means, step), step, 0, alike=True)
    both = np.concatenate([weight * texture, (1 - weight) * colour])
    labels = spread_out(group(both, 0, k, seed), image.shape, step)
    return merge_similar(image, labels, merge) if merge else labels
