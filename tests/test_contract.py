"""What every registered method promises."""

import numpy as np
import pytest

import harness
from harness.core.registry import ALGORITHMS, DISTANCES, SPACES

_rng = np.random.default_rng(0)
AWKWARD = {
    "one pixel": np.full((1, 1, 3), 90, np.uint8),
    "one row": _rng.integers(0, 256, (1, 9, 3), np.uint8),
    "one column": _rng.integers(0, 256, (9, 1, 3), np.uint8),
    "black": np.zeros((9, 8, 3), np.uint8),
    "white": np.full((9, 8, 3), 255, np.uint8),
    "constant": np.full((9, 8, 3), (200, 30, 90), np.uint8),
    "black and white": np.kron(
        np.eye(2, dtype=np.uint8) * 255, np.ones((5, 5), np.uint8)
    ),
    "noise": _rng.integers(0, 256, (21, 19, 3), np.uint8),
}
TRUTHS = {name: np.indices(image.shape[:2])[1] // 3 for name, image in AWKWARD.items()}


def check(trials):
    assert set(trials["status"]) <= {"ok", "skipped"}, trials.loc[
        trials["status"] == "failed", "reason"
    ].iloc[0]
    assert (trials.loc[trials["status"] == "skipped", "reason"] != "").all()
    scored = trials[trials["status"] == "ok"]
    assert len(scored)
    assert scored["fom"].between(0, 1).all()
    assert scored["pratt"].between(0, 1).all()


def test_every_space_under_every_distance_survives_awkward_images():
    check(
        harness.sweep(
            AWKWARD,
            TRUTHS,
            truth_kind="labels",
            space=list(SPACES.all()),
            distance=list(DISTANCES.all()),
        )
    )


@pytest.mark.parametrize(
    "algorithm",
    [name for name, method in ALGORITHMS.all().items() if not method.learns],
)
def test_every_algorithm_survives_awkward_images(algorithm):
    distances = ["euclidean", "angle"]
    check(
        harness.sweep(
            AWKWARD,
            TRUTHS,
            truth_kind="labels",
            algorithm=algorithm,
            space=["rgb", "gray", "hsi", "ab"],
            distance=distances,
        )
    )


@pytest.mark.parametrize(
    "algorithm",
    [name for name, method in ALGORITHMS.all().items() if method.finds == "edges"],
)
def test_a_constant_image_has_no_edges(algorithm):
    checked = []
    for space in SPACES.all():
        try:
            strength = harness.edge_strength(
                AWKWARD["constant"], space, algorithm=algorithm
            )
        except harness.Meaningless:
            continue
        assert not strength.any(), space
        checked.append(space)
    assert checked, "every space was skipped"


def test_every_method_is_listed_with_a_summary():
    methods = harness.list_methods()
    assert methods["summary"].str.endswith(".").all()
    assert (
        methods.set_index(["kind", "name"]).loc[("algorithm", "canny"), "parameters"][
            "sigma"
        ]
        == 1
    )
