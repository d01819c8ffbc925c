"""harness check."""

from pathlib import Path

import numpy as np

from harness.commands.options import (
    AnyPath,
    only_request,
    out_folder,
    path_if_any,
    subset_option,
)
from harness.commands.terminal import Terminal
from harness.core import pictures
from harness.core.family import FAMILIES
from harness.core.image import Photo
from harness.core.words import counted, listed
from harness.data.atomic_write import write_atomically
from harness.data.dataset import Item, Sample
from harness.data.files import printable
from harness.data.named import open_data
from harness.data.options import Reading
from harness.data.problems import summarise
from harness.data.reading import read_photo
from harness.data.survey import Survey, survey
from harness.data.writing import encode_picture
from harness.engine.workers import Workers
from harness.errors import UsageError
from harness.jit.types import Array
from harness.report.html import render
from harness.results.layers import true_edges
from harness.scores.truth import edge_truth
from harness.study.groups import find_groups
from harness.study.request import Inputs, read_requests

_MOST_SHOWN = 1000
_MOST_CLASSES = 40
_OUR_TITLE = b"<title>Check of "
_LEFT_OUT = (255, 0, 255)

Panel = dict[str, object]


def check(
    *overrides: str,
    images: AnyPath | None = None,
    truth: AnyPath | None = None,
    subset: bool = False,
    config_dir: AnyPath | None = None,
    out: AnyPath | None = None,
    jobs: int = -1,
    quiet: bool = False,
) -> list[str]:
    """List a data set's problems and show each photo beside its truth, as ``harness check`` does.

    Parameters
    ----------
    *overrides : str
        The data's options, such as ``"data.ignore=255"``, or a named set.
    images, truth : folder, optional
        Your photos, and their label maps or drawn edges.
    subset : bool
        Leave out the photos that have no truth.
    config_dir : path, optional
        A folder with your own ``data`` group. By default ``./conf``.
    out : path, optional
        Where check.html goes. By default ``results/check``.
    jobs : int
        The number of workers; -1 is one for each core.
    quiet : bool
        Print nothing.

    Returns
    -------
    list of str
        The problems, each with its fix. Many files with one cause are one entry.

    Examples
    --------
    >>> import harness
    >>> harness.check("data=staged", "data.count=2", quiet=True)
    []
    """
    terminal, inputs = Terminal(quiet), Inputs(images, truth)
    requests = read_requests(
        overrides, subset_option(subset), inputs, config_dir=path_if_any(config_dir)
    )
    study, inputs, _ = only_request(requests, "check")
    dataset = open_data(
        study.data, study.limits.megapixels, inputs.images, inputs.truths
    )
    page = out_folder(out, "check") / "check.html"
    if page.exists() and _OUR_TITLE not in page.read_bytes()[:400]:
        raise UsageError(f"{page} is from something else. Choose another --out.")
    shown = {item.name for item in dataset.items[:_MOST_SHOWN]}

    def panels_of(item: Item, sample: Sample) -> list[Panel] | None:
        return _panels(sample) if item.name in shown else None

    found = survey(dataset, Workers(jobs).jobs, panels_of)
    problems = summarise(found.problems)
    count = counted(len(problems), "problem") if problems else "no problems"
    verdict = f"{counted(len(dataset.items), 'photo')}, and {count}."
    notes = [*found.notes, *_classes(found)]
    if found.class_table and found.class_table.object_question:
        notes.append(found.class_table.object_question)
    if not found.problems and found.items:
        notes += find_groups(study.tune, found).notes
    if len(dataset.items) > _MOST_SHOWN:
        notes.append(
            f"The page shows {_MOST_SHOWN:,} at most, and as many with problems."
        )
    faulty = _faulty(found, study.limits.megapixels)
    sound = {
        item.name: surveyed.inspection
        for item, surveyed in zip(dataset.items, found.items, strict=True)
        if surveyed.inspection and item.name not in faulty
    }
    write_atomically(
        page,
        render(
            "check.html",
            name=dataset.name,
            verdict=verdict,
            notes=notes,
            problems=problems,
            faulty=faulty,
            sound=sound,
        ),
    )
    for line in (*problems, *notes, verdict, f"Page: {page}"):
        terminal.say(line)
    return problems


def _classes(found: Survey) -> list[str]:
    shares = [f"{name} ({share:.1%})" for name, share in found.class_shares.items()]
    if not shares:
        return []
    return [f"Classes, by their share of the pixels: {listed(shares, _MOST_CLASSES)}."]


def _faulty(found: Survey, megapixels: float) -> dict[str, list[Panel]]:
    """Each photo that has a problem, and its truth, as a viewer would show their files."""
    names = {problem.image for problem in found.problems}
    items = [item for item in found.dataset.items if item.name in names][:_MOST_SHOWN]
    return {
        item.name: [
            panel for path in item.files[:4] if (panel := _file_panel(path, megapixels))
        ]
        for item in items
    }


def _file_panel(path: Path, megapixels: float) -> Panel | None:
    try:
        photo = Photo(read_photo(path, Reading(megapixels=megapixels)).pixels)
    except UsageError:
        return None
    height, width = photo.shape
    brightest = float(photo.rgb.max()) or 1  # Labels 0, 1 and 2 would all be black.
    picture = pictures.photo_picture(Photo(photo.rgb / np.float32(brightest)))
    return _panel(printable(path.name), f"{width}×{height}", picture)


def _panels(sample: Sample) -> list[Panel]:
    photo = Photo(sample.pixels)
    height, width = photo.shape
    panels = [_panel("Photo", f"{width}×{height}", pictures.photo_picture(photo))]
    if sample.truths:
        labels = sample.truths[0].labels
        if labels is None:
            read_as = "drawn edges"
            picture = pictures.edges_over(
                photo, true_edges(edge_truth(sample.truths, sample.valid))
            )
        else:
            read_as = counted(labels.max() + 1, "region")
            picture = FAMILIES["regions"].overlay(photo, labels)
        if sample.valid is not None:
            picture[~pictures.shrink(sample.valid)] = _LEFT_OUT
        note = f"{counted(len(sample.truths), 'truth')}; {read_as}"
        panels.append(_panel("Truth over it", note, picture))
    return panels


def _panel(title: str, note: str, picture: Array) -> Panel:
    return {
        "title": title,
        "note": note,
        "webp": encode_picture(picture, lossy=True, small=True),
    }
