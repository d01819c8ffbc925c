"""From blocks of axes to the list of cells. Every name and value is checked here."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from harness.core.cell import Cell, route
from harness.core.family import FAMILIES, TruthSummary
from harness.core.method import Choice, Method, choose
from harness.core.parameters import Seed, checked, parameters_of
from harness.core.registry import (
    ALGORITHMS,
    ANY,
    AXES,
    DISTANCES,
    NONE,
    SPACES,
    Algorithm,
    Distance,
    Space,
)
from harness.data.changes import changed
from harness.errors import UsageError, unknown
from harness.study.bounds import check_whole_number
from harness.study.request import as_list, names_an_axis
from harness.study.study import Study, unknown_option

Block = dict[str, Sequence[Any]]  # The values of axes, and of parameters by full name.

CHANGES = {f"change.{name}": each for name, each in parameters_of(changed).items()}
UNCHANGED = {name: each.default for name, each in parameters_of(changed).items()}


class _Methods(NamedTuple):
    space: Space
    distance: Distance
    algorithm: Algorithm

    def by_axis(self) -> Iterator[tuple[str, Any]]:
        return zip(self._fields, self, strict=True)


@dataclass(frozen=True)
class Grid:
    """A study's blocks with its overrides applied, before they are multiplied out."""

    blocks: list[Block]
    seeds: Sequence[Any]  # Not yet checked: a range of them may be past the limit.
    unclaimed: Block  # Overrides that no method here has. They may be the scorers'.
    parameters: list[str]  # The short names that the methods do have.

    @property
    def families(self) -> set[str]:
        return {
            each.algorithm.finds for block in self.blocks for each in _methods(block)
        }

    @property
    def changes_photos(self) -> bool:
        return any(any(_conditions(block)) for block in self.blocks)

    def size(self) -> int:
        """The number of cells, with any that two blocks share counted twice."""
        total = 0
        for block in self.blocks:
            conditions = math.prod(map(len, _changes(block).values()))
            for methods in _methods(block):
                swept = [block[key] for key in _parameters_in(block, methods)]
                total += conditions * math.prod(map(len, swept))
        return total

    def cells(self, truth: TruthSummary) -> list[Cell]:
        by_keys = {
            tuple(cell.keys.values()): cell
            for block in self.blocks
            for methods in _methods(block)
            for cell in _cells(block, methods, truth)
        }
        return list(by_keys.values())

    def followed(self, truth: TruthSummary) -> dict[str, Any]:
        """The parameters that take their values from the truth."""
        return {
            name: value
            for block in self.blocks
            for methods in _methods(block)
            for name, value in _from_truth(block, methods.algorithm, truth).items()
        }


def resolve_grid(study: Study, truth: TruthSummary) -> Grid:
    """An override replaces that axis or parameter in every block."""
    overrides = _as_block(study.overrides)
    axes = {key: values for key, values in overrides.items() if _is_axis(key)}
    blocks = [_with_full_names(block) | axes for block in _given_blocks(study, truth)]

    methods = _methods_by_axis(blocks)
    names = _short_names(methods)
    parameters = {key: values for key, values in overrides.items() if key not in axes}
    unclaimed = {
        key: parameters.pop(key)
        for key in list(parameters)
        if "." not in key and key not in names
    }
    replaced = _in_full(methods, parameters)
    blocks = [_without_unused(block | replaced) for block in blocks]

    singly = _as_block({f"change.{name}": each for name, each in study.changes.items()})
    blocks += [
        block | {key: values}
        for key, values in singly.items()
        if key not in axes
        for block in blocks
    ]
    return Grid(blocks, _seeds(blocks), unclaimed, names)


def only_cell(study: Study, otherwise: str) -> tuple[Cell, int]:
    """The one cell and seed that a study names. `otherwise` is the error if it does not."""
    grid = resolve_grid(study, TruthSummary())
    for key in grid.unclaimed:
        raise unknown_option(key, grid.parameters)
    is_named = any(map(names_an_axis, [study.overrides, *study.grid]))
    if not is_named or grid.size() * len(grid.seeds) > 1 or grid.changes_photos:
        raise UsageError(otherwise)
    (cell,) = grid.cells(TruthSummary())
    return cell, checked("seed", grid.seeds[0], Seed)


def within_budget(cells: list[Cell], budget: int | None) -> list[Cell]:
    """Every space gets as many tries of a method as any other, and the same ones if it can."""
    tries: dict[Any, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        method = cell.keys["algorithm"], cell.keys["distance"], cell.change
        tries[method][cell.keys["space"]].append(cell)
    kept = set()
    for by_space in tries.values():
        count = min(*map(len, by_space.values()), budget or len(cells))
        for some in by_space.values():
            drawn = np.random.default_rng(0).permutation(len(some))[:count]
            kept |= {id(some[index]) for index in drawn}
    return [cell for cell in cells if id(cell) in kept]


def _given_blocks(study: Study, truth: TruthSummary) -> list[Block]:
    """With no axis named anywhere, each family's usual grid for this kind of truth."""
    if any(map(names_an_axis, [study.overrides, *study.grid])):
        return [_as_block(block) for block in study.grid]
    families = FAMILIES.all().values()
    usual = [
        _as_block(block) for family in families for block in family.usual_grid(truth)
    ]
    methods = _methods_by_axis(usual)
    blocks = []
    for given in map(_as_block, study.grid):
        axes = {key: values for key, values in given.items() if _is_axis(key)}
        parameters = _in_full(
            methods, {k: v for k, v in given.items() if k not in axes}
        )
        blocks += [
            _without_unused(_with_full_names(block) | parameters | axes)
            for block in usual
        ]
    return blocks


def _is_axis(key: str) -> bool:
    return key in (*AXES, "seed") or key.partition(".")[0] == "change"


def _as_block(given: Mapping[str, Any]) -> Block:
    block = {str(key): as_list(key, value) for key, value in given.items()}
    for key, values in block.items():
        for each in (values[0], values[-1]) if isinstance(values, range) else values:
            check_whole_number(key, each)
    return block


def _seeds(blocks: list[Block]) -> Sequence[Any]:
    seeds = blocks[0].get("seed", [0])
    if any(block.get("seed", [0]) != seeds for block in blocks):
        raise UsageError(
            "All blocks of a grid share their seeds. Set seed once, outside the grid."
        )
    return seeds


def _methods(block: Block) -> Iterator[_Methods]:
    def names(axis: str, *default: str) -> Iterable[str]:
        return dict.fromkeys(map(str, block.get(axis, default)))

    spaces = [SPACES[name] for name in names("space")]
    distances = [DISTANCES[name] for name in names("distance")]
    for name in names("algorithm", "sobel"):
        algorithm = ALGORITHMS[name]
        takes_spaces = spaces and algorithm.space != NONE
        for space in spaces if takes_spaces else [SPACES[algorithm.default_space]]:
            for distance in _distances_for(algorithm, distances):
                yield _Methods(space, distance, algorithm)


def _distances_for(algorithm: Algorithm, asked: list[Distance]) -> list[Distance]:
    """An algorithm that is tied to one distance, or takes none, appears only once."""
    own = DISTANCES[algorithm.default_distance]
    if not asked or algorithm.distance == NONE:
        return [own]
    if algorithm.distance == ANY:
        return asked
    return [own] if own in asked else asked[:1]  # Which is skipped, with the reason.


def _methods_by_axis(blocks: list[Block]) -> dict[str, set[Method]]:
    by_axis: dict[str, set[Method]] = {axis: set() for axis in AXES}
    for block in blocks:
        for methods in _methods(block):
            for axis, method in methods.by_axis():
                by_axis[axis].add(method)
    return by_axis


def _short_names(methods: Mapping[str, set[Method]]) -> list[str]:
    return [
        name for some in methods.values() for each in some for name in each.settable
    ]


def _in_full(methods: Mapping[str, set[Method]], parameters: Block) -> Block:
    names = _short_names(methods)
    for key in parameters:
        if "." not in key and key not in names:
            raise unknown_option(key, names)
    return {
        f"{axis}.{name}": values
        for axis, some in route(methods, parameters).items()
        for name, values in some.items()
    }


def _with_full_names(block: Block) -> Block:
    axes = {key: values for key, values in block.items() if _is_axis(key)}
    parameters = {key: values for key, values in block.items() if key not in axes}
    return axes | _in_full(_methods_by_axis([block]), parameters)


def _parameters_in(block: Block, methods: _Methods) -> list[str]:
    """The keys of the block that set a parameter of one of these methods."""
    keys = [
        f"{axis}.{name}" for axis, each in methods.by_axis() for name in each.settable
    ]
    return [key for key in keys if key in block]


def _without_unused(block: Block) -> Block:
    used = {
        key for methods in _methods(block) for key in _parameters_in(block, methods)
    }
    return {
        key: values for key, values in block.items() if _is_axis(key) or key in used
    }


def _changes(block: Block) -> Block:
    for key in block:
        if key.partition(".")[0] == "change" and key not in CHANGES:
            raise unknown("change", key, CHANGES)
    return {key: block[key] for key in CHANGES if key in block}


def _conditions(block: Block) -> Iterator[tuple[tuple[str, Any], ...]]:
    """Each combination of changes, without those that leave the photo as it is."""
    amounts = {
        key.removeprefix("change."): [
            CHANGES[key].checked(key, each) for each in values
        ]
        for key, values in _changes(block).items()
    }
    for combination in product(*amounts.values()):
        pairs = zip(amounts, combination, strict=True)
        yield tuple(
            (name, amount) for name, amount in pairs if amount != UNCHANGED[name]
        )


def _from_truth(
    block: Block, algorithm: Algorithm, truth: TruthSummary
) -> dict[str, Any]:
    follow = algorithm.family.from_truth
    values = follow(algorithm, truth) if follow else {}
    return {k: v for k, v in values.items() if f"algorithm.{k}" not in block}


def _cells(block: Block, methods: _Methods, truth: TruthSummary) -> Iterator[Cell]:
    followed = _from_truth(block, methods.algorithm, truth)
    block = block | {f"algorithm.{name}": [value] for name, value in followed.items()}
    choices = [_choices(block, axis, method) for axis, method in methods.by_axis()]
    conditions = list(_conditions(block))
    for space, distance, algorithm in product(*choices):
        for change in conditions:
            yield Cell(space, distance, algorithm, change)


def _choices(block: Block, axis: str, method: Method) -> list[Choice[Any]]:
    names = [name for name in method.settable if f"{axis}.{name}" in block]
    combinations = product(*(block[f"{axis}.{name}"] for name in names))
    return [
        choose(method, dict(zip(names, each, strict=True))) for each in combinations
    ]
