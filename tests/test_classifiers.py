"""The classifiers and their parts, against peers, brute force and cases worked by hand."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import multivariate_normal
from skimage import filters
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import jaccard_score

import harness
from harness.core import tiles
from harness.core.image import Photo
from harness.core.registry import ALGORITHMS, SPACES
from harness.methods.classes import surroundings
from harness.methods.classes.cleaning import without_specks
from harness.methods.classes.decision import best_offsets
from harness.methods.classes.declaration import Examples
from harness.methods.classes.densities import gaussian, log_densities
from harness.methods.classes.drawing import draw_pixels
from harness.methods.classes.logistic import linear_scores, logistic
from harness.methods.classes.otsu import otsu_cuts
from harness.methods.classes.palette import ColourTable, palette_of
from harness.methods.classes.trees import count_votes

CLASSIFIERS = [name for name, method in ALGORITHMS.all().items() if method.learns]


def discs(rng, colours, ground, count=4, size=40, radius=9, noise=4):
    """Photos with a disc of each colour at a random place, and their classes from 1."""
    photos, truths = [], []
    y, x = np.indices((size, size))
    for _ in range(count):
        truth = np.zeros((size, size), np.uint8)
        for label in range(1, len(colours) + 1):
            row, column = rng.integers(radius, size - radius, 2)
            truth[np.hypot(y - row, x - column) < radius / label**0.5] = label
        clean = np.array([ground, *colours])[truth]
        photos.append(
            np.uint8(np.clip(clean + rng.normal(0, noise, clean.shape), 0, 255))
        )
        truths.append(truth)
    return photos, truths


def iou(model, photos, truths):
    found = np.ravel([model.predict(photo) for photo in photos])
    return jaccard_score(np.ravel(truths), found, average=None)[1:].min()


def examples_of(features, labels):
    weights = np.ones(labels.max() + 1)
    return Examples(
        np.float32(features), np.uint8(labels), weights, None, SPACES["lab"]
    )


@pytest.fixture
def overlapping(rng):
    labels = rng.integers(3, size=6000)
    features = rng.normal(size=(6000, 3)) @ rng.normal(size=(3, 3))
    return examples_of(features + rng.normal(size=(3, 3))[labels], labels)


@pytest.mark.parametrize("algorithm", CLASSIFIERS)
def test_every_classifier_learns_in_every_space(algorithm, rng):
    photos, truths = discs(rng, [(60, 190, 70)], (120, 70, 50), count=2, noise=2)
    quick = {"trees": 16} if algorithm == "forest" else {}
    trials = harness.sweep(
        photos, truths, algorithm=algorithm, space=list(SPACES.all()), **quick
    )
    assert set(trials["status"]) == {"ok"}
    assert trials[trials["photo_iou"] < 0.9]["space"].tolist() == []


@pytest.mark.parametrize("algorithm", CLASSIFIERS)
@pytest.mark.parametrize("space", ["hsv", "hsi"])
def test_a_red_whose_hues_lie_on_both_sides_of_zero_is_one_class(algorithm, space, rng):
    photos, truths = discs(rng, [(200, 50, 50)], (50, 200, 50))
    hues = harness.convert(photos[0], space)[truths[0] == 1, 0]
    assert (hues < 1).mean() > 0.2 and (hues > 5).mean() > 0.2
    model = harness.fit(photos[:2], truths[:2], space, algorithm)
    assert iou(model, photos[2:], truths[2:]) > 0.98
    assert algorithm != "threshold" or "through red" in model.words


@pytest.mark.parametrize("algorithm", CLASSIFIERS)
def test_awkward_photos_give_classes(algorithm, rng):
    photos, truths = discs(rng, [(60, 190, 70), (20, 20, 200)], (120, 70, 50))
    model = harness.fit(photos, truths, "hsv", algorithm, blur=1, min_size=4)
    for shape, level in itertools.product([(1, 1), (1, 9), (9, 1), (8, 8)], [0, 255]):
        found = model.predict(np.full((*shape, 3), level, np.uint8))
        assert found.shape == shape and set(found.flat) <= {0, 1, 2}
    flat = np.zeros_like(photos[0])
    assert harness.fit([flat], truths[:1], "lab", algorithm).predict(flat).std() == 0


@pytest.mark.parametrize("algorithm", CLASSIFIERS)
@pytest.mark.parametrize("blur", [0, 2])
def test_depth_and_tiles_do_not_change_the_classes(algorithm, blur, rng, monkeypatch):
    photos, truths = discs(rng, [(130, 90, 60)], (120, 70, 50), noise=12)
    large = np.tile(photos[0], (9, 10, 1))
    model = harness.fit(
        [large], [np.tile(truths[0], (9, 10))], "lab", algorithm, blur=blur
    )
    whole = model.predict(large)
    assert 0 < whole.mean() < 1
    monkeypatch.setattr(tiles, "_MOST_PIXELS", 200 * 200)
    assert len(list(tiles.tiles(large.shape[:2]))) == 4
    assert (model.predict(large * np.uint16(257)) != whole).mean() < 1e-4
    again = harness.fit(
        [large], [np.tile(truths[0], (9, 10))], "lab", algorithm, blur=blur
    )
    assert np.array_equal(again.predict(large), whole)


def test_logistic_agrees_with_scikit_learn(overlapping):
    theirs = LogisticRegression(alpha=1e-6, tol=1e-8, max_iter=999)
    theirs.fit(overlapping.features.astype(float), overlapping.labels)
    odds = np.exp(linear_scores(overlapping.features, **logistic(overlapping, ridge=0)))
    chances = odds / odds.sum(axis=1, keepdims=True)
    assert chances == pytest.approx(
        theirs.predict_proba(overlapping.features), abs=2e-3
    )


def test_gaussian_agrees_with_scipy(overlapping):
    ours = log_densities(overlapping.features, **gaussian(overlapping, ridge=0))
    theirs = [
        multivariate_normal(own.mean(axis=0), np.cov(own.T, bias=True)).logpdf(
            overlapping.features
        )
        + np.log(len(own) * (2 * np.pi) ** 1.5)
        for own in overlapping.by_class
    ]
    assert pytest.approx(np.array(theirs), rel=1e-3, abs=1e-2) == ours.T


@pytest.mark.parametrize("seed", range(4))
def test_threshold_finds_the_cut_that_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    photos, truths = discs(
        rng, [rng.integers(90, 160, 3)], (125, 125, 125), 8, noise=14
    )
    best = max(
        (found & (np.array(truths) > 0)).sum() / (found | (np.array(truths) > 0)).sum()
        for channel, cut in itertools.product(np.moveaxis(photos, 3, 0), range(60, 200))
        for found in (channel > cut, channel <= cut)
    )
    model = harness.fit(photos, truths, "rgb", "threshold")
    assert iou(model, photos, truths) == pytest.approx(best, abs=0.005)


def test_a_box_recovers_the_ranges_that_made_the_truth(rng):
    photo = rng.integers(0, 256, (150, 150, 3), np.uint8)
    red, green = photo[..., 0], photo[..., 1]
    truth = (red >= 60) & (red <= 180) & (green < 100)
    model = harness.fit([photo], [truth * np.uint8(255)], "rgb", "threshold", box=True)
    assert model.words == (
        "class 255 where R is from 59.5 to 180.5 of 255 and G is below 99.5 of 255, else class 0"
    )


def test_the_words_of_a_plane_are_its_rule(rng):
    photos, truths = discs(rng, [(130, 90, 60)], (120, 70, 50), noise=12)
    model = harness.fit(photos, truths, "rgb", "logistic")
    said = model.words.removeprefix("class 1 where ").removesuffix(", else class 0")
    code = said.replace("−", "-").replace("is above", ">")
    for name in "RGB":
        code = code.replace(f" {name}", f" * {name}")
    channels = dict(zip("RGB", np.moveaxis(photos[0] / 255, 2, 0), strict=True))
    assert (eval(code, channels) == model.predict(photos[0])).mean() > 0.998


def test_the_angle_ignores_a_dimming_that_misleads_the_euclidean_distance(rng):
    photos, truths = discs(rng, [(230, 200, 120)], (120, 80, 60), noise=1)
    dim = [photo // 2 for photo in photos]
    by_angle, by_length = (
        harness.fit(photos, truths, "rgb", "nearest", distance=distance)
        for distance in ("angle", "euclidean")
    )
    assert iou(by_angle, dim, truths) > 0.99
    assert iou(by_length, dim, truths) < 0.1


def test_the_forest_sees_a_texture_that_colour_alone_cannot(rng):
    _, truths = discs(rng, [(0, 0, 0)], (0, 0, 0), 8, size=64, radius=18)
    y, x = np.indices((64, 64))
    photos = [
        np.uint8(80 + 90 * np.where(each, x // 2 % 2, y // 2 % 2)) for each in truths
    ]
    scores = {
        algorithm: iou(
            harness.fit(photos[:5], truths[:5], "gray", algorithm),
            photos[5:],
            truths[5:],
        )
        for algorithm in ("forest", "histogram")
    }
    assert scores["forest"] > 0.85 and scores["histogram"] < 0.3


def test_a_colour_that_no_example_has_is_ground_to_the_histogram(rng):
    photos, truths = discs(rng, [(200, 200, 40)], (40, 40, 200))
    assert (
        not harness.fit(photos, truths, "rgb", "histogram")
        .predict([[[0.8, 0.1, 0.8]]])
        .any()
    )


@pytest.mark.parametrize(
    "algorithm", ["threshold", "logistic", "gaussian", "histogram", "nearest"]
)
def test_a_rare_class_gets_the_iou_that_theory_allows(algorithm, rng):
    """Means two deviations apart and a share of 1%: the likeliest class gives 0.08."""
    truths = rng.random((8, 150, 150)) < 0.01
    photos = np.clip(rng.normal(0.4 + 0.1 * truths, 0.05), 0, 1).astype(np.float32)
    best = max(
        0.01
        * (photos[truths] > cut).mean()
        / (0.01 + 0.99 * (photos[~truths] > cut).mean())
        for cut in np.linspace(0.45, 0.6, 31)
    )
    model = harness.fit(
        list(photos[:4]), list(truths[:4].astype(np.uint8)), "gray", algorithm
    )
    assert best > 0.15
    assert iou(model, photos[4:], truths[4:]) > 0.85 * best


@pytest.mark.parametrize("classes", [2, 3])
def test_no_one_offset_can_better_the_decision(classes, rng):
    labels = rng.integers(classes, size=3000).astype(np.uint8)
    evidence = np.float32(
        rng.normal(size=(3000, classes)) + 2 * np.eye(classes)[labels]
    )
    weights, scored = (
        np.array([30.0, 1, 4])[:classes],
        np.arange(classes) >= 3 - classes,
    )

    def merit(offsets):
        found = (evidence + offsets).argmax(axis=1)
        ious = jaccard_score(labels, found, average=None, sample_weight=weights[labels])
        return ious[scored].mean()

    offsets = best_offsets(evidence, labels, weights, scored)
    nearby = [
        offsets + step * unit
        for step in np.linspace(-3, 3, 25)
        for unit in np.eye(classes)
    ]
    assert merit(offsets) > max(map(merit, nearby)) - 0.004
    assert merit(offsets) > merit(0) + 0.05


@pytest.mark.parametrize("parts", [2, 3, 4])
def test_otsu_agrees_with_scikit_image(parts, rng):
    levels = np.uint8(
        np.concatenate([rng.normal(m, 9, 500) for m in (50, 100, 140, 200)])
    )
    theirs = filters.threshold_multiotsu(levels, parts)
    ours = otsu_cuts(np.bincount(levels), parts)
    assert np.array_equal(
        np.digitize(levels, ours), np.digitize(levels, theirs, right=True)
    )


def test_votes_are_those_of_each_tree_walked_alone(rng):
    features = rng.random((700, 9), np.float32)
    asked, cuts = rng.integers(9, size=(5, 3)), rng.random((5, 3), np.float32)
    votes = rng.integers(13000, size=(5, 8, 6)).astype(np.uint16)
    leaves = (features[:, asked] > cuts) @ [4, 2, 1]
    expected = votes[np.arange(5), leaves].sum(axis=1)
    assert np.array_equal(count_votes(features, asked, cuts, votes), expected)


def test_the_blurs_are_scipys_convolutions(rng):
    plane = rng.random((37, 50), np.float32)
    features = np.hstack(
        list(surroundings.surroundings(plane[None], np.s_[0:37, 0:50]))
    )
    for scale in range(surroundings.SCALES):
        taps = np.zeros(4 * 2**scale + 1)
        taps[:: 2**scale] = np.array([1, 4, 6, 4, 1]) / 16
        for axis in (0, 1):
            plane = ndimage.convolve1d(plane, taps, axis, mode="nearest")
        assert features[1 + 4 * scale] == pytest.approx(plane.ravel(), abs=1e-5)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 37])
def test_palette_and_table_give_each_pixel_its_own_colour(width, rng):
    pixels = rng.choice(np.array([0, 1, 128, 255], np.uint8), (5, width, 3))
    colours, places = palette_of(Photo(pixels))
    assert np.array_equal(colours.pixels[0][places], pixels)
    assert colours.shape[1] == len(np.unique(pixels.reshape(-1, 3), axis=0))

    def classify(photo):
        return np.uint8((photo.pixels.reshape(-1, 3) @ [1, 3, 7]) % 11)

    table = ColourTable(classify, unused=11)
    for _ in ("new", "known"):
        assert np.array_equal(table.look_up(pixels).ravel(), classify(Photo(pixels)))


def test_pixels_are_drawn_evenly_at_their_classs_rate(rng):
    classes = rng.choice(
        np.array([0, 1, 2, 255], np.uint8), (100, 100), p=[0.8, 0.1, 0.01, 0.09]
    )
    places = draw_pixels(classes, np.array([0.1, 0.5, 3]), rng)
    drawn, areas = np.bincount(classes.flat[places]), np.bincount(classes.ravel())[:3]
    assert drawn == pytest.approx(areas * [0.1, 0.5, 3], abs=1)
    assert (np.diff(places) >= 0).all() and np.median(places) == pytest.approx(
        5000, rel=0.1
    )


def test_specks_and_holes_take_the_class_around_them():
    clean = np.zeros((9, 12), np.uint8)
    clean[:, 5:] = 2
    marred = clean.copy()
    marred[1, 1], marred[4:6, 8] = 2, 0
    marred[7, 4:7] = 1  # It borders class 2 on five sides, and class 0 on three.
    clean[7, 4] = 2
    assert np.array_equal(without_specks(marred, 4), clean)
    assert np.array_equal(without_specks(marred, 1), marred)
