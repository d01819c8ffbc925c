"""The command line. Each command imports its work when called, so that --help is quick."""

import atexit
import gc
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer import Argument, Option

import harness
from harness.commands.completion import complete_override
from harness.errors import Exited, Interrupted, UsageError, exits_as_errors

app = typer.Typer(
    help="Which colour space, colour distance and algorithm find the edges, regions "
    "and objects in your images?",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _complete_override(context: typer.Context, incomplete: str) -> list[str]:
    return complete_override(context.params.get("overrides") or (), incomplete)


def _declare_overrides(description: str) -> Any:
    return Argument(
        help=description, show_default=False, autocompletion=_complete_override
    )


Overrides = Annotated[
    list[str] | None, _declare_overrides("Hydra overrides, such as space=rgb,lab.")
]
Images = Annotated[
    Path | None,
    Option(metavar="DIR", help="Your photos, in place of the experiment's data."),
]
Truth = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="Their label maps, drawn edges, or a labelling tool's export.",
    ),
]
Subset = Annotated[
    bool, Option("--subset", help="Leave out the photos that have no truth.")
]
Experiment = Annotated[
    Path | None, Option(metavar="FILE", help="An experiment file, or a run's manifest.")
]
ConfigDir = Annotated[
    Path | None,
    Option(
        "--config-dir",
        "-cd",
        metavar="DIR",
        help="Your own data/ and experiment/ groups.  [default: conf]",
    ),
]
Out = Annotated[
    Path | None,
    Option(metavar="DIR", help="Where results go.  [default: results/NAME]"),
]
Jobs = Annotated[int, Option(metavar="N", help="Workers; -1 is one for each core.")]
Backend = Annotated[
    str,
    Option(
        metavar="auto|threads|processes",
        help="auto takes threads, and moves built-in methods to processes if that is quicker.",
    ),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="A Dask scheduler, or its .json scheduler file."),
]
Plugins = Annotated[
    list[Path] | None, Option(metavar="FILE", help="A Python file of your own methods.")
]
Rule = Annotated[
    str,
    Option(
        metavar="winner|simplest|threshold",
        help="For classes: the winner, the simplest of its equals, or the best threshold.",
    ),
]
Track = Annotated[bool, Option(help="Record the run in MLflow.")]
Report = Annotated[bool, Option(help="Write report.html, its figures and its tables.")]


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"colour-harness {version('colour-harness')}")
        raise typer.Exit


@app.callback()
def _set_up_process(
    _version: Annotated[
        bool,
        Option(
            "--version",
            callback=_print_version,
            is_eager=True,
            help="Print the version, and exit.",
        ),
    ] = False,
) -> None:
    # By default the collector walks all objects several times while libraries are imported.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # It would walk them again at the end, for a second.
    # A terminal that cannot show θ or × must not end the run.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


@contextmanager
def _plain_errors() -> Iterator[None]:
    resume = "Finished trials are saved: the same command resumes."
    try:
        with exits_as_errors():
            yield
    except (UsageError, Exited) as error:
        _stop(2, f"Error: {error}")
    # A full disk is one of the last two.
    except (Interrupted, OSError, sqlite3.OperationalError) as error:
        _stop(1, f"Stopped: {error}\n{resume}")
    except KeyboardInterrupt:
        _stop(130, f"Interrupted. {resume}")


def _head_start(track: bool, jobs: int) -> AbstractContextManager[object]:
    """Have MLflow imported in the background, while the run imports its own libraries."""
    from harness.report.helpers import helpers_for

    return helpers_for(report=False, track=track, jobs=jobs)


def _stop(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    raise typer.Exit(status)


def _exit_for(
    outcome: harness.Results | dict[str, harness.Results] | None,
) -> NoReturn:
    runs = outcome.values() if isinstance(outcome, dict) else filter(None, [outcome])
    has_failures = any(results.summary["failed"].any() for results in runs)
    raise typer.Exit(1 if has_failures else 0)


@app.command()
def run(
    overrides: Overrides = None,
    images: Images = None,
    truth: Truth = None,
    subset: Subset = False,
    experiment: Experiment = None,
    config_dir: ConfigDir = None,
    out: Out = None,
    jobs: Jobs = -1,
    plugin: Plugins = None,
    backend: Backend = "auto",
    scheduler: Scheduler = None,
    cfg: Annotated[
        str | None,
        Option("--cfg", "-c", metavar="job", help="Print the config, and stop."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the trials and estimate their time.")
    ] = False,
    track: Track = True,
    report: Report = True,
    multirun: Annotated[
        bool, Option("-m", "--multirun", help="Accepted, as in Hydra, and not needed.")
    ] = False,
) -> None:
    """Sweep a grid of spaces, distances and algorithms.

    With photos and no axis, the grid follows the truth. With neither, take a quick tour
    on generated scenes.

    \b
      harness run --images photos --truth labels
      harness run space=rgb,lab 'distance=glob(*)' algorithm=sobel,roberts
      harness run experiment=wesolkowski_edges data=colorseg,bsds500
    """  # noqa: D301 (Click reads the backspace as "do not rewrap".)
    with _plain_errors(), _head_start(track and not (cfg or dry_run), jobs):
        outcome = harness.run(
            *overrides or (),
            images=images,
            truth=truth,
            subset=subset,
            experiment=experiment,
            config_dir=config_dir,
            out=out,
            plugin=plugin,
            jobs=jobs,
            backend=backend,  # type: ignore[arg-type]
            scheduler=scheduler,
            cfg=cfg,
            dry_run=dry_run,
            report=report,
            track=track,
        )
    _exit_for(outcome)


@app.command()
def score(
    predictions: Annotated[
        list[Path],
        Option(metavar="DIR", help="Images or arrays. Repeat it to compare."),
    ],
    truth: Annotated[
        Path,
        Option(metavar="DIR", help="Berkeley .mat files, label maps or drawn edges."),
    ],
    overrides: Annotated[
        list[str] | None,
        Argument(help="Overrides, such as 'scores=[bsds,pratt]'.", show_default=False),
    ] = None,
    images: Annotated[
        Path | None, Option(metavar="DIR", help="The photos, to show in the report.")
    ] = None,
    out: Out = None,
    thresholds: Annotated[
        int | None, Option(metavar="N", help="How many, evenly spaced.  [default: 99]")
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(help="A match's reach, as a share of the diagonal.  [default: 0.0075]"),
    ] = None,
    thin: Annotated[
        bool | None, Option(help="Thin the map at each threshold.  [default: thin]")
    ] = None,
    nms: Annotated[
        bool | None,
        Option(help="Give thick maps the papers' hed suppression.  [default: nms]"),
    ] = None,
    protocol: Annotated[
        str | None,
        Option(
            metavar="hed|rcf|dexined|teed|crisp",
            help="The suppression for all maps. crisp is none, and no thinning.",
        ),
    ] = None,
    nms_radius: Annotated[
        int | None, Option(metavar="R", help="In place of the protocol's radius.")
    ] = None,
    nms_multiplier: Annotated[
        float | None, Option(metavar="M", help="In place of the protocol's multiplier.")
    ] = None,
    curves: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="An eval_bdry_thr.txt to draw too. Repeat it for more."
        ),
    ] = None,
    invert: Annotated[
        bool | None, Option(help="Edges are dark on a bright ground.")
    ] = None,
    kind: Annotated[
        str | None,
        Option(
            metavar="strength|labels|mask", help="What the predictions are, if unclear."
        ),
    ] = None,
    truth_kind: Annotated[
        str | None,
        Option(
            metavar="edges|labels|classes", help="What two-valued truth is, if unclear."
        ),
    ] = None,
    ignore: Annotated[
        str | None,
        Option(metavar="LABEL", help="The truth's void: a label, R,G,B or a name."),
    ] = None,
    subset: Annotated[
        bool | None, Option(help="Leave out the truths that have no prediction.")
    ] = None,
    megapixels: Annotated[
        float | None, Option(help="Refuse larger images.  [default: 100]")
    ] = None,
    experiment: Experiment = None,
    plugin: Plugins = None,
    jobs: Jobs = -1,
    backend: Backend = "auto",
    scheduler: Scheduler = None,
    track: Track = True,
    report: Report = True,
) -> None:
    """Score any program's edges, regions or classes, by default on the Berkeley measures."""
    flags = dict(locals())  # Each has the name of a keyword of harness.score.
    positional = (
        flags.pop("predictions"),
        flags.pop("truth"),
        *(flags.pop("overrides") or ()),
    )
    with _plain_errors(), _head_start(track, jobs):
        results = harness.score(*positional, **flags)
    _exit_for(results)


@app.command()
def report(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Make a run's report again from its stored results."""
    with _plain_errors():
        harness.rebuild_report(folder)


@app.command()
def compare(
    before: Annotated[Path, Argument(metavar="DIR")],
    after: Annotated[Path, Argument(metavar="DIR")],
    score: Annotated[
        str | None, Option(help="The score to compare.  [default: the one that ranks]")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The page.  [default: in results/comparisons]"),
    ] = None,
    report: Annotated[bool, Option(help="Write the page.")] = True,
) -> None:
    """Show what changed between two runs, and write a page of it."""
    with _plain_errors():
        harness.compare(before, after, score, out=out, report=report)


@app.command()
def apply(
    images: Annotated[Path, Option(metavar="DIR", help="The photos.")],
    overrides: Annotated[
        list[str] | None,
        _declare_overrides("One cell, or experiment=RECIPE."),
    ] = None,
    run: Annotated[
        Path | None, Option(metavar="DIR", help="Use this run's saved model.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="Where the maps go.  [default: results/applied]"),
    ] = None,
    finds: Annotated[
        str | None,
        Option(metavar="edges|regions|classes", help="Which, if the run has several."),
    ] = None,
    rule: Rule = "winner",
    threshold: Annotated[
        float | None, Option(help="As a share of each map's maximum.")
    ] = None,
    absolute_threshold: Annotated[
        float | None, Option(help="For the thinned map, in the units of the strength.")
    ] = None,
    strength: Annotated[
        bool, Option("--strength", help="Write strengths, with no threshold.")
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace maps that exist.")
    ] = False,
    plugin: Plugins = None,
    jobs: Jobs = -1,
) -> None:
    """Write edges, labels or classes for new photos, and a contact sheet."""
    flags = dict(locals())  # Each has the name of a keyword of harness.apply.
    with _plain_errors():
        harness.apply(*flags.pop("overrides") or (), **flags)


@app.command()
def export(
    run: Annotated[Path, Option(metavar="DIR", help="A run that learnt classes.")],
    out: Annotated[Path, Option(metavar="FILE.py", help="The file to write.")],
    rule: Rule = "winner",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the file if it exists.")
    ] = False,
    plugin: Plugins = None,
) -> None:
    """Write a model of classes as one Python file that needs only NumPy."""
    flags = dict(locals())  # Each has the name of a keyword of harness.export.
    with _plain_errors():
        harness.export(**flags)


@app.command()
def check(
    overrides: Overrides = None,
    images: Images = None,
    truth: Truth = None,
    subset: Subset = False,
    config_dir: ConfigDir = None,
    out: Out = None,
    jobs: Jobs = -1,
) -> None:
    """List a data set's problems, and show each photo beside its truth."""
    flags = dict(locals())  # Each has the name of a keyword of harness.check.
    with _plain_errors():
        problems = harness.check(*flags.pop("overrides") or (), **flags)
    raise typer.Exit(2 if problems else 0)


@app.command()
def fetch(
    name: Annotated[str, Argument(help="bsds500, colorseg, wbc, cwfid or camvid.")],
    url: Annotated[
        str | None, Option(help="A mirror of the pinned archive, or its path on disk.")
    ] = None,
) -> None:
    """Download a public data set into HARNESS_DATA."""
    with _plain_errors():
        harness.fetch(name, url)


@app.command("list")
def list_methods(
    kind: Annotated[
        str | None,
        Argument(help="space, distance, algorithm, scorer, change, data, experiment"),
    ] = None,
    plugin: Plugins = None,
) -> None:
    """List the methods, data sets and experiments."""
    from harness.commands.listing import show_methods

    with _plain_errors():
        harness.load_plugins(plugin)
        show_methods(kind)


@app.command()
def ui(port: int = 5000) -> None:
    """Open the tracked runs in MLflow."""
    from harness.commands.ui import open_ui

    with _plain_errors():
        open_ui(port)
