"""Photos in every kind of file: the right colours, or a refusal that says what to do."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import pyvips
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, ImageOps
from skimage import color

from harness import UsageError, read_image
from harness.data.options import Reading
from harness.data.reading import IMAGE_SUFFIXES, UNREAD_PHOTOS, read_photo

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
GREY_PAGES = {"photometric": "minisblack"}


@pytest.fixture
def rgb(rng):
    return rng.integers(0, 256, (18, 24, 3), np.uint8)


def tiff(values, **options):
    tifffile.imwrite("a.tif", values, **options)
    return "a.tif"


def photo_file(name, **options):
    return read_photo(Path(name), Reading(**options))


def assert_reads(name, expected, within=0.001, **options):
    assert_allclose(255 * read_image(name, **options), expected, rtol=0, atol=within)


def refusal(name, **options):
    with pytest.raises(UsageError) as caught:
        read_image(name, **options)
    assert "damaged" not in str(caught.value)
    return str(caught.value)


def linear_light(rgb):
    v = rgb / 255
    return np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def grey(values):
    return np.dstack([values] * 3)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f4"])
@pytest.mark.parametrize("profile", [None, SRGB.tobytes()], ids=["plain", "profile"])
def test_float_tiff(rgb, dtype, profile):
    name = tiff((rgb / 255).astype(dtype), photometric="rgb", iccprofile=profile)
    assert_reads(name, rgb, within=0.5)


@pytest.mark.parametrize("dtype, top", [("f4", 1), ("u2", 65535)])
def test_linear_light_by_profile_or_by_option(rgb, dtype, top):
    values = (linear_light(rgb) * top + 0.5 * (top > 1)).astype(dtype)
    assert_reads(tiff(values, photometric="rgb"), rgb, within=0.05, linear=True)
    primaries = [0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1]
    profile = imagecodecs.cms_profile(
        "rgb", whitepoint=[0.3127, 0.329, 1], primaries=primaries, gamma=1.0
    )
    name = tiff(values, photometric="rgb", iccprofile=profile)
    for linear in (False, True):
        assert_reads(name, rgb, within=1, linear=linear)


def test_floats_beyond_one_need_their_depth(rgb):
    name = tiff(rgb.astype("f4"), photometric="rgb")
    assert "data.bits=8" in refusal(name)
    assert_reads(name, rgb, bits=8)
    assert "NaN" in refusal(tiff(np.full((4, 5), np.nan, "f4")))


@pytest.mark.parametrize(
    "style",
    [
        {"imagej": True, "metadata": {"axes": "CYX"}},
        {"ome": True, "metadata": {"axes": "CYX"}, **GREY_PAGES},
        {"metadata": None, **GREY_PAGES},
        {"planarconfig": "separate", **GREY_PAGES},
        {"planarconfig": "separate", "photometric": "rgb", "compression": "lzw"},
        {"bigtiff": True, "byteorder": ">", "compression": "zstd", **GREY_PAGES},
    ],
)
def test_three_pages_or_planes_are_a_photo(rgb, style):
    name = tiff(rgb.transpose(2, 0, 1), **style)
    assert_reads(name, rgb)
    assert_reads(name, rgb[..., ::-1], bands=[3, 2, 1])


@pytest.mark.parametrize("style", ["imagej", "ome"])
@pytest.mark.parametrize("axes", ["ZYX", "TYX"])
def test_three_depths_or_moments_are_a_stack(rgb, style, axes):
    options = {style: True, "metadata": {"axes": axes}, **GREY_PAGES}
    name = tiff(rgb.transpose(2, 0, 1), **options)
    assert "data.bands" in refusal(name)
    assert_reads(name, grey(rgb[..., 1]), bands=[2])


def test_any_other_number_of_bands_needs_a_choice(rng):
    for count in (2, 4, 5, 9):
        cube = rng.integers(0, 256, (20, 30, count), np.uint8)
        for values, layout in (
            (cube, {"planarconfig": "contig"}),
            (cube, {}),
            (cube.transpose(2, 0, 1), {"planarconfig": "separate"}),
            (cube.transpose(2, 0, 1), {}),
        ):
            name = tiff(values, **layout, **GREY_PAGES)
            assert "data.bands" in refusal(name)
            chosen = rng.integers(0, count, 3)
            assert_reads(name, cube[..., chosen], bands=chosen + 1)
            for outside in (0, count + 1):
                assert f"from 1 to {count}" in refusal(name, bands=[outside])


def test_a_fourth_band_is_alpha_only_if_the_file_says_so(rgb):
    fourth = rgb[..., 0] // 64 * 85
    four = np.dstack([rgb, fourth])
    name = tiff(four, photometric="rgb", extrasamples=["unspecified"])
    assert "4 bands" in refusal(name)
    assert photo_file(name, bands=(1, 2, 3)).opaque is None
    name = tiff(four, photometric="rgb", extrasamples=["unassalpha"])
    assert_array_equal(photo_file(name).opaque, fourth > 0)
    assert_reads(name, four[..., [3, 0, 1]], bands=[4, 1, 2])
    faded = np.dstack([np.rint(rgb / 3), np.full(fourth.shape, 85)]).astype("u1")
    assert_reads(tiff(faded, photometric="rgb", extrasamples=["assocalpha"]), rgb, 1.5)


@pytest.mark.parametrize("mark", [{"subfiletype": 1}, {}])
@pytest.mark.parametrize("subifds", [None, 1])
def test_thumbnails_and_pyramid_levels_are_not_pages(rgb, mark, subifds):
    with tifffile.TiffWriter("a.tif") as file:
        file.write(rgb, subifds=subifds)
        file.write(rgb[::2, ::2], **mark)
        file.write(rgb[::4, ::4], **mark)
    assert_reads("a.tif", rgb)


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_an_animation_is_a_stack(rgb, suffix):
    first, *rest = (Image.fromarray(rgb[..., band]) for band in range(3))
    first.save(f"a.{suffix}", save_all=True, append_images=rest, lossless=True)
    assert "stack of 3" in refusal(f"a.{suffix}")
    assert_reads(f"a.{suffix}", grey(rgb[..., 2]), bands=[3])


def test_a_jpegs_preview_is_not_a_page():
    red, blue = (Image.new("RGB", (16, 16), name) for name in ("red", "blue"))
    red.save("a.jpg", "MPO", save_all=True, append_images=[blue])
    assert_reads("a.jpg", np.asarray(red), within=2)


@pytest.mark.parametrize(
    "tags",
    [
        {"bitspersample": 12},
        {"extratags": [(281, "H", 3, (4095,) * 3)]},
        {"ome": True, "metadata": {"SignificantBits": 12}},
    ],
)
def test_depth_from_tags(rng, tags):
    values = rng.integers(0, 4096, (6, 8, 3), np.uint16)
    name = tiff(values, photometric="rgb", **tags)
    assert_reads(name, values / 4095 * 255)
    assert photo_file(name).bits_used is None
    assert "4095" in photo_file(name).readings[0]


def test_depth_that_no_tag_gives(rgb):
    values = rgb.astype(np.uint16) * 16
    # The brightest pixel, and a type's own depth, say nothing of the sensor's.
    for tags in ({}, {"ome": True}, {"extratags": [(281, "H", 1, values.max())]}):
        assert photo_file(tiff(values, **tags)).bits_used == 12
    assert_reads("a.tif", values / 4095 * 255, bits=12)
    assert photo_file("a.tif", bits=16).bits_used is None
    assert "data.bits=12" in refusal("a.tif", bits=10)
    assert_reads(tiff(rgb), rgb, bits=12)
    assert photo_file("a.tif")[1:] == (None, (), None)


def test_sbit_means_that_values_were_stretched(rgb):
    def png(values):
        data, chunk = imagecodecs.png_encode(values), b"sBIT\x0c\x0c\x0c"
        chunk = b"\0\0\0\3" + chunk + struct.pack(">I", zlib.crc32(chunk))
        Path("a.png").write_bytes(data[:33] + chunk + data[33:])
        return "a.png"

    dim = rgb // 4
    assert_reads(png(dim * np.uint16(257)), dim)
    assert photo_file("a.png").bits_used is None
    assert photo_file(png(rgb * np.uint16(16))).bits_used == 12


@pytest.mark.parametrize("dtype", ["i2", "i4", "u4", "i8", "u8"])
def test_wide_and_signed_integers_need_their_depth(rgb, dtype):
    name = tiff(rgb.astype(dtype), photometric="rgb")
    assert "data.bits=8" in refusal(name)
    assert_reads(name, rgb, bits=8)
    assert "down to -3" in refusal(tiff(np.full((4, 5), -3, "i2")), bits=12)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_adobe_rgb_by_exif_alone(suffix):
    stored = np.full((16, 16, 3), (125, 170, 110), np.uint8)
    # Adobe RGB (1998), section 4.3.5.3.
    to_xyz = [
        [0.57667, 0.18556, 0.18823],
        [0.29734, 0.62736, 0.07529],
        [0.02703, 0.07069, 0.99134],
    ]
    converted = 255 * color.xyz2rgb(
        (stored / 255) ** (563 / 256) @ np.transpose(to_xyz)
    )
    for space, index, expected in ((0xFFFF, "R03", converted), (1, "R98", stored)):
        exif = Image.Exif()
        exif[0x8769] = {0xA001: space, 0xA005: {1: index}}
        Image.fromarray(stored).save(
            f"a.{suffix}", exif=exif.tobytes(), quality=100, lossless=True
        )
        if suffix == "tif":  # Pillow's writer misplaces the index, but EXIF is a TIFF.
            exif.update({256: 16, 257: 16, 258: (8, 8, 8), 262: 2, 277: 3})
            exif.update({273: 0, 278: 16, 279: stored.size})
            Path("a.tif").write_bytes(exif.tobytes()[6:] + stored.tobytes())
        assert_reads(f"a.{suffix}", expected, within=2)


def test_lab_tiff(rgb):
    muted = rgb // 2 + 64
    lab = ImageCms.profileToProfile(
        Image.fromarray(muted), SRGB, ImageCms.createProfile("LAB"), outputMode="LAB"
    )
    lab.save("a.tif")
    assert abs(255 * read_image("a.tif") - muted).mean() < 1
    signed = tifffile.imread("a.tif")
    offset = signed ^ np.uint8([0, 128, 128])
    deep = signed * np.uint16([257, 256, 256])
    for values, kind in ((offset, "icclab"), (deep, "cielab")):
        assert abs(255 * read_image(tiff(values, photometric=kind)) - muted).mean() < 1
    floats = color.rgb2lab(muted).astype("f4")
    assert_reads(tiff(floats, photometric="cielab"), muted, within=0.5)


def test_ycbcr_white_is_zero_and_palette_tiff(rgb, rng):
    Image.fromarray(rgb).convert("YCbCr").save("a.tif")
    assert_reads("a.tif", rgb, within=3)
    flat = np.full((32, 32, 3), (200, 40, 90), np.uint8)
    assert_reads(tiff(flat, compression="jpeg"), flat, within=2)
    band = rgb[..., 0]
    for values in (band, band * np.uint16(257)):
        assert_reads(tiff(values, photometric="miniswhite"), grey(255 - band))
    assert_reads(tiff(band > 99, photometric="miniswhite"), grey(255 * (band <= 99)))
    colours = rng.integers(0, 256, (256, 3), np.uint16)
    assert_reads(tiff(band, colormap=colours.T * 257), colours[band])


def test_a_profile_that_cannot_be_used_is_reported(rgb):
    for profile in (SRGB.tobytes()[:200], imagecodecs.cms_profile("gray")):
        name = tiff(rgb, iccprofile=profile)
        assert_reads(name, rgb)
        assert "without their colour profiles" in photo_file(name).readings[0]


def test_grey_with_a_profile(rgb):
    profile = imagecodecs.cms_profile("gray", gamma=1.0)
    values = np.rint(65535 * linear_light(rgb[..., 0])).astype(np.uint16)
    assert_reads(tiff(values, iccprofile=profile), grey(rgb[..., 0]), within=1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation(rgb, orientation):
    image = Image.fromarray(rgb).quantize(64)
    image.getexif()[0x0112] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    image.save("a.png", exif=image.getexif())
    assert_reads("a.png", expected)
    colours = np.asarray(image.convert("RGB"))
    tags = [(274, "H", 1, orientation)]
    assert_reads(tiff(colours, extratags=tags), expected)
    ycbcr = np.asarray(Image.fromarray(colours).convert("YCbCr"))
    name = tiff(ycbcr, photometric="ycbcr", subsampling=(1, 1), extratags=tags)
    assert_reads(name, expected, within=3)


@pytest.mark.parametrize("suffix", ["jp2", "j2k", "tga", "qoi", "pcx", "tif", "bmp"])
def test_other_formats_under_any_name(rgb, suffix):
    Image.fromarray(rgb).save(f"a.{suffix}")
    assert f".{suffix}" in IMAGE_SUFFIXES
    assert_reads(f"a.{suffix}", rgb)
    if suffix != "tga":
        assert_reads(Path(f"a.{suffix}").rename("a.jpg"), rgb)


def test_avif_in_p3_or_hdr():
    muted = np.full((16, 16, 3), (180, 90, 70), np.uint8)
    image = pyvips.Image.new_from_array(muted, interpretation="srgb")
    p3 = image.icc_transform("p3", input_profile="srgb").numpy()
    Path("a.avif").write_bytes(imagecodecs.avif_encode(p3, 100, primaries=12))
    assert_reads("a.avif", muted, within=2)
    Path("a.avif").write_bytes(imagecodecs.avif_encode(p3, 100, transfer=16))
    assert "HDR" in refusal("a.avif")


def test_a_sound_file_that_is_not_read_is_named(rgb):
    assert not IMAGE_SUFFIXES & set(UNREAD_PHOTOS)
    # A raw file opens as a TIFF, whose first page is only a preview.
    assert "camera raw" in refusal(Path(tiff(rgb)).rename("a.NEF"))
    Path("a.nii.gz").write_bytes(b"volume")
    assert "NIfTI" in refusal("a.nii.gz")
    assert "complex" in refusal(tiff(np.ones((4, 5), "c8")))
    assert "CFA" in refusal(tiff(rgb[..., 0], photometric="cfa"))
    assert "No such file" in refusal("missing.png")


def test_a_cut_file_never_gives_other_pixels(rgb, rng):
    planes = rgb.transpose(2, 0, 1)
    tifffile.imwrite("imagej.tif", planes, imagej=True)
    tifffile.imwrite("pages.tif", planes, compression="zlib", **GREY_PAGES)
    tifffile.imwrite("jpeg.tif", rgb, compression="jpeg")
    for name in ("a.png", "a.gif", "a.bmp"):
        Image.fromarray(rgb).quantize(32).save(name)
    for name in ("imagej.tif", "pages.tif", "jpeg.tif", "a.png", "a.gif", "a.bmp"):
        whole, data = read_image(name), Path(name).read_bytes()
        for length in rng.integers(0, len(data), 40):
            Path(name).write_bytes(data[:length])
            try:
                pixels = read_image(name)
            except UsageError:
                continue
            assert_array_equal(pixels, whole, f"{name} cut to {length}")
