"""Spaces, distances and algorithms, and the decorators that register them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from harness.core.family import FAMILIES, Family
from harness.core.method import Files, Method, Registry, decorator
from harness.core.parameters import Parameter, parameters_of
from harness.core.rule import Fitting
from harness.errors import UsageError, unknown

ANY = "any"
NONE: Literal["none"] = "none"


@dataclass(frozen=True, eq=False)
class Space(Method):
    hue: bool = False
    signed: bool = True
    cielab: bool = False
    channels: str = ""

    def channel_names(self, count: int) -> list[str]:
        names = self.channels.split()
        if len(names) == count:
            return names
        if count == 1:
            return [self.name]
        return [f"{self.name}[{channel}]" for channel in range(count)]


@dataclass(frozen=True, eq=False)
class Distance(Method):
    needs: Callable[[Space, int], str | None] | None = None

    def check_options(self) -> None:
        super().check_options()
        if self.needs is not None and not callable(self.needs):
            raise UsageError("needs must be a function of (space, channels).")


@dataclass(frozen=True, eq=False)
class Algorithm(Method):
    finds: str = "edges"
    distance: str = ANY
    space: Literal["any", "none"] = "any"
    thin: bool = False
    passes_on_to: Callable[..., Any] | None = None
    features: Callable[..., Any] | None = None
    default_space: str = "rgb"
    # The rest is for built-in algorithms.
    fitting: Fitting | None = None
    # The ucm2 of which a segmenter's output is the level `threshold`.
    hierarchy: Callable[..., Any] | None = None

    @property
    def family(self) -> Family:
        return FAMILIES[self.finds]

    @property
    def learns(self) -> bool:
        """Whether it always needs a rule, which is learnt from labelled photos."""
        return False

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        own = parameters_of(self.function)
        passed_on = parameters_of(self.passes_on_to) if self.passes_on_to else {}
        return _joined(own, passed_on)

    @cached_property
    def settable(self) -> dict[str, Parameter]:
        """Its own parameters and its family's. The seed is an axis, and not among them."""
        parameters = _joined(self.parameters, self.family.parameters)
        parameters.pop("seed", None)
        return parameters | (parameters_of(_fit_option) if self.fitting else {})

    @property
    def default_distance(self) -> str:
        return "euclidean" if self.distance in (ANY, NONE) else self.distance

    def works_under(self, distance: str) -> bool:
        return self.distance in (ANY, NONE, distance)

    def check_options(self) -> None:
        super().check_options()
        if self.finds not in FAMILIES.all():
            raise unknown("value of finds", self.finds, FAMILIES.all())
        if self.family.needs_classes and not self.learns:
            raise UsageError("classes are learnt, so use @harness.classifier.")
        distances = [ANY, NONE, *DISTANCES.all()]
        if self.distance not in distances:
            raise unknown("distance", self.distance, distances)
        if self.default_space not in SPACES.all():
            raise unknown("default_space", self.default_space, SPACES.all())


def _fit_option(fit: bool = False) -> None:
    """The parameter of every algorithm that has a `fitting`."""


def _joined(
    own: dict[str, Parameter], others: dict[str, Parameter]
) -> dict[str, Parameter]:
    """A method's own parameters come first, and keep their defaults."""
    return own | {name: each for name, each in others.items() if name not in own}


SPACES: Registry[Space] = Registry("space")
DISTANCES: Registry[Distance] = Registry("distance")
ALGORITHMS: Registry[Algorithm] = Registry("algorithm")
AXES: dict[str, Registry[Any]] = {
    "space": SPACES,
    "distance": DISTANCES,
    "algorithm": ALGORITHMS,
}


def space(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    files: Files = (),
    hue: bool = False,
    signed: bool = True,
    cielab: bool = False,
    channels: str = "",
) -> Any:
    """Register a colour space. Use it as a decorator, with or without options.

    Parameters
    ----------
    function : callable
        Maps the planes ``r, g, b``, float32 in [0, 1], to one, two or three planes.
        Its further arguments with defaults are parameters of the grid.
    name : str, optional
        Its name in the grid. By default, the function's.
    files : path or list of paths, optional
        Files that it reads. Trials are computed again when one changes.
    hue : bool
        The channels are an angle in radians, a radius and a height.
    signed : bool
        A channel can be negative.
    cielab : bool
        It is a CIE Lab space, in which ``cie94`` and ``ciede2000`` have meaning.
    channels : str, optional
        The channels' names, parted by spaces, for rules in words and for figures.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import harness
    >>> @harness.space
    ... def greenness(r, g, b):
    ...     return 2 * g - r - b
    >>> harness.convert([[[0.0, 1.0, 0.0]]], "greenness").item()
    2.0
    """
    options = {"hue": hue, "signed": signed, "cielab": cielab, "channels": channels}
    return decorator(SPACES, Space, function, name, files, **options)


def distance(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    files: Files = (),
    needs: Callable[[Space, int], str | None] | None = None,
) -> Any:
    """Register a colour distance. Use it as a decorator, with or without options.

    Parameters
    ----------
    function : callable
        Maps two arrays of colours, channels last, to their symmetric distances.
        Its further arguments with defaults are parameters of the grid.
    name : str, optional
        Its name in the grid. By default, the function's.
    files : path or list of paths, optional
        Files that it reads. Trials are computed again when one changes.
    needs : callable, optional
        Given a space and its number of channels, the reason to skip it, or None.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import harness
    >>> @harness.distance
    ... def chebyshev(a, b):
    ...     return abs(a - b).max(axis=-1)
    >>> harness.colour_distance([0, 0, 0], [0.25, 0.5, 0], "chebyshev").item()
    0.5
    """
    return decorator(DISTANCES, Distance, function, name, files, needs=needs)


def algorithm(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    files: Files = (),
    finds: str = "edges",
    distance: str = ANY,
    space: str = ANY,
    thin: bool = False,
    passes_on_to: Callable[..., Any] | None = None,
    features: Callable[..., Any] | None = None,
    default_space: str = "rgb",
    **hooks: Any,
) -> Any:
    """Register an edge operator or a segmenter, which may be any callable.

    Parameters
    ----------
    function : callable
        Maps a `ColourImage` to an (H, W) array of strengths or of integer labels.
        Its further arguments with defaults are parameters of the grid, and one that
        is named ``seed`` gets the trial's seed.
    name : str, optional
        Its name in the grid. By default, the function's or that of the object's class.
    files : path or list of paths, optional
        Files that it reads, such as weights. Trials are computed again when one changes.
    finds : {"edges", "regions"}
        Its family.
    distance : str
        ``"any"``, the only distance that it works under, or ``"none"`` if it uses none.
    space : {"any", "none"}
        ``"none"`` if it reads the photo, whatever the cell's space.
    thin : bool
        Its edges are thin already, so their non-maxima are never suppressed.
    passes_on_to : callable, optional
        The function that takes its ``**keywords``, whose parameters are its own too.
    features : callable, optional
        Given the same arguments, the (n, rows, columns) maps for the report to show.
    default_space : str
        The space that it works in when none is named.
    **hooks
        For built-in algorithms: see `harness.core.registry.Algorithm`.

    Returns
    -------
    callable
        The function, unchanged.

    Examples
    --------
    >>> import harness
    >>> @harness.algorithm
    ... def step_across(image, reach: int = 1):
    ...     return image.between((0, -reach), (0, reach))
    >>> harness.edge_strength([[0.0, 0.0, 1.0]], "gray", algorithm="step_across", smooth=1)
    array([[0., 1., 1.]], dtype=float32)
    """
    return decorator(
        ALGORITHMS,
        Algorithm,
        function,
        name,
        files,
        finds=finds,
        distance=distance,
        space=space,
        thin=thin,
        passes_on_to=passes_on_to,
        features=features,
        default_space=default_space,
        **hooks,
    )
