"""Published figures: each row is checked, and matched to its cell, before any trial."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from harness.core.cell import Cell
from harness.core.method import Method
from harness.core.parameters import Parameter
from harness.core.registry import ALGORITHMS, ANY, AXES, NONE
from harness.core.words import counted
from harness.errors import UsageError, unknown
from harness.scores.declaration import SCORERS, Scorer
from harness.study.bounds import check_whole_number
from harness.study.claims import Selector, parameters_by_key
from harness.study.saved import SavedPredictions
from harness.study.scoring import SECONDS
from harness.study.selectors import attributes, select_published
from harness.study.spreadsheets import decimal_marks, is_number, number_in, read_sheet

PERCENT = "_percent"  # A published column with this ending is in hundredths.
FEWEST_TO_CORRELATE = 3
_KEYS = ("file", "source", "rows", "scores", "stored")
_BLANKS = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null")
_FORM = "Write the reference as '{file: figures.csv, source: whose they are}'."


class Checked(NamedTuple):
    # With its rows, so that results need no other file.
    reference: dict[str, Any] | None
    notes: list[str]
    warnings: list[str]


class _FitsSeveral(UsageError):
    """The table may be sound, and the grid wider than the one that it was made for."""


class _Typed(NamedTuple):
    place: str  # Such as "line 3".
    fields: dict[str, Any]  # By our names for the columns.


class _Row(NamedTuple):
    place: str
    selector: Selector
    figures: dict[str, float]


@dataclass(frozen=True)
class _Names:
    """All that a table may name, whether or not this run has it."""

    scores: set[str]  # Each also as a percentage.
    methods: dict[str, set[str]]
    parameters: dict[str, list[Parameter]]
    columns: dict[str, str]  # By their folded spelling.


def check_reference(
    given: Mapping[str, Any] | None,
    predictors: Sequence[Cell | SavedPredictions],
    scorers: Sequence[Scorer],
    is_grid_overridden: bool,
) -> Checked:
    """Raises `UsageError` for a row that could be misread, and notes those not shown."""
    if not given:
        return Checked(None, [], [])
    cells = attributes(
        pd.DataFrame([each.keys | {"cell": each.name} for each in predictors])
    )
    try:
        return _checked(given, cells, _scores_of(scorers))
    except UsageError as error:
        if is_grid_overridden and isinstance(error, _FitsSeveral):
            return Checked(
                None, [], [f"The reference is left out of this grid. {error}"]
            )
        if given.get("file") or not given.get("stored"):
            raise
        # Earlier releases stored their rows unchecked, and a manifest must still rerun.
        return Checked(None, [], [f"The stored reference is left out. {error}"])


def _checked(given: Mapping[str, Any], cells: pd.DataFrame, ours: set[str]) -> Checked:
    for key in given:
        if key not in _KEYS:
            raise unknown("key of the reference", key, ("file", "source", "rows"))
    names = _known_names(cells, ours)
    owner = str(given.get("file") or "The reference")
    if given.get("file"):
        typed, notes = _from_file(Path(owner).expanduser(), names)
    else:
        typed, notes = _from_config(given.get("rows"), names), []
    marks = decimal_marks(field for row in typed for field in row.fields.values())
    rows = []
    for row in typed:
        with _at(f"{owner}, {row.place}"):
            rows.append(_read_row(row, names, marks))
    if not any(row.figures for row in rows):
        raise UsageError(
            f"{owner} has no figures. It needs a column named for a score, such as fom, "
            "with a row for each cell."
        )
    distinct, in_grid = _matched(owner, rows, cells)
    columns = list(dict.fromkeys(key for row in distinct for key in row.figures))
    reference = {
        "source": given.get("source") or "The reference",
        "scores": columns,
        "rows": [row.selector | row.figures for row in distinct],
    }
    notes += _notes(rows, distinct, in_grid)
    absent = [key for key in columns if key.removesuffix(PERCENT) not in ours]
    if absent:
        notes.append(
            f"The reference's {', '.join(absent)} cannot be shown: this run has no such "
            "score. Add its scorer to scores=[...]."
        )
    shown = sum(key not in absent for row in in_grid for key in row.figures)
    if not shown:
        why = (
            "this run has none of its scores"
            if in_grid
            else "no row names a cell of this run"
        )
        notes.append(f"The reference can show nothing, since {why}.")
    elif shown < FEWEST_TO_CORRELATE:
        notes.append(
            f"The reference has {counted(shown, 'figure')} for this run, and a rank "
            f"correlation needs {FEWEST_TO_CORRELATE}."
        )
    return Checked(reference, notes, [])


def _notes(rows: list[_Row], distinct: list[_Row], in_grid: list[_Row]) -> list[str]:
    kept, shown = ({row.place for row in some} for some in (distinct, in_grid))
    left_out = {
        "with no figure": [row for row in rows if not row.figures],
        "repeating another": [r for r in rows if r.figures and r.place not in kept],
        "naming no cell of this run's grid": [
            row for row in distinct if row.place not in shown
        ],
    }
    return [
        f"The reference has {counted(len(some), 'row')} of {len(rows)} {why}, "
        f"left out (first at {some[0].place})."
        for why, some in left_out.items()
        if some
    ]


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise type(error)(f"{place}: {error}") from None


def _scores_of(scorers: Collection[Scorer]) -> set[str]:
    """A scorer that returns one number need not declare it."""
    declared = {name for each in scorers for name in each.scores or [each.name]}
    return declared | {SECONDS.name}


def _known_names(cells: pd.DataFrame, ours: set[str]) -> _Names:
    parameters = parameters_by_key()
    scores = ours | (_scores_of(SCORERS.all().values()) - set(parameters))
    scores |= {name + PERCENT for name in scores}
    # A folder of predictions stands in the grid as an algorithm.
    methods = {axis: {NONE, *each.all(), *cells[axis]} for axis, each in AXES.items()}
    methods["cell"] = set(cells["cell"])
    columns = {_folded(name): name for name in (*parameters, *methods, *sorted(scores))}
    return _Names(scores, methods, parameters, columns)


def _folded(name: Any) -> str:
    """Without letter case or punctuation: "Consistency (%)" is consistency_percent."""
    words = re.findall(r"[^\W_]+", str(name).casefold().replace("%", PERCENT))
    return "_".join(words)


def _columns(headings: Sequence[Any], names: _Names) -> list[str]:
    columns: list[str] = []
    for heading in headings:
        column = names.columns.get(_folded(heading))
        if column is None:
            error = unknown("column", heading, names.columns.values())
            raise UsageError(
                f"{error} A column is an axis, a parameter or a declared score: "
                "rename or delete it."
            )
        if column in columns:
            raise UsageError(
                f"'{heading}' is a second column for {column}. Delete one."
            )
        columns.append(column)
    return columns


def _from_file(path: Path, names: _Names) -> tuple[list[_Typed], list[str]]:
    sheet = read_sheet(path, lambda field: _folded(field) in names.columns)
    named = [index for index, field in enumerate(sheet.header.fields) if field]
    with _at(f"{path}, line {sheet.header.number}"):
        columns = _columns([sheet.header.fields[index] for index in named], names)
    rows = [
        _Typed(
            f"line {line.number}",
            {
                key: line.fields[index]
                for key, index in zip(columns, named, strict=True)
            },
        )
        for line in sheet.body
    ]
    for line in sheet.titles:
        if _has_figures(line.fields, names):
            raise UsageError(
                f"{path}, line {line.number}: '{', '.join(line.fields)}' stands above the "
                f"header on line {sheet.header.number}. Put all rows under one header."
            )
    if not sheet.titles:
        return rows, []
    return rows, [
        f"The reference's header is line {sheet.header.number}. Taken for a title: "
        f"{counted(len(sheet.titles), 'line')} above it."
    ]


def _has_figures(fields: list[str], names: _Names) -> bool:
    """A method beside a number is a row of a table, and no title."""
    methods = {name for some in names.methods.values() for name in some}
    return any(_folded(each) in methods for each in fields) and any(
        map(is_number, fields)
    )


def _from_config(rows: Any, names: _Names) -> list[_Typed]:
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise UsageError(_FORM)
    typed = []
    for number, row in enumerate(rows, 1):
        with _at(f"The reference, row {number}"):
            fields = zip(_columns(list(row), names), row.values(), strict=True)
        typed.append(_Typed(f"row {number}", dict(fields)))
    return typed


def _read_row(row: _Typed, names: _Names, marks: set[str]) -> _Row:
    selector, figures = {}, {}
    for key, field in row.fields.items():
        if field is None or str(field).casefold() in _BLANKS:
            continue
        if key in names.scores:
            figures[key] = _figure(key, field, marks)
        elif key in names.methods:
            selector[key] = _method(key, field, names)
        else:
            selector[key] = _setting(key, field, names.parameters[key], marks)
    for axis in AXES:
        # A merged cell is saved as a blank, which would match any method.
        is_blank = axis in row.fields and axis not in selector
        if figures and is_blank and _is_a_choice(axis, selector.get("algorithm")):
            raise UsageError(f"the {axis} is blank. Write it on every row.")
    return _Row(row.place, selector, figures)


def _is_a_choice(axis: str, algorithm: str | None) -> bool:
    method = ALGORITHMS.all().get(algorithm or "")
    if method is None or axis == "algorithm":
        return True
    return method.distance == ANY if axis == "distance" else method.space != NONE


def _figure(column: str, field: Any, marks: set[str]) -> float:
    is_percent = column.endswith(PERCENT)
    number: Any = (
        number_in(field, marks, is_percent) if isinstance(field, str) else field
    )
    if type(number) not in (int, float) or not math.isfinite(number):
        raise UsageError(
            f"{column} is '{field}'. Write one plain number, such as 0.68, or leave it blank."
        )
    return number / 100 if str(field).endswith("%") and not is_percent else number


def _method(key: str, field: Any, names: _Names) -> str:
    text, known = str(field), names.methods[key]
    if text in known:
        return text
    if key == "cell":  # Its name has its methods, and then its settings.
        words = text.casefold().split()
        methods = {name for axis in AXES for name in names.methods[axis]}
        for word in words:
            if "=" not in word and word not in methods:
                raise unknown("cell", text, known)
        return " ".join(words)
    alike = [name for name in known if _folded(name) == _folded(text)]
    # Punctuation may be all that tells two methods apart, as in RGB and R'G'B'.
    if len(alike) != 1 or re.search(r"[^\w\s-]", text):
        raise unknown(key, text, known)
    return alike[0]


def _setting(key: str, field: Any, parameters: list[Parameter], marks: set[str]) -> Any:
    """The value as a cell holds it. Any method with such a parameter may take it."""
    spellings = [field]
    if isinstance(field, str):
        number = None if field.endswith("%") else number_in(field, marks)
        if number is None:
            spellings = [field, field.casefold()]
        else:
            spellings = [int(number) if number.is_integer() else number]
    check_whole_number(key, spellings[0])
    for spelling in spellings:
        for parameter in parameters:
            with suppress(UsageError):
                value = parameter.checked(key, spelling)
                return value.name if isinstance(value, Method) else value
    return parameters[0].checked(key, spellings[0])  # It says what is wrong.


def _matched(
    owner: str, rows: list[_Row], cells: pd.DataFrame
) -> tuple[list[_Row], list[_Row]]:
    """The rows without repeated figures, and those of them that name a cell of the grid."""
    distinct, in_grid = [], []
    earlier: dict[tuple[str, str], tuple[str, float]] = {}
    for row in rows:
        if not row.figures:
            continue
        with _at(f"{owner}, {row.place}"):
            cell = _only_cell(cells, row.selector)
            new = _new_figures(row, cell or str(sorted(row.selector.items())), earlier)
        if new:
            distinct.append(row._replace(figures=new))
            in_grid += distinct[-1:] if cell else []
    return distinct, in_grid


def _only_cell(cells: pd.DataFrame, selector: Selector) -> str | None:
    named = select_published(cells, selector)
    if len(named) > 1:
        differing = named.drop(columns="cell").astype(str).nunique(dropna=False) > 1
        keys = list(differing.index[differing])
        key = next((axis for axis in ("algorithm", *AXES) if axis in keys), keys[0])
        raise _FitsSeveral(
            f"it fits {len(named)} cells, such as '{named.index[0]}' and "
            f"'{named.index[1]}'. Say which in a column {key}, or narrow the grid, "
            "or set reference=null."
        )
    return named.index[0] if len(named) else None


def _new_figures(
    row: _Row, cell: str, earlier: dict[tuple[str, str], tuple[str, float]]
) -> dict[str, float]:
    """Those not yet in `earlier`, which has the place and value by cell and score."""
    new = {}
    for column, figure in row.figures.items():
        score, value = as_score(column, figure)
        if (cell, score) not in earlier:
            earlier[cell, score] = row.place, value
            new[column] = figure
        place, first = earlier[cell, score]
        if not math.isclose(first, value):
            raise UsageError(
                f"{score} is {value}, but {place} gives {first} for the same cell. "
                "Delete one, or add a column that tells them apart."
            )
    return new


def as_score(column: str, figure: float) -> tuple[str, float]:
    """Our name for a published column, and its figure on our scale."""
    score = column.removesuffix(PERCENT)
    return score, figure if score == column else figure / 100
