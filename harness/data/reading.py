"""Reading photos: upright, in sRGB, at their full depth."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from harness.core.arrays import FULL_SCALE
from harness.data.channels import photo_of
from harness.data.formats.images import IMAGE_SUFFIXES, read_pages
from harness.data.formats.limits import check_size
from harness.data.formats.unread import UNREAD_PHOTOS
from harness.data.options import MEGAPIXELS, Reading
from harness.data.srgb import bits_used, in_srgb
from harness.errors import UsageError
from harness.jit.types import Array

__all__ = [
    "IMAGE_SUFFIXES",
    "UNREAD_PHOTOS",
    "PhotoFile",
    "blamed_on",
    "check_size",
    "read_image",
    "read_photo",
]


def read_image(
    path: str | PathLike[str],
    megapixels: float = MEGAPIXELS,
    *,
    bits: int | None = None,
    linear: bool = False,
    bands: Sequence[int] | None = None,
) -> Array:
    """Read a photo as a viewer shows it: upright, and in sRGB.

    An EXIF orientation and an embedded colour profile are applied. Grey becomes three
    equal channels, alpha is dropped, and 16-bit files keep their precision.

    Parameters
    ----------
    path : str or path-like
        A PNG, JPEG, TIFF, BMP, WebP, GIF, AVIF, HEIC, JPEG 2000 or Netpbm file. A
        leading ``~`` is the home folder.
    megapixels : float
        The largest size to accept. A larger photo is refused before it is decoded.
    bits : int, optional
        The true depth, where the file does not give it: 12 for 0 to 4095 in 16 bits.
    linear : bool
        Whether a file with no colour profile holds linear light.
    bands : sequence of int, optional
        The bands or pages for red, green and blue, or one for grey, counted from 1.
        A stack, or a file with two bands or more than three, needs it.

    Returns
    -------
    ndarray of shape (H, W, 3)
        float32 sRGB in [0, 1].

    Raises
    ------
    UsageError
        If the file is missing, damaged, too large or of a kind that is not read, or
        if it needs `bits` or `bands`.

    Examples
    --------
    >>> import harness
    >>> from PIL import Image
    >>> Image.new("RGB", (4, 3), "red").save("red.png")
    >>> photo = harness.read_image("red.png")
    >>> photo.shape
    (3, 4, 3)
    >>> photo[0, 0].tolist()
    [1.0, 0.0, 0.0]
    """
    file = Path(path)
    with suppress(RuntimeError):  # "~draft.png" names a file, and not a user.
        file = file.expanduser()
    if bits is not None and bits not in range(1, 33):
        raise UsageError(f"bits must be a whole number from 1 to 32, not {bits!r}.")
    chosen = None if bands is None else tuple(bands)
    reading = Reading(bits=bits, linear=linear, bands=chosen, megapixels=megapixels)
    pixels = read_photo(file, reading).pixels
    return pixels / FULL_SCALE[pixels.dtype]


class PhotoFile(NamedTuple):
    pixels: Array  # (H, W, 3) sRGB, at the file's own depth.
    opaque: Array | None = None  # The pixels that are not transparent, unless none is.
    # What was not plain about it. Each follows a count, as in "3 photos: ...".
    readings: tuple[str, ...] = ()
    # The bits that its largest value needs, if it is stored in 16 and nothing gives its
    # depth. One dark photo proves nothing, so the survey judges all of them together.
    bits_used: int | None = None


def read_photo(path: Path, reading: Reading) -> PhotoFile:
    readings: list[str] = []
    with blamed_on(path):
        page = photo_of(read_pages(path, reading.megapixels), reading.bands, readings)
        pixels = in_srgb(page, reading, readings)
    opaque = None if page.alpha is None or page.alpha.min() > 0 else page.alpha > 0
    return PhotoFile(pixels, opaque, tuple(readings), bits_used(page, reading))


@contextmanager
def blamed_on(source: object) -> Iterator[None]:
    """Turn whatever a decoder raises into one line that names the file."""
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{source}: {error}") from None
    except MemoryError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise UsageError(f"{source}: cannot be read ({error.strerror}).") from error
    except Exception as error:
        cause = " ".join(str(error).split())
        raise UsageError(
            f"{source}: cannot be read; if it is cut or damaged, copy it again "
            f"({cause})"
        ) from error
