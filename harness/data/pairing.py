"""Pairing names with files: photos with their truths, or predictions with theirs."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from harness.core.words import shared_length
from harness.data.files import key_of

TAG = re.compile(
    r"[_\-. ](gt|masks?|labels?|seg(mentation)?|(ground[_\-]?)?truth|edges?|annotations?)"
    r"[_\-]?\d*$"
)
_NUMBER = re.compile(r"[_\-.]\d+$")
_LAST_NUMBER = re.compile(r"[_\-. ]?\d+$")
_PHOTO_SUFFIX = re.compile(r"\.(jpe?g|png|tiff?|bmp)$")
_WORD = re.compile(r"\d+|[^\W\d_]+|[\W_]")
_MOST_WORDS = 40  # Of a name that is searched for another.

Words = tuple[str, ...]


class Match(NamedTuple):
    path: Path
    # Its path with * for the name, and without the numbers of annotators. Files of one
    # kind say the same sort of thing about a photo.
    kind: str


@dataclass
class Pairing:
    matches: dict[str, list[Match]]  # For each name.
    unmatched: list[Path] = field(default_factory=list)
    passed_over: list[Path] = field(
        default_factory=list
    )  # Their photo has a nearer one.
    by_affixes: bool = (
        False  # The names met only once what they all share was left out.
    )


class Owners:
    """Finds which name a file's name stands for, in whatever sub-folders they are."""

    def __init__(self, names: Collection[str]) -> None:
        self.by_key = {key_of(name): name for name in names}
        self._by_stem = defaultdict(list)
        for key, name in self.by_key.items():
            self._by_stem[PurePosixPath(key).name].append(name)

    def by_stem(self, key: str) -> str | None:
        return _nearest(self._by_stem.get(PurePosixPath(key).name, []), key)

    def of(self, name: str) -> str | None:
        return self.by_key.get(key_of(name)) or self.by_stem(key_of(name))


def pair(names: Collection[str], files: Mapping[Path, str]) -> Pairing:
    """By the usual ways of naming a truth or, if those pair nothing, by shared affixes."""
    pairing = _by_usual_names(names, files)
    if any(pairing.matches.values()):
        return pairing
    for cores in _cores(names):
        matches = _by_cores(cores, files)
        if matches:
            used = {match.path for some in matches.values() for match in some}
            return Pairing(
                {name: matches.get(name, []) for name in names},
                unmatched=[path for path in files if path not in used],
                by_affixes=True,
            )
    return pairing


def _by_usual_names(names: Collection[str], files: Mapping[Path, str]) -> Pairing:
    """A truth in the photo's own sub-folder comes first. Without one, any will do."""
    owners = Owners(names)
    beside: dict[str, list[Match]] = defaultdict(list)
    elsewhere: dict[str, list[Match]] = defaultdict(list)
    unmatched = []
    for path, file_name in files.items():
        forms = _keys_for(key_of(file_name))
        by_path = [owners.by_key[form] for form in forms if form in owners.by_key]
        by_stem = [owner for owner in map(owners.by_stem, forms) if owner]
        if not by_path and not by_stem:
            unmatched.append(path)
        else:
            owner = (by_path or by_stem)[0]
            match = Match(path, _usual_kind(owner, file_name, path.suffix))
            (beside if by_path else elsewhere)[owner].append(match)
    passed_over = [match.path for name in beside for match in elsewhere[name]]
    matches = {name: beside[name] or elsewhere[name] for name in names}
    return Pairing(matches, unmatched, passed_over)


def _keys_for(key: str) -> list[str]:
    """The photos that a truth may be named for: "a" for a, a_gt, a.jpg, a_2 and a/any."""
    untagged = TAG.sub("", key)
    return [
        key,
        untagged,
        _PHOTO_SUFFIX.sub("", untagged),
        _NUMBER.sub("", untagged),
        *map(str, PurePosixPath(key).parents[:2]),
    ]


def _usual_kind(owner: str, file_name: str, suffix: str) -> str:
    stem, own_stem = (key_of(PurePosixPath(each).name) for each in (file_name, owner))
    is_named_by_its_folder = own_stem not in _keys_for(stem)
    if is_named_by_its_folder:
        return "*/*"
    return _kind(owner, file_name, "*" + stem.removeprefix(own_stem), suffix)


def _kind(owner: str, file_name: str, pattern: str, suffix: str) -> str:
    shared = set(key_of(owner).split("/"))
    folders = [each for each in file_name.split("/")[:-1] if key_of(each) not in shared]
    parts = [_LAST_NUMBER.sub("", part) for part in (*folders, pattern)]
    return "/".join(filter(None, parts)) + suffix.lower()


def _nearest(names: Sequence[str], key: str) -> str | None:
    """Of names with one stem, the only one that shares most folders with the key."""
    if len(names) < 2:
        return names[0] if names else None
    folders = set(key.split("/")[:-1])
    shared = [len(folders.intersection(key_of(name).split("/"))) for name in names]
    most = max(shared)
    return names[shared.index(most)] if shared.count(most) == 1 else None


def _words(name: str) -> Words:
    return tuple(_WORD.findall(key_of(PurePosixPath(name).name)))


def _cores(names: Collection[str]) -> Iterator[dict[Words, list[str]]]:
    """The names whole; and then without their shared end, their shared start, or both."""
    words = {name: _words(name) for name in names}
    distinct = list(set(words.values()))
    if len(distinct) == 1:  # A lone name may have one such word, with its separator.
        start = end = 2
    else:
        start = shared_length(distinct)
        end = shared_length(each[::-1] for each in distinct)
    for first, last in dict.fromkeys([(0, 0), (0, end), (start, 0), (start, end)]):
        cores = defaultdict(list)
        for name, own in words.items():
            cores[own[first : max(len(own) - last, 0)]].append(name)
        if () not in cores:
            yield cores


def _by_cores(
    cores: Mapping[Words, list[str]], files: Mapping[Path, str]
) -> dict[str, list[Match]]:
    """A file may hold a name by chance, so its pattern must be one that others have too."""
    candidates = {path: list(_patterns(cores, name)) for path, name in files.items()}
    users = defaultdict(set)
    for found in candidates.values():
        for owner, pattern in found:
            users[pattern].add(owner)
    fewest = min(2, sum(map(len, cores.values())), len(files))
    matches = defaultdict(list)
    for path, found in candidates.items():
        counts = [len(users[pattern]) for _, pattern in found]
        most = max(counts, default=0)
        if most >= fewest and counts.count(most) == 1:
            owner, pattern = found[counts.index(most)]
            kind = _kind(owner, files[path], pattern, path.suffix)
            matches[owner].append(Match(path, kind))
    return matches


def _patterns(
    cores: Mapping[Words, list[str]], file_name: str
) -> Iterator[tuple[str, str]]:
    """Each name that the file's name holds, with what stands around it."""
    words = _words(file_name)[:_MOST_WORDS]
    as_typed = _WORD.findall(PurePosixPath(file_name).name)
    shown = as_typed if len(as_typed) == len(words) else words
    for first in range(len(words)):
        for end in range(first + 1, len(words) + 1):
            owner = _nearest(cores.get(words[first:end], []), key_of(file_name))
            if owner is not None:
                pattern = "".join([*shown[:first], "*", *shown[end:]])
                yield owner, _LAST_NUMBER.sub("", pattern)
