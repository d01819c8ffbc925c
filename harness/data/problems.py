"""What is wrong with a user's files, and how to say it in few lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness.core.words import shared_length
from harness.data.reading import blamed_on
from harness.errors import UsageError

_MOST_LISTED_SINGLY = 3
_MOST_LINES = 200


class Problem(NamedTuple):
    file: str  # Empty if it is a problem of the whole set.
    cause: str  # With its fix. It names no file, so that equal causes can be counted.
    image: str = ""  # The photo that it concerns, if any.

    def __str__(self) -> str:
        return f"{self.file}: {self.cause}" if self.file else self.cause


class Unreadable(UsageError):
    """All the problems of one photo and its files."""

    @property
    def problems(self) -> list[Problem]:
        return list(self.args)

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


@contextmanager
def noted_in(problems: list[Problem], file: object, image: str) -> Iterator[None]:
    """A failure to read the file is added to the list, so that the rest are still read."""
    try:
        with blamed_on(file):
            yield
    except UsageError as error:
        cause = str(error)
        while cause.startswith(f"{file}: "):
            cause = cause.removeprefix(f"{file}: ")
        problems.append(Problem(str(file), cause, image))


def summarise(problems: Iterable[Problem]) -> list[str]:
    """Many files with one cause are one line. Causes that differ only in numbers are one."""
    by_cause = defaultdict(list)
    for problem in problems:
        by_cause[re.sub(r"\d+([,.]\d+)*(, \d+)*", "", problem.cause)].append(problem)
    lines: list[str] = []
    for alike in by_cause.values():
        if len(alike) <= _MOST_LISTED_SINGLY:
            lines += map(str, alike)
        else:
            pattern = _pattern([problem.file for problem in alike])
            lines.append(
                f"{len(alike):,} files like {pattern}. The first is {alike[0]}"
            )
    return lines


def refuse(problems: Iterable[Problem]) -> None:
    lines = summarise(problems)
    if not lines:
        return
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES} more."]
    raise UsageError(
        "\n  ".join(["The data has problems, so nothing was run:", *lines])
    )


def _pattern(files: list[str]) -> str:
    """What the names all start and end with, in whole words, as in "truth/*_mask.png"."""
    words = [re.split(r"([\W_])", file) for file in files]
    start = shared_length(words)
    end = shared_length(each[start:][::-1] for each in words)
    first = words[0]
    return "".join([*first[:start], "*", *first[len(first) - end :]])
