"""What a truth folder has for each name: label maps, or else a labelling tool's exports."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from harness.core.words import counted, listed
from harness.data.containers import MAP_SUFFIXES
from harness.data.exports import EXPORT_SUFFIXES, Exported, read_exports
from harness.data.files import Files, find_files, key_of, printable, with_suffix
from harness.data.options import Reading
from harness.data.pairing import Owners, pair
from harness.data.problems import Problem
from harness.data.truths import TruthFile


@dataclass
class Truths:
    """What the truth folder has for some names."""

    of: dict[str, list[TruthFile]]
    unmatched: list[TruthFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def truth_files(truth: Path, besides: Path | None = None) -> Files:
    """A folder's maps and exports, or the one export that was named."""
    if truth.is_file() and truth.suffix.lower() in EXPORT_SUFFIXES:
        return {truth: printable(truth.stem)}
    return find_files(truth, MAP_SUFFIXES | EXPORT_SUFFIXES, besides)


def find_truths(
    names: Collection[str], truth: Path, files: Files, reading: Reading
) -> Truths:
    """Label maps come first, since a tool's own files often lie beside what it exported."""
    from_maps = _from_maps(names, with_suffix(files, MAP_SUFFIXES), reading.pick)
    exports = list(with_suffix(files, EXPORT_SUFFIXES))
    if any(from_maps.of.values()) or not exports:
        return from_maps
    folder = truth.parent if truth.is_file() else truth
    from_exports = _from_exports(names, exports, folder, reading.pick)
    is_empty = not (any(from_exports.of.values()) or from_exports.unmatched)
    return from_maps if is_empty and not from_exports.problems else from_exports


def _from_maps(names: Collection[str], maps: Files, pick: str | None) -> Truths:
    pairing = pair(names, maps)
    by_name = {
        name: [TruthFile(path, kind) for path, kind in matches]
        for name, matches in pairing.matches.items()
    }
    truths = _picked(by_name, pick)
    truths.unmatched = [TruthFile(path) for path in pairing.unmatched]
    kinds = Counter(file.kind for files in truths.of.values() for file in files)
    if pairing.by_affixes and kinds:
        name, files = next(each for each in truths.of.items() if each[1])
        example = printable(files[0].name)
        truths.notes.append(
            f"The truths are named {listed(list(kinds))}, so {name} has {example}."
        )
    if pairing.passed_over:
        truths.notes.append(
            f"Passed over for a truth in the photo's own sub-folder: "
            f"{counted(len(pairing.passed_over), 'file')}, such as "
            f"{printable(pairing.passed_over[0].name)}."
        )
    return truths


def _from_exports(
    names: Collection[str], files: list[Path], folder: Path, pick: str | None
) -> Truths:
    exported, failures = read_exports(files, folder)
    photos_in = Counter(each.source for each in exported)

    def kind_of(export: Exported) -> str:
        if photos_in[export.source] == 1 and export.tool in ("LabelMe", "YOLO"):
            return f"*{export.source.suffix}"
        return export.source.relative_to(folder).as_posix()

    owners = Owners(names)
    by_name: dict[str, list[TruthFile]] = {name: [] for name in names}
    unmatched = []
    # A name that is recorded in full leaves no claim to one that only ends like it.
    named_in_full = {owners.by_key.get(key_of(each.name)) for each in exported}
    for export in exported:
        owner = owners.of(export.name)
        is_outranked = (
            owner in named_in_full and key_of(export.name) not in owners.by_key
        )
        if owner is None or is_outranked:
            unmatched.append(TruthFile(export))
        else:
            by_name[owner].append(TruthFile(export, kind_of(export)))
    truths = _picked(by_name, pick)
    truths.unmatched = unmatched
    truths.problems += [Problem(str(path), cause) for path, cause in failures]
    return truths


def _picked(by_name: dict[str, list[TruthFile]], pick: str | None) -> Truths:
    """The files of the kind that `pick` is, or else of those that have it in their names."""
    if pick is None:
        return Truths(by_name)
    kinds = sorted({file.kind for files in by_name.values() for file in files})
    chosen = [kind for kind in kinds if key_of(pick) == key_of(kind)]
    chosen = chosen or [kind for kind in kinds if key_of(pick) in key_of(kind)]
    picked = {
        name: [file for file in files if file.kind in chosen]
        for name, files in by_name.items()
    }
    cause = f"data.pick={pick} fits no kind of truth. There are: {listed(kinds)}."
    return Truths(picked, problems=[Problem("", cause)] if kinds and not chosen else [])
