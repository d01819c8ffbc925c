"""Labelling tools' exports, against hand-worked maps and the libraries the tools use."""

import base64
import copy
import io
import json
import pickle
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from harness.data.exports import EXPORT_SUFFIXES, read_exports
from harness.errors import UsageError

pytestmark = pytest.mark.filterwarnings("ignore:::pycocotools")
TRIANGLE = [[0, 0], [4, 0], [0, 3]]


def read(files, folder="set/truth"):
    folder = Path(folder)
    for name, content in files.items():
        if isinstance(content, dict | list):
            content = json.dumps(content, ensure_ascii=False)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        (folder / name).write_bytes(data)
    paths = [folder / name for name in files if not name.startswith("..")]
    return read_exports(
        [path for path in paths if path.suffix.lower() in EXPORT_SUFFIXES], folder
    )


def sound(files):
    photos, problems = read(files)
    assert problems == []
    return photos


def picture(photo, shape=None):
    """Rows of the classes' initials, with . for background and ? for void."""
    labels, valid = photo.draw(shape, 100)
    assert labels.dtype == np.int32
    letters = np.array([".", *(name[0] for name in photo.classes[1:])])[labels]
    if valid is not None:
        letters[~valid] = "?"
    return " ".join("".join(row) for row in letters)


def refusals(files, shape=(4, 6)):
    photos, problems = read(files)
    causes = [cause for _, cause in problems]
    for photo in photos:
        try:
            photo.draw(shape, 100)
        except UsageError as error:
            causes.append(str(error))
    return causes


def shape(label, kind, points, **more):
    return {"label": label, "shape_type": kind, "points": points, **more}


def labelme(*shapes, size=(4, 6)):
    return {
        "shapes": list(shapes),
        "imagePath": "..\\other.jpg",
        "imageData": "not base 64",
        "imageHeight": size[0],
        "imageWidth": size[1],
    }


def coco(*annotations, size=(4, 6), name="a.jpg", classes=((0, "cat"), (7, "dog"))):
    return {
        "images": [{"id": 3, "file_name": name, "height": size[0], "width": size[1]}],
        "categories": [{"id": key, "name": label} for key, label in classes],
        "annotations": [
            {"id": number, "image_id": 3, "category_id": 0, **annotation}
            for number, annotation in enumerate(annotations)
        ],
    }


def runs(counts, size=(4, 6)):
    return {"segmentation": {"counts": counts, "size": size}}


def cvat(shapes, size=(4, 6)):
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n<annotations><meta><job><labels>'
        "<label><name>dog</name></label><label><name>background</name></label>"
        "<label><name>cat</name></label></labels></job></meta>\n"
        f'<image name="day 1/a.b.JPG" height="{size[0]}" width="{size[1]}">{shapes}'
        "</image></annotations>"
    )


def box(label, left, top, right, bottom, more=""):
    corners = f'xtl="{left}" ytl="{top}" xbr="{right}" ybr="{bottom}"'
    return f'<box label="{label}" {corners} {more}/>'


def png(mask):
    file = io.BytesIO()
    Image.fromarray(np.array(mask, np.uint8)).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def run_lengths(pixels):
    changes = np.flatnonzero(np.diff(pixels.astype(int), prepend=0))
    return np.diff([0, *changes, len(pixels)]).tolist()


def test_labelme_paints_in_order_with_outlines_holes_and_void():
    file = labelme(
        shape("dog", "rectangle", [[3.9, 2.2], [-5, 0]]),
        shape("cat", None, [[3, 2], [9, 2], [9, 9], [3, 9]]),
        shape("_background_", "rectangle", [[1, 1], [2, 1]]),
        shape("__ignore__", "rectangle", [[5, 0], [5, 2]]),
        shape("cat", "mask", [[0, 2], [1, 3]], mask=png([[1, 0], [0, 1]])),
    )
    (photo,) = sound({"sub/a.1.JSON": file})
    assert (photo.name, photo.tool) == ("sub/a.1", "LabelMe")
    assert photo.classes == ("background", "cat", "dog")
    assert picture(photo) == "dddd.? d..d.? cddcc? .c.ccc"


def test_labelme_shapes_equal_pillows_masks_with_labelmes_pen(rng):
    for _ in range(25):
        a, b, c, d = points = [tuple(p) for p in rng.uniform(-9, 60, (4, 2)).tolist()]
        radius = np.hypot(a[0] - b[0], a[1] - b[1]) / 4
        expected = Image.new("L", (60, 50))
        pen = ImageDraw.Draw(expected)
        pen.polygon(points, fill=1, outline=1)
        pen.ellipse([*np.subtract(a, radius), *np.add(a, radius)], fill=2, outline=2)
        pen.line([b, c, d], fill=3, width=10)
        pen.ellipse([c[0] - 5, c[1] - 5, c[0] + 5, c[1] + 5], fill=4, outline=4)
        file = labelme(
            shape("a", "polygon", points),
            shape("b", "circle", [a, (a[0], a[1] + radius)]),
            shape("c", "linestrip", [b, c, d]),
            shape("d", "point", [c]),
            size=(50, 60),
        )
        labels, valid = sound({"a.json": file})[0].draw(None, 1)
        np.testing.assert_array_equal(labels, expected)
        assert valid is None


def test_only_scribbled_pixels_count_and_a_photo_without_any_has_no_truth():
    file = labelme(
        shape("leaf", "line", [[0, 10], [39, 10]]),
        shape("_background_", "point", [[20, 30]]),
        shape("__ignore__", "rectangle", [[0, 0], [4, 39]]),
        size=(40, 40),
    )
    (photo,) = sound({"a.json": file, "b.json": labelme()})
    labels, valid = photo.draw(None, 1)
    assert np.count_nonzero(labels) == np.count_nonzero(valid[:20]) == 10 * 35
    assert np.flatnonzero(valid[30]).tolist() == list(range(15, 26))


def test_coco_equals_anntomask_for_rings_and_both_kinds_of_run_lengths(rng):
    for trial in range(40):
        size = rng.integers(1, 70, 2).tolist()
        plain, packed = rng.random((2, *size)) < rng.choice(
            [0, 0.01, 0.3, 1], (2, 1, 1)
        )
        text = coco_mask.encode(np.asfortranarray(packed, np.uint8))["counts"].decode()
        rings = [rng.uniform(-20, 90, 2 * n).tolist() for n in (3, 7)]
        annotations = [
            {"segmentation": [[0, 0, 2, 0, 2, 2, 0, 2]]},
            {"segmentation": rings, "category_id": 7},
            runs(run_lengths(plain.T.ravel()), size) | {"iscrowd": 1},
            runs(text, size) | {"category_id": 7},
        ]
        (photo,) = sound({"a.json": coco(*annotations, size=size)})
        peer = COCO(photo.source)
        expected = np.zeros(size, int)
        for each in peer.dataset["annotations"]:
            expected[peer.annToMask(each) > 0] = {0: 1, 7: 2}[each["category_id"]]
        labels, valid = photo.draw(None, 1)
        np.testing.assert_array_equal(labels, expected, f"trial {trial}")
        assert valid is None


@pytest.mark.parametrize(
    "annotation",
    [
        {"bbox": [1, 1, 4, 2]},
        {"bbox": [1, 1, 4, 2], "segmentation": []},
        {"bbox": ["1", "1", "4", "2"], "segmentation": [[]], "image_id": "3"},
        {"bbox": [2, 0, 2, 4], "attributes": {"rotation": 90}},
        {"segmentation": [1, 1, 5, 1, 5, 3, 1, 3]},
        {"segmentation": [[0, 0, 6, 4], [1, 1, 5, 1, 5, 3, 1, 3]]},
    ],
)
def test_coco_boxes_and_loosely_written_rings(annotation):
    (photo,) = sound({"a.json": coco(annotation)})
    assert picture(photo) == "...... .cccc. .cccc. ......"


def test_coco_splits_share_classes_by_name_and_not_by_id():
    top = {"bbox": [0, 0, 6, 1]}
    first, second, third = sound(
        {
            "a/_annotations.coco.json": coco(top, name="C:\\x\\a_jpg.rf.0f.jpg"),
            "b/_annotations.coco.json": coco(top, classes=[(0, "dog"), (1, "eel")]),
            "c.json": coco(name="./x/c.png"),
        }
    )
    assert (first.name, third.name) == ("C:/x/a_jpg.rf.0f", "x/c")
    assert first.classes == third.classes == ("background", "cat", "dog", "eel")
    assert picture(second) == "dddddd ...... ...... ......"
    assert picture(third) == "...... ...... ...... ......"


def test_a_large_coco_file_is_quick_and_each_photo_pickles_alone():
    file = coco(*({"image_id": n // 3, "bbox": [0, 0, 1, 1]} for n in range(15000)))
    file["images"] = [{"id": n, "file_name": f"{n}.jpg"} for n in range(5000)]
    start = time.process_time()
    photos = sound({"a.json": file})
    assert time.process_time() - start < 5
    stored = pickle.dumps(photos[-1])
    assert len(photos) == 5000 and len(stored) < 2000
    assert picture(pickle.loads(stored), (1, 2)) == "c."


def test_cvat_paints_by_z_order_and_its_background_cuts_holes():
    shapes = (
        box("background", 1, 1, 2, 2, 'z_order="10"')
        + '<polygon label="cat" points="0,0;3,0;3,3;0,3" z_order="2"/><tag label="x"/>'
        + box("dog", 2, 0, 9, 1, 'z_order="-1"')
        + '<mask label="dog" rle="1, 3, 2" left="3" top="2" width="3" height="2"/>'
    )
    (photo,) = sound({"annotations.xml": cvat(shapes)})
    assert (photo.name, photo.tool) == ("day 1/a.b", "CVAT")
    assert photo.classes == ("background", "dog", "cat")
    assert picture(photo) == "cccddd c.c... ccc.dd ...d.."


def test_cvat_masks_come_back_as_they_were(rng):
    for _ in range(20):
        mask = rng.random((5, 7)) < rng.choice([0.05, 0.5, 1])
        mask[rng.integers(4), rng.integers(5)] = True
        counts = ", ".join(map(str, run_lengths(mask.ravel())))
        element = (
            f'<mask label="dog" rle="{counts}" left="1" top="0" width="7" height="5"/>'
        )
        labels, _ = sound({"a.xml": cvat(element)})[0].draw(None, 1)
        np.testing.assert_array_equal(labels, np.pad(mask, ((0, 0), (1, 0)))[:4, :6])


def test_cvat_turns_boxes_and_ellipses_clockwise():
    y, x = np.mgrid[:100, :100] - 50
    along, across = (x * 3**0.5 + y) / 2, (y * 3**0.5 - x) / 2
    ellipse = '<ellipse label="dog" cx="50" cy="50" rx="40" ry="15" rotation="30"/>'
    cases = {
        box("dog", 10.5, 35.5, 90.5, 65.5, 'rotation="30"'): np.maximum(
            abs(along) / 40, abs(across) / 15
        ),
        ellipse: np.hypot(along / 40, across / 15),
    }
    for element, reach in cases.items():
        labels, _ = sound({"a.xml": cvat(element, (100, 100))})[0].draw(None, 1)
        assert labels[reach < 0.97].all() and not labels[reach > 1.05].any()


def test_cvat_scribbles_mark_the_pixels_that_they_cross():
    shapes = (
        '<polyline label="cat" points="0.5,0.5;3.5,0.5;3.5,2.5"/>'
        '<points label="background" points="0.2,3.1;5.9,3.0"/>'
    )
    assert picture(*sound({"a.xml": cvat(shapes)})) == "cccc?? ???c?? ???c?? .????."


def test_cvat_subsets_tell_photos_of_one_name_apart():
    images = '<image name="a.png" subset="Train"/><image name="a.png" subset="Test"/>'
    photos = sound({"a.xml": f"<annotations>{images}</annotations>"})
    assert [photo.name for photo in photos] == ["Train/a", "Test/a"]


def test_yolo_puts_small_objects_on_top_and_passes_over_lists():
    photos = sound(
        {
            "../data.yaml": "names: [cat, no]",
            "labels/train/a.txt": "1 0.25 0.5 0.25 0.5\n\n0 0 0 .5 0 .5 1.01 0 1.01\n",
            "labels/val/b.txt": "",
            "train.txt": "images/train/a.jpg\n",
            "labels/train/ids.txt": "0001\n0002\n",
            "labels/train/notes.txt": "",
            "README.txt": "Format\nA line is like:\n0 0.5 0.5 0.1 0.1\n",
        }
    )
    assert [photo.name for photo in photos] == ["labels/train/a", "labels/val/b"]
    assert picture(photos[0], (4, 8)) == "ccccc... cnncc... cnncc... ccccc..."
    assert picture(photos[1], (1, 2)) == ".."
    with pytest.raises(UsageError, match="--images"):
        photos[0].draw(None, 1)


def test_yolo_polygons_are_within_a_few_pixels_of_opencvs(rng):
    cv2 = pytest.importorskip("cv2")
    wrong = area = 0
    for _ in range(30):
        angles = np.sort(rng.uniform(0, 2 * np.pi, 9))
        rays = np.column_stack([np.cos(angles), np.sin(angles)])
        points = 0.5 + rays * rng.uniform(0.2, 0.45, (9, 1))
        expected = np.zeros((200, 300), np.uint8)
        cv2.fillPoly(expected, [(points * (300, 200)).astype(np.int32)], 1)
        (photo,) = sound({"a.txt": " ".join(map(str, [0, *points.ravel()]))})
        wrong += np.count_nonzero(photo.draw((200, 300), 1).labels != expected)
        area += np.count_nonzero(expected)
    assert wrong < 0.001 * area


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ({}, ("class 2", "class 10")),
        ({"../../dataset.yaml": "names:\n  10: b\n  2: 007"}, ("007", "b")),
        ({"classes.txt": "\r\n".join("abcdefghijé") + "\r\n"}, tuple("abcdefghijé")),
        (
            {"data.yaml": "nc: 11", "../obj.names": "\n".join("ABCDEFGHIJK")},
            tuple("ABCDEFGHIJK"),
        ),
    ],
)
def test_yolo_class_names(names, classes):
    files = {"a.txt": "10 .5 .5 1 1", "b.txt": "2 .5 .5 1 1"} | names
    photo = sound(files)[0]
    assert photo.classes == ("background", *classes)
    assert photo.classes[photo.draw((1, 1), 1).labels.item()] == classes[-1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_any_unicode_and_line_ending(encoding):
    file = labelme(shape("猫", "rectangle", [[0, 0], [5, 0]]))
    texts = {
        "a.json": json.dumps(file, ensure_ascii=False, indent=1),
        "b.xml": cvat(box("猫", 0, 0, 6, 1)),
        "c.txt": "0 0.5 0.125 1 0.25\n",
        "data.yaml": "names:\n- 猫\n",
    }
    saved = {k: v.replace("\n", "\r\n").encode(encoding) for k, v in texts.items()}
    pictures = [picture(photo, (4, 6)) for photo in sound(saved)]
    assert pictures == ["猫猫猫猫猫猫 ...... ...... ......"] * 3


def test_the_recorded_size_comes_before_the_photos():
    assert sound({"a.json": coco()})[0].draw((6, 4), 1).labels.shape == (4, 6)


def test_other_files_are_passed_over():
    files = {
        "notes.json": {"categories": [{"id": 0, "name": "a"}], "shapes": ["round"]},
        "list.json": '[1, "José"]'.encode("latin-1"),
        "captions.json": coco({"caption": "A cat."}),
        "a.png.aux.xml": "<PAMDataset><Metadata/></PAMDataset>",
        "LICENSE.txt": "© 2020 José".encode("latin-1"),
        "empty.txt": "",
        "._a.json": b"\0\5\26\7\xff",
    }
    assert read(files) == ([], [])


ALIASES = "a0: &a0 [x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)
)
YOLO = {"ok.txt": "0 .5 .5 .5 .5"}
REFUSED = [
    ("cut or damaged", {"a.json": json.dumps(labelme())[:30]}),
    ("cut or damaged", {"a.json": ""}),
    ("cut or damaged", {"a.xml": cvat("")[:-9]}),
    ("UTF-8", {"a.json": b'{"shapes": [{"label": "\xb9\xb7", "points": []}]}'}),
    ("too deeply", {"a.json": "[" * 200_000}),
    ("entities", {"a.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a/>'.encode("utf-16")}),
    ("Pascal VOC", {"a.xml": "<annotation><object><bndbox/></object></annotation>"}),
    ("video tracks", {"a.xml": "<annotations><track/></annotations>"}),
    ("Label Studio", {"a.json": [{"data": {}, "annotations": [{"result": []}]}]}),
    ("VIA", {"a.json": {"a.jpg12": {"filename": "a.jpg", "regions": []}}}),
    ("panoptic", {"a.json": coco({"segments_info": []})}),
    ("COCO results", {"a.json": [{"image_id": 1, "category_id": 1}]}),
    ("keypoints", {"a.json": coco({"keypoints": [1, 1, 2], "bbox": [0, 0, 2, 2]})}),
    ("'cuboid'", {"a.json": labelme(shape("a", "cuboid", TRIANGLE))}),
    ("'skeleton'", {"a.xml": cvat('<skeleton label="a"/>')}),
    (
        "beside areas",
        {"a.xml": cvat(box("a", 0, 0, 2, 2) + '<points label="a" points="1,1"/>')},
    ),
    ("needs 3", {"a.json": labelme(shape("a", "polygon", TRIANGLE[:2]))}),
    ("NaN", {"a.json": labelme(shape("a", "point", [[np.nan, 1]]))}),
    ("NaN", {"a.xml": cvat('<polygon label="a" points="0,0;nan,1;2,2"/>')}),
    ("damaged", {"a.json": labelme(shape("a", "mask", [[0, 0], [1, 1]], mask="AAAA"))}),
    (
        "its box",
        {"a.json": labelme(shape("a", "mask", [[0, 0], [3, 3]], mask=png([[1]])))},
    ),
    ("covers a pixel", {"a.json": coco({"bbox": [50, 50, 5, 5]})}),
    ("far outside", {"a.json": coco({"segmentation": [[0, 0, 1e9, 0, 5, 5]]})}),
    ("outline of over", {"a.json": coco({"segmentation": [[0, 0, 9e3, 9e3] * 999]})}),
    ("x with no y", {"a.json": coco({"segmentation": [[0, 0, 1, 0, 5, 5, 1]]})}),
    ("limits.megapixels", {"a.json": coco(size=(10**6, 10**6))}),
    ("do not add up", {"a.json": coco(runs([3, 4]))}),
    ("do not add up", {"a.json": coco(runs([30, -6]))}),
    ("do not add up", {"a.json": coco(runs([0, 2**32 + 24]))}),
    ("do not add up", {"a.json": coco(runs("0ooooo1"))}),
    ("cut short", {"a.json": coco(runs("0h0o"))}),
    ("mask of 4×6", {"a.json": coco(runs([0, 24], (6, 4)))}),
    (
        "mask of 99999×99999",
        {
            "a.xml": cvat(
                f'<mask label="a" rle="0, {99999**2}" left="0" top="0" '
                'width="99999" height="99999"/>'
            )
        },
    ),
    ("no image has", {"a.json": coco({"image_id": 4})}),
    ("no category has", {"a.json": coco({"category_id": 4})}),
    ("share an id", {"a.json": coco(classes=[(1, "a"), (1, "b")])}),
    (
        "2 photos named a",
        {
            "a.xml": '<annotations><image name="a.png"/><image name="a.jpg"/></annotations>'
        },
    ),
    ("YOLO pose", {"a.txt": "0 .5 .5 .2 .2 .4 .4 2 .6 .6 1"}),
    ("YOLO pose", {"a.txt": "0 .5 .5 .2 .2 .45 .5 .55 .5\n0 .7 .3 .1 .2 .7 .3 0 0"}),
    ("YOLO pose", YOLO | {"data.yaml": "kpt_shape: [4, 2]\nnames: [a]"}),
    ("confidence", {"a.txt": "0 .5 .5 .2 .2 .93"}),
    ("it is cut", YOLO | {"a.txt": "0 0.5 0."}),
    ("not fractions", {"a.txt": "0 120 80 40 40"}),
    ("not fractions", {"a.txt": "0 0 0 0 1 1 1 1 1 0 0 0 0\n" * 9}),
    ("decimal points", {"a.txt": "0 0,5 0,5 0,2 0,2"}),
    ("class's number", {"a.txt": "cat 0.5 0.5 0.2 0.2"}),
    ("NaN", {"a.txt": "0 nan .5 .2 .2"}),
    ("does not name", {"a.txt": "1 .5 .5 .2 .2", "classes.txt": "cat"}),
    ("too deeply", YOLO | {"data.yaml": "names: " + "[" * 5000}),
    ("not as YOLO writes", YOLO | {"data.yaml": ALIASES + "names: *a60"}),
]


@pytest.mark.parametrize(("words", "files"), REFUSED, ids=[case[0] for case in REFUSED])
def test_a_refusal_names_its_cause(words, files):
    (cause,) = refusals(files)
    assert words in cause


def places(content):
    keys = content if isinstance(content, dict) else range(len(content))
    for key in keys:
        yield content, key
        if isinstance(content[key], dict | list):
            yield from places(content[key])


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_odd_field_is_drawn_or_refused_and_never_a_crash():
    odd = [None, [], {}, "", "x", -1, 0, 1e308, 10**400, np.inf, [[]], [1, [2]], True]
    samples = [
        labelme(
            shape("a", "circle", [[1, 1], [2, 2]]),
            shape("a", "mask", [[0, 0], [0, 0]], mask=png([[1]])),
        ),
        coco(
            {"segmentation": [[0, 0, 4, 0, 0, 3]]},
            {"bbox": [0, 0, 2, 2], "attributes": {"rotation": 5}},
            runs([2, 22]),
        ),
    ]
    files = {}
    for sample in samples:
        for holder, key in places(sample):
            kept = holder[key]
            for holder[key] in odd:
                files[f"{len(files)}.json"] = copy.deepcopy(sample)
            holder[key] = kept
    parts = cvat(
        box("a", 0, 0, 2, 2, 'rotation="5"')
        + '<ellipse label="a" cx="1" cy="1" rx="2" ry="1" rotation="5"/>'
        + '<mask label="a" rle="1, 3" left="0" top="0" width="2" height="2"/>'
    ).split('"')
    for index in range(1, len(parts), 2):
        for value in odd:
            changed = [*parts[:index], str(value), *parts[index + 1 :]]
            files[f"{len(files)}.xml"] = '"'.join(changed)
    assert len(files) / 2 < len(refusals(files)) < len(files)
