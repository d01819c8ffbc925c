"""Labels and predictions are the numbers that a file stores, within the limits."""

import json
import pickle
import struct
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
import pyvips
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from scipy import io, sparse

from harness import UsageError
from harness.data.containers import read_stored

h5py = pytest.importorskip("h5py", reason="h5py has no wheel for Python 3.15")


@pytest.fixture
def labels(rng):
    return rng.integers(0, 4, (9, 14), np.uint8)


def stored(name, *names):
    return read_stored(Path(name), 100, names)


def assert_holds(found, *maps):
    assert len(found.maps) == len(maps)
    for values, expected in zip(found.maps, maps, strict=True):
        assert_array_equal(values, expected)
        assert values.dtype.isnative


def cell(*values):
    cells = np.empty((1, len(values)), object)
    for i, value in enumerate(values):
        cells[0, i] = value
    return cells


@pytest.mark.parametrize("suffix", ["png", "gif", "tif", "bmp"])
def test_palette_indices_stay_apart(labels, suffix):
    colours = np.uint8([[0, 0, 0], [200, 0, 0], [200, 0, 0], [1, 2, 255]])
    image = Image.fromarray(labels)
    image.putpalette(colours.tobytes())
    image.save(f"a.{suffix}", optimize=False)
    found = stored(f"a.{suffix}")
    assert_holds(found, labels)
    assert_array_equal(found.palette[:4], colours)
    assert found.alpha is None and not found.is_lossy
    if suffix in ("png", "gif"):
        image.save(f"a.{suffix}", optimize=False, transparency=2)
        assert_array_equal(stored(f"a.{suffix}").alpha, 255 * (labels != 2))


def test_an_eight_bit_bmp_of_black_and_white(labels):
    image = Image.fromarray(labels % 2)
    image.putpalette([0, 0, 0, 255, 255, 255])
    image.save("a.bmp")
    assert_holds(stored("a.bmp"), labels % 2)
    assert stored("a.bmp").palette.tolist() == [[0, 0, 0], [255, 255, 255]]


def test_few_bits_and_white_is_zero(labels):
    for bits in (1, 2, 4):
        values = labels % 2**bits
        stretched = values * np.uint8(255 // (2**bits - 1))
        pyvips.Image.new_from_array(stretched).pngsave("a.png", bitdepth=bits)
        assert_holds(stored("a.png"), values)
    for values in (labels, labels > 1):
        tifffile.imwrite("a.tif", values, photometric="miniswhite")
        assert_holds(stored("a.tif"), values)
    Image.fromarray(labels > 1).save("a.bmp")
    assert_array_equal(stored("a.bmp").maps[0].view(np.uint8), labels > 1)
    Path("a.pbm").write_bytes(b"P1 3 2\n1 0 0\n0 1 1\n")
    assert_holds(stored("a.pbm"), [[1, 0, 0], [0, 1, 1]])


@pytest.mark.parametrize(
    "dtype", ["i1", "u2", ">i2", "i4", "u4", "i8", "u8", "f2", "f4", ">f8"]
)
def test_any_number_in_any_container(rng, dtype):
    native = np.dtype(dtype).newbyteorder("=")
    if native.kind == "f":
        values = rng.normal(size=(2, 5, 7)).astype(dtype)
    else:
        limits = np.iinfo(native)
        values = rng.integers(limits.min, limits.max, (2, 5, 7), native).astype(dtype)
    tifffile.imwrite("a.tif", values, photometric="minisblack", compression="zstd")
    assert_holds(stored("a.tif"), *values)
    np.save("a.npy", np.asfortranarray(values))
    np.savez_compressed("a.npz", values)
    io.savemat("a.mat", {"x": values})
    for name in ("a.npy", "a.npz", "a.mat"):
        assert_holds(stored(name), values)


def test_no_profile_is_applied_but_rotation_is_and_alpha_is_kept(rng):
    rgba = rng.integers(0, 256, (5, 7, 4), np.uint8)
    p3 = pyvips.Image.profile_load("p3")
    exif = Image.Exif()
    exif[0x0112] = 6
    for name in ("a.png", "a.tif"):
        Image.fromarray(np.rot90(rgba)).save(name, icc_profile=p3, exif=exif)
        assert_holds(stored(name), rgba[..., :3])
        assert_array_equal(stored(name).alpha, rgba[..., 3])


@pytest.mark.parametrize(
    "name, options, is_lossy",
    [
        ("a.jpg", {}, True),
        ("a.png", {"format": "JPEG"}, True),
        ("a.webp", {}, True),
        ("a.webp", {"lossless": True}, False),
        ("a.avif", {}, True),
        ("a.tif", {"compression": "jpeg"}, True),
        ("a.tif", {"compression": "tiff_lzw"}, False),
    ],
)
def test_lossy_files_say_so(labels, name, options, is_lossy):
    Image.fromarray(labels).save(name, **options)
    assert stored(name).is_lossy == is_lossy


def write_hdf5(group, name, value):
    """As MATLAB lays out a file of version 7.3."""

    def references(values):
        hidden = group.file.require_group("#refs#")
        made = [write_hdf5(hidden, str(len(hidden)), each).ref for each in values]
        return np.array(made, h5py.ref_dtype)[:, None]

    if isinstance(value, dict):
        node, kind = group.create_group(name), "struct"
        for field, each in value.items():
            write_hdf5(node, field, each)
    elif sparse.issparse(value):
        node, kind = group.create_group(name), "double"
        node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        node["data"] = value.data
        node["ir"], node["jc"] = value.indices.astype("u8"), value.indptr.astype("u8")
    elif isinstance(value, str):
        codes = np.uint16([[ord(letter)] * 2 for letter in value])
        node, kind = group.create_dataset(name, data=codes), "char"
    elif (value := np.atleast_2d(value)).dtype.names:
        node, kind = group.create_group(name), "struct"
        for field in value.dtype.names:
            node[field] = references(value[field].ravel())
    elif value.dtype == object:
        node = group.create_dataset(name, (value.size, 1), h5py.ref_dtype)
        node[...], kind = references(value.ravel()), "cell"
    else:
        kind = {"bool": "logical", "float64": "double"}.get(value.dtype.name, "uint8")
        data = value.T.astype("u1") if kind == "logical" else value.T
        node = group.create_dataset(name, data=data)
    node.attrs["MATLAB_class"] = np.bytes_(kind)
    return node


def save_v73(name, variables, then=lambda file: None):
    with h5py.File(name, "w", userblock_size=512) as file:
        for variable, value in variables.items():
            write_hdf5(file, variable, value)
        then(file)
    with open(name, "r+b") as file:  # noqa: PTH123
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=["6", "7", "7.3"])
def mat(request):
    def save(*names, **variables):
        if request.param == "7.3":
            save_v73("a.mat", variables)
        else:
            io.savemat("a.mat", variables, do_compression=request.param == "7")
        return stored("a.mat", *names)

    return save


def test_matlab_matrices_cells_and_structs(mat, labels):
    assert_holds(mat(x=labels), labels)
    assert_holds(
        mat(x=np.dstack([labels, 2 * labels])), np.dstack([labels, 2 * labels])
    )
    assert_holds(mat(x=sparse.csc_array(labels * 0.5)), labels * 0.5)
    assert mat(x=labels > 1).maps[0].dtype == bool
    assert_holds(mat(segs=cell(labels, cell(labels + 1))), labels, labels + 1)
    assert_holds(mat(result={"map": labels, "k": 4.0, "by": "me"}), labels)
    assert_holds(mat("groundTruth", groundTruth=labels), labels)


def test_berkeleys_people_in_every_form(mat, labels):
    people = [{"Segmentation": labels + i, "Boundaries": labels > i} for i in (1, 2)]
    array = np.array(
        [tuple(person.values()) for person in people],
        [("Segmentation", object), ("Boundaries", object)],
    )
    drawn = {"Boundaries": labels > 0}
    for value, expected in (
        (cell(*people), people),
        (array, people),
        (people[0], people[:1]),
        (cell(drawn), [drawn]),
    ):
        np.testing.assert_equal(mat(groundTruth=value).people, expected)


def test_the_choice_among_variables(mat, labels):
    def npz(*names, **variables):
        np.savez("a.npz", **variables)
        return stored("a.npz", *names)

    for save in (mat, npz):
        assert_holds(save("ucm2", "b", "a", a=labels, b=labels + 1), labels + 1)
        assert_holds(save(k=3.0, by="me", size=np.array([9.0, 14]), x=labels), labels)
        with pytest.raises(UsageError, match=r"first, second.*ucm2"):
            save("ucm2", first=labels, second=labels)
        with pytest.raises(UsageError, match="no matrix"):
            save(by="me")


def test_matlab_version_4_octave_and_complex_numbers(labels):
    for value in (labels * 1.0, sparse.csc_array(labels * 1.0)):
        io.savemat("a.mat", {"x": value, "by": "me"}, format="4")
        assert_holds(stored("a.mat"), labels)
    io.savemat("a.mat", {"x": labels * 1j})
    with pytest.raises(UsageError, match="complex"):
        stored("a.mat")
    Path("a.mat").write_text("# Created by Octave 9.2.0\n# name: x\n")
    with pytest.raises(UsageError, match="-v7"):
        stored("a.mat")


def test_berkeleys_own_files(public):
    root = public("BSDS500")
    path = root / "data/groundTruth/test/107072.mat"
    expected = io.loadmat(path, simplify_cells=True)["groundTruth"]
    np.testing.assert_equal(stored(path).people, expected)
    path = root / "ucm2/test/107072.mat"
    assert_holds(stored(path), io.loadmat(path)["ucm2"])


class Marker:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_a_pickle_is_never_loaded():
    np.save("a_seg.npy", {"masks": Marker()})
    np.savez("a.npz", masks={"masks": Marker()})
    Path("b.npy").write_bytes(pickle.dumps(Marker()))
    for name in ("a_seg.npy", "a.npz", "b.npy"):
        with pytest.raises(UsageError, match="Export the masks"):
            stored(name)
    assert not Path("unpickled").exists()


# ---- Limits

CELL, STRUCT, SPARSE, DOUBLE = 1, 2, 5, 6
UNDER_A_CAP = """
import json, resource, sys
from pathlib import Path
import h5py, imagecodecs, tifffile
from harness.data.containers import read_stored

pages = int(Path("/proc/self/statm").read_text().split()[0])
cap = pages * resource.getpagesize() + 200 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
said = {}
for path in Path("large").iterdir():
    try:
        read_stored(path, 100)
        said[path.name] = "read"
    except Exception as error:
        said[path.name] = repr(error)
json.dump(said, sys.stdout)
"""


def element(kind, content):
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def matrix(kind, shape, content=b""):
    flags = element(6, struct.pack("<II", kind, 0))
    sides = element(5, struct.pack(f"<{len(shape)}i", *shape))
    return element(14, flags + sides + element(1, b"x") + content)


def write_large_mats():
    start = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
    huge = matrix(DOUBLE, (20000, 20000))
    nested = matrix(DOUBLE, (0, 0), element(9, b""))
    for _ in range(2000):
        nested = matrix(CELL, (1, 1), nested)
    field = element(5, struct.pack("<i", 8)) + element(1, b"map".ljust(8, b"\0"))
    for name, body in {
        "matrix": huge,
        "cells": matrix(CELL, (20000, 20000)),
        "fewer_cells": matrix(CELL, (9000, 9000)),
        "structs": matrix(STRUCT, (9000, 9000), field),
        "in_cell": matrix(CELL, (1, 1), matrix(CELL, (1, 1), huge)),
        "in_struct": matrix(STRUCT, (1, 1), field + huge),
        "nested": nested,
        "many_sides": matrix(DOUBLE, (300,) * 4),
    }.items():
        Path(f"large/{name}.mat").write_bytes(start + body)
        packed = zlib.compress(body)
        tag = struct.pack("<II", 15, len(packed))
        Path(f"large/{name}_packed.mat").write_bytes(start + tag + packed)

    # Twenty real maps, each within the limit. A full flush lets a block be repeated.
    def deflated(content):
        packer = zlib.compressobj(wbits=-15)
        return packer.compress(content) + packer.flush(zlib.Z_FULL_FLUSH)

    one = deflated(matrix(DOUBLE, (9000, 9000), struct.pack("<II", 2, 9000**2)))
    one += deflated(bytes(9000 * 100)) * 90
    packed = b"\x78\x9c" + deflated(matrix(CELL, (1, 20))) + one * 20
    Path("large/maps.mat").write_bytes(
        start + struct.pack("<II", 15, len(packed)) + packed
    )
    empty = sparse.csc_array((10**6, 10**4))
    io.savemat("large/sparse.mat", {"x": empty})
    io.savemat("large/sparse4.mat", {"x": empty}, format="4")
    save_v73("large/sparse73.mat", {"x": empty})
    save_v73("large/73.mat", {}, lambda f: f.create_dataset("x", (20000, 20000), "f8"))

    def cell_of_itself(file):
        node = file.create_dataset("x", (1, 1), h5py.ref_dtype)
        node[0, 0] = node.ref

    save_v73("large/loop73.mat", {}, cell_of_itself)


def write_large_images():
    for name, pages, side in (("a", 1, 30000), ("b", 40, 9000), ("c", 10001, 1)):
        sizes = {256: side, 257: side, 258: 8, 262: 1, 273: 8, 278: side, 279: 1}
        tags = b"".join(struct.pack("<HHII", tag, 4, 1, n) for tag, n in sizes.items())
        page = struct.pack("<H", len(sizes)) + tags
        links = [8 + (len(page) + 4) * i for i in range(1, pages)] + [0]
        body = b"".join(page + struct.pack("<I", link) for link in links)
        Path(f"large/{name}.tif").write_bytes(b"II*\0\x08\0\0\0" + body)
    Path("large/a.pgm").write_bytes(b"P5 30000 30000 255\n" + bytes(9))
    for suffix, offset, layout in (("bmp", 18, "<ii"), ("gif", 6, "<HH")):
        path = Path(f"large/a.{suffix}")
        Image.new("P", (2, 2)).save(path)
        data = bytearray(path.read_bytes())
        struct.pack_into(layout, data, offset, 30000, 30000)
        path.write_bytes(data)


@pytest.mark.skipif(sys.platform != "linux", reason="The cap on memory is Linux's.")
@pytest.mark.slow
def test_limits_hold_before_loading():
    Path("large").mkdir()
    write_large_mats()
    write_large_images()
    for i, shape in enumerate([(1, 30000, 30000), (2000, 2000, 2000), (10**9,)]):
        with Path(f"large/{i}.npy").open("wb") as file:
            header = {"descr": "|u1", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(file, header)
        with zipfile.ZipFile(f"large/{i}.npz", "w") as archive:
            archive.write(f"large/{i}.npy", "x.npy")
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_CAP], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    said = json.loads(done.stdout)
    assert len(said) == 34
    assert {k: v for k, v in said.items() if "limits.megapixels" not in v} == {}


def test_a_large_mat_within_the_limit_is_read_whole():
    values = np.arange(9e6).reshape(3000, 3000)
    io.savemat("a.mat", {"x": values, "k": 3})
    assert_holds(stored("a.mat"), values)


def test_the_limit_is_exact_and_spares_what_is_not_read():
    values = np.zeros((3, 1000, 500), np.uint8)
    np.save("a.npy", values)
    io.savemat("a.mat", {"x": values, "small": np.eye(2)}, do_compression=True)
    for name in ("a.npy", "a.mat"):
        assert_holds(read_stored(Path(name), 0.5, ("x",)), values)
        with pytest.raises(UsageError, match=r"limits\.megapixels=1\b"):
            read_stored(Path(name), 0.49, ("x",))
    assert_holds(read_stored(Path("a.mat"), 0.01, ("small",)), np.eye(2))
