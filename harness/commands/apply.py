"""harness apply."""

from dataclasses import replace
from pathlib import Path

from joblib import Parallel, delayed

from harness.commands.apply_output import (
    CONTACT_SHEET,
    list_recorded_names,
    reject_existing_files,
    validate_output_directory,
)
from harness.commands.options import AnyPath, as_path, only_request, out_folder
from harness.commands.terminal import Terminal
from harness.core.cores import using_cores
from harness.core.family import FEWEST_IMAGES
from harness.core.image import Photo
from harness.core.method import Files
from harness.core.parameters import NonNegative, Share, checked
from harness.core.plugins import load_plugins
from harness.core.words import counted
from harness.data.atomic_write import write_atomically
from harness.data.dataset import Item, Sample
from harness.data.named import open_data
from harness.data.own_output import (
    record_applied_files,
)
from harness.data.survey import survey
from harness.data.writing import encode_classes, encode_map, encode_picture
from harness.engine.workers import Workers
from harness.errors import UsageError
from harness.jit.types import Array
from harness.methods.edges.lines import over_maximum, where_valid
from harness.report.html import render
from harness.results.model import Model, Role, model_of
from harness.results.results import Results
from harness.results.store import hash_content, load_model, load_results
from harness.study.grid import only_cell
from harness.study.request import Inputs, read_requests
from harness.study.study import Study

_MOST_ON_SHEET = 200


def apply(
    *overrides: str,
    images: AnyPath,
    out: AnyPath | None = None,
    run: AnyPath | None = None,
    finds: str | None = None,
    rule: Role = "winner",
    threshold: float | None = None,
    absolute_threshold: float | None = None,
    strength: bool = False,
    overwrite: bool = False,
    plugin: Files | None = None,
    jobs: int = -1,
    quiet: bool = False,
) -> list[Path]:
    """Write edges, labels or classes for new photos, as ``harness apply`` does.

    Edges are white on black. Labels are 8-bit if they fit, and strengths are 16-bit. Classes
    have the truth's own values. A contact sheet shows each over its photo.

    Parameters
    ----------
    *overrides : str
        One cell, such as ``"space=lab"``, or a recipe: ``"experiment=best_edges"``.
    images : folder
        The photos.
    out : path, optional
        Where the maps go. By default ``results/applied``. It must hold no images or
        annotations but earlier output.
    run : path, optional
        A run's folder, whose saved model is used in place of a cell; or a model's file.
    finds : {"edges", "regions", "classes"}, optional
        Which model, if the run has several.
    rule : {"winner", "simplest", "threshold"}
        For classes: the winner, the simplest rule that cannot be told from it, or the
        best threshold.
    threshold : float, optional
        A threshold for edges, as a share of each map's maximum.
    absolute_threshold : float, optional
        One for the thinned map, in the units of the strength, as reports give it.
    strength : bool
        Write strengths over their maximum, with no threshold.
    overwrite : bool
        Replace maps that exist.
    plugin : path or list of paths, optional
        Python files of your own methods.
    jobs : int
        The number of workers; -1 is one for each core.
    quiet : bool
        Print nothing but warnings.

    Returns
    -------
    list of Path
        The map of each photo.

    Examples
    --------
    >>> import harness, os, PIL.Image
    >>> os.mkdir("photos")
    >>> PIL.Image.fromarray(harness.staged_scene(0).pixels).save("photos/a.png")
    >>> [path.name for path in harness.apply("algorithm=kmeans", images="photos", quiet=True)]
    ['a.png']
    """
    terminal, workers = Terminal(quiet), Workers(jobs)
    folder = out_folder(out, "applied")
    load_plugins(plugin)
    study = only_request(read_requests(overrides, inputs=Inputs(images)), "apply").study
    if run is not None and (study.overrides or any(study.grid)):
        raise UsageError("Give --run DIR or a cell, not both.")
    if run is None:
        model = _named_model(study)
    elif as_path(run).is_file():
        model = load_model(run)
    else:
        model = _saved_model(load_results(as_path(run)), finds, rule, terminal)
    data = dict(model.read_options) | study.data
    model = _at_threshold(model, threshold, absolute_threshold, strength)
    cell = model.cell
    _ = model.rule  # It refuses a method that should have learnt, and has not.
    if out is not None and folder.resolve().is_relative_to(as_path(images).resolve()):
        raise UsageError(
            "--out must lie outside --images, or its maps would be taken for photos."
        )
    validate_output_directory(folder)
    dataset = open_data(data, study.limits.megapixels, images, passes_over_truth=True)
    found = survey(dataset, jobs)
    found.require_sound()
    for reading in found.notes:
        terminal.say(reading)
    if not overwrite:
        reject_existing_files(folder, dataset.items)

    # Before any file is written, so that an interrupted run leaves none unrecorded.
    record_applied_files(
        folder, dict.fromkeys(list_recorded_names(folder, dataset.items))
    )
    cores = max(workers.cores // len(dataset.items), 1)  # For each photo.
    with workers.started():
        written = Parallel()(
            delayed(_write_map)(
                model, item, folder, cores, with_overlay=index < _MOST_ON_SHEET
            )
            for index, item in enumerate(dataset.items)
        )
    record_applied_files(
        folder,
        {path.relative_to(folder).as_posix(): digest for path, digest, _ in written},
    )
    what = _describe(model, len(written))
    overlays = {
        item.name: overlay
        for item, (_, _, overlay) in zip(dataset.items, written, strict=True)
        if overlay
    }
    note = f"These are {len(overlays):,} of the {what}, each over its photo."
    key = cell.algorithm.method.family.key
    if key and model.classes:
        note += f" They show {key(model.classes)}."
    sheet = render(CONTACT_SHEET, cell=cell.name, note=note, overlays=overlays)
    write_atomically(folder / CONTACT_SHEET, sheet)
    terminal.say(f"{cell.name}: wrote {what} to {folder}")
    terminal.say(f"Contact sheet: {folder / CONTACT_SHEET}")
    return [path for path, _, _ in written]


def _named_model(study: Study) -> Model:
    cell, seed = only_cell(
        study,
        "Name one cell, as in space=lab algorithm=sobel, or give a run's folder with "
        "--run DIR.",
    )
    plain = model_of(cell.keys, seed, None)
    # A share of the maximum applies to the map as it is.
    model = replace(plain, params=cell.unusual, suppress=False, thinning="never")
    return _at_threshold(
        model, study.apply_threshold, study.apply_absolute_threshold, False
    )


def _saved_model(
    results: Results, finds: str | None, rule: Role, terminal: Terminal
) -> Model:
    model = results.model(finds, rule)
    if len(results.images) < FEWEST_IMAGES:
        photos = counted(len(results.images), "photo")
        terminal.warn(f"This cell led on only {photos}, which is too few to trust.")
    return model


def _at_threshold(
    model: Model, share: float | None, absolute: float | None, strength: bool
) -> Model:
    if model.classes and (strength or (share, absolute) != (None, None)):
        raise UsageError(
            "--threshold and --strength are for edges, and not for classes."
        )
    if share is not None and absolute is not None:
        raise UsageError("Give --threshold or --absolute-threshold, not both.")
    if strength:
        return replace(model, threshold=None)
    if share is not None:
        return replace(
            model, threshold=checked("--threshold", share, Share), relative=True
        )
    if absolute is not None:
        value = checked("--absolute-threshold", absolute, NonNegative)
        return replace(
            model, threshold=value, relative=False, suppress=True, thinning="before"
        )
    return model


def _write_map(
    model: Model, item: Item, folder: Path, cores: int, with_overlay: bool
) -> tuple[Path, str, bytes | None]:
    """Return the file, its digest and, if asked for, its overlay."""
    sample = item.load()
    try:
        with using_cores(cores):
            output = _output_of(model, sample)
    except ValueError as error:
        raise UsageError(f"{item.name}: {error}") from None
    if model.classes:
        suffix, content = encode_classes(output, model.classes)
    else:
        suffix, content = encode_map(output)
    path = folder / (item.name + suffix)
    write_atomically(path, content)
    digest = hash_content(content)
    if not with_overlay:
        return path, digest, None
    overlay = model.cell.algorithm.method.family.overlay(Photo(sample.pixels), output)
    return path, digest, encode_picture(overlay, lossy=True, small=True)


def _output_of(model: Model, sample: Sample) -> Array:
    if model.classes:
        return model.trained.indices(Photo(sample.pixels), sample.valid)
    output = model.predict_pixels(sample.pixels, sample.valid)
    is_strength = output.dtype.kind == "f"
    return over_maximum(where_valid(output, sample.valid)) if is_strength else output


def _describe(model: Model, count: int) -> str:
    if model.classes:
        return counted(count, "mask")
    if model.cell.algorithm.method.family.decide is None:
        return counted(count, "label map")
    if model.threshold is None:
        return counted(count, "strength map")
    unit = " of each map's maximum" if model.relative else ""
    return f"{counted(count, 'edge map')} at the threshold {model.threshold:.4g}{unit}"
