"""The pictures of one photo, its truth and some cells' output, which the viewer lays together."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from harness.core import pictures
from harness.core.cell import Cell
from harness.core.family import FAMILIES, Decision, Family
from harness.core.image import Photo
from harness.core.method import Choice
from harness.core.registry import NONE
from harness.data.dataset import Sample
from harness.data.writing import decode_picture, encode_picture
from harness.engine.batch import Run, make_trial
from harness.jit.types import Array
from harness.methods.edges.lines import strength_to_cut
from harness.methods.edges.thinning import thin
from harness.scores.declaration import Scorer
from harness.scores.trial import Trial
from harness.scores.truth import EdgeTruth, edge_truth

# The titles that the viewer knows. It shows any other layer as the picture that it is.
PHOTO, TRUTH, RESULT, OVERLAY = "Photo", "Truth", "Result", "Overlay"
TRUE_LINES = "True lines"  # Each pixel's value is the share of annotators who drew it.
LINES = "Lines"  # Each pixel's value is the number of thresholds that it reaches.

_LEFT_OUT_GREY = 200
_MOST_HALVINGS = 3
_MULTIPLES = 2 ** (np.arange(-6, 7) / 3)  # Of a cell's own threshold, for the slider.


class Layer(NamedTuple):
    cell: str  # Empty for what all cells share.
    title: str
    note: str
    webp: bytes
    thresholds: Sequence[float] = ()


class Shown(NamedTuple):
    """A cell on one photo."""

    run: Run
    decision: Decision | None
    scores: Mapping[str, Any]
    note: str


def layers_of(
    load: Callable[[], Sample],
    cells: Sequence[Shown],
    scorers: Sequence[Choice[Scorer]],
    deciding: Choice[Scorer] | None,
    role: str,
    with_overlay: bool,
    with_features: bool,
) -> list[Layer]:
    """`deciding` is the scorer that chose the cells' thresholds."""
    sample = load()
    photo, family = Photo(sample.pixels), FAMILIES[cells[0].run.predictor.finds]
    layers = list(_shared_layers(sample, photo, family, role))
    channels: dict[Any, list[Layer]] = {}
    for shown in cells:
        name, given = shown.run.predictor.name, shown.run.given(sample)
        seen = photo if given is sample else Photo(given.pixels)
        trial, _ = make_trial(shown.run, seen, given)
        own = [] if seen is photo else [_picture(PHOTO, pictures.photo_picture(seen))]
        own += _output_layers(
            trial, shown, deciding, with_overlay and shown is cells[0]
        )
        own += _error_layers(trial, shown, scorers)
        if trial.cell and trial.cell.keys["space"] != NONE:
            space = trial.cell.space
            key = space.method.name, str(space.settings), trial.cell.change
            if key not in channels:
                channels[key] = list(_channel_layers(trial.cell, seen))
            own += channels[key]
        features = (
            trial.cell.feature_maps(seen, trial.seed)
            if trial.cell and with_features
            else None
        )
        if features is not None:
            own.append(
                _picture("Features", pictures.feature_picture(features, seen.shape))
            )
        layers += [layer._replace(cell=name) for layer in own]
    return layers


def size_of(layers: Sequence[Layer]) -> int:
    """In bytes. Cells in one space share its channels."""
    return sum(map(len, {layer.webp for layer in layers}))


def within_size(layers: list[Layer], most_bytes: float) -> list[Layer]:
    """Halved as often as it takes, which is seldom unless a photo is large and full of detail."""
    for _ in range(_MOST_HALVINGS):
        if size_of(layers) > most_bytes:
            layers = list(map(_halved, layers))
    return layers


def _halved(layer: Layer) -> Layer:
    picture = decode_picture(layer.webp)
    are_values = layer.title in (LINES, TRUE_LINES)
    side = math.ceil(max(picture.shape[:2]) / 2)
    if are_values:
        smaller = pictures.shrink(picture, np.maximum, side)
    else:
        area = pictures.shrink(np.ones_like(picture), np.add, side)
        smaller = pictures.shrink(picture.astype(np.uint16), np.add, side) // area
    return layer._replace(webp=encode_picture(smaller.astype(np.uint8), not are_values))


def true_edges(truth: EdgeTruth) -> Array:
    """Everyone's edges, stronger where more agree."""
    truths, valid = truth
    votes = np.sum([each.edges(valid) for each in truths], axis=0, dtype=np.float32)
    return np.sqrt(votes)


def _picture(title: str, picture: Array, note: str = "", lossy: bool = True) -> Layer:
    return Layer("", title, note, encode_picture(picture, lossy))


def _values(title: str, values: Array, note: str = "") -> Layer:
    """Whole numbers to 255. A block that is shrunk keeps its greatest, so lines stay whole."""
    shrunk = pictures.shrink(values.astype(np.uint8), np.maximum)
    return _picture(title, shrunk, note, lossy=False)


def _shared_layers(
    sample: Sample, photo: Photo, family: Family, role: str
) -> Iterator[Layer]:
    if sample.has_photo:
        yield _picture(PHOTO, pictures.photo_picture(photo), role)
    if not sample.truths:
        return
    labels = sample.true_classes() if family.needs_classes else sample.truths[0].labels
    for_edges = edge_truth(sample.truths, sample.valid)
    truth = family.truth_picture(photo, labels, true_edges(for_edges))
    if sample.valid is not None:
        is_drawn = truth.min(axis=2) == 0
        is_void = ~pictures.shrink(sample.valid) & (family.needs_classes | ~is_drawn)
        truth[is_void] = _LEFT_OUT_GREY
    key = family.key(sample.classes) if family.key and sample.classes else ""
    note = "; ".join(filter(None, ["" if sample.has_photo else role, key]))
    yield _picture(TRUTH, truth, note, lossy=family.decide is None)
    if not family.needs_classes:
        truths, valid = for_edges
        share = np.mean([each.boundary(valid) for each in truths], axis=0)
        yield _values(TRUE_LINES, np.ceil(255 * share))


def _output_layers(
    trial: Trial, shown: Shown, deciding: Choice[Scorer] | None, with_overlay: bool
) -> Iterator[Layer]:
    """What the cell would give as a saved model."""
    family, output = FAMILIES[trial.finds], trial.prediction
    if family.decide:
        strength, threshold = _strength_and_threshold(trial, shown.decision, deciding)
        thresholds = threshold * _MULTIPLES
        shrunk = pictures.shrink(strength, np.maximum)
        levels = np.searchsorted(thresholds, shrunk, "right") * (shrunk > 0)
        yield _values(LINES, levels, shown.note)._replace(
            thresholds=thresholds.tolist()
        )
        output = (strength >= threshold) & (strength > 0)
    else:
        yield _picture(RESULT, family.picture(trial.photo, output), shown.note)
    if family.borders:
        yield _values(LINES, thin(family.borders(output, trial.edge_truth.valid)))
    if with_overlay:
        key = family.key(trial.classes) if family.key and trial.classes else ""
        note = "; ".join(filter(None, [key, shown.note]))
        yield _picture(OVERLAY, family.overlay(trial.photo, output), note)


def _strength_and_threshold(
    trial: Trial, decision: Decision | None, deciding: Choice[Scorer] | None
) -> tuple[Array, float]:
    if decision is None:  # Without truth, any threshold is a guess.
        decision = Decision(0.2, relative=True, suppress=True, thinning="before")
    elif deciding and deciding.method.cuts:
        return deciding.method.cuts(trial, deciding.options), decision.threshold
    strength = strength_to_cut(trial.output, decision, trial.edge_truth.valid)
    return strength, decision.threshold


def _error_layers(
    trial: Trial, shown: Shown, scorers: Sequence[Choice[Scorer]]
) -> Iterator[Layer]:
    for scorer in scorers:
        if scorer.method.errors and trial.finds in scorer.method.judges:
            picture, key = scorer.method.errors(trial, shown.scores, scorer.options)
            is_classes = trial.classes is not None
            title = "Errors" if is_classes else f"Errors by {scorer.method.name}"
            yield _picture(title, picture, key, lossy=is_classes)


def _channel_layers(cell: Cell, photo: Photo) -> Iterator[Layer]:
    """Each from black to white, but for a few outliers."""
    planes = photo.in_space(cell.space)
    names = cell.space.method.channel_names(len(planes))
    for number, (plane, name) in enumerate(zip(planes, names, strict=True), 1):
        shrunk = pictures.shrink(plane)
        low, high = np.quantile(shrunk[::3, ::3], [0.005, 0.995])
        grey = pictures.to_bytes((shrunk - low) / (high - low or 1))
        note = f"{name}, from {low:.3g} in black to {high:.3g} in white"
        yield Layer(
            "", f"Channel {number}", note, encode_picture(grey, True, small=True)
        )
