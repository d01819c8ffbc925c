"""harness report and harness compare, which need only stored results."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness.commands.options import AnyPath, as_path
from harness.commands.pipeline import write_report
from harness.commands.terminal import Terminal
from harness.data.atomic_write import write_atomically
from harness.data.files import printable
from harness.errors import UsageError
from harness.report.comparison_page import changes_table, comparison_page, headline
from harness.report.helpers import helpers_for
from harness.report.page import Report
from harness.results.comparison import changed_scores, changed_settings
from harness.results.folder import claim
from harness.results.store import load_results, read_manifest

_MARK = b'content="colour-harness compare"'


def rebuild_report(folder: AnyPath, quiet: bool = False) -> Path:
    """Make a run's report again from its stored results, as ``harness report`` does.

    Parameters
    ----------
    folder : path
        The run's ``--out`` folder.
    quiet : bool
        Print nothing.

    Returns
    -------
    Path
        The page.

    Examples
    --------
    >>> import harness
    >>> _ = harness.run("space=lab", "data.count=1", report=False, track=False, quiet=True)
    >>> harness.rebuild_report("results/sweep", quiet=True).name
    'report.html'
    """
    path = as_path(folder)
    read_manifest(path)  # Before claiming the folder would create anything there.
    with claim(path) as claimed, helpers_for(report=True, track=False) as helpers:
        page = Report(load_results(path), helpers.drawing)
        write_report(page, claimed, Terminal(quiet))
    return path / "report.html"


def compare(
    before: AnyPath,
    after: AnyPath,
    score: str | None = None,
    quiet: bool = False,
    out: AnyPath | None = None,
    report: bool = True,
) -> pd.DataFrame:
    """Find what changed between two runs, as ``harness compare`` does.

    Parameters
    ----------
    before, after : path
        The runs' folders.
    score : str, optional
        The score to compare. By default, the one that ranks.
    quiet : bool
        Print nothing.
    out : path, optional
        The page's file. By default ``results/comparisons/BEFORE_to_AFTER.html``.
    report : bool
        Write the page.

    Returns
    -------
    DataFrame
        A row for each cell, the largest change first, with its ``outcome`` and interval.

    Raises
    ------
    UsageError
        If the runs measured the score under different signatures.

    Examples
    --------
    >>> import harness
    >>> _ = harness.run("space=lab", "data.count=1", report=False, track=False, quiet=True)
    >>> harness.compare("results/sweep", "results/sweep", quiet=True)["outcome"].item()
    'same'
    """
    terminal, runs = Terminal(quiet), (load_results(before), load_results(after))
    table = changed_scores(*runs, score)
    settings = changed_settings(*runs)
    terminal.say(headline(table), style="bold")
    for line in settings:
        terminal.say(line)
    changed = table[table["outcome"] != "same"]
    if len(changed):
        title = "Changes, with 95% intervals that hold together"
        terminal.table(replace(changes_table(changed), title=title), most=40)
    if report:
        old, new = (printable(as_path(each).resolve().name) for each in (before, after))
        path = as_path(out or f"results/comparisons/{old}_to_{new}.html")
        _write_page(path, comparison_page((old, new), runs[1], table, settings))
        terminal.say(f"Page: {path}")
    return table


def _write_page(path: Path, page: bytes) -> None:
    """It replaces no file but an earlier page of its kind."""
    if path.is_dir():
        raise UsageError(f"{path} is a folder. Give --out the name of an .html file.")
    if path.exists():
        with path.open("rb") as file:
            if _MARK not in file.read(1024):
                raise UsageError(
                    f"{path} is no comparison of ours. Choose another --out."
                )
    write_atomically(path, page)
