"""The errors that users are meant to read."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from traceback import extract_tb

_MOST_LISTED = 50


class UsageError(ValueError):
    """Bad usage or bad data. The message names the cause and, if there is one, the fix.

    Examples
    --------
    >>> import harness
    >>> harness.convert([[0.5]], "grey")
    Traceback (most recent call last):
    harness.errors.UsageError: Unknown space 'grey'. Did you mean gray?
    """


class Meaningless(UsageError):
    """A combination with no meaning. A sweep skips the trial, and gives the reason.

    Examples
    --------
    >>> import harness
    >>> harness.edge_strength([[0.5]], "gray", "angle")
    Traceback (most recent call last):
    harness.errors.Meaningless: angle has no meaning in gray: one channel has no direction
    """


class Interrupted(RuntimeError):
    """A run that could not go on. What it finished is saved."""


class Exited(RuntimeError):
    """A user's code asked for the program to end."""


@contextmanager
def exits_as_errors() -> Iterator[None]:
    """Around users' code, whose sys.exit would pass every ``except Exception``."""
    try:
        yield
    except SystemExit as error:
        frames = extract_tb(error.__traceback__)
        # The built-in exit() raises from a frozen module.
        caller = [each for each in frames if not each.filename.startswith("<frozen")][
            -1
        ]
        raise Exited(
            f"{caller.filename}, line {caller.lineno}, called sys.exit({error.code!r})"
        ) from error


def unknown(what: str, name: object, known: Iterable[str]) -> UsageError:
    """The error for a misspelt name, with the nearest real ones."""
    names = sorted(set(known))
    nearest = get_close_matches(str(name).lower(), names, cutoff=0.7)
    nearest = nearest or get_close_matches(str(name).lower(), names, cutoff=0.5)
    if nearest:
        hint = f"Did you mean {' or '.join(nearest)}?"
    elif len(names) > _MOST_LISTED:
        hint = "Known: see harness list."
    else:
        hint = f"Known: {', '.join(names) or 'none'}."
    return UsageError(f"Unknown {what} '{name}'. {hint}")
