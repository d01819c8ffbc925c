"""The spaces that OpenCV has, on its 8-bit scales and in its order of channels."""

from math import pi
from typing import NamedTuple


class Level(NamedTuple):
    """Where one of our channels is in OpenCV's image, whose level is scale × ours + offset."""

    place: int
    scale: float
    offset: float = 0


class Conversion(NamedTuple):
    code: str  # For cvtColor, from BGR. Empty if there is nothing to convert.
    levels: tuple[Level, ...]
    size: int = 3  # Its channels.


_LAB = Level(0, 2.55), Level(1, 1, 128), Level(2, 1, 128)
_LUV = (
    Level(0, 2.55),
    Level(1, 255 / 354, 134 * 255 / 354),
    Level(2, 255 / 262, 140 * 255 / 262),
)

CONVERSIONS = {
    "rgb": Conversion("", (Level(2, 255), Level(1, 255), Level(0, 255))),
    "gray": Conversion("COLOR_BGR2GRAY", (Level(0, 255),), size=1),
    "hsv": Conversion(
        "COLOR_BGR2HSV", (Level(0, 90 / pi), Level(1, 255), Level(2, 255))
    ),
    "lab": Conversion("COLOR_BGR2Lab", _LAB),
    "ab": Conversion("COLOR_BGR2Lab", _LAB[1:]),
    "luv": Conversion("COLOR_BGR2Luv", _LUV),
    "uv": Conversion("COLOR_BGR2Luv", _LUV[1:]),
    "ycbcr": Conversion(
        "COLOR_BGR2YCrCb", (Level(0, 255), Level(2, 255, 128), Level(1, 255, 128))
    ),
}
