"""Numbers and lists as they stand in sentences."""

from collections.abc import Iterable, Sequence
from itertools import takewhile


def counted(count: int, noun: str) -> str:
    """As in "1 cell" and "1,200 cells"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def number(value: float) -> str:
    """A score."""
    if abs(value) < 10:
        return f"{round(value, 3) + 0:.3f}"  # Adding 0 turns −0.000 into 0.000.
    return f"{value:.1f}" if abs(value) < 1e5 else f"{value:.2e}"


def figure(value: float) -> str:
    """To five digits, with a true minus sign."""
    return f"{value + 0:.5g}".replace("-", "−")


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many are left out."""
    shown = "; ".join(names[:most])
    return shown if len(names) <= most else f"{shown}; and {len(names) - most:,} more"


def shared_length(sequences: Iterable[Sequence[object]]) -> int:
    """How many first items, such as letters or words, they all have in common."""
    columns = zip(*sequences, strict=False)
    return len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
