"""What a user who takes the defaults is told, and that it is true."""

import html
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, stats
from skimage import morphology
from skimage.segmentation import find_boundaries

import harness
from harness.core.borders import label_boundary
from harness.core.registry import ALGORITHMS
from harness.results.answer import answer

QUICK = {"track": False, "report": False, "quiet": True}
OPERATORS = [name for name, each in ALGORITHMS.all().items() if each.finds == "edges"]


def make_scenes(count, seed=0, **options):
    options = {"width": 96, "height": 72, "objects": 3} | options
    scenes = [harness.staged_scene((seed, i), **options) for i in range(count)]
    return [each.pixels for each in scenes], [each.truths[0].labels for each in scenes]


@pytest.fixture
def eight():
    """Eight photos under ./photos, with their labels under ./truth."""
    photos, truths = make_scenes(8)
    for folder, arrays in (("photos", photos), ("truth", truths)):
        Path(folder).mkdir()
        for index, array in enumerate(arrays):
            Image.fromarray(array.astype(np.uint8)).save(f"{folder}/{index}.png")
    return photos, truths


def plain_pratt(edges, labels):
    """The default protocol's figure for a thin boolean map, in plain SciPy."""
    line = morphology.thin(label_boundary(labels))
    distances = ndimage.distance_transform_edt(~(line | find_boundaries(labels)))
    return (1 / (1 + distances[edges] ** 2 / 9)).sum() / max(edges.sum(), line.sum())


def plain_ari(found, labels):
    from sklearn.metrics import adjusted_rand_score

    return adjusted_rand_score(labels.ravel(), found.ravel())


@pytest.mark.parametrize(
    ("family", "output", "measure"),
    [("edges", "edges", plain_pratt), ("regions", "labels", plain_ari)],
)
def test_pasted_code_apply_and_load_model_all_get_the_stated_score(
    family, output, measure, eight, cli
):
    photos, truths = eight
    grid = "space=rgb,lab", "algorithm=sobel,canny,kmeans", "seed=5,6"
    cli("run", "--images", "photos", "--truth", "truth", *grid, "--no-track")
    page = html.unescape(Path("results/sweep/report.html").read_text("utf-8"))
    (code,) = [
        c for c in re.findall("<pre>(.*?)</pre>", page, re.S) if f"{output} =" in c
    ]
    Path("pasted.py").write_text(code)
    pasted = runpy.run_path("pasted.py")
    cli("apply", "--run", "results/sweep", "--images", "photos", "--finds", family)
    model = harness.load_model("results/sweep", finds=family)

    found = [model.predict(photo) for photo in photos]
    assert_array_equal(pasted[output], found[0])
    for index, expected in enumerate(found):
        written = Image.open(f"results/applied/{index}.png")
        assert written.mode == "L"
        assert_array_equal(np.asarray(written).astype(expected.dtype), expected)
        assert_array_equal(pasted["model"].predict(photos[index]), expected)
    score = np.mean([measure(*pair) for pair in zip(found, truths, strict=True)])
    assert score == pytest.approx(model.score, abs=1e-5)
    assert f"It scores {model.score_name} {score:.3f} on these 8 photos" in page
    sheet = Path("results/applied/contact_sheet.html").read_text("utf-8")
    assert sheet.count("<img") == 8


def test_a_model_that_the_berkeley_measures_chose_gets_its_score(eight):
    results = harness.sweep(
        *eight, space=["rgb", "lab"], scores=["bsds"], full_output=True
    )
    model, benchmark = (
        results.model(),
        harness.BoundaryBenchmark(thresholds=1, thin=False),
    )
    for photo, labels in zip(*eight, strict=True):
        benchmark.add(model.predict(photo), morphology.thin(label_boundary(labels)))
    assert benchmark.scores()["ods"] == pytest.approx(model.score, abs=1e-6)


def test_the_code_for_a_method_of_the_users_loads_it(eight, cli, monkeypatch):
    Path("lab.py").write_text(
        "import harness\n@harness.space\ndef red_less_green(r, g, b):\n    return r - g\n"
    )
    flags = "--images", "photos", "--truth", "truth", "--no-track", "--no-report"
    cli("run", *flags, "--plugin", "lab.py", "space=red_less_green")
    code = harness.load_results("results/sweep").models["edges"]["python"]
    monkeypatch.delitem(harness.core.registry.SPACES.entries, "red_less_green")
    names = {}
    exec(code, names)
    assert names["edges"].any()


OUTLINES = {
    "one pixel, above and left": lambda labels: morphology.thin(label_boundary(labels)),
    "one pixel, inside": lambda labels: labels != ndimage.grey_erosion(labels, 3),
    "two pixels": find_boundaries,
    "blurred": lambda labels: ndimage.gaussian_filter(1.0 * find_boundaries(labels), 1),
}


@pytest.mark.parametrize("outline", OUTLINES)
@pytest.mark.parametrize("drawn", [False, True])
def test_a_perfect_outline_scores_over_nine_tenths_whatever_its_width(outline, drawn):
    for labels in make_scenes(3, width=240, height=180)[1]:

        def oracle(image, labels=labels):
            return OUTLINES[outline](labels).astype(float)

        truth = find_boundaries(labels) if drawn else labels
        trials = harness.sweep(np.zeros(labels.shape), truth, algorithm=oracle)
        assert trials["pratt"].item() > 0.9


def test_pratts_threshold_is_the_best_of_those_tried_by_hand_at_any_scale(eight):
    def sobel_times(image, gain=1.0):
        return gain * harness.edge_strength(image.photo.rgb)

    gains = [1, 2.0**-40, 2.0**40]
    summary = harness.sweep(
        *eight, algorithm=["sobel", sobel_times], gain=gains, full_output=True
    ).summary.set_index("cell")
    assert_allclose(summary["pratt"], summary["pratt"].iloc[0], atol=0.01)
    own = summary.loc["sobel rgb euclidean"]

    def by_hand(threshold):
        model = harness.Model("sobel", threshold=threshold)
        pairs = zip(map(model.predict, eight[0]), eight[1], strict=True)
        return np.mean([plain_pratt(*pair) for pair in pairs])

    assert by_hand(own["pratt_threshold"]) == pytest.approx(own["pratt"], abs=1e-6)
    assert max(map(by_hand, np.arange(1, 16) / 8)) <= own["pratt"] + 1e-6


@pytest.mark.parametrize("algorithm", sorted(set(OPERATORS) - {"kasinski"}))
def test_a_blank_frame_gives_no_edges(algorithm, rng):
    results = harness.sweep(*make_scenes(2), algorithm=algorithm, full_output=True)
    blank = np.rint(rng.normal((150, 140, 120), 1, (72, 96, 3))).astype(np.uint8)
    assert not results.model().predict(blank).any()


def test_on_bsds500_the_default_ranking_follows_the_berkeley_ods(public):
    public("BSDS500")
    grid = [
        {
            "algorithm": ["sobel", "canny", "roberts", "di_zenzo"],
            "space": ["rgb", "lab", "h1h2h3", "nrgb"],
        },
        {"algorithm": ["multiscale", "contours", "mvd"]},
        {"algorithm": "canny", "space": "lab", "sigma": 3},
    ]
    overrides = "data=bsds500", "data.split=val", "data.limit=16", "bsds.thresholds=19"
    summary = harness.run(
        *overrides, grid=grid, scores=["pratt", "bsds"], **QUICK
    ).summary
    assert len(summary) == 20 and summary["cell"][0] == "multiscale lab"
    assert stats.spearmanr(summary["pratt"], summary["ods"]).statistic >= 0.85


def test_operators_are_thinned_for_the_berkeley_measures_unless_told_not_to(eight):
    def ods(**options):
        return harness.sweep(
            *eight, scores=["bsds"], full_output=True, **options
        ).summary["ods"][0]

    assert ods() == ods(nms=True) != ods(nms=False) == ods(bsds={"nms": False})


@pytest.mark.slow
def test_among_equal_noisy_methods_the_headline_is_not_above_the_truth():
    @harness.algorithm
    def lottery(image, ticket=0):
        luck = np.random.default_rng([ticket, int(image.photo.pixels.sum())]).random()
        return np.full(image.shape, luck)

    @harness.scorer
    def luck(trial):
        return trial.prediction[0, 0]

    headlines, tables = [], []
    for seed in range(12):
        scenes = make_scenes(12, seed, width=16, height=16, objects=1)
        results = harness.sweep(
            *scenes,
            algorithm="lottery",
            ticket=range(30),
            scores=["luck"],
            full_output=True,
        )
        headlines.append(results.headlines()["edges"])
        tables.append(results.summary["luck"].max())
        assert (
            f"expect luck {headlines[-1]:.2f}"[:-1] in answer(results, "edges").headline
        )
    assert np.mean(headlines) < 0.5 + 2 * stats.sem(headlines) < np.mean(tables)


def test_photos_of_one_sub_folder_stay_in_one_fold():
    """Each method is perfect in one sub-folder alone, which only a leak could show."""

    @harness.algorithm
    def fits_one_shade(image, shade=0):
        return np.full(image.shape, float(image.photo.pixels[0, 0, 0] // 10 == shade))

    @harness.scorer
    def fit(trial):
        return trial.prediction[0, 0]

    sizes = {"a": 8, "b": 3, "c": 2}
    photos = {
        f"{folder}/{i}": np.full((4, 4), 10 * shade + i, np.uint8)
        for shade, (folder, size) in enumerate(sizes.items())
        for i in range(size)
    }
    truths = dict.fromkeys(photos, np.zeros((4, 4), int))
    options = {"algorithm": "fits_one_shade", "shade": [0, 1, 2], "scores": ["fit"]}
    mixed = harness.sweep(photos, truths, full_output=True, **options)
    grouped = harness.sweep(
        photos, truths, full_output=True, tune={"group": "folder"}, **options
    )
    assert mixed.headlines()["edges"] == pytest.approx(8 / 13, abs=1e-4)
    assert grouped.headlines()["edges"] == 0


def test_with_no_truth_there_is_no_winner_and_agreement_gives_the_order(eight, cli):
    grid = "algorithm=kmeans,watershed,split_merge", "space=rgb,lab"
    printed = cli("run", "--images", "photos", *grid, "--no-track")
    assert "Without truth there is no winner" in printed and "The best" not in printed
    results = harness.load_results("results/sweep")
    assert (
        results.headlines() == {}
        and results.summary["agreement"].is_monotonic_decreasing
    )
    assert "takes truth" in cli(
        "apply", "--run", "results/sweep", "--images", "photos", status=2
    )

    first = results.trials[results.trials["image"] == "0"]
    maps = [
        harness.segment(eight[0][0], c.space, None, c.algorithm)
        for c in first.itertuples()
    ]
    expected = [np.mean([plain_ari(a, b) for b in maps if b is not a]) for a in maps]
    assert_allclose(first["agreement"], expected, atol=0.03)


def discs(count):
    """A reddish disc on a ground that is lit unevenly, and its mask."""
    y, x = np.mgrid[:48, :64]
    masks = [np.hypot(y - 24, x - 20 - 3 * i) < 12 for i in range(count)]
    light = np.linspace(0.2, 1, 64)[:, None]
    return [light * np.where(m[..., None], [0.7, 0.5, 0.5], 0.6) for m in masks], masks


@pytest.mark.slow
def test_the_grid_and_k_follow_the_truth(eight):
    masks = harness.run(
        "data.truth=labels", "size=60", images=discs(6)[0], truth=discs(6)[1], **QUICK
    )
    assert masks.families == ["regions"] and masks.best("regions")["ari"] > 0.95
    drawn = harness.run(
        "size=60", images=eight[0], truth=list(map(find_boundaries, eight[1])), **QUICK
    )
    assert drawn.families == ["edges"]
    assert harness.run("size=60", images="photos", truth="truth", **QUICK).families == [
        "edges",
        "regions",
    ]
    for options, k in (({}, 2), ({"k": 8}, 8)):
        params = harness.sweep(*discs(1), algorithm="kmeans", **options)[
            "params"
        ].item()
        assert f'"k": {k},' in params


def test_a_winner_near_chance_is_called_that():
    def headline(**options):
        results = harness.sweep(*discs(6), full_output=True, **options)
        return answer(results, results.families[0]).headline

    assert "near chance" in headline(algorithm="kmeans", space=["gray", "rgb"], k=16)
    assert "near chance" not in headline(algorithm="kmeans", space=["gray", "nrgb"])
    assert "ignores the photo" in headline(algorithm=["regular_grid", "one_segment"])

    def static(image):
        return np.random.default_rng(0).random(image.shape)

    assert "near chance" in headline(algorithm=static) and "Try" in headline(
        algorithm=static
    )


def test_clusters_are_numbered_from_dark_to_light_whatever_the_seed():
    greys = np.tile(np.repeat([0.9, 0.1, 0.5], 8), (6, 1))
    for algorithm in ("kmeans", "fuzzy_cmeans", "hybrid_kmeans"):
        for seed in range(4):
            labels = harness.segment(greys, algorithm=algorithm, k=3, seed=seed)
            assert list(labels[0, ::8]) == [2, 0, 1]
