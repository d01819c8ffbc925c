"""A model: one cell with its seed and threshold, as data, ready for new photos."""

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from functools import cached_property
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from harness.core.cell import Cell
from harness.core.classes import Classes
from harness.core.family import Decision, Thinning
from harness.core.image import Photo
from harness.core.inputs import (
    MaskedInput,
    fill_void,
    mask_void,
    to_array,
    to_image,
)
from harness.core.parameters import NonNegative, Seed, checked
from harness.core.registry import NONE
from harness.core.rule import Rule
from harness.core.stored_values import apply_read_options, holds_stored_values
from harness.data.atomic_write import write_atomically
from harness.data.named import READ_OPTIONS, CommonOptions
from harness.data.options import MEGAPIXELS
from harness.data.reading import read_photo
from harness.errors import UsageError, unknown
from harness.jit.types import Array
from harness.methods.classes.trained import Trained
from harness.results.model_validation import restore_classifier, validate_weights

_DECISION = ("relative", "suppress", "thinning")
WEIGHTS_PREFIX = "weights/"
FORMAT = 3  # Of results, and of the models among them.

Role = Literal["winner", "simplest", "threshold"]


class Learnt(NamedTuple):
    """A rule as plain data, with its classes if it is a classifier's."""

    classes: Classes | None
    weights: Mapping[str, Array]
    known: Array
    offsets: Array

    @staticmethod
    def of(cell: Cell, rule: Rule, classes: Classes) -> Learnt:
        own = None if cell.is_fitted else classes
        return Learnt(own, rule.weights, rule.known, rule.offsets)


@dataclass(frozen=True)
class Model:
    """One method, set up to find edges, regions or classes in new photos.

    A run saves its winner as one, and its report prints the call that makes it. A model
    that has learnt comes from a run or from `fit`.

    Parameters
    ----------
    algorithm, space, distance : str
        The cell's methods. The space and the distance default to the algorithm's own, or
        else to RGB and Euclidean.
    params : dict, optional
        Their parameters, as for `edge_strength` and `segment`.
    seed : int
        The source of every random choice.
    threshold : float, optional
        For edges, in the units of the strength. Without one, strengths are returned.
    relative : bool
        The threshold is a share of each map's maximum.
    suppress : bool
        The non-maxima of a thick map are suppressed first.
    thinning : {"before", "after", "never"}
        When the map is thinned to lines of one pixel: before or after the threshold.
    read_options : dict, optional
        The ``bits``, ``linear`` and ``bands`` with which its images are read.
    score_name : str, optional
        For a saved model, the name of its score.
    score : float, optional
        What it scored on the photos of its run.
    learnt : optional
        What a classifier, or a detector with ``fit=True``, has learnt.

    See Also
    --------
    load_model : The model that a run saved.

    Examples
    --------
    >>> import harness
    >>> model = harness.Model("sobel", "gray", threshold=1.0)
    >>> model.predict([[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]] * 3).sum(axis=0)
    array([0, 0, 3, 0, 0, 0])
    """

    algorithm: str = "sobel"
    space: str | None = None
    distance: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    seed: int = 0
    threshold: float | None = None
    relative: bool = False
    suppress: bool = True
    thinning: Thinning = "before"
    read_options: Mapping[str, Any] = field(default_factory=dict)
    score_name: str | None = field(default=None, compare=False)
    score: float | None = field(default=None, compare=False)
    learnt: Learnt | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        checked("seed", self.seed, Seed)
        checked("threshold", self.threshold, NonNegative | None)
        checked("thinning", self.thinning, Thinning)
        for name in self.read_options.keys() - set(READ_OPTIONS):
            raise unknown("read option", name, READ_OPTIONS)

    @property
    def cell(self) -> Cell:
        return Cell.named(self.space, self.distance, self.algorithm, self.params)

    @property
    def finds(self) -> str:
        """The family: ``"edges"``, ``"regions"`` or ``"classes"``."""
        return self.cell.finds

    @cached_property
    def rule(self) -> Rule | None:
        """None for a method that needs to learn nothing."""
        cell = self.cell
        if not cell.learns:
            return None
        if self.learnt is None:
            raise UsageError(
                f"This {self.algorithm} has learnt nothing. A model that learns comes from "
                "harness run with --truth, or from harness.fit."
            )
        fitting = cell.algorithm.method.fitting
        try:
            if not fitting:
                return restore_classifier(cell, *self.learnt, self.seed)
            validate_weights(self.learnt.weights)
            rule = fitting.rule(self.learnt.weights)
            rule.evidence(rule.weights["mean"][None])
        except UsageError:
            raise
        except (ValueError, LookupError, TypeError) as error:
            raise UsageError(
                f"This {self.algorithm} model is damaged, or does not fit its method: {error}. "
                "Save it again from its run."
            ) from error
        return rule

    @property
    def classes(self) -> Classes | None:
        """Those that a classifier has learnt."""
        return self.learnt.classes if self.learnt else None

    @cached_property
    def trained(self) -> Trained:
        """Of a classifier."""
        rule, classes = self.rule, self.classes
        assert rule is not None and classes is not None
        return Trained(self.cell, rule, classes)

    @property
    def words(self) -> str | None:
        """A simple rule of classes as a sentence, or else None."""
        return self.trained.words if self.classes else None

    def predict(
        self,
        rgb: ArrayLike | str | PathLike[str],
        valid: ArrayLike | None = None,
        *,
        stored: bool | None = None,
    ) -> Array:
        """Find the edges, regions or classes of one photo.

        Parameters
        ----------
        rgb : path, PIL image, or array of shape (H, W, 3) or (H, W)
            A file is read as the model's own images were. An array is sRGB, of uint8,
            uint16, or float in [0, 1].
        valid : boolean array of shape (H, W), optional
            The pixels that may be edges or objects, unless all may.
        stored : bool, optional
            For a model with `read_options`: the array holds a file's stored values, to which
            those options apply. By default integers do, and floats from `read_image` do not.

        Returns
        -------
        ndarray of shape (H, W)
            Boolean edges, int32 labels, or with no threshold float32 strengths. Classes
            come in the truth's own values, as (H, W, 3) if those are colours.
        """
        image = self._read_input(rgb, stored)
        if valid is None:
            return self.predict_pixels(*image)
        is_valid = to_array(valid).values != 0
        if is_valid.shape != image.values.shape[:2]:
            raise UsageError(
                f"valid must have the image's shape {image.values.shape[:2]}, "
                f"not {is_valid.shape}."
            )
        if image.valid is not None:
            is_valid &= image.valid
        return self.predict_pixels(image.values, is_valid)

    def _read_input(self, image: Any, stored: bool | None) -> MaskedInput:
        if isinstance(image, str | PathLike):
            reading = CommonOptions(**self.read_options).reading(MEGAPIXELS)
            file = read_photo(Path(image).expanduser(), reading)
            return MaskedInput(fill_void(file.pixels, file.opaque), file.opaque)
        if not self.read_options or stored is False:
            return to_image(image)
        values, valid = to_array(image)
        if stored or holds_stored_values(values):
            values = apply_read_options(values, **self.read_options)
        return to_image(mask_void(values, valid))

    def predict_pixels(self, pixels: Array, valid: Array | None) -> Array:
        """As `predict`, for sRGB pixels that have been read and validated."""
        if self.classes:
            return self.trained.values(Photo(pixels), valid)
        cell = self.cell
        prediction = cell.predict(Photo(pixels), self.seed, self.rule)
        decide = cell.algorithm.method.family.decide
        if decide is None or self.threshold is None:
            return prediction.values
        decision = Decision(self.threshold, self.relative, self.suppress, self.thinning)
        return decide(prediction, decision, valid)

    def save(self, path: str | PathLike[str]) -> None:
        """Write it as one .npz file of plain data, which `load_model` reads."""
        write_atomically(Path(path).expanduser(), self.as_bytes())

    def settings(self) -> dict[str, Any]:
        """All but what it has learnt."""
        names = [each.name for each in fields(self) if each.name != "learnt"]
        return {name: getattr(self, name) for name in names} | {
            "params": dict(self.params),
            "read_options": dict(self.read_options),
        }

    def as_bytes(self) -> bytes:
        header: dict[str, Any] = {"format": FORMAT, "model": self.settings()}
        arrays: dict[str, Any] = {}
        if self.learnt:
            classes, weights, arrays["known"], arrays["offsets"] = self.learnt
            header["classes"] = classes and asdict(classes)
            arrays |= {WEIGHTS_PREFIX + name: array for name, array in weights.items()}
        buffer = BytesIO()
        np.savez_compressed(buffer, header=json.dumps(header), **arrays)
        return buffer.getvalue()

    def __getstate__(self) -> dict[str, Any]:
        """Without its table of colours, which is made again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def python(self) -> str:
        """The call that makes this model, with only what is not a default."""
        cell = self.cell
        arguments: dict[str, Any] = {
            axis: cell.keys[axis]
            for axis in ("algorithm", "space", "distance")
            if cell.keys[axis] != NONE
        }
        if cell.unusual:
            arguments["params"] = cell.unusual
        if cell.is_random:
            arguments["seed"] = self.seed
        if self.threshold is not None:
            arguments["threshold"] = self.threshold
            defaults = {each.name: each.default for each in fields(self)}
            for name in _DECISION:
                if getattr(self, name) != defaults[name]:
                    arguments[name] = getattr(self, name)
        if self.read_options:
            arguments["read_options"] = dict(self.read_options)
        listed = [f"{name}={value!r}" for name, value in arguments.items()]
        if len(", ".join(listed)) <= 64:
            return f"harness.Model({', '.join(listed)})"
        return "harness.Model(\n" + "".join(f"    {each},\n" for each in listed) + ")"


def model_of(keys: Mapping[str, str], seed: int, decision: Decision | None) -> Model:
    """From the columns that identify a cell. Changes to the photos are no part of it."""
    params = {
        name if "." in name else f"algorithm.{name}": value
        for name, value in json.loads(keys["params"]).items()
        if not name.startswith("change.")
    }
    return Model(
        keys["algorithm"],
        None if keys["space"] == NONE else keys["space"],
        None if keys["distance"] == NONE else keys["distance"],
        params,
        seed=seed,
        **(asdict(decision) if decision else {}),
    )
