"""Three small scenes whose right scores are known: k-means finds their regions exactly."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from harness.core.borders import label_boundary
from harness.methods.edges.thinning import thin

NAMES = "abc"
INKS = np.array([(30, 30, 30), (220, 40, 40), (40, 200, 90), (60, 80, 230)], np.uint8)


def labels_of(index):
    """A ground, a bar, a disc and a box, which do not touch."""
    labels = np.zeros((96, 128), np.uint8)
    rows, columns = np.indices(labels.shape)
    labels[10:30, 12 : 100 + 5 * index] = 1
    labels[np.hypot(rows - 64, columns - 34 - index) < 20] = 2
    labels[46:84, 76 : 112 + index] = 3
    return labels


def photo_of(index):
    noise = np.random.default_rng(index).integers(0, 9, (96, 128, 3), np.uint8)
    return INKS[labels_of(index)] + noise


def outline_of(index):
    return thin(label_boundary(labels_of(index)))


def with_rim(index):
    labels = labels_of(index)
    labels[ndimage.binary_dilation(label_boundary(labels))] = 255
    return labels


def scribbles_of(index):
    """A stroke inside each region, numbered from 1."""
    strokes = np.zeros((96, 128), np.uint8)
    strokes[37:39, 5:120] = strokes[19:21, 16:96] = 1
    strokes[63:65, 20:50] = strokes[50:80, 90:92] = 1
    return strokes * (labels_of(index) + 1)


def white(mask):
    return np.uint8(255) * mask


def write(path, values, **options):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, values)
    else:
        image = values if isinstance(values, Image.Image) else Image.fromarray(values)
        image.save(path, **options)


def fill(pattern, make, **options):
    for index, name in enumerate(NAMES):
        write(pattern.format(name=name, number=index + 1), make(index), **options)
