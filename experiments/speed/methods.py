"""Every registered method, through the Python API and through the command, by size and content."""

import subprocess
import sys
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import harness
from experiments.speed.common import (
    SIZES,
    labels,
    once,
    peak_bytes,
    picture,
    samples,
    side_by_side,
)
from experiments.speed.peers import kernels, one_core
from harness.core.borders import both_sides
from harness.core.cell import Cell
from harness.core.image import Photo
from harness.core.registry import ALGORITHMS, DISTANCES, SPACES
from harness.methods.edges.thinning import thin as thinned
from harness.methods.texture.fractal import dimension_map
from harness.scores.declaration import SCORERS
from harness.scores.trial import Lighting, Trial
from harness.scores.truth import Annotation

CONTENTS = ("photo", "noise", "flat")


def scorers_of_maps():
    """Classes have a benchmark of their own."""
    return {
        name: scorer
        for name, scorer in SCORERS.all().items()
        if {"edges", "regions"} & set(scorer.judges)
    }


def scoring(scorer, rgb):
    """A call that scores one trial on a photo that is already prepared, as a sweep does."""
    cell = Cell.named(
        "rgb", None, "canny" if "edges" in scorer.judges else "kmeans", {}
    )
    photo, truth = Photo(rgb), labels(rgb.shape[:2])
    output, truths = cell.predict(photo), (Annotation(truth),)
    lighting = Lighting(shadows=truth == 1, highlights=truth == 2)
    return lambda: scorer.function(
        Trial(photo, output, truths, lighting=lighting, cell=cell)
    )


def calls(rgb):
    for name in SPACES.all():
        yield "space", name, partial(harness.convert, rgb, name)
    for name in DISTANCES.all():
        space = "lab" if name.startswith("cie") else "rgb"
        yield (
            "distance",
            name,
            partial(harness.edge_strength, rgb, space, name, smooth=1),
        )
    for name, method in ALGORITHMS.all().items():
        run = harness.edge_strength if method.finds == "edges" else harness.segment
        if not method.learns:
            yield "algorithm", name, partial(run, rgb, algorithm=name)
    for name, method in scorers_of_maps().items():
        yield "scorer", name, scoring(method, rgb)


def through_python():
    rows = {}
    for content, size in product(CONTENTS, SIZES):
        rgb = picture(content, SIZES[size])
        for kind, name, call in calls(rgb):
            row = rows.setdefault((kind, name), {"kind": kind, "name": name})
            row[f"{content} {size}"] = (
                1e9 * side_by_side(call, seconds=0.1)[0] / rgb[..., 0].size
            )
            if (content, size) == ("photo", "1.2 MP"):
                row["bytes a pixel"] = round(peak_bytes(call) / rgb[..., 0].size)
    table = pd.DataFrame(rows.values())
    growth = {
        f"{each}: 10× the pixels": 10 * table[f"{each} 12 MP"] / table[f"{each} 1.2 MP"]
        for each in CONTENTS
    }
    fastest = (
        kernels()
        .sort_values("× at 481×321")
        .drop_duplicates("job")
        .set_index("job")[["peer", "× at 481×321"]]
    )
    summary = (
        table[["kind", "name", "photo 481×321", "bytes a pixel"]]
        .join(fastest, "name")
        .assign(**growth)
    )
    return summary.rename(columns={"photo 481×321": "ns a pixel"}), table.drop(
        columns="bytes a pixel"
    )


def run(folder, *overrides):
    """A whole command's wall time, and its trials."""
    data = (
        []
        if "data=staged" in overrides
        else ["--images", folder / "photos", "--truth", folder / "truth"]
    )
    flags = [
        *data,
        "--out",
        out := tempfile.mkdtemp(dir=folder),
        "--jobs",
        "1",
        "--no-track",
        "--no-report",
    ]
    command = [sys.executable, "-m", "harness", "run", *flags, *overrides]
    return once(
        partial(subprocess.run, command, check=True, capture_output=True)
    ), harness.load_results(out).trials


def through_the_command():
    """The `seconds` that harness run records, and for scorers the whole command's time."""
    sweeps = {
        "space": [],
        "distance": ["space=rgb,lab"],
        "algorithm": ["data.truth=labels"],
    }
    recorded, scorers = defaultdict(dict), defaultdict(dict)
    for size in ("64×64", "481×321", "12 MP"):
        with tempfile.TemporaryDirectory() as scratch:
            folder, (height, width) = Path(scratch), SIZES[size]
            for content in CONTENTS:
                for part, array in (
                    ("photos", picture(content, SIZES[size])),
                    ("truth", labels(SIZES[size])),
                ):
                    (folder / part).mkdir(exist_ok=True)
                    Image.fromarray(array.astype(np.uint8)).save(
                        folder / part / f"{content}.png", compress_level=1
                    )
            for kind, overrides in sweeps.items():
                trials = run(folder, f"{kind}=glob(*)", "scores=[fom]", *overrides)[1]
                by_method = trials.groupby([kind, "image"], sort=False)["seconds"]
                for (name, content), seconds in by_method.min().dropna().items():
                    recorded[kind, name][f"{content} {size}"] = 1000 * seconds
            for name, scorer in scorers_of_maps().items():
                algorithm = "canny" if "edges" in scorer.judges else "kmeans"
                overrides = [f"algorithm={algorithm}", f"scores=[{name}]"]
                if scorer.truth == "lighting":
                    overrides += ["data=staged", "data.count=1"]
                    overrides += [f"data.width={width}", f"data.height={height}"]
                scorers[name][size] = run(folder, *overrides)[0]
    return (
        pd.DataFrame.from_dict(recorded, "index").reset_index(names=["kind", "name"]),
        pd.DataFrame.from_dict(scorers, "index").reset_index(names="scorer"),
    )


def hard_cases():
    rng, rows = np.random.default_rng(0), []
    for name, shape in (("481×321", (321, 481)), ("1280×1024", (1024, 1280))):
        truths = (
            [both_sides(labels(shape))] * 5
            if shape[0] > 321
            else [truth.drawn for truth in samples()[0].truths]
        )
        truths = [thinned(each) for each in truths]
        soft = harness.edge_strength(
            picture("photo", shape), "lab", algorithm="di_zenzo", sigma=3
        )
        maps = {
            "a dense, unthinned map": soft / soft.max(),
            "noise": rng.random(shape),
            "all ones": np.ones(shape),
        }
        for what, strength in maps.items():
            for thin in (True, False):
                seconds = side_by_side(
                    partial(harness.boundary_counts, strength, truths, thin=thin),
                    seconds=0,
                )[0]
                rows.append(
                    (
                        f"boundary counts at {name}, five truths: {what}, thin={thin}",
                        1000 * seconds,
                    )
                )
    truth = thinned(both_sides(samples()[0].truths[0].labels.repeat(9, 0).repeat(9, 1)))
    crests = harness.edge_strength(picture("photo", truth.shape), algorithm="canny")
    seconds = side_by_side(
        partial(harness.boundary_counts, crests / crests.max(), truth), seconds=0
    )[0]
    rows.append(
        (
            "boundary counts at 12.5 MP, one truth of a few regions: Canny on many photos",
            1000 * seconds,
        )
    )
    for size in ("1.2 MP", "12 MP"):
        seconds = side_by_side(partial(np.ones, (3, *SIZES[size]), np.float32))[0]
        rows.append(
            (
                f"the floor for a space: NumPy filling three new planes of {size}",
                1000 * seconds,
            )
        )
    binary = picture("photo", (321, 481))[..., 0] > 128
    rows += [
        (
            f"dense fractal map at 481×321, window {side}",
            1000 * side_by_side(partial(dimension_map, binary, window=side))[0],
        )
        for side in (16, 32, 64, 128)
    ]
    return pd.DataFrame(rows, columns=["case", "ms"])


def measure():
    with one_core(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This map")
        tables = hard_cases(), *through_python(), *through_the_command()
    names = (
        "hard_cases",
        "methods",
        "methods_ns_per_pixel",
        "methods_command_ms",
        "scorers_command_s",
    )
    return dict(zip(names, tables, strict=True))
