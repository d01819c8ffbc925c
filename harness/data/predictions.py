"""Other programs' predictions: strength maps, hierarchies, masks and label maps."""

from pathlib import Path
from typing import Literal

import numpy as np

from harness.core.family import Prediction
from harness.core.labels import (
    as_labels,
    is_binary,
    is_whole,
    number_labels,
)
from harness.data.containers import Stored, read_stored
from harness.data.dataset import SavedMaps
from harness.data.label_maps import (
    Shape,
    check_shape,
    colour_code,
    is_colour,
    joined,
    off_ground,
    planes_of,
)
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.symptoms import as_strength

Kind = Literal["strength", "labels", "mask"]

_IN_COLOUR = (
    "its channels differ, as in a colour JPEG or through a colour map, so it is no "
    "strength map. Save it as one grey channel."
)


def read_maps(path: Path, shape: Shape, megapixels: float) -> SavedMaps:
    """The file's maps: each of the truth's shape, or one of a ucm2's."""
    stored = read_stored(path, megapixels, ("ucm2", "segs"))
    if not stored.maps:
        raise UsageError("it holds no map, or holds Berkeley's groundTruth.")
    values = _as_shown(stored)
    planes = stored.maps if len(stored.maps) > 1 else planes_of(values, shape)
    is_ucm2 = len(planes) == 1 and planes[0].shape == tuple(2 * n + 1 for n in shape)
    if not is_ucm2:
        for plane in planes:
            check_shape(plane, shape, "truth")
    if len(planes) == 1:
        indices = None if stored.palette is None else stored.maps[0]
        return SavedMaps(
            planes, is_lossy=stored.is_lossy, codes=indices, palette=stored.palette
        )
    if len(planes) == 3 and all(np.array_equal(planes[0], each) for each in planes):
        return SavedMaps(planes[:1], is_lossy=stored.is_lossy)
    if len(stored.maps) == 1 and is_colour(values, planes) and values.max() > 1:
        return _from_colours(colour_code(*planes), stored.is_lossy)
    return _from_planes(planes)


def _as_shown(stored: Stored) -> Array:
    values, palette, alpha = stored.maps[0], stored.palette, stored.alpha
    if palette is not None:
        used = palette[np.unique(values)]
        is_grey = (used == used[:, :1]).all()
        if is_grey and len(np.unique(used[:, 0])) == len(used):
            values = palette[values, 0]  # An optimiser's way to store greys.
    if alpha is None:
        return values
    shown = values[alpha > 0]
    if (shown == shown[:1]).all():  # One ink, so the map is in the alpha channel.
        return alpha
    return values * (alpha > 0).reshape(alpha.shape + (1,) * (values.ndim - 2))


def _from_colours(codes: Array, is_lossy: bool) -> SavedMaps:
    labels, count = number_labels(codes)
    if count <= 2:  # Whatever the ink, it marks what is not ground.
        return SavedMaps([off_ground(labels)], codes=codes)
    return SavedMaps([labels], is_colour=True, is_lossy=is_lossy, codes=codes)


def _from_planes(planes: list[Array]) -> SavedMaps:
    """A plane for each class, or else several segmentations."""
    if all(map(is_binary, planes)):
        labels = joined([plane != 0 for plane in planes])
        if labels is not None:
            note = "a mask for each class, read as one map"
            if not labels.all():
                return SavedMaps([labels], note=note, planes=len(planes) + 1)
            return SavedMaps([labels], note=note, codes=labels - 1, planes=len(planes))
    are_whole = all(map(is_whole, planes))
    total = np.sum(planes, axis=0, dtype=np.float32)
    scales = (255, 65535) if are_whole else (1,)
    if not any(np.allclose(total, scale, rtol=0.03) for scale in scales):
        if are_whole:
            return SavedMaps(planes)
        raise UsageError(
            f"it holds {len(planes)} maps of fractions, which do not sum to 1 as class "
            "probabilities do. Apply a softmax to logits, or save one map."
        )
    # Its second plane may be an object's probability, or an edge's.
    if len(planes) == 2:
        return SavedMaps(
            planes[1:], note="two probabilities, of which the second is read"
        )
    likeliest = np.argmax(planes, axis=0).astype(np.int32)
    note = "class probabilities, read as the likeliest class"
    return SavedMaps([likeliest], note=note, planes=len(planes))


def as_prediction(
    saved: SavedMaps, shape: Shape, kind: Kind, invert: bool = False
) -> Prediction:
    maps = saved.maps
    try:
        if kind == "labels":
            check_shape(maps[0], shape, "truth")
            stack = tuple(as_labels(each) for each in maps)
            return Prediction(
                "regions", stack[0], stack=stack if len(stack) > 1 else ()
            )
        if len(maps) > 1:
            raise ValueError(f"it holds {len(maps)} maps, and this kind must hold one.")
        if saved.is_colour:
            raise ValueError(_IN_COLOUR)
        strength = 1 - as_strength(maps[0]) if invert else as_strength(maps[0])
    except ValueError as error:
        raise UsageError(str(error)) from None
    if kind == "mask":
        check_shape(strength, shape, "truth")
        return Prediction("regions", (strength >= 0.5).astype(np.int32))
    if strength.shape == shape:
        return Prediction("edges", strength, is_scaled=True)
    contours = np.ascontiguousarray(strength[2::2, 2::2])
    return Prediction("edges", contours, is_scaled=True, hierarchy=strength)
