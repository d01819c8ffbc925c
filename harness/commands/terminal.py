"""What the commands print. Users' text is never read as markup."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from rich import box, progress
from rich.console import Console
from rich.table import Table as RichTable

from harness.core.words import counted
from harness.report.claims import claims_table
from harness.report.rankings import ranking_table
from harness.report.tables import Table
from harness.results.answer import answer
from harness.results.results import Results

_ROWS, _FEWEST_RANKS = 20, 10
_WIDEST = 100  # Columns.
_NARROWEST_NAME = 36


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader such as `head` has had enough. The run goes on, and writes its files."""
        self.quiet = True
        with Path(os.devnull).open("w") as nowhere:  # For Python's own last flush.
            os.dup2(nowhere.fileno(), self.file.fileno())


class Terminal:
    def __init__(self, quiet: bool = False) -> None:
        self.out = _Console(markup=False, highlight=False, emoji=False, quiet=quiet)
        self.err = _Console(markup=False, highlight=False, emoji=False, stderr=True)
        self._quiet = quiet
        self.out.width = (
            min(self.out.width, _WIDEST) if self.out.is_terminal else _WIDEST
        )

    def say(self, text: str, style: str | None = None) -> None:
        self.out.print(text, style=style, soft_wrap=True)

    def warn(self, text: str) -> None:
        self.err.print(text, style="yellow", soft_wrap=True)

    @contextmanager
    def progress(self, total: int) -> Iterator[Callable[[int], None]]:
        """A bar on a terminal; in a log, a line for each tenth."""
        is_live = self.err.is_terminal or self.err.is_jupyter
        bar = progress.Progress(
            "Trials",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(elapsed_when_finished=True),
            console=self.err,
            disable=self._quiet or not is_live,
        )
        task, done = bar.add_task("", total=total), 0

        def advance(trials: int) -> None:
            nonlocal done
            tenths_before = 10 * done // total
            done += trials
            bar.advance(task, trials)
            if not is_live and not self._quiet and 10 * done // total > tenths_before:
                self.err.print(f"Trials {done:,}/{total:,}")

        with bar:
            yield advance

    def table(self, table: Table, most: int | None = _ROWS, note: str = "") -> None:
        """The first rows, and the pinned last ones."""
        frame, pinned = table.frame, table.pinned
        left_out = 0 if most is None else max(len(frame) - pinned - most, 0)
        if left_out:
            table = replace(
                table, frame=pd.concat([frame[:most], frame[len(frame) - pinned :]])
            )
        notes = [f"And {left_out:,} more." if left_out else "", note]
        shown = RichTable(
            title=table.title,
            title_justify="left",
            title_style="bold",
            caption=" ".join(filter(None, notes)) or None,
            caption_justify="left",
            box=box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
        )
        for name, is_numeric in zip(table.header, table.numeric, strict=True):
            shown.add_column(
                name,
                justify="right" if is_numeric else "left",
                no_wrap=is_numeric or "interval" in name,
                overflow="fold",
            )
        for row in table.rows:
            shown.add_row(*row)
        self.out.print()
        self.out.print(shown)

    def results(self, results: Results, folder: Path) -> None:
        for family in results.families:
            if len(results.cells(family)) and not self.out.quiet:
                self._family(results, family)
        claims = claims_table(results)
        if claims:
            self.table(replace(claims, title="Claims"), most=None)
        for status, tell in (("skipped", self.say), ("failed", self.warn)):
            cells = results.summary[results.summary["status"] == status]
            if len(cells):
                tell(f"{counted(len(cells), 'cell')} {status}, and not ranked:")
            for cell in cells.drop_duplicates("reason")[:5].itertuples():
                tell(f"  {cell.cell}: {cell.reason}")
        for warning in results.manifest["warnings"]:
            self.warn(f"Warning: {warning}")
        self.say(
            f"Signature: {' '.join(results.manifest['signatures'].values()) or 'none'}"
        )
        self.say(f"Results: {folder}")

    def _family(self, results: Results, family: str) -> None:
        words = answer(results, family)
        self.out.print()
        self.say(words.headline, style="bold")
        for sentence in words.details:
            self.say(sentence)
        self._ranking(results, family)

    def _ranking(self, results: Results, family: str) -> None:
        """The cells that could be the best, as far as there is room, and a few more."""
        table, leaders = ranking_table(results, family), results.leaders(family)
        frame = table.frame.drop(columns=list(table.filters))
        equals = leaders.equals if leaders else []
        is_equal = frame["cell"].isin(equals) & (
            frame.index < len(frame) - table.pinned
        )
        last_equal = int(frame.index[is_equal].max()) if is_equal.any() else 0
        most = min(max(last_equal + 1, _FEWEST_RANKS), _ROWS)
        note = ""
        if len(equals) > 1:
            frame["cell"] += is_equal.map({True: " *", False: ""})
            note = "A cell with * could be the best."
        table = replace(table, title=family.capitalize(), frame=frame)
        self.table(self._narrowed(table, most), most, note)

    def _narrowed(self, table: Table, rows: int) -> Table:
        """The last scores give way, but not the first, nor the counts and times."""
        first = replace(table, frame=table.frame[:rows])
        widths = {
            name: max(len(row[place]) for row in [first.header, *first.rows]) + 2
            for place, name in enumerate(first.header)
        }
        widths["cell"] = min(widths["cell"], max(_NARROWEST_NAME, self.out.width // 2))
        spare = [name for name in table.scores[1:] if name not in table.decimals]
        while spare and sum(widths.values()) + 1 > self.out.width:
            del widths[spare.pop()]
        return replace(table, frame=table.frame[list(widths)])
