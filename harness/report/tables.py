"""Tables for people: on the page, in Markdown and in LaTeX. Names stay text in each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from harness.core.words import number
from harness.report.latex import tabular

# An underscore inside a word marks nothing.
_MARKDOWN_MARKS = re.compile(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))")


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    frame: pd.DataFrame
    pinned: int = 0  # So many last rows are shown even where the table is cut short.
    scores: tuple[str, ...] = ()  # Those that it shows, for the page to explain.
    rising: tuple[
        str, ...
    ] = ()  # The columns of numbers in which the least is the best.
    filters: tuple[
        str, ...
    ] = ()  # The columns whose values the page offers to choose from.
    decimals: Mapping[str, int] = field(default_factory=dict)  # If not three.
    for_papers: pd.DataFrame | None = None  # If that differs.

    @property
    def numeric(self) -> list[bool]:
        return [pd.api.types.is_numeric_dtype(dtype) for dtype in self.frame.dtypes]

    @property
    def header(self) -> list[str]:
        return list(map(str, self.frame.columns))

    @cached_property
    def rows(self) -> list[list[str]]:
        decimals = [self.decimals.get(name) for name in self.header]
        return [
            list(map(as_text, row, decimals, strict=True))
            for row in self.frame.itertuples(index=False)
        ]

    def files(self) -> list[tuple[str, bytes]]:
        return [
            (f"tables/{self.name}.md", self.markdown().encode()),
            (f"tables/{self.name}.tex", self.latex().encode()),
        ]

    def markdown(self) -> str:
        header, *rows = (
            [_MARKDOWN_MARKS.sub(r"\\\1", text) for text in row]
            for row in (self.header, *self.rows)
        )
        rule = ["--:" if numeric else ":--" for numeric in self.numeric]
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))

    def latex(self) -> str:
        shown = (
            self if self.for_papers is None else replace(self, frame=self.for_papers)
        )
        return tabular(shown.header, shown.rows, shown.numeric, self.pinned)


def as_text(value: Any, decimals: int | None = None) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    return number(value) if decimals is None else f"{value:.{decimals}f}"


def intervals(rows: pd.DataFrame, prefix: str = "") -> list[str]:
    """The columns `prefix`low and `prefix`high, as text."""
    bounds = zip(rows[f"{prefix}low"], rows[f"{prefix}high"], strict=True)
    return [
        "" if pd.isna(low) else f"{number(low)} to {number(high)}"
        for low, high in bounds
    ]
