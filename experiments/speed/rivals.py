"""For each job that another library does too: our call and theirs, with one input and result."""

from functools import cached_property, partial

import cv2
import diplib as dip
import faiss
import numpy as np
from scipy import ndimage
from skimage import color, feature, metrics, morphology, segmentation
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import harness
from harness.core.arrays import as_planes
from harness.core.borders import both_sides
from harness.core.distance_transform import squared_distances
from harness.core.filters import box_mean, gaussian
from harness.core.image import Photo
from harness.core.labels import components
from harness.methods.edges.thinning import thin
from harness.methods.regions.basins import basins
from harness.methods.texture.gabor import gabor
from tests.reference import gabor_masks

JOBS = {}


class Given:
    """A uint8 photo and its true labels, with what some jobs start from."""

    def __init__(self, rgb, truth):
        self.rgb, self.truth, self.edges = rgb, truth, both_sides(truth)

    @cached_property
    def found(self):
        return harness.segment(self.rgb, k=16)

    @cached_property
    def strength(self):
        return harness.edge_strength(self.rgb)

    def converted(self, space):
        return np.ascontiguousarray(harness.convert(self.rgb, space)).squeeze()


def job(name, **options):
    """Register a function from `Given` to a dict of calls, in which ours comes first."""

    def register(function):
        JOBS[name] = partial(function, **options)
        return function

    return register


def as_float(rgb):
    return rgb * np.float32(1 / 255)


@job("gray", space="gray", opencv=cv2.COLOR_RGB2GRAY, skimage=color.rgb2gray)
@job("hsv", space="hsv", opencv=cv2.COLOR_RGB2HSV, skimage=color.rgb2hsv)
@job("lab", space="lab", opencv=cv2.COLOR_RGB2Lab, skimage=color.rgb2lab)
@job("luv", space="luv", opencv=cv2.COLOR_RGB2Luv, skimage=color.rgb2luv)
@job("xyz", space="xyz", opencv=None, skimage=color.rgb2xyz)
@job("ycbcr", space="ycbcr", opencv=cv2.COLOR_RGB2YCrCb, skimage=color.rgb2ycbcr)
@job("yiq", space="yiq", opencv=None, skimage=color.rgb2yiq)
@job("yuv", space="yuv", opencv=cv2.COLOR_RGB2YUV, skimage=color.rgb2yuv)
def conversion(given, space, opencv, skimage):
    calls = {
        "ours": partial(harness.convert, given.rgb, space),
        "scikit-image": partial(skimage, given.rgb),
    }
    return calls | (
        {"OpenCV": lambda: cv2.cvtColor(as_float(given.rgb), opencv)} if opencv else {}
    )


@job("pca")
def principal_axes(given):
    def opencv(x):
        return cv2.PCAProject(x, *cv2.PCACompute(x, None))

    return {
        "ours": partial(harness.convert, given.rgb, "pca"),
        "scikit-learn": lambda: PCA().fit_transform(as_float(given.rgb).reshape(-1, 3)),
        "OpenCV": lambda: opencv(as_float(given.rgb).reshape(-1, 3)),
    }


@job("cie94", distance="cie94", skimage=color.deltaE_ciede94)
@job("ciede2000", distance="ciede2000", skimage=color.deltaE_ciede2000)
@job("euclidean", distance="euclidean", skimage=color.deltaE_cie76)
def colour_difference(given, distance, skimage):
    pair = (lab := given.converted("lab")), np.roll(lab, 1, axis=1)
    return {
        "ours": partial(harness.colour_distance, *pair, distance, space="lab"),
        "scikit-image": partial(skimage, *pair),
    }


@job(
    "sobel",
    algorithm="sobel",
    masks=(np.outer([1, 2, 1], [-1, 0, 1]), np.outer([-1, 0, 1], [1, 2, 1])),
)
@job(
    "prewitt",
    algorithm="prewitt",
    masks=(np.outer([1, 1, 1], [-1, 0, 1]), np.outer([-1, 0, 1], [1, 1, 1])),
)
@job(
    "roberts",
    algorithm="roberts",
    masks=(np.array([[1, 0], [0, -1]]), np.array([[0, 1], [-1, 0]])),
)
def gradient(given, algorithm, masks):
    def opencv(slopes):
        dx, dy = (slope(given.rgb) for slope in slopes)
        cv2.accumulateSquare(dy, cv2.multiply(dx, dx, dx))
        return cv2.sqrt(cv2.transform(dx, np.ones((1, 3))))

    slopes = [
        partial(cv2.filter2D, ddepth=cv2.CV_32F, kernel=mask.astype(np.float32))
        for mask in masks
    ]
    if algorithm == "sobel":
        slopes = [
            partial(cv2.Sobel, ddepth=cv2.CV_32F, dx=dx, dy=1 - dx) for dx in (1, 0)
        ]
    return {
        "ours": partial(
            harness.edge_strength, given.rgb, algorithm=algorithm, smooth=1
        ),
        "OpenCV": partial(opencv, slopes),
    }


@job("di_zenzo")
def di_zenzo(given):
    def diplib():
        slopes = [dip.Gradient(dip.Image(given.rgb, 2)(c), [1]) for c in range(3)]
        return dip.Sqrt(
            dip.LargestEigenvalue(sum(each @ dip.Transpose(each) for each in slopes))
        )

    return {
        "ours": partial(
            harness.edge_strength, given.rgb, algorithm="di_zenzo", smooth=1
        ),
        "DIPlib": diplib,
    }


@job("canny")
def canny(given):
    return {
        "ours": partial(harness.edge_strength, given.rgb, algorithm="canny", smooth=1),
        "scikit-image": partial(feature.canny, given.converted("gray")),
        "OpenCV": lambda: cv2.Canny(
            cv2.GaussianBlur(given.rgb, (0, 0), 1), 40, 100, L2gradient=True
        ),
    }


@job("kmeans")
def kmeans(given):
    def with_faiss():
        x, means = as_float(given.rgb).reshape(-1, 3), faiss.Kmeans(3, 16)
        means.train(x)
        return means.index.search(x, 1)[1]

    return {
        "ours": partial(harness.segment, given.rgb, k=16),
        "faiss": with_faiss,
        "scikit-learn": lambda: (
            KMeans(16, random_state=0).fit(as_float(given.rgb).reshape(-1, 3)).labels_
        ),
    }


@job("watershed")
def watershed(given):
    return {
        "ours": partial(basins, given.strength, 0.1),
        "scikit-image": partial(segmentation.watershed, given.strength),
        "DIPlib": partial(
            dip.Watershed, given.strength, maxDepth=0.1, flags={"labels"}
        ),
    }


@job("slic")
def slic(given):
    # Ours is in typical distances, and theirs in shares of the photo's range.
    typical = Photo(given.rgb).in_rgb().typical_distance
    compactness = 0.3 * typical * 255 / np.ptp(given.rgb)
    return {
        "ours": partial(harness.segment, given.rgb, algorithm="slic"),
        "scikit-image": lambda: segmentation.slic(
            as_float(given.rgb), 100, compactness, convert2lab=False
        ),
    }


@job("felzenszwalb")
def felzenszwalb(given):
    scale = 500 * Photo(given.rgb).in_rgb().typical_distance / 0.4
    return {
        "ours": partial(harness.segment, given.rgb, algorithm="felzenszwalb"),
        "scikit-image": partial(segmentation.felzenszwalb, given.rgb, scale, 0.8, 100),
    }


@job("gabor", bank="small")
@job("gabor, 16 filters", bank="large")
def gabor_bank(given, bank):
    grey, masks = (
        given.converted("gray"),
        [np.float32([each.real, each.imag]) for each in gabor_masks(bank)],
    )
    respond = partial(cv2.filter2D, grey, -1, borderType=cv2.BORDER_REPLICATE)
    return {
        "ours": partial(gabor, grey, 1, bank),
        "OpenCV": lambda: [cv2.magnitude(*map(respond, pair)) for pair in masks],
    }


@job("regions")
def region_scores(given):
    return {
        "ours": partial(harness.region_scores, given.found, given.truth),
        "scikit-image's VOI": partial(
            metrics.variation_of_information, given.truth, given.found
        ),
        "scikit-learn's ARI": partial(
            adjusted_rand_score, given.truth.ravel(), given.found.ravel()
        ),
    }


@job("fom")
def figure_of_merit(given):
    found = given.strength > np.quantile(given.strength, 0.9)

    def opencv():
        gaps = cv2.distanceTransform(
            (~given.edges).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
        )[found]
        return (1 / (1 + gaps**2 / 9)).sum() / max(
            len(gaps), np.count_nonzero(given.edges), 1
        )

    return {"ours": partial(harness.pratt_fom, found, given.edges), "OpenCV": opencv}


@job("3×3 mean")
def mean_filter(given):
    return {
        "ours": partial(box_mean, given.rgb, 3),
        "OpenCV": lambda: cv2.split(
            cv2.boxFilter(
                given.rgb, cv2.CV_32F, (3, 3), borderType=cv2.BORDER_REPLICATE
            )
        ),
    }


@job("Gaussian")
def gaussian_filter(given):
    planes = as_planes(given.rgb)
    return {
        "ours": partial(gaussian, planes, 1.0),
        "OpenCV": lambda: [
            cv2.GaussianBlur(plane, (9, 9), 1, borderType=cv2.BORDER_REPLICATE)
            for plane in planes
        ],
    }


@job("components")
def connected_components(given):
    return {
        "ours": partial(components, given.found),
        "scikit-image": partial(
            morphology.label, given.found, background=-1, connectivity=1
        ),
    }


@job("thinning")
def thinning(given):
    blobs = given.strength > np.quantile(given.strength, 0.7)
    return {
        "ours": partial(thin, blobs),
        "scikit-image": partial(morphology.thin, blobs),
    }


@job("distance transform")
def distance_transform(given):
    far = (~given.edges).view(np.uint8)
    return {
        "ours": partial(squared_distances, given.edges),
        "SciPy": partial(ndimage.distance_transform_edt, far),
        "OpenCV": partial(
            cv2.distanceTransform, far, cv2.DIST_L2, cv2.DIST_MASK_PRECISE
        ),
    }
