"""The papers' suppression and the fitted detector at each size."""

from functools import partial

import numpy as np
import pandas as pd

import harness
from experiments.speed.common import SIZES, peak_bytes, picture, side_by_side
from experiments.speed.peers import one_core
from harness.methods.edges.papers_suppression import PROTOCOLS, suppressed_by


def rows():
    for size, shape in SIZES.items():
        photo = picture("photo", shape)
        soft = harness.edge_strength(photo, "lab", algorithm="di_zenzo", sigma=3)
        soft = (soft / soft.max()).astype(np.float64)
        (seconds,) = side_by_side(partial(suppressed_by, PROTOCOLS["hed"], soft))
        row = {"size": size, "hed suppression, ms": 1000 * seconds}
        for name in ("multiscale", "hierarchy"):
            call = partial(harness.Model(name).predict, photo)
            row[f"{name}, ms"] = 1000 * side_by_side(call)[0]
            row[f"{name}, MB"] = round(peak_bytes(call) / 1e6)
        yield row


def measure():
    with one_core():
        return {"boundaries": pd.DataFrame(rows())}
