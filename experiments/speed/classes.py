"""Classifiers beside the same work in scikit-image, scikit-learn and NumPy, on one core.

It needs wbc, cwfid and camvid in HARNESS_DATA.
"""

import copy
import warnings
from functools import cache, partial

import numpy as np
import pandas as pd
import yaml
from skimage import color, feature
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, pairwise_distances_argmin
from sklearn.tree import DecisionTreeClassifier

import harness
from experiments.speed.common import once, side_by_side
from experiments.speed.peers import one_core
from harness.data.named import open_data
from harness.data.survey import survey
from harness.study.experiment import CONF

PHOTOS = {"wbc": 100, "cwfid": 15, "camvid": 26}
VOID, EXAMPLES, FOLDS = 255, 40_000, 5
SPACES = {
    "rgb": lambda rgb: rgb / np.float32(255),
    "lab": color.rgb2lab,
    "hsv": color.rgb2hsv,
    "ycbcr": color.rgb2ycbcr,
}


@cache
def labelled(name):
    """Photos, and maps of classes from 0."""
    config = yaml.safe_load((CONF / "data" / f"{name}.yaml").read_bytes())
    items = survey(open_data(config | {"limit": PHOTOS[name]}, 100)).dataset.items
    samples = [item.load() for item in items]
    return [each.pixels for each in samples], [each.true_classes() for each in samples]


def void_of(name):
    return VOID if name == "camvid" else None


class Histogram:
    def fit(self, colours, labels):
        self.low, self.span = colours.min(axis=0), np.ptp(colours, axis=0) + 1e-9
        counts = np.zeros((16**3, labels.max() + 1))
        np.add.at(counts, (self.cells(colours), labels), 1)
        self.table = counts.argmax(axis=1)
        return self

    def cells(self, colours):
        bins = np.clip((colours - self.low) / self.span * 16, 0, 15).astype(int)
        return bins @ [256, 16, 1]

    def predict(self, colours):
        return self.table[self.cells(colours)]


class Prototypes:
    def fit(self, colours, labels):
        self.owners = np.unique(labels).repeat(4)
        self.centres = np.vstack(
            [
                KMeans(4, random_state=0).fit(colours[labels == each]).cluster_centers_
                for each in np.unique(labels)
            ]
        )
        return self

    def predict(self, colours):
        return self.owners[pairwise_distances_argmin(colours, self.centres)]


PEERS = {
    "threshold": partial(DecisionTreeClassifier, max_depth=2),
    "logistic": partial(LogisticRegression, max_iter=200),
    "gaussian": partial(QuadraticDiscriminantAnalysis, reg_param=1e-4, tol=0),
    "histogram": Histogram,
    "nearest": Prototypes,
}


def drawn(features, truths):
    """So many pixels at random, alike from each photo."""
    rng, rows, labels = np.random.default_rng(0), [], []
    for own, truth in zip(features, truths, strict=True):
        places = rng.integers(truth.size, size=EXAMPLES // len(truths))
        places = places[truth.flat[places] != VOID]
        rows.append(own[places])
        labels.append(truth.flat[places])
    return np.vstack(rows), np.concatenate(labels)


def their_grid(name, algorithms):
    """Each space is converted once, as ours is."""
    photos, truths = labelled(name)
    classes = np.arange(max(truth[truth != VOID].max() for truth in truths) + 1)
    for convert in SPACES.values():
        colours = [convert(photo).reshape(-1, 3) for photo in photos]
        for fold in range(FOLDS):
            taught = [i for i in range(len(photos)) if i % FOLDS != fold]
            sample = drawn([colours[i] for i in taught], [truths[i] for i in taught])
            unseen = np.vstack(colours[fold::FOLDS])
            truth = np.concatenate([each.ravel() for each in truths[fold::FOLDS]])
            for algorithm in algorithms:
                found = PEERS[algorithm]().fit(*sample).predict(unseen)
                confusion_matrix(truth, found, labels=classes)


def our_grid(name, algorithms):
    grid = {"space": list(SPACES), "algorithm": list(algorithms)}
    harness.sweep(*labelled(name), ignore=void_of(name), jobs=1, **grid)


def cross_validation():
    rows = []
    for name in PHOTOS:
        for algorithms in [list(PEERS), *([each] for each in PEERS if name == "wbc")]:
            our_grid(name, algorithms)
            ours = np.median(
                [once(partial(our_grid, name, algorithms)) for _ in range(3)]
            )
            theirs = once(partial(their_grid, name, algorithms))
            what = algorithms[0] if len(algorithms) == 1 else "all five"
            rows.append(
                (f"cross-validation of {what} in four spaces", name, ours, theirs)
            )
    return rows


def multiscale(photo):
    features = feature.multiscale_basic_features(photo, channel_axis=-1, workers=1)
    return features.reshape(photo[..., 0].size, -1)


def forest_prediction():
    rows = []
    for name in PHOTOS:
        photos, truths = (each[:4] for each in labelled(name))
        ours = harness.fit(
            photos[1:], truths[1:], "lab", "forest", ignore=void_of(name)
        )
        theirs = RandomForestClassifier(
            50, max_depth=10, max_samples=0.05, random_state=0
        )
        theirs.fit(*drawn(map(multiscale, photos[1:]), truths[1:]))
        times = side_by_side(
            partial(ours.predict, photos[0]),
            lambda forest=theirs, photo=photos[0]: forest.predict(multiscale(photo)),
        )
        rows.append(("forest on one photo", name, *times))
    return rows


def saved_rule():
    """The NumPy table has 32 levels a channel, which is quicker than one of all colours."""
    table, rows = np.zeros(32**3, np.uint8), []

    def look_up(rgb):
        levels = (rgb >> 3).astype(np.uint16)
        return table.take(levels[..., 0] << 10 | levels[..., 1] << 5 | levels[..., 2])

    whole = np.ones((256, 256, 256), np.uint8)
    inputs = {name: (name, labelled(name)[0]) for name in PHOTOS}
    inputs["24 MP"] = (
        "cwfid",
        [np.tile(each, (4, 5, 1)) for each in inputs["cwfid"][1][:2]],
    )
    peers = {
        "table[r, g, b]": lambda rgb: whole[rgb[..., 0], rgb[..., 1], rgb[..., 2]],
        "a table of 32 levels": look_up,
    }
    for title, (name, photos) in inputs.items():
        model = harness.fit(*labelled(name), "lab", "logistic", ignore=void_of(name))
        calls = [
            lambda each=each, photos=photos: list(map(each, photos))
            for each in (model.predict, *peers.values())
        ]
        copy.copy(model).predict(photos[0][:8])  # Compiling, with a table of its own.
        first = once(calls[0])
        ours, *theirs = side_by_side(*calls)
        for peer, seconds in zip(peers, theirs, strict=True):
            rows.append((f"saved rule, against {peer}", title, ours, seconds))
        rows.append(("the same while its colours are new", title, first, theirs[0]))
    return rows


def measure():
    with one_core(), warnings.catch_warnings(action="ignore"):
        rows = cross_validation() + forest_prediction() + saved_rule()
    frame = pd.DataFrame(rows, columns=["job", "data", "ours, s", "theirs, s"])
    return {"classes": frame.assign(**{"×": frame["theirs, s"] / frame["ours, s"]})}
