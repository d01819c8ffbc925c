"""A scorer's figure, as data. It is stored with the results, so a report needs no scorer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from harness.jit.types import Array


@dataclass(frozen=True)
class RankedCell:
    name: str
    algorithm: str
    scores: Mapping[str, Any]  # Its row of the summary.
    tally: Array | None  # This scorer's, averaged over the images.


@dataclass(frozen=True)
class Ranking:
    """What a scorer's ``chart`` is given. Each list is in rank order."""

    finds: str
    cells: list[RankedCell]
    leaders: list[RankedCell]  # A varied few, as many as one figure can tell apart.
    baselines: list[RankedCell]
    photos: int
    options: Mapping[str, Any]  # The scorer's.
    others: Sequence[Series] = ()  # Curves that the user brought.


@dataclass(frozen=True)
class Series:
    """One set of points of a `Chart`.

    Parameters
    ----------
    label : str
        Its name in the legend.
    x, y : sequences of float
        The points. Bars run from the end of the last series' bars, for a length `x`.
    style : {"line", "points", "bars", "area", "guide", "dots"}
        A guide is grey, and has its label at its last point. Dots lie on `spans`.
    marked : (float, float), optional
        A point of a line to mark, such as its best.
    panel : str, optional
        The title of its own small plot, where a chart has many.
    names : sequence of str, optional
        What the page calls each point when it is touched.
    spans : array of shape (n, 2), optional
        For dots, the interval of each x.
    muted : bool
        Dots are grey.

    Examples
    --------
    >>> import harness
    >>> harness.Series("sobel", x=[0, 1], y=[0.2, 0.6]).style
    'line'
    """

    label: str
    x: Sequence[float] | Array
    y: Sequence[float] | Array
    style: Literal["line", "points", "bars", "area", "guide", "dots"] = "line"
    marked: tuple[float, float] | None = None
    panel: str = ""
    names: Sequence[str] = ()
    spans: Sequence[Sequence[float]] | Array = ()
    muted: bool = False


@dataclass(frozen=True)
class Sheet:
    """A table for the report."""

    name: str
    title: str
    caption: str
    columns: Mapping[str, Any]  # A sequence for each.


@dataclass(frozen=True)
class Chart:
    """A figure for the report, which a scorer's ``chart`` returns.

    Parameters
    ----------
    name : str
        The figure's files are ``figures/<family>_<name>.png`` and ``.pdf``.
    title : str
        Its heading in the report.
    series : list of Series
        What it shows.
    x_label, y_label, caption : str
        The words around it.
    x_range, y_range : (float, float), optional
        The axes' limits. Either end may be None.
    log_x : bool
        The x axis is logarithmic.
    square : bool
        Both axes have the same scale.
    rows : list of str, optional
        Names for y = 0, 1, 2 and so on, from the top down.

    Examples
    --------
    >>> import harness
    >>> def curves(ranking):
    ...     series = [harness.Series(c.name, [1, 2, 3], c.tally) for c in ranking.leaders]
    ...     return harness.Chart("accuracy", "Accuracy against threshold", series)
    """

    name: str
    title: str
    series: Sequence[Series]
    x_label: str = ""
    y_label: str = ""
    caption: str = ""
    x_range: tuple[float | None, float | None] = (None, None)
    y_range: tuple[float | None, float | None] = (None, None)
    log_x: bool = False
    square: bool = False
    rows: Sequence[str] = ()
