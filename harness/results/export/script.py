"""Writing the file, and checking that it gives the model's classes."""

import textwrap
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from harness.core.cell import Cell
from harness.core.image import Photo, cartesian
from harness.core.pointwise import per_pixel
from harness.core.registry import NONE
from harness.data.generated.staged import staged_scene
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.classes.cleaning import without_specks
from harness.methods.classes.decision import classes_of
from harness.methods.classes.features import Features, classifier_of
from harness.methods.classes.learning import only_class
from harness.methods.classes.trees import softmax
from harness.results.export import numpy_forms
from harness.results.export.reader import READER_NAMES, write_reader
from harness.results.export.source import NotPortable, Source
from harness.results.model import Model

_LEAST_AGREEMENT = 0.999
_OWN_NAMES = (
    *("predict", "channels", "judge", "distance", *READER_NAMES),
    *("VALUES", "KNOWN", "OFFSETS", "WEIGHTS", "TABLE"),
)
_DOCSTRING = '''"""Gives each pixel of an image its class.

predict(image) takes a file's path, a PIL image, or an sRGB array of shape (H, W, 3): uint8,
uint16, or float in [0, 1]. For arrays it needs only NumPy.

Pass a file by its path. Pillow's and OpenCV's arrays ignore its colour profile, such as the
Display P3 of a phone, and so have other colours than those that this model was fitted to.
"""'''
_READ_OPTIONS_REMARK = (
    "Its images were read with READ_OPTIONS. So predict takes an array of integers for a "
    "file's stored values, and applies those options. For sRGB integers, pass stored=False."
)


def script_of(model: Model, remarks: Sequence[str] = ()) -> str:
    """A rule whose code needs more than NumPy is written as a table of all colours."""
    try:
        source, functions, data = _as_formulas(model)
    except NotPortable as reason:
        cell = model.cell
        if not Features.of(cell).are_pixelwise or cell.algorithm.options["blur"]:
            raise UsageError(
                f"{cell.name} cannot be written for NumPy alone, since {reason}. A table of "
                "all colours can stand in only for a rule that sees one colour at a time, in "
                "a built-in space, with no blur. Use harness.load_model for this one."
            ) from None
        source, functions, data = _as_table(model)
    reader = write_reader(source, model.read_options)
    classes = model.trained.classes
    values = ", ".join(f"{name!a}" for name in classes.names)
    data.insert(0, f"# For {values}.\nVALUES = {source.literal(classes.own_values)}")
    if model.read_options:
        remarks = [*remarks, _READ_OPTIONS_REMARK]
    remarks = [*remarks, f"Written by colour-harness {version('colour-harness')}."]
    head = [_DOCSTRING, _comments(remarks), "\n".join(sorted(source.imports))]
    parts = [
        "\n\n".join(head),
        *functions,
        *reader,
        *source.functions,
        "\n".join(source.constants + data),
    ]
    script = "\n\n\n".join(parts) + "\n"
    _check(script, model)
    return script


def _comments(remarks: Sequence[str]) -> str:
    """Users' names must not end a comment and become code."""
    plain = ["".join(c if c.isprintable() else " " for c in each) for each in remarks]
    return "\n".join(f"# {line}" for each in plain for line in textwrap.wrap(each, 86))


def _function(signature: str, summary: str, lines: Sequence[str]) -> str:
    body = "\n".join(
        line if line.startswith("    ") else f"    {line}" for line in lines
    )
    return f'def {signature}:\n    """{summary}"""\n{body}'


def _predict(source: Source, model: Model, lines: list[str]) -> str:
    min_size = model.cell.algorithm.options["min_size"]
    if min_size > 1:
        lines.append(f"classes = {source.add(without_specks)}(classes, {min_size})")
    summary = "The class of each pixel, in the values of the masks that it learnt from."
    return _function(
        "predict(image, stored=None)",
        summary,
        ["rgb = to_srgb(image, stored)", *lines, "return VALUES[classes]"],
    )


def _new_source() -> Source:
    source = Source()
    source.reserve(*_OWN_NAMES)
    return source


def _as_formulas(model: Model) -> tuple[Source, list[str], list[str]]:
    source, cell, rule = _new_source(), model.cell, model.trained.rule
    features, blur = Features.of(cell), cell.algorithm.options["blur"]
    planes = (
        f"{source.add(cartesian)}(channels(rgb))" if features.is_straightened else ""
    )
    planes = planes or "channels(rgb)"
    if features.sees == "surroundings":
        lines = [
            f"scores = {source.add(numpy_forms.with_surroundings)}(judge, {planes})"
        ]
    else:
        lines = [f"scores = judge({planes})"]
    gives_classes = rule.evidence(_some_features(model)).ndim == 1
    if blur and gives_classes:
        lines.append(
            "scores = np.float32(scores == np.arange(len(KNOWN))[:, None, None])"
        )
    elif blur:
        lines.append(f"scores = {source.add(softmax)}(scores)")
    if blur:
        lines.append(f"scores = {source.add(numpy_forms.gaussian)}(scores, {blur})")
    place = "scores[0]" if gives_classes and not blur else "scores.argmax(axis=0)"
    lines.append(f"classes = KNOWN[{place}]")

    functions = [_predict(source, model, lines), _channels(source, cell)]
    functions += _judge(source, model, gives_classes)
    data = [f"KNOWN = {source.literal(rule.known)}"]
    if not gives_classes:
        data.append(f"OFFSETS = {source.literal(rule.offsets)}")
    weights = [
        f"    {name!r}: {source.literal(each)}," for name, each in rule.weights.items()
    ]
    return source, functions, [*data, "\n".join(["WEIGHTS = {", *weights, "}"])]


def _some_features(model: Model) -> Array:
    photo = Photo(np.zeros((1, 2, 3), np.uint8))
    return Features.of(model.cell).at(photo, np.arange(2)).T


def _keywords(source: Source, options: dict[str, Any]) -> str:
    return "".join(
        f", {name}={source.literal(value)}" for name, value in options.items()
    )


def _channels(source: Source, cell: Cell) -> str:
    function = cell.space.method.function
    lines = [
        "full_scale = np.float32(255 if photo.dtype == np.uint8 else 1)",
        "r, g, b = np.moveaxis(photo, 2, 0) / full_scale",
    ]
    if isinstance(function, per_pixel) and function.curve:
        lines.append(f"r, g, b = map({source.add(function.curve)}, (r, g, b))")
    lines += [
        'with np.errstate(all="ignore"):',
        f"        planes = {source.add(function)}(r, g, b{_keywords(source, cell.space.options)})",
        "return np.array(planes, np.float32, ndmin=3)",
    ]
    return _function(
        "channels(photo)", "The photo's channels, as (channels, H, W).", lines
    )


def _judge(source: Source, model: Model, gives_classes: bool) -> list[str]:
    cell, method = model.cell, classifier_of(model.cell)
    is_constant = len(model.trained.rule.known) == 1
    evidence = only_class if is_constant else method.evidence
    if evidence is None:
        raise NotPortable(f"{method.name} declares no evidence= function")
    has_distance = method.distance != NONE and not is_constant
    call = f"{source.add(evidence)}(features, {'distance=distance, ' * has_distance}**WEIGHTS)"
    lines = ["features = planes.reshape(len(planes), -1).T"]
    if gives_classes:
        summary = "Each pixel's place in KNOWN, as (1, H, W)."
        lines.append(f"return {call}.reshape(1, *planes.shape[1:])")
    else:
        summary = "The score of each of the KNOWN classes at each pixel."
        lines.append(f"scores = {call}.astype(np.float32) + OFFSETS")
        lines.append("return scores.T.reshape(-1, *planes.shape[1:])")
    judge = _function("judge(planes)", summary, lines)
    return [judge, _distance(source, cell)] if has_distance else [judge]


def _distance(source: Source, cell: Cell) -> str:
    method, options = cell.distance.method, _keywords(source, cell.distance.options)
    lines = ["a, b = np.broadcast_arrays(a[..., :3], b[..., :3])"]
    if method.is_built_in:  # Its formula takes three channels, first.
        lines += [
            "zeros = [np.zeros_like(a[..., 0])] * (3 - a.shape[-1])",
            "a, b = ([*np.moveaxis(each, -1, 0), *zeros] for each in (a, b))",
        ]
    lines += [
        'with np.errstate(all="ignore"):',
        f"        return np.float32({source.add(method.function)}(a, b{options}))",
    ]
    return _function(
        "distance(a, b)", "Between colours, with their channels last.", lines
    )


def _as_table(model: Model) -> tuple[Source, list[str], list[str]]:
    source, features = _new_source(), Features.of(model.cell)
    table = np.empty((256, 256, 256), np.uint8)
    colours = np.zeros((256, 256, 3), np.uint8)
    colours[..., 1:] = np.moveaxis(np.indices((256, 256)), 0, 2)
    for red in range(256):
        colours[..., 0] = red
        table[red].flat = classes_of(
            model.trained.rule, features.of_all(Photo(colours))
        )
    lines = [
        "rgb = to_8_bits(rgb)",
        "classes = TABLE[rgb[..., 0], rgb[..., 1], rgb[..., 2]]",
    ]
    data = [f"# The class of every colour.\nTABLE = {source.literal(table)}"]
    return source, [_predict(source, model, lines)], data


def _check(script: str, model: Model) -> None:
    namespace: dict[str, Any] = {}
    photo = staged_scene(0, width=160, height=120).pixels
    try:
        exec(compile(script, "<exported>", "exec"), namespace)
        agreement = np.mean(
            namespace["predict"](photo, False) == model.predict(photo, stored=False)
        )
    except Exception as error:
        raise UsageError(f"The exported file would not run: {error!r}") from None
    if agreement < _LEAST_AGREEMENT:
        raise UsageError(
            f"The exported file would give other classes for {1 - agreement:.1%} of a test "
            "photo's pixels, so it was not written. Use harness.load_model for this one."
        )
