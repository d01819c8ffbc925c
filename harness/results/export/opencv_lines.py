"""A threshold as lines for OpenCV, on its scales and in its order of channels."""

import math

import numpy as np

from harness.core.classes import GROUND
from harness.jit.types import Array
from harness.methods.classes.features import classifier_of
from harness.methods.classes.opencv import CONVERSIONS, Conversion
from harness.methods.classes.threshold import first_in_range
from harness.results.model import Model

_UNBOUNDED = 1e9


def opencv_lines(model: Model, module: str) -> str | None:
    """None for any other rule. `module` is the exported file's name."""
    cell, rule, values = (
        model.cell,
        model.trained.rule,
        model.trained.classes.own_values,
    )
    if classifier_of(cell).evidence is not first_in_range or len(rule.known) < 2:
        return None
    if cell.algorithm.options["blur"] or cell.algorithm.options["min_size"] > 1:
        return None  # inRange alone would give other masks.
    conversion = CONVERSIONS.get(cell.space.method.name)
    lines = [
        "import cv2",
        "import numpy as np",
        f"from {module} import read_image, to_8_bits",
    ]
    if conversion is None:
        lines.append(f"from {module} import channels  # OpenCV lacks this space.")
        image = "np.dstack(channels(bgr[..., ::-1]))"
    else:
        image = (
            f"cv2.cvtColor(bgr, cv2.{conversion.code})" if conversion.code else "bgr"
        )
    shape = "bgr.shape[:2]" if values.ndim == 1 else "bgr.shape"
    in_order = values[rule.known][..., ::-1] if values.ndim == 2 else values[rule.known]
    lines += [
        "",
        "# cv2.imread would ignore the file's colour profile, and the run's read options.",
        'bgr = cv2.cvtColor(to_8_bits(read_image("photo.png")), cv2.COLOR_RGB2BGR)',
        f"image = {image}",
        f"classes = np.full({shape}, {in_order[GROUND].tolist()}, np.{values.dtype})",
    ]
    for label in rule.weights["order"][::-1]:
        boxes = _boxes(rule.weights["lows"][label], rule.weights["highs"][label])
        calls = [
            "cv2.inRange(image, {}, {})".format(*_corners(lows, highs, conversion))
            for lows, highs in boxes
        ]
        lines.append(f"mask = {' | '.join(calls)}")
        lines.append(f"classes[mask > 0] = {in_order[label].tolist()}")
    return "\n".join(lines)


def _boxes(lows: Array, highs: Array) -> list[tuple[Array, Array]]:
    """A range of hues that passes through red takes two."""
    if lows[0] <= highs[0]:
        return [(lows, highs)]
    return [(lows, np.r_[np.inf, highs[1:]]), (np.r_[-np.inf, lows[1:]], highs)]


def _corners(
    lows: Array, highs: Array, conversion: Conversion | None
) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """Our ranges leave out their low ends, and those of inRange do not."""
    if conversion is None:
        above = np.nextafter(lows.astype(np.float32), np.float32(np.inf))
        low, high = (
            tuple(
                float(str(np.float32(each)))
                for each in corner.clip(-_UNBOUNDED, _UNBOUNDED)
            )
            for corner in (above, highs)
        )
        return low, high
    least, most = [0] * conversion.size, [255] * conversion.size
    for (place, scale, offset), low, high in zip(
        conversion.levels, lows, highs, strict=True
    ):
        if np.isfinite(low):
            least[place] = math.ceil(scale * low + offset)
        if np.isfinite(high):
            most[place] = math.floor(scale * high + offset)
    return tuple(least), tuple(most)
