"""Which of a file's named arrays is the map."""

from collections.abc import Mapping

from harness.data.formats.limits import Shape
from harness.errors import UsageError

NOT_NUMBERS = -1


def long_sides(shape: Shape) -> int:
    """0 for a scalar, 1 for a list, and 2 for what could be a map."""
    return NOT_NUMBERS if 0 in shape else min(sum(side > 1 for side in shape), 2)


def choose(sides: Mapping[str, int], names: tuple[str, ...]) -> str:
    """The first of `names`, or else the only variable with the most `long_sides`."""
    for name in names:
        if name in sides:
            return name
    most = max(sides.values(), default=NOT_NUMBERS)
    if most == NOT_NUMBERS:
        held = f", only {', '.join(sides)}" if sides else ""
        raise UsageError(f"it holds no matrix of numbers{held}. Save the map as one.")
    maps = [name for name in sides if sides[name] == most]
    if len(maps) > 1:
        rename = f", or name it {' or '.join(names)}" if names else ""
        raise UsageError(
            f"it holds several arrays that could be the map: {', '.join(maps)}. "
            f"Save the right one alone{rename}."
        )
    return maps[0]
