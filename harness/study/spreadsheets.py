"""Reading a small table, and its numbers, as a spreadsheet saves or a person types them."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from harness.errors import UsageError
from harness.study.bounds import read_bytes

_DELIMITERS = ",;\t|"
_MOST_LINES = 2_000
# A spreadsheet's errors, such as #N/A and #REF!, are values and not comments.
_COMMENT = re.compile(r'^[\s"]*#(?!N/A|[A-Z/0]+[!?]).*|\s#\s.*')
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?")
_MAY_BE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class Line(NamedTuple):
    number: int
    fields: list[str]


class Sheet(NamedTuple):
    titles: list[Line]  # What stands above the header.
    header: Line
    body: list[Line]  # Each is as wide as the header.


def read_sheet(path: Path, is_heading: Callable[[str], bool]) -> Sheet:
    """The header, and so the delimiter, is that which gives the most known headings."""
    data = read_bytes(path)
    text = data.decode(json.detect_encoding(data), "replace")  # By its byte-order mark.
    if "\0" in text:
        raise UsageError(f"{path} is not text. Save the sheet as CSV.")
    lines = [_COMMENT.sub("", line) for line in io.StringIO(text, newline=None)]
    if sum(bool(line.strip(f"{_DELIMITERS} \n")) for line in lines) > _MOST_LINES:
        raise UsageError(
            f"{path} is past the limit of {_MOST_LINES:,} lines. Keep those to compare."
        )
    readings = [_split(path, lines, delimiter) for delimiter in _DELIMITERS]
    if not all(readings):
        raise UsageError(f"{path} is empty. It needs a header, such as 'space,fom'.")

    def likeness(line: Line) -> tuple[int, int]:
        filled = set(filter(None, line.fields))
        return sum(map(is_heading, filled)), len(filled)

    rows = max(readings, key=lambda rows: max(map(likeness, rows)))
    header = max(rows, key=likeness)
    start = rows.index(header)
    # Tables that were pasted together repeat their header.
    body = [row for row in rows[start:] if row.fields != header.fields]
    return Sheet(rows[:start], header, [_under(path, header, row) for row in body])


def _split(path: Path, lines: list[str], delimiter: str) -> list[Line]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, number = [], 1
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                rows.append(Line(number, [field.strip() for field in fields]))
            number = reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{path}, line {number}: {error}. Check its quotes.") from None
    return rows


def _under(path: Path, header: Line, row: Line) -> Line:
    pairs = list(zip_longest(header.fields, row.fields, fillvalue=""))
    for heading, field in pairs:
        if "\N{REPLACEMENT CHARACTER}" in field:  # In a title, it does no harm.
            raise UsageError(
                f"{path}, line {row.number}: '{field}' is not UTF-8. Save the sheet as CSV UTF-8."
            )
        if field and not heading:
            raise UsageError(
                f"{path}, line {row.number}: '{field}' is under no heading of line "
                f"{header.number}. Name or delete its column, or if it is half of a "
                "number such as 0,5, write 0.5."
            )
    return Line(row.number, [field for _, field in pairs[: len(header.fields)]])


def decimal_marks(fields: Iterable[Any]) -> set[str]:
    """The marks that some number shows to be decimal, as 0,5 does and 1,500 does not."""
    texts = [_bare(field) for field in fields if isinstance(field, str)]
    return {
        mark
        for text in texts
        if is_number(text) and not _MAY_BE_THOUSANDS.fullmatch(text)
        for mark in ".,"
        if mark in text
    }


def is_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(_bare(field)))


def number_in(field: str, marks: set[str], is_percent: bool = False) -> float | None:
    """The number without any % sign, or None for other text."""
    if not is_number(field):
        return None
    text = _bare(field)
    # No percentage is in the thousands.
    if _MAY_BE_THOUSANDS.fullmatch(text) and not (is_percent or field.endswith("%")):
        whole, mark, rest = text[:-4], text[-4], text[-3:]
        is_decimal = marks == {","} if mark == "," else marks != {","}
        if not is_decimal:
            raise UsageError(
                f"'{field}' could be a decimal or in the thousands. "
                f"Write {whole}.{rest}0 or {whole}{rest}."
            )
    return float(text.replace(",", "."))


def _bare(field: str) -> str:
    return field.removesuffix("%").strip().replace("−", "-")
