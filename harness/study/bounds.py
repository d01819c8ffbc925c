"""How large a config may be, so that a few typed bytes cannot fill the memory or never end."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.errors import UsageError

MEGABYTE = 1_000_000
MOST_LEVELS = 20
MOST_VALUES = 20_000  # Hydra takes seconds to compose this many.
MOST_STORED_VALUES = 200_000  # A manifest spells out each range and published figure.
MOST_CHARACTERS = 2_000_000
MOST_PARSED = 20_000  # Characters that go through Hydra's slow grammars.
MOST_FILES = 100  # That `defaults` lists bring in.
LARGEST_WHOLE_NUMBER = 2**63 - 1  # What the result tables hold.


@dataclass
class Allowance:
    """Counts values as often as they are repeated, and stops at the first limit passed."""

    owner: str  # What a refusal blames.
    most_values: int = MOST_VALUES
    values: int = 0
    characters: int = 0
    parsed: int = 0

    def spend(self, value: Any, level: int = 0) -> None:
        """Count a value and all that it holds."""
        self.spend_one(value, level)
        if isinstance(value, Mapping):
            value = [part for pair in value.items() for part in pair]
        if isinstance(value, list | tuple):
            for each in value:
                self.spend(each, level + 1)

    def spend_one(self, value: Any, level: int) -> None:
        check_level(self.owner, level)
        check_whole_number(self.owner, value)
        self.values += 1
        if isinstance(value, str):
            self.characters += len(value)
            self.parsed += len(value) if "${" in value else 0
        for count, limit, what in (
            (self.values, self.most_values, "keys and values"),
            (self.characters, MOST_CHARACTERS, "characters"),
            (self.parsed, MOST_PARSED, "characters in texts with ${...}"),
        ):
            if count > limit:
                raise UsageError(
                    f"{self.owner} goes past the limit of {limit:,} {what}, with each "
                    "repeat counted. Write fewer, or split the study."
                )


def check_level(owner: str, level: int) -> None:
    if level > MOST_LEVELS:
        raise too_deep(owner)


def too_deep(owner: str) -> UsageError:
    return UsageError(
        f"{owner} nests past the limit of {MOST_LEVELS} levels. "
        "Flatten it, and let no part refer to itself."
    )


def check_whole_number(owner: str, value: Any) -> None:
    if isinstance(value, int) and abs(value) > LARGEST_WHOLE_NUMBER:
        raise too_large(owner)


def too_large(owner: str) -> UsageError:
    return UsageError(
        f"{owner} has a whole number past the limit of {LARGEST_WHOLE_NUMBER}. "
        "Use a smaller one."
    )


def read_bytes(path: Path, megabytes: int = 1) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(megabytes * MEGABYTE + 1)
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > megabytes * MEGABYTE:
        raise UsageError(
            f"{path} is past the limit of {megabytes} MB for such a file. "
            "Check that it is the one you meant."
        )
    return data
