"""What the user says of their files, where the files cannot say it themselves."""

from dataclasses import dataclass
from typing import Literal

MEGAPIXELS = 100.0
Meaning = Literal["labels", "classes", "edges"]
Void = int | str | tuple[int, ...]  # A label; a class's or a colour's name; a colour.
Transparency = Literal["void", "ground"]


@dataclass(frozen=True)
class Reading:
    """How files are to be read."""

    truth: Meaning | None = None  # What the truth is, or None to tell by its shapes.
    ignore: Void | None = None
    object: Void | None = None  # The class to find, against all others.
    transparent: Transparency | None = None  # What a truth's transparent pixels are.
    pick: str | None = None  # Which kind of truth file, where a photo has several.
    subset: bool = False  # Photos with no truth are left out.
    passes_over_truth: bool = False  # Masks that lie beside their photos are not read.
    is_surveyed: bool = (
        False  # The files have passed their checks, and need none again.
    )
    bits: int | None = None  # How many of a photo's 16 are used.
    linear: bool = False  # Photos with no profile hold linear light.
    bands: tuple[int, ...] | None = None  # Red, green and blue, or one grey; from 1.
    megapixels: float = MEGAPIXELS
