"""Which library decodes which kind of image."""

import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from io import BytesIO
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from netpbmfile import NetpbmFile
from PIL import ExifTags, Image

from harness.data.formats.limits import check_shapes, check_size
from harness.data.formats.optional import import_decoder
from harness.data.formats.page import Page, split_alpha, upright
from harness.data.formats.tiff import read_tiff
from harness.data.formats.unread import refuse_unread
from harness.errors import UsageError

IMAGE_SUFFIXES = frozenset(
    {".png", ".apng", ".gif", ".bmp", ".webp", ".tga", ".qoi", ".pcx"}
    | {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".jp2", ".j2k"}
    | {".tif", ".tiff", ".btf"}
    | {".avif", ".heic", ".heif", ".hif"}
    | {".ppm", ".pgm", ".pbm", ".pnm"}
)
_PNG_PALETTE = 3  # The colour type in a PNG's header.


def read_pages(path: Path, megapixels: float) -> list[Page]:
    """Every page or frame of an image, whatever format its name claims."""
    refuse_unread(path)
    data = path.read_bytes()
    if not data:
        raise UsageError("cannot be read, since it is empty. Copy it again.")
    for signature, read in _READERS.items():
        if re.match(signature, data, re.DOTALL):
            return read(data, megapixels)
    if path.suffix.lower() == ".tga":  # It has no signature.
        return _with_pillow("Tga", data, megapixels)
    return [_with_vips(data, megapixels)]


def _with_vips(data: bytes, megapixels: float) -> Page:
    # From a buffer, because libvips caches files by name and reads brackets in a name
    # as options. Into memory, because its cache keeps decoded photos up to a limit of
    # bytes, which the temporary files that it makes for large ones would escape.
    image = pyvips.Image.new_from_buffer(data, "", memory=True, fail_on="error")
    check_size(image.width * image.height, megapixels)
    if image.get_typeof("orientation"):
        image = image.autorot()
    values = image.numpy().reshape(image.height, image.width, -1)
    profile, exif = (
        image.get(field) if image.get_typeof(field) else None
        for field in ("icc-profile-data", "exif-data")
    )
    return Page(
        *split_alpha(values, image.hasalpha()),
        model="cmyk" if image.interpretation == "cmyk" else "light",
        profile=profile,
        exif=exif,
    )


def _with_pillow(plugin: str, data: bytes, megapixels: float) -> list[Page]:
    """For palettes, which libvips expands, animations, and formats that it lacks."""
    with _open_in_pillow(plugin, data) as image:
        check_size(image.width * image.height, megapixels)
        frames = getattr(image, "n_frames", 1)
        rgba = (image.height, image.width, 4)
        check_shapes(repeat(rgba, frames), megapixels)
        pages = []
        for frame in range(frames):
            image.seek(frame)
            check_size(image.width * image.height, megapixels)  # A GIF's may grow.
            pages.append(replace(page_from_pillow(image), is_frame=frames > 1))
        return pages


def _open_in_pillow(plugin: str, data: bytes) -> Any:
    # Image.open has a limit of its own, which limits.megapixels could not raise.
    module = import_module(f"PIL.{plugin}ImagePlugin")
    return getattr(module, f"{plugin}ImageFile")(BytesIO(data))


def page_from_pillow(image: Image.Image) -> Page:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    values, _ = split_alpha(np.array(image), "A" in image.getbands())
    alpha = palette = None
    if image.has_transparency_data:
        alpha = upright(np.array(image.convert("RGBA"))[..., 3], orientation)
    if image.mode == "P":
        palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
    if image.mode == "1":  # Pillow stores True as 255, which compiled code misreads.
        values = values.view(np.uint8) != 0
    return Page(
        upright(values, orientation),
        alpha,
        palette,
        profile=image.info.get("icc_profile"),
        exif=image.info.get("exif"),
    )


def _read_png(data: bytes, megapixels: float) -> list[Page]:
    header = data[: data.find(b"IDAT")]
    if header[25:26] == bytes([_PNG_PALETTE]) or b"\0\0\0\x08acTL" in header:
        return _with_pillow("Png", data, megapixels)
    page = _with_vips(data, megapixels)
    bits = data[24]
    if bits < 8:  # libvips stretches these to 255.
        top = 2**bits - 1
        stored = (page.values // (255 // top)).astype(bool if bits == 1 else np.uint8)
        return [replace(page, values=stored, full_scale=top)]
    # sBIT gives the depth of a source that was stretched to the full range. Some writers
    # do not stretch it, so values that fit in that depth leave the scale open.
    source = re.search(rb"\0\0\0[\x01-\x04]sBIT(.)", header, re.DOTALL)
    if bits == 16 and source and page.values.max() >= 2 ** ord(source[1]):
        return [replace(page, full_scale=65535)]
    return [page]


def _read_bmp(data: bytes, megapixels: float) -> list[Page]:
    with _open_in_pillow("Bmp", data) as image:
        assumed_bits = {"1": 1, "L": 8}.get(image.mode)
    header_size = int.from_bytes(data[14:18], "little")
    bits = data[24 if header_size == 12 else 28]
    if assumed_bits in (None, bits):
        return _with_pillow("Bmp", data, megapixels)
    # Pillow takes a grey palette's length for the depth, and so garbles an 8-bit mask of
    # black and white. It does not if the palette's black has a tinge of blue.
    tinged = bytearray(data)
    tinged[14 + header_size] = 1
    (page,) = _with_pillow("Bmp", bytes(tinged), megapixels)
    palette = np.array(page.palette)
    palette[0] = 0
    return [replace(page, palette=palette)]


def _read_jpeg(data: bytes, megapixels: float) -> list[Page]:
    return [replace(_with_vips(data, megapixels), is_lossy=True)]


def _read_webp(data: bytes, megapixels: float) -> list[Page]:
    chunks: set[bytes] = set()
    start = 12
    while start < len(data) and not chunks & {b"VP8 ", b"VP8L", b"ANIM"}:
        chunks.add(data[start : start + 4])
        size = int.from_bytes(data[start + 4 : start + 8], "little")
        start += 8 + size + size % 2
    if b"ANIM" in chunks:
        return _with_pillow("WebP", data, megapixels)
    return [replace(_with_vips(data, megapixels), is_lossy=b"VP8 " in chunks)]


def _read_avif(data: bytes, megapixels: float) -> list[Page]:
    return [_with_nclx(_with_vips(data, megapixels), data)]


def _read_heic(data: bytes, megapixels: float) -> list[Page]:
    pi_heif = import_decoder("pi-heif", "HEIC", "convert the file to PNG")
    # libheif turns each image upright, and stretches 10 or 12 bits to 16.
    images = list(pi_heif.open_heif(data, convert_hdr_to_8bit=False))
    check_shapes((image.size for image in images), megapixels)
    pages = [
        Page(
            *split_alpha(np.array(image), image.has_alpha),
            profile=image.info.get("icc_profile"),
            exif=image.info["exif"],
            is_premultiplied=image.premultiplied_alpha,
            is_frame=len(images) > 1,
        )
        for image in images
    ]
    return [_with_nclx(page, data) for page in pages]


def _with_nclx(page: Page, data: bytes) -> Page:
    """Add what HEIC and AVIF say of their colours in place of a profile."""
    page = replace(page, full_scale=np.iinfo(page.values.dtype).max)
    box = re.search(rb"colrnclx\0(.)\0(.)\0(.)", data, re.DOTALL)
    if box is None:
        return replace(page, is_lossy=True)
    primaries, transfer, matrix = map(ord, box.groups())
    # Only matrix 0 stores RGB itself, as a lossless file must.
    return replace(page, cicp=(primaries, transfer), is_lossy=matrix != 0)


def _read_jpeg_2000(data: bytes, megapixels: float) -> list[Page]:
    # Pillow reads the header alone, but would cut 16-bit colour to 8 bits.
    import imagecodecs

    with _open_in_pillow("Jpeg2K", data) as image:
        check_size(image.width * image.height, megapixels)
        defines_bands = b"cdef" in data[: max(data.find(b"jp2c"), 0)]
        has_alpha = defines_bands and "A" in image.getbands()
    return [Page(*split_alpha(imagecodecs.jpeg2k_decode(data), has_alpha))]


def _read_netpbm(data: bytes, megapixels: float) -> list[Page]:
    # The wheels of libvips leave it out, and Pillow would cut a 16-bit PPM to 8 bits.
    with NetpbmFile(BytesIO(data)) as file:
        check_shapes(repeat((file.height, file.width), file.frames), megapixels)
        values = file.asarray()
        frames = values.reshape(-1, file.height, file.width, file.depth)
        return [
            Page(
                frame.astype(frame.dtype.newbyteorder("=")),
                model="white_is_zero" if values.dtype == bool else "light",
                full_scale=None if file.maxval == 65535 else file.maxval,
                is_frame=len(frames) > 1,
            )
            for frame in frames
        ]


def _pillow_reader(plugin: str) -> Callable[[bytes, float], list[Page]]:
    return lambda data, megapixels: _with_pillow(plugin, data, megapixels)


# By how a file begins.
_READERS: dict[bytes, Callable[[bytes, float], list[Page]]] = {
    rb"\x89PNG": _read_png,
    rb"\xff\xd8": _read_jpeg,
    rb"II[*+]\0|MM\0[*+]": read_tiff,
    rb"BM": _read_bmp,
    rb"GIF8": _pillow_reader("Gif"),
    rb"RIFF....WEBP": _read_webp,
    rb"P[1-6]\s": _read_netpbm,
    rb"....ftypavis": _pillow_reader("Avif"),
    rb"....ftyp(....){0,6}avif": _read_avif,
    rb"....ftyp(hei|hev|mif1|msf1)": _read_heic,
    rb"....jP  |\xff\x4f\xff\x51": _read_jpeg_2000,
    rb"qoif": _pillow_reader("Qoi"),
    rb"\x0a[\x00-\x05]\x01": _pillow_reader("Pcx"),
}
