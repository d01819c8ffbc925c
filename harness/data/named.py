"""The data sets that `data=` names. Their options and defaults are in conf/data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from harness.core.parameters import (
    Between,
    Count,
    Seed,
    checked,
    parameters_of,
    resolve,
)
from harness.data.arrays import from_python
from harness.data.dataset import Dataset, Item, Sample
from harness.data.downloads import DOWNLOADS, stored
from harness.data.files import find_files
from harness.data.folders import from_folders
from harness.data.generated.four_colour import four_colour_image
from harness.data.generated.mosaics import mosaic
from harness.data.generated.staged import staged_scene
from harness.data.options import Meaning, Reading, Transparency, Void
from harness.data.reading import IMAGE_SUFFIXES, check_size
from harness.data.samples import item_of
from harness.data.truths import TruthFile
from harness.errors import UsageError, unknown

Scenes = Annotated[int, Between(1, 1_000_000)]
FOLDER = "folder"  # The name of the user's own data.
_KEPT_SCENES, _KEPT_PIXELS = 32, 200_000


def staged(reading: Reading, *, count: Scenes, seed: Seed, **scene: Any) -> Dataset:
    """Generated toys on coloured paper, with shadows, highlights and exact truth."""
    return _generated("staged", reading, count, seed, scene)


def mosaics(reading: Reading, *, count: Scenes, seed: Seed, **options: Any) -> Dataset:
    """Generated mosaics whose regions differ in texture, in colour, or in both."""
    return _generated("mosaics", reading, count, seed, options)


def four_colour(reading: Reading) -> Dataset:
    """Wesolkowski's four stripes, which the Euclidean distance and the angle see differently."""
    item = Item("four_colour", four_colour_image, "harness.four_colour_image().pixels")
    return Dataset("four_colour", [item], is_generated=True)


def skimage(reading: Reading) -> Dataset:
    """The colour photos that come with scikit-image. They have no truth."""
    names = ["astronaut.png", "chelsea.png", "coffee.png", "ihc.png"]
    names += ["motorcycle_left.png", "rocket.jpg"]
    paths = [Path(str(files("skimage") / "data" / name)) for name in names]
    items = [item_of(path.stem, path, [], reading) for path in paths]
    credit = "Photos from scikit-image's data module, which credits each."
    return Dataset("skimage", items, credit)


def colorseg(reading: Reading) -> Dataset:
    """32 staged photos with shadows and highlights, labelled by surface colour."""
    root, items = stored("colorseg"), []
    for part in ("IITP-close", "IITP-diffuse", "Selected-SFU"):
        for path, stem in find_files(root / part / "images", IMAGE_SUFFIXES).items():
            truth = root / part / "groud_truth" / f"{stem}.png"  # Their spelling.
            items.append(item_of(f"{part}/{stem}", path, [TruthFile(truth)], reading))
    return Dataset("colorseg", items, DOWNLOADS["colorseg"].credit)


def bsds500(reading: Reading, *, split: Literal["train", "val", "test"]) -> Dataset:
    """The Berkeley Segmentation Data Set: natural photos, each segmented by several people."""
    root = stored("bsds500") / "data"
    dataset = from_folders(
        root / "images" / split, root / "groundTruth" / split, reading
    )
    return replace(dataset, name=f"bsds500 {split}", credit=DOWNLOADS["bsds500"].credit)


def wbc(reading: Reading) -> Dataset:
    """300 white blood cells, labelled as background (0), cytoplasm (128) and nucleus (255)."""
    folder = stored("wbc") / "Dataset 1"
    return _public("wbc", folder, folder, reading)


def cwfid(reading: Reading, *, labels: Literal["masks", "annotations"]) -> Dataset:
    """A carrot field from above, labelled as plant and soil, or as crop, weed and soil."""
    root = stored("cwfid")
    return _public("cwfid", root / "images", root / labels, reading)


def camvid(reading: Reading) -> Dataset:
    """Frames of one drive through a town, labelled with 11 classes."""
    root = stored("camvid")
    return _public("camvid", root / "val", root / "valannot", reading)


def _public(name: str, images: Path, truth: Path, reading: Reading) -> Dataset:
    """Only the photos that the digest covers, so that every copy gives the same scores."""
    dataset, download = from_folders(images, truth, reading), DOWNLOADS[name]
    items = [
        item
        for item in dataset.items
        if download.covers(item.files[0].relative_to(stored(name)).as_posix())
    ]
    return replace(dataset, name=name, items=items, credit=download.credit)


SOURCES: dict[str, Callable[..., Dataset]] = {
    source.__name__: source
    for source in (
        *(staged, mosaics, four_colour, skimage),
        *(colorseg, bsds500, wbc, cwfid, camvid),
    )
}
GENERATORS: dict[str, Callable[..., Sample]] = {
    "staged": staged_scene,
    "mosaics": mosaic,
}


READ_OPTIONS = ("bits", "linear", "bands")


@dataclass(frozen=True)
class CommonOptions:
    """The options of every data set."""

    limit: Count | None = None
    truth: Meaning | None = None
    ignore: Any = None  # A label, a name or a colour.
    object: Any = None  # The same.
    transparent: Transparency | None = None
    pick: str | None = None
    subset: bool = False
    bits: Annotated[int, Between(1, 16)] | None = None
    linear: bool = False
    bands: Any = None  # One number, or three.

    def reading(self, megapixels: float) -> Reading:
        return Reading(
            truth=self.truth,
            ignore=_label("data.ignore", self.ignore),
            object=_label("data.object", self.object),
            transparent=self.transparent,
            pick=self.pick,
            subset=self.subset,
            bits=self.bits,
            linear=self.linear,
            bands=_bands(self.bands),
            megapixels=megapixels,
        )


def _label(key: str, given: Any) -> Void | None:
    """Text comes from a flag, where a label is "255" and a colour "224,224,192"."""
    if isinstance(given, str):
        parts = [part.strip() for part in given.strip("[]() ").split(",")]
        if not all(part.removeprefix("-").isdecimal() for part in parts):
            return given
        given = parts if len(parts) > 1 else parts[0]
    if not isinstance(given, list | tuple):
        return checked(key, given, int | None)
    if len(given) != 3:
        raise UsageError(
            f"{key} takes one label, one name, or a colour as [R,G,B], not {given}."
        )
    level = Annotated[int, Between(0, 65535)]
    return tuple(checked(f"{key}'s colour", each, level) for each in given)


def _bands(given: Any) -> tuple[int, ...] | None:
    if given is None:
        return None
    bands = given if isinstance(given, list | tuple) else [given]
    if len(bands) not in (1, 3):
        raise UsageError(
            "data.bands names red, green and blue, as in 'data.bands=[3,2,1]', or one "
            "band for grey."
        )
    return tuple(checked("Each of data.bands", band, Count) for band in bands)


def get_read_options(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options of a config's `data` node that change how an image is read."""
    options = {key: config[key] for key in READ_OPTIONS if config.get(key)}
    if "bands" in options:
        options["bands"] = list(_bands(options["bands"]) or ())
    return options


def split_options(config: Mapping[str, Any]) -> tuple[CommonOptions, dict[str, Any]]:
    """The checked options of a config's `data` node: the common ones, and its source's."""
    given = dict(config)
    name = given.pop("name")
    if name != FOLDER and name not in SOURCES:
        raise unknown("data set", name, SOURCES)
    common = parameters_of(CommonOptions)
    parameters = dict(common)
    for table in (SOURCES, GENERATORS):
        if name in table:
            parameters |= parameters_of(table[name])
    options = resolve(f"data={name}", parameters, given)
    return CommonOptions(**{key: options.pop(key) for key in common}), options


def open_data(
    config: Mapping[str, Any],
    megapixels: float,
    images: Any = None,
    truths: Any = None,
    passes_over_truth: bool = False,
) -> Dataset:
    """The data set that the `data` node of a config describes, or the user's own."""
    common, options = split_options(config)
    reading = replace(common.reading(megapixels), passes_over_truth=passes_over_truth)
    if config["name"] != FOLDER:
        dataset = SOURCES[config["name"]](reading, **options)
    elif images is None:
        raise UsageError("data=folder needs --images DIR.")
    else:
        dataset = from_python(images, truths, reading)
    return replace(dataset, items=dataset.items[: common.limit], reading=reading)


@lru_cache(_KEPT_SCENES)
def _kept_scene(name: str, seed: tuple[int, int], **options: Any) -> Sample:
    """A run loads each photo several times, and making a scene takes longer than most trials."""
    return GENERATORS[name](seed, **options)


def _generated(
    name: str, reading: Reading, count: int, seed: int, options: dict[str, Any]
) -> Dataset:
    check_size(options["width"] * options["height"], reading.megapixels)
    generator = GENERATORS[name]
    defaults = parameters_of(generator)
    unusual = "".join(
        f", {key}={value!r}"
        for key, value in options.items()
        if value != defaults[key].default
    )
    is_small = (
        count <= _KEPT_SCENES and options["width"] * options["height"] <= _KEPT_PIXELS
    )
    make = partial(_kept_scene, name) if is_small else generator
    items = [
        Item(
            f"{name}_{index:03d}",
            partial(make, (seed, index), **options),
            f"harness.{generator.__name__}(({seed}, {index}){unusual}).pixels",
        )
        for index in range(count)
    ]
    return Dataset(name, items, is_generated=True)
