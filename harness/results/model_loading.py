"""Loading a model file, of this format or an earlier one."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np

from harness.core.classes import Classes
from harness.core.registry import ALGORITHMS, SPACES
from harness.data.named import get_read_options
from harness.errors import UsageError
from harness.results.model import FORMAT, WEIGHTS_PREFIX, Learnt, Model


def model_from_bytes(content: bytes, name: object) -> Model:
    try:
        with np.load(BytesIO(content)) as file:
            arrays = dict(file)
        header = json.loads(arrays["header"].item())
        if header["format"] > FORMAT:
            raise UsageError("it is from a later version. Upgrade colour-harness.")
        if "classes" not in header:
            return Model(**header["model"])
        weights = {
            key.removeprefix(WEIGHTS_PREFIX): array
            for key, array in arrays.items()
            if key.startswith(WEIGHTS_PREFIX)
        }
        classes = header["classes"] and Classes.from_json(header["classes"])
        learnt = Learnt(classes, weights, arrays["known"], arrays["offsets"])
        model = Model(**header["model"], learnt=learnt)
        method = ALGORITHMS.all().get(model.algorithm)
        if method and method.is_built_in and (model.space or "rgb") in SPACES.all():
            # Restoring the rule validates it. A plug-in's is validated at first use.
            _ = model.rule
        return model
    except UsageError as error:
        raise UsageError(f"{name}: {error}") from None
    except ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error:
        raise UsageError(
            f"{name} is not a model that we saved, or is damaged."
        ) from None


def add_read_options(model: Model, manifest: Mapping[str, Any]) -> Model:
    """Migrate a model of format 1 or 2, whose read options only its run's manifest holds."""
    options = get_read_options(manifest["config"].get("data") or {})
    return (
        replace(model, read_options=options) if options != model.read_options else model
    )
