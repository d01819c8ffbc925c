"""`multiscale` and `hierarchy`: one detector's boundaries, and the regions that they enclose."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np

from harness.core.image import ColourImage, Photo
from harness.core.parameters import Between, Share, Window
from harness.core.registry import NONE, algorithm
from harness.core.rule import Fitting
from harness.jit.types import Array
from harness.methods.boundaries import network
from harness.methods.boundaries.axes import principal_planes
from harness.methods.boundaries.candidates import Candidates, candidates_of
from harness.methods.boundaries.examples import examples_of
from harness.methods.boundaries.pyramid import Pyramid, pyramid_of
from harness.methods.boundaries.regions import histogram_contrast
from harness.methods.regions.agglomeration import (
    Cost,
    Hierarchy,
    agglomerate,
    size_discount,
)
from harness.methods.regions.graph import Borders, RegionGraph, graph_of

WEIGHTS = Path(__file__).with_name("weights.npz")  # See experiments/fit_multiscale.py.
_FEWEST_STEPS, _MOST_STEPS, _EXAMPLES_A_STEP = 200, 1000, 64
_LEVEL_WEIGHT = 0.4
_PIXEL_WEIGHT = 0.3

Size = Annotated[int, Between(16, 10_000)]


class _Boundaries(NamedTuple):
    graph: RegionGraph  # At the photo's own size.
    chances: Array  # Of each of its borders.
    candidates: Candidates
    pyramid: Pyramid


@cache
def shipped() -> Mapping[str, Array]:
    with np.load(WEIGHTS) as file:
        return dict(file)


def _examples(
    image: ColourImage,
    true_edges: Sequence[Array],
    valid: Array | None,
    count: int,
    size: Size = 400,
    seed: int = 0,
) -> Array:
    pyramid, candidates = _first_pass(image, size, seed)
    true_edges = [pyramid.working_marks(each) for each in true_edges]
    valid = None if valid is None else ~pyramid.working_marks(~valid)
    return examples_of(candidates, true_edges, valid, count)


def _learn(examples: Array, seed: int) -> Mapping[str, Array]:
    """It starts afresh, since the shipped weights would favour the space that they know."""
    steps = np.clip(len(examples) // _EXAMPLES_A_STEP, _FEWEST_STEPS, _MOST_STEPS)
    return network.fitted(examples[:, :-1], examples[:, -1], int(steps), seed)


_FITTING = Fitting(_examples, _learn, network.chances, shipped_from="bsds500 val")
_fitted_algorithm = partial(
    algorithm, distance=NONE, default_space="lab", fitting=_FITTING
)


@_fitted_algorithm(thin=True)
def multiscale(
    image: ColourImage, size: Size = 400, smooth: Window = 1, seed: int = 0
) -> Array:
    """The chance of a boundary, from colour and texture at five scales and the regions they part.

    A photo is halved or doubled until it has about `size` × `size` pixels.
    """
    graph, chances, candidates, pyramid = found = _boundaries(image, size, seed)
    levels = _merged(found, lambda borders, _: borders.strength).levels
    strength = chances ** (1 - _LEVEL_WEIGHT) * levels**_LEVEL_WEIGHT

    # Along a border, the strength follows the first pass a little.
    relief = pyramid.highest_at(candidates.relief, graph.steps)
    relative = relief / (graph.mean_along(relief)[graph.border_of] + 1e-12)
    of_steps = strength[graph.border_of] * relative**_PIXEL_WEIGHT
    return graph.drawn(np.minimum(of_steps, 1), sides=1)


def _ucm2(image: ColourImage, size: Size = 400, seed: int = 0) -> Array:
    return _hierarchy(image, size, seed).ucm2()


@_fitted_algorithm(finds="regions", hierarchy=_ucm2)
def hierarchy(
    image: ColourImage, threshold: Share = 0.27, size: Size = 400, seed: int = 0
) -> Array:
    """Merge across the boundaries of `multiscale`, the weakest first, up to the threshold.

    The Berkeley measures score all its thresholds at once.
    """
    return _hierarchy(image, size, seed).regions(threshold)


def _hierarchy(image: ColourImage, size: int, seed: int) -> Hierarchy:
    def cost(borders: Borders, sums: Array) -> Array:
        contrast = histogram_contrast(borders, sums) / 2
        discount = size_discount(borders, sums, 300)
        return borders.strength**0.85 * contrast**0.15 * discount

    return image.photo.shared.get(
        "hierarchy",
        (image.view, size, seed, image.rule),
        lambda: _merged(_boundaries(image, size, seed), cost),
    )


def _merged(found: _Boundaries, cost: Cost) -> Hierarchy:
    strengths = found.chances[found.graph.border_of]
    return agglomerate(found.graph, strengths, found.candidates.sums, cost)


def _boundaries(image: ColourImage, size: int, seed: int) -> _Boundaries:
    return image.photo.shared.get(
        ("boundaries", image.rule is None),
        (image.view, size, seed, image.rule),
        lambda: _find_boundaries(image, size, seed),
    )


def _find_boundaries(image: ColourImage, size: int, seed: int) -> _Boundaries:
    pyramid, candidates = _first_pass(image, size, seed)
    if image.rule:
        chances = image.rule.evidence(candidates.features)
    else:
        chances = network.chances(candidates.features, shipped())
    working = candidates.graph
    if not pyramid.doublings:
        return _Boundaries(working, chances, candidates, pyramid)

    graph = image.photo.shared.get(
        "own basins",
        (image.view, size, seed),
        lambda: graph_of(pyramid.own_labels(working.labels)),
    )
    # At another size, some basins meet that did not. They take the chance that lies there.
    painted = working.drawn(chances[working.border_of], sides=2)
    there = graph.mean_along(pyramid.highest_at(painted, graph.steps))
    places = working.places_of(graph.first, graph.second)
    chances = np.where(places < 0, there, chances[places])
    return _Boundaries(graph, chances, candidates, pyramid)


def _first_pass(image: ColourImage, size: int, seed: int) -> tuple[Pyramid, Candidates]:
    photo = image.photo
    pyramid = photo.shared.get("pyramid", size, lambda: pyramid_of(photo.planes, size))

    def find() -> Candidates:
        working = (
            Photo(pyramid.working.transpose(1, 2, 0)) if pyramid.doublings else photo
        )
        seen = working.seen(image.view.space, image.view.distance, image.smooth)
        return candidates_of(principal_planes(seen), shipped()["first_pass"], seed)

    return pyramid, photo.shared.get("candidates", (image.view, size, seed), find)
