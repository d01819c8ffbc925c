"""How figures look, and how they are saved."""

import textwrap
from contextlib import AbstractContextManager
from io import BytesIO

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import LogLocator, NullFormatter

from harness.report.font import font_families

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#999999",
)
DASHES = ("-", "--", "-.", ":")
MARKERS = "osD^vP*X"
GREY = "#666666"
WIDTH = 5.5  # Inches. At the width of an article's text, its letters are then 7 points.
_LETTERS_A_LINE, _MOST_LINES = 42, 2


def styled() -> AbstractContextManager[None]:
    return mpl.rc_context(
        {
            "text.parse_math": False,  # A name with two dollar signs is not a formula.
            "text.usetex": False,
            # Hinted letters are narrower than the PDF's, which shares the PNG's layout.
            "text.hinting": "none",
            "font.family": font_families(),
            "figure.dpi": 160,
            "figure.autolayout": False,
            "figure.constrained_layout.use": False,
            "font.size": 8,
            "axes.titlesize": 8,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES * 2),
            "legend.frameon": False,
            "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
        }
    )


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def saved(figure: Figure) -> dict[str, bytes]:
    """By suffix."""
    png, pdf = BytesIO(), BytesIO()
    # Laid out once, here. With an engine, each file would be drawn twice.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(png, format="png", dpi="figure", pil_kwargs={"compress_level": 1})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def log_x_axis(axes: Axes) -> None:
    """With plain labels. The usual ones are formulas, which are switched off."""
    axes.set_xscale("log")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter="{x:g}",
        minor_formatter=NullFormatter(),
    )


def brief(name: str) -> str:
    lines = textwrap.wrap(name, _LETTERS_A_LINE, max_lines=_MOST_LINES, placeholder="…")
    return "\n".join(lines)
