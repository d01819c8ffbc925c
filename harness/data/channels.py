"""Which of a file's pages and bands are the photo."""

from dataclasses import replace

import numpy as np

from harness.data.formats.page import Page
from harness.errors import UsageError
from harness.jit.types import Array

_ADVICE = (
    "Choose red, green and blue, as in data.bands=[1,2,3], or one for grey, as in "
    "data.bands=[1]."
)


def photo_of(
    pages: list[Page], bands: tuple[int, ...] | None, readings: list[str]
) -> Page:
    """One page with the photo's bands and no palette. What is not plain joins `readings`."""
    pages = [_in_colour(page) for page in _without_thumbnails(pages, readings)]
    page = pages[0] if len(pages) == 1 else _as_bands(pages)
    if bands is not None:
        readings.append(f"read from band {', '.join(map(str, bands))}, by data.bands")
        return _chosen(page, bands)
    count = page.values.shape[2]
    if len(pages) > 1:
        if page.is_frame or len(pages) != 3 or count != 3:
            raise UsageError(
                f"it is a stack of {len(pages)} pages or frames, with {count} bands in "
                f"all. {_ADVICE}"
            )
        readings.append("read with their three pages as red, green and blue")
    if count not in ((4,) if page.model == "cmyk" else (1, 3)):
        raise UsageError(f"it has {count} bands that are not alpha. {_ADVICE}")
    return page


def _without_thumbnails(pages: list[Page], readings: list[str]) -> list[Page]:
    """Not every writer marks them, but they have the photo's shape at half its size or less."""
    height, width = max(page.values.shape[:2] for page in pages)

    def is_thumbnail(page: Page) -> bool:
        rows, columns = page.values.shape[:2]
        is_small = rows < height and 2 * rows <= height + 1
        return is_small and abs(rows * width - columns * height) <= max(height, width)

    kept = [page for page in pages if not is_thumbnail(page)]
    if len(kept) < len(pages):
        readings.append("read without their smaller pages, taken for thumbnails")
    return kept


def _in_colour(page: Page) -> Page:
    if page.palette is None:
        return page
    indices = page.values[..., 0]
    # An index past the end of the palette shows as black.
    palette = np.vstack([page.palette, np.zeros((1, 3), np.uint8)])
    colours = palette.take(indices, axis=0, mode="clip")
    return replace(page, values=colours, palette=None, full_scale=None)


def _as_bands(pages: list[Page]) -> Page:
    if len({(p.values.shape[:2], p.values.dtype, p.model) for p in pages}) > 1:
        raise UsageError(
            f"its {len(pages)} pages differ in size or type. "
            "Save the one that you want as a file of its own."
        )
    planes = [page.values for page in pages]
    # An animation stores grey frames as colour.
    if all(map(_is_grey, planes)):
        planes = [plane[..., :1] for plane in planes]
    alphas = [page.alpha for page in pages if page.alpha is not None]
    scales = {page.full_scale for page in pages}
    return replace(
        pages[0],
        values=np.concatenate(planes, axis=2),
        alpha=np.minimum.reduce(alphas) if alphas else None,
        full_scale=scales.pop() if len(scales) == 1 else None,
    )


def _is_grey(values: Array) -> bool:
    return values.shape[2] in (1, 3) and bool((values == values[..., :1]).all())


def _chosen(page: Page, bands: tuple[int, ...]) -> Page:
    if len(bands) not in (1, 3):
        raise UsageError(f"data.bands names {len(bands)} bands. {_ADVICE}")
    if page.model not in ("light", "white_is_zero"):
        raise UsageError(
            "data.bands cannot choose among the bands of CMYK or Lab. Save it as RGB."
        )
    values, alpha = page.values, page.alpha
    # Some writers call any fourth band alpha. One that the user chooses is not.
    if alpha is not None and values.shape[2] + 1 in bands:
        values, alpha = np.dstack([values, alpha]), None
    count = values.shape[2]
    if not all(1 <= band <= count for band in bands):
        raise UsageError(
            f"data.bands is {list(bands)}, but its bands run from 1 to {count}."
        )
    page = replace(page, values=values[..., [band - 1 for band in bands]], alpha=alpha)
    # A profile describes the file's own colours, and no other choice of bands.
    is_own = tuple(bands) == (1, 2, 3) or count == 1
    return page if is_own else replace(page, profile=None, exif=None, cicp=None)
