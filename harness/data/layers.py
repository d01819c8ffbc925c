"""The maps that one truth file holds, with their void pixels and the names of their values."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from PIL import ImageColor

from harness.core.labels import is_binary, is_whole
from harness.data.containers import Stored
from harness.data.dataset import Label
from harness.data.exports import Exported
from harness.data.label_maps import (
    Shape,
    are_strokes,
    check_shape,
    colour_code,
    colour_name,
    is_colour,
    is_marred_by_loss,
    planes_of,
)
from harness.data.options import Reading, Void
from harness.errors import UsageError
from harness.jit.types import Array

EXPORT_AS_PNG = (
    "Export the labels again as PNG, with no smoothing, and resize them by nearest "
    "neighbour."
)
BLACK_AND_WHITE = np.array([(0, 0, 0), (255, 255, 255)])
_NEARLY_WHITE = 250
_MOST_VALUES_IN_A_CUT_OUT = 256  # Beyond this, the colours are the photo's.


@dataclass(frozen=True)
class Layer:
    values: Array  # (H, W) of whole numbers.
    valid: Array | None = None  # The pixels that count, unless all do.
    name_of: Callable[[int], str] = str
    has_void: bool = False  # data.ignore matches some pixel.
    notes: tuple[str, ...] = ()
    is_labels: bool = False  # A tool says so, whatever its shapes look like.
    drawn: Array | None = None  # Boundaries that come with it.
    palette: Array | None = None  # (n, 3), if the values are indices into it.
    is_named: bool = False  # `name_of` gives the names of classes.

    def label(self, value: int) -> Label:
        shown = None
        if self.palette is not None and 0 <= value < len(self.palette):
            shown = int(colour_code(*self.palette[value]))
        return Label(self.name_of(value), value, shown, self.is_named)


def exported_layer(export: Exported, shape: Shape | None, reading: Reading) -> Layer:
    size = None if shape is None else (shape[0], shape[1])
    labels, valid = export.draw(size, reading.megapixels)
    check_shape(labels, shape)
    layer = Layer(
        labels,
        valid,
        export.classes.__getitem__,
        notes=(f"truth read from {export.tool} annotations",),
        is_labels=True,
        is_named=True,
    )
    names = [name.casefold() for name in export.classes]
    wanted = str(reading.ignore).casefold()
    is_named = reading.ignore is not None and wanted in names
    return _without(
        layer, [names.index(wanted)] if is_named else _codes(reading.ignore)
    )


def stored_layers(
    stored: Stored, shape: Shape | None, reading: Reading, may_hold_people: bool
) -> list[Layer]:
    """Several are the masks of classes or, in a MATLAB file, several people's maps."""
    layers = []
    for values in stored.maps:
        layers += _as_layers(values, shape)
        shape = layers[0].values.shape
    if not layers:
        raise UsageError("it holds no map.")
    is_stack = len(layers) > 1 and not (may_hold_people and len(stored.maps) > 1)
    if is_stack and not all(is_binary(layer.values) for layer in layers):
        raise UsageError(
            f"it holds {len(layers)} planes or pages, which are not masks of two values. "
            "Save one label map of shape (H, W) in each file."
        )
    if is_marred_by_loss(layers[0].values, stored.is_lossy):
        raise UsageError(
            f"it is compressed with loss, as JPEG is, which leaves stray values. {EXPORT_AS_PNG}"
        )
    palette = BLACK_AND_WHITE if layers[0].values.dtype == bool else stored.palette
    layers = [replace(layer, palette=palette) for layer in layers]
    if stored.alpha is not None:
        layers = [_with_alpha(layer, stored.alpha, reading) for layer in layers]
    void = _codes(reading.ignore, stored.palette)
    layers = [_without(layer, void) for layer in layers]
    return layers if stored.palette is not None else list(map(_snapped, layers))


def persons_layer(
    person: dict[str, Array], shape: Shape | None, reading: Reading
) -> Layer:
    """One annotator of a Berkeley file who drew regions."""
    regions = np.ascontiguousarray(person["Segmentation"])
    check_shape(regions, shape)
    drawn = None
    if "Boundaries" in person:
        drawn = np.ascontiguousarray(person["Boundaries"]) != 0
        check_shape(drawn, regions.shape, of="Segmentation")
    layer = Layer(_whole(regions), is_labels=True, drawn=drawn)
    return _without(layer, _codes(reading.ignore))


def _as_layers(values: Array, shape: Shape | None) -> list[Layer]:
    planes = planes_of(_whole(values), shape)
    check_shape(planes[0], shape)
    if is_colour(values, planes):
        return [Layer(colour_code(*planes), name_of=colour_name)]
    return [Layer(plane) for plane in planes]


def _whole(values: Array) -> Array:
    if not is_whole(values):
        raise UsageError("expected whole-number labels or a boolean map, with no NaN.")
    return values


def _codes(void: Void | None, palette: Array | None = None) -> list[int]:
    """The stored values that a label, a colour or a colour's name stands for."""
    if isinstance(void, str):
        with suppress(ValueError):  # The survey reports a name that matches nothing.
            return _codes(ImageColor.getrgb(void)[:3], palette)
    if isinstance(void, int):
        return [void]
    if not isinstance(void, tuple):
        return []
    if palette is not None:
        return np.flatnonzero((palette == void).all(axis=1)).tolist()
    return [int(colour_code(*np.array(void)))]


def _without(layer: Layer, void: list[int]) -> Layer:
    if not void:
        return layer
    known = ~np.isin(layer.values, void)
    if known.all():
        return layer
    valid = known if layer.valid is None else known & layer.valid
    return replace(layer, valid=valid, has_void=True)


def _with_alpha(layer: Layer, alpha: Array, reading: Reading) -> Layer:
    """Transparency is void, unless it is all that the file says, or is the ground."""
    opaque = alpha > 0
    colours = len(np.unique(layer.values[opaque]))
    is_cut_out = colours > _MOST_VALUES_IN_A_CUT_OUT and reading.transparent != "void"
    is_one_colour = colours <= 1 and reading.transparent != "void"
    if is_one_colour or is_cut_out:
        # Soft rims are cut at half, but a translucent overlay has its own full level.
        is_mask = is_cut_out or is_binary(alpha) or _is_soft(alpha)
        values = alpha > alpha.max() / 2 if is_mask else alpha
        return Layer(
            values.astype(np.int32),
            notes=("truth read from the alpha channel",),
            palette=BLACK_AND_WHITE if is_mask else None,
        )
    if reading.transparent == "ground":
        # The same in every photo, so that it can be a class.
        ground = min(int(layer.values.min()), 0) - 1
        return Layer(
            np.where(opaque, layer.values.astype(np.int64), ground),
            name_of=lambda value: (
                "transparent" if value == ground else layer.name_of(value)
            ),
            palette=layer.palette,
        )
    frame = np.concatenate([opaque[0], opaque[-1], opaque[:, 0], opaque[:, -1]])
    is_surrounded = opaque.mean() < 0.6 and frame.mean() < 0.5
    if reading.transparent is None and is_surrounded and not are_strokes(opaque):
        raise UsageError(
            "it has shapes on a transparent ground. Set data.transparent=ground if that "
            "is a region, or data.transparent=void if it is unlabelled."
        )
    return replace(layer, valid=opaque)


def _is_soft(alpha: Array) -> bool:
    """Whether few of its pixels lie between clear and its full level."""
    between = int(np.count_nonzero((alpha > 0) & (alpha < alpha.max())))
    return len(np.unique(alpha)) > 16 and between < 0.2 * alpha.size


def _snapped(layer: Layer) -> Layer:
    """A mask of 0 and 255 in which an editor left some 254s is still a mask."""
    values = layer.values
    if layer.has_void or values.max() != 255:
        return layer
    is_white = values >= _NEARLY_WHITE
    if is_binary(values) or not (is_white | (values == 0)).all() or is_white.all():
        return layer
    note = f"mask values from {_NEARLY_WHITE} to 254 read as 255"
    return replace(layer, values=is_white * np.uint8(255), notes=(*layer.notes, note))
