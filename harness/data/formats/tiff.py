"""TIFF, through tifffile, which gives the stored numbers of any type and layout."""

import logging
import re
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np

from harness.data.formats.limits import check_shapes
from harness.data.formats.page import Model, Page, upright
from harness.errors import UsageError
from harness.jit.types import Array

# By PhotometricInterpretation.
_MODELS: dict[str, Model] = {
    "MINISWHITE": "white_is_zero",
    "MINISBLACK": "light",
    "RGB": "light",
    "PALETTE": "light",
    "YCBCR": "light",
    "SEPARATED": "cmyk",
    "CIELAB": "cielab",
    "ICCLAB": "icclab",
}
_LOSSY = ("JPEG", "OJPEG", "ALT_JPEG", "JPEG_LOSSY", "JPEG_2000_LOSSY")
_PREMULTIPLIED, _STRAIGHT = 1, 2  # The values of ExtraSamples that mean alpha.
_MOST_BANDS = 16
_CONVERT = "Save it as a plain RGB or grey TIFF, or as PNG."

# tifffile logs each odd tag, which would print once for each file.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def read_tiff(data: bytes, megapixels: float) -> list[Page]:
    """The pages, without those that are marked as thumbnails or pyramid levels."""
    import tifffile

    with tifffile.TiffFile(BytesIO(data)) as file:
        check_shapes((page.shape for page in file.pages), megapixels)
        every = [page.aspage() for page in file.pages]
        for page in every:  # A tile is decoded whole, and may be larger than its page.
            check_shapes([page.chunks], megapixels)
        _check_whole(file, every, data)
        full = [page for page in every if not page.is_reduced] or every[:1]
        pages = [_read_page(page, data) for page in full if not page.is_mask]
        for mask in (page for page in full if page.is_mask):
            opaque = upright(mask.asarray(), _tag(mask, "Orientation", 1))
            pages = [replace(page, alpha=opaque) for page in pages]
        if len(pages) == 1:
            return pages
        axes = _axes(file)
        if _is_bands_last(axes, pages):
            rows = np.stack([page.values[..., 0] for page in pages])
            return [replace(pages[0], values=rows)]
        is_stack = "Z" in axes or "T" in axes
        return [replace(page, is_frame=is_stack) for page in pages]


def _check_whole(file: Any, pages: list[Any], data: bytes) -> None:
    """Of a cut file, tifffile reads what it can, and only logs the rest."""
    link = file.pages.next_page_offset
    if not pages or any(data[link : link + file.tiff.offsetsize]):
        raise EOFError("a page is missing")
    for page in pages:
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))
        if max(ends) > len(data):
            raise EOFError("it ends before its pixels do")
    if all(page.is_reduced for page in pages) and pages[0].subifds:
        raise UsageError(
            f"its pages are only previews, as a raw file's are. {_CONVERT}"
        )
    if (file.is_imagej or file.is_shaped) and file.series[0].is_truncated:
        raise UsageError(
            "it is a stack that lists only its first page. "
            "Save the planes that you want as a TIFF of their own."
        )


def _axes(file: Any) -> str:
    """In tifffile's letters: Z is depth, T is time and Q is unknown."""
    if file.is_ome:  # tifffile would list every plane that the XML claims.
        return "".join(re.findall(r'Size([ZT])="(?!1")', file.ome_metadata))
    return file.series[0].axes


def _is_bands_last(axes: str, pages: list[Page]) -> bool:
    """An (H, W, 5) array is written by tifffile as H pages, each 5 pixels wide."""
    height, width, bands = pages[0].values.shape
    is_narrow = width <= _MOST_BANDS < min(len(pages), height)
    return axes == "QYX" and bands == 1 and is_narrow


def _read_page(page: Any, data: bytes) -> Page:
    photometric = _name(page.photometric)
    if photometric not in _MODELS:
        raise UsageError(
            f"it is a TIFF of the kind {photometric}, as raw or HDR data is, which is "
            f"not read. {_CONVERT}"
        )
    values = upright(_decode(page, data), _tag(page, "Orientation", 1))
    alpha = None
    extras = list(page.extrasamples)
    kind = next((each for each in extras if each in (_PREMULTIPLIED, _STRAIGHT)), None)
    if kind:
        band = extras.index(kind) - len(extras)
        values, alpha = np.delete(values, band, axis=2), values[..., band]
    has_exif = "ExifTag" in page.tags and not page.parent.is_bigtiff
    return Page(
        values,
        alpha,
        _palette(page.colormap) if photometric == "PALETTE" else None,
        _MODELS[photometric],
        _full_scale(page, values),
        profile=page.iccprofile,
        exif=data if has_exif else None,  # EXIF is itself laid out as a TIFF.
        is_premultiplied=kind == _PREMULTIPLIED,
        is_lossy=_name(page.compression) in _LOSSY,
    )


def _decode(page: Any, data: bytes) -> Array:
    """(H, W, bands)."""
    from tifffile import TIFF

    is_plain_jpeg = _name(page.compression) == "JPEG" and page.planarconfig == 1
    if _name(page.photometric) == "YCBCR" and not is_plain_jpeg:
        return _from_ycbcr(page, data)
    if page.compression not in TIFF.DECOMPRESSORS:
        raise UsageError(
            f"its compression, {_name(page.compression)}, is not read. {_CONVERT}"
        )
    if page.dtype is None or page.dtype.kind == "c":
        raise UsageError(f"its numbers are complex, or of a rare type. {_CONVERT}")
    if page.imagedepth > 1:
        raise UsageError("it is a volume. Save the slice that you want on its own.")
    planes_first = page.asarray(squeeze=False, maxworkers=1)  # (planes, Z, H, W, bands)
    bands_last = planes_first.transpose(2, 3, 1, 0, 4)
    return bands_last.reshape(page.imagelength, page.imagewidth, -1)


def _from_ycbcr(page: Any, data: bytes) -> Array:
    """Through libtiff, which knows its subsampling and ranges, as tifffile does not."""
    import imagecodecs

    rgb = imagecodecs.tiff_decode(data, index=page.index, asrgb=True)[..., :3]
    # libtiff applies an orientation's flips but not its transpose, so flip it back.
    return upright(rgb, (_tag(page, "Orientation", 1) - 1) % 4 + 1)


def _palette(colour_map: Array) -> Array:
    # The standard has 16 bits, but some writers store 8.
    shift = 8 if colour_map.max() > 255 else 0
    return (colour_map.T >> shift).astype(np.uint8)


def _full_scale(page: Any, values: Array) -> int | None:
    if values.dtype.kind not in "ui":
        return None
    if isinstance(page.bitspersample, tuple):  # As RGB 565, which tifffile stretches.
        return None
    if page.bitspersample != 8 * values.itemsize:
        return 2**page.bitspersample - 1
    significant = re.search(
        r'SignificantBits="(\d\d?)"', page.parent.ome_metadata or ""
    )
    tagged = np.max(_tag(page, "MaxSampleValue", 0))
    top = 2 ** int(significant[1]) - 1 if significant else int(tagged)
    # Writers fill these in with the type's own depth, or with the brightest pixel.
    is_depth = top & (top + 1) == 0 and 255 <= top < np.iinfo(values.dtype).max
    return top if is_depth and values.max() <= top else None


def _tag(page: Any, name: str, default: int) -> Any:
    return page.tags.valueof(name, default)


def _name(code: Any) -> str:
    """A code that tifffile does not know stays a plain number."""
    return getattr(code, "name", str(code))
