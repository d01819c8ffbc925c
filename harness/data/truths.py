"""From a photo's truth files to its annotations: label maps, masks of classes, or edges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np

from harness.core.borders import both_sides
from harness.core.inputs import is_pil_image, to_array
from harness.core.labels import is_binary, labels_and_values
from harness.core.words import listed
from harness.data.containers import Stored, read_stored
from harness.data.dataset import Label, Look
from harness.data.exports import Exported
from harness.data.formats.images import page_from_pillow
from harness.data.label_maps import (
    Shape,
    blending,
    check_shape,
    depth,
    joined,
    ramps,
    speckle,
)
from harness.data.layers import (
    EXPORT_AS_PNG,
    Layer,
    exported_layer,
    persons_layer,
    stored_layers,
)
from harness.data.options import Meaning, Reading
from harness.errors import UsageError
from harness.jit.types import Array
from harness.scores.truth import Annotation

_MOST_CLASSES_NAMED = 256


class TruthFile(NamedTuple):
    source: Path | Array | Exported
    kind: str = ""  # The pattern of its name.

    @property
    def name(self) -> str:
        """Without its folder, for notes, which go into reports that are shared."""
        if isinstance(self.source, Exported):
            return (
                f"{PurePosixPath(self.source.name).name} in {self.source.source.name}"
            )
        return Path(str(self)).name

    def __str__(self) -> str:
        if isinstance(self.source, Exported):
            return f"{self.source.name} in {self.source.source}"
        return str(self.source) if isinstance(self.source, Path) else ""


@dataclass(frozen=True)
class Truth:
    annotation: Annotation
    valid: Array | None = None
    labels: tuple[Label, ...] = ()
    look: Look | None = None  # What its shapes suggest, unless we were told what it is.


def _read_in_memory(source: Any, shape: Shape | None, reading: Reading) -> list[Layer]:
    """A PIL image is read as the file that it would be saved as."""
    if is_pil_image(source):
        page = page_from_pillow(source)
        values = page.values[..., 0] if page.values.shape[2] == 1 else page.values
        stored, valid = Stored([values], page.alpha, page.palette), None
    else:
        values, valid = to_array(source)
        stored = Stored([values])
    layers = stored_layers(stored, shape, reading, may_hold_people=False)
    if valid is None:
        return layers
    if valid.shape != layers[0].values.shape:
        raise UsageError(
            f"a masked truth must have the shape (H, W), not {values.shape}."
        )
    return [
        replace(layer, valid=valid if layer.valid is None else valid & layer.valid)
        for layer in layers
    ]


def read_layers(file: TruthFile, shape: Shape | None, reading: Reading) -> list[Layer]:
    source = file.source
    if isinstance(source, Exported):
        return [exported_layer(source, shape, reading)]
    if not isinstance(source, Path):
        return _read_in_memory(source, shape, reading)
    stored = read_stored(source, reading.megapixels, ("groundTruth",))
    if not stored.people:
        return stored_layers(stored, shape, reading, source.suffix.lower() == ".mat")
    layers = []
    for person in stored.people:
        if "Segmentation" in person:
            layers.append(persons_layer(person, shape, reading))
        else:
            drawn = np.ascontiguousarray(person["Boundaries"]) != 0
            check_shape(drawn, shape)
            layers.append(Layer(drawn, drawn=drawn))
        shape = layers[-1].values.shape
    return layers


def as_one_map(
    layers: Sequence[Layer], names: Sequence[str], reading: Reading
) -> Layer | None:
    """Masks that hardly overlap are the classes of one truth, and not annotators."""
    if len(layers) < 2 or reading.truth == "edges":
        return None
    are_masks = all(
        layer.drawn is None and not layer.is_labels and is_binary(layer.values)
        for layer in layers
    )
    if not are_masks:
        return None
    for masks in (
        [layer.values != 0 for layer in layers],
        [layer.values == 0 for layer in layers],  # Black on white.
    ):
        labels = joined(masks)
        # Two people's drawn edges seldom meet either.
        if labels is not None and (reading.truth or depth(labels > 0) >= 0.03):
            valid = [layer.valid for layer in layers if layer.valid is not None]
            return Layer(
                labels,
                np.logical_and.reduce(valid) if valid else None,
                ["background", *names].__getitem__,
                has_void=any(layer.has_void for layer in layers),
                notes=("masks that hardly overlap read as the classes of one truth",),
                is_labels=True,
                is_named=True,
            )
    return None


def require_one_kind(files: Sequence[TruthFile]) -> None:
    kinds = list(dict.fromkeys(file.kind for file in files))
    if len(kinds) > 1:
        raise UsageError(
            f"it has truths of several kinds: {listed(kinds)}. "
            f"Choose one, as in 'data.pick={kinds[0]}'."
        )


def interpret(layer: Layer, reading: Reading) -> Truth:
    meaning = reading.truth
    if layer.drawn is not None and not layer.is_labels:
        return Truth(Annotation(drawn=layer.drawn))
    labels, values = labels_and_values(layer.values, layer.valid)
    is_named = layer.drawn is None and len(values) <= _MOST_CLASSES_NAMED
    described = tuple(layer.label(int(each)) for each in values) if is_named else ()
    regions = Truth(Annotation(labels, layer.drawn), layer.valid, described)
    if layer.is_labels:
        return regions
    if len(values) <= 2:
        return _two_valued(regions, len(values), meaning)
    if meaning == "edges":
        raise UsageError(
            f"data.truth=edges needs two values, but it has {len(values)}. Threshold it "
            "or, if it is several people's edges averaged, save each one's as a PNG."
        )
    if reading.is_surveyed:
        return regions
    _require_crisp(labels, values, [each.name for each in described])
    if meaning:
        return regions
    on_ramps = ramps(labels) if layer.valid is None else 0
    if on_ramps:
        raise UsageError(
            f"{on_ramps:,} pixels along its borders hold stray values, as smooth resizing "
            f"leaves them. {EXPORT_AS_PNG} If they are meant, set data.truth=labels or classes."
        )
    return replace(regions, look="regions")


def _require_crisp(labels: Array, values: Array, classes: Sequence[str]) -> None:
    strays = blending(labels, len(values))
    sprinkled = None if strays else speckle(labels, values)
    if sprinkled is not None:
        strays = f"many specks hold the stray value {classes[sprinkled]}"
    if strays:
        raise UsageError(
            f"{strays}, as JPEG, anti-aliasing or smooth resizing leaves them. {EXPORT_AS_PNG}"
        )


def _two_valued(regions: Truth, count: int, meaning: Meaning | None) -> Truth:
    labels, valid = regions.annotation.labels, regions.valid
    assert labels is not None
    known = np.ones(labels.shape, bool) if valid is None else valid
    marks = labels == 1
    if np.count_nonzero(marks) * 2 > np.count_nonzero(known):  # Black on white.
        marks = ~marks & known
    look = _look_of(marks, known) if meaning is None and count == 2 else None
    if (meaning or look) == "edges":
        return Truth(Annotation(drawn=marks), valid, look=look)
    return replace(regions, look=look)


def _look_of(marks: Array, known: Array) -> Look:
    """Strokes have next to no pixels that lie 2 deep inside them; objects have many."""
    deep = depth(marks)
    # Drawn edges lie on their ground, and scribbles lie apart in a void.
    is_scribbled = not known.all() and not both_sides(marks, known).any()
    if deep > 0.3 or is_scribbled:
        return "mask"
    is_sparse = np.count_nonzero(marks) < 0.25 * np.count_nonzero(known)
    return "edges" if deep < 0.03 and is_sparse else "unclear"
