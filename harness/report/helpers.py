"""Drawing and tracking, in processes of their own. Only those import matplotlib and MLflow."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from harness.engine.background import Background, cores_for, in_background
from harness.report.tracking.settings import quiet_mlflow

if TYPE_CHECKING:
    from harness.report.parts import HeatMap, Plot

_MOST_DRAWING = 6  # A report has about three times as many figures.


class Helpers(NamedTuple):
    drawing: Background = Background()
    tracking: Background = Background()


@contextmanager
def helpers_for(report: bool, track: bool, jobs: int = -1) -> Iterator[Helpers]:
    """The sooner they start the better, and starting them twice costs nothing."""
    cores = cores_for(jobs)
    drawing = min(cores, _MOST_DRAWING) if report and cores > 1 else 0
    tracking = 1 if track and cores > 1 else 0
    with (
        in_background(_prepare_to_draw, drawing) as for_drawing,
        in_background(_prepare_to_track, tracking) as for_tracking,
    ):
        yield Helpers(for_drawing, for_tracking)


def drawn(part: Plot | HeatMap) -> list[tuple[str, bytes]]:
    from harness.report.figures import figure_files

    return figure_files(part)


def _prepare_to_draw() -> None:
    from harness.report.font import font_families

    for module in ("harness.report.figures", "matplotlib.backends.backend_pdf"):
        import_module(module)
    font_families()


def _prepare_to_track() -> None:
    with quiet_mlflow():
        for module in ("harness.report.tracking.record", "mlflow"):
            import_module(module)
        import_module("mlflow.store.tracking.sqlalchemy_store")
