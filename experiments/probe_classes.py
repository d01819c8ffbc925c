"""Set the default run's winner against plain scikit-learn, on photos that neither has seen.

    python -m experiments.probe_classes

Both learn from every second photo and are scored on the others. The table goes to
results/published/classes/probes.md. It takes about five minutes.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage
from skimage.color import rgb2lab
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import jaccard_score

import harness
from experiments.speed.classes import PEERS, VOID, drawn, labelled, multiscale
from harness.core.words import number
from harness.report.tables import Table

OUT = Path(__file__).parents[1] / "results/published/classes/probes.md"
# A data set, and the one class of it to find, if not all. Ours have the ground first.
TASKS = {
    "wbc": ("wbc", None),
    "cwfid": ("cwfid", None),
    "camvid": ("camvid", None),
    "camvid, pedestrians (0.6% of the pixels)": ("camvid", 9),
    "camvid, signs (0.9%)": ("camvid", 6),
}


def in_lab(photo):
    return rgb2lab(photo).reshape(-1, 3)


def in_rgb(photo):
    return photo.reshape(-1, 3)


def blurred(photo):
    return in_rgb(ndimage.gaussian_filter(photo, (1.5, 1.5, 0)))


PROBES = {
    "logistic": (in_lab, PEERS["logistic"]),
    "Gaussian": (in_lab, PEERS["gaussian"]),
    "histogram": (in_rgb, PEERS["histogram"]),
    "blurred": (blurred, PEERS["histogram"]),
    "forest": (
        multiscale,
        lambda: RandomForestClassifier(50, n_jobs=-1, random_state=0),
    ),
}


def iou(found, truths):
    """The object's of two classes, and else the mean."""
    found, truth = (
        np.concatenate([e.ravel() for e in maps]) for maps in (found, truths)
    )
    counts = truth != VOID
    average = "binary" if truth[counts].max() == 1 else "macro"
    return jaccard_score(truth[counts], found[counts], average=average)


def compare(name, wanted):
    photos, truths = labelled(name)
    if wanted is not None:
        truths = [
            np.where(each == VOID, VOID, each == wanted).astype("u1") for each in truths
        ]
    results = harness.sweep(
        photos[::2],
        truths[::2],
        grid=[{}],
        full_output=True,
        ignore=VOID if name == "camvid" else None,
    )
    model, stated = results.model(), results.tuned("classes")
    row = {
        "winner": model.cell.name,
        "stated": f"{number(stated['held_out_low'])} to {number(stated['held_out_high'])}",
        "ours": iou(map(model.predict, photos[1::2]), truths[1::2]),
    }
    for probe, (features, make) in PROBES.items():
        fitted = make().fit(*drawn(map(features, photos[::2]), truths[::2]))
        row[probe] = iou(
            (fitted.predict(features(each)) for each in photos[1::2]), truths[1::2]
        )
    return row


warnings.simplefilter("ignore")
rows = [{"data": title} | compare(*task) for title, task in TASKS.items()]
OUT.parent.mkdir(parents=True, exist_ok=True)
OUT.write_text(
    text := Table("", "", "", pd.DataFrame(rows)).markdown(), encoding="utf-8"
)
print(text)
