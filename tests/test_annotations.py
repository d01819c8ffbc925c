"""Users' methods with lazily evaluated annotations are validated, cached and pickled."""

from pathlib import Path

import pytest

import harness
from harness.core.registry import ALGORITHMS
from harness.engine.user_code import code_of

TYPED_PLUGIN = """
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated
import harness
if TYPE_CHECKING:
    from numpy.typing import NDArray
    from mylab import Gain

type Exponent = Annotated[float, harness.Between(0, 4)]

@dataclass
class Settings:
    scale: float = 2.0
    weights: NDArray | None = None

def get_plane(image: harness.ColourImage) -> NDArray:
    return image.planes[0] * Settings().scale

@harness.algorithm
def typed(
    image: harness.ColourImage,
    power: Exponent = 1.0,
    radius: "Annotated[int, harness.Between(1)]" = 1,
    gain: Gain = 1.0,
    mask: NDArray | None = None,
) -> NDArray:
    return gain * get_plane(image) ** power

harness.algorithm(partial(typed, gain=2.0), name="typed_partial")
"""
FUTURE_IMPORT = "from __future__ import annotations\n"


def load_plugin(source):
    Path("lab.py").write_text(source)
    harness.load_plugins("lab.py")


@pytest.mark.parametrize("header", ["", FUTURE_IMPORT], ids=["lazy", "strings"])
@pytest.mark.parametrize("name", ["typed", "typed_partial"])
def test_undefined_names_do_not_disable_the_other_annotations(header, name):
    load_plugin(header + TYPED_PLUGIN)
    for option, message in (
        ({"power": 9}, "from 0 to 4"),
        ({"radius": 0}, "at least 1"),
        ({"gain": "high"}, "must be a number"),  # From the type of its default.
    ):
        with pytest.raises(harness.UsageError, match=message):
            harness.edge_strength([[0.5]], algorithm=name, **option)
    strength = harness.edge_strength([[0.5]], algorithm=name, gain=3, power=2)
    assert strength.item() == 3


@pytest.mark.slow
def test_method_with_undefined_annotations_runs_in_worker_processes(scenes):
    load_plugin(TYPED_PLUGIN)
    processes, threads = (
        harness.sweep(*scenes, algorithm="typed", jobs=2, backend=backend)
        for backend in ("processes", "threads")
    )
    assert list(processes["status"]) == ["ok"] * 3
    assert list(processes["pratt"]) == list(threads["pratt"])


@pytest.mark.parametrize("header", ["", FUTURE_IMPORT], ids=["lazy", "strings"])
@pytest.mark.parametrize(
    "definition",
    [
        "@dataclass\nclass Settings:\n    scale: float = VALUE",
        "@dataclass(frozen=True, slots=True)\nclass Settings:\n    scale: float = VALUE",
        "@dataclass\nclass Settings:\n    scale: Undefined = field(default_factory=lambda: VALUE)",
        "@dataclass\nclass Settings[T]:\n    scale: T = VALUE",
        "class Settings(NamedTuple):\n    scale: float = VALUE",
        "class Settings:\n    scale: float = VALUE",
        "class Level(Enum):\n    LOW = VALUE\nclass Settings:\n    scale: Level = Level.LOW",
    ],
    ids=["dataclass", "slots", "factory", "generic", "tuple", "plain", "enum"],
)
def test_digest_of_a_method_that_uses_a_class_changes_only_with_the_class(
    header, definition
):
    def compute_digest(value):
        # Executed without a file, as in a notebook, so that only the objects can differ.
        exec(
            f"{header}from dataclasses import *\nfrom enum import Enum\n"
            "from typing import NamedTuple\nimport harness\n"
            f"{definition.replace('VALUE', value)}\n"
            "@harness.algorithm\ndef mine(image):\n    return Settings().scale\n",
            {"__name__": "__main__"},
        )
        return code_of(ALGORITHMS["mine"]).digest

    assert compute_digest("1.5") == compute_digest("1.5") != compute_digest("2.5")
