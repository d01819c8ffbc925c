"""The tables and figures, set in a plain article."""

import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.backends.backend_pdf import FigureCanvasPdf

import harness
from harness.report import overview
from harness.report.figures import draw
from harness.report.style import saved, styled
from harness.report.tables import Table

pytestmark = pytest.mark.slow

PREAMBLE = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
AWKWARD = [
    "θ ≤ 3 × é",
    "写真 😀",
    "a_b%$#&{}~^\\<>|",
    "[1] *x --y",
    "W" * 90,
    "word " * 200,
]


def complaints(tables):
    """What LaTeX says of each table in a float, which cannot run on to another page."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex, with booktabs")
    around = r"\begin{table}\centering %s\caption{A table}\end{table}\clearpage"
    floats = [around % text for text in tables.values()]
    Path("paper.tex").write_text(
        "\n".join([PREAMBLE, *floats, r"\end{document}"]), "utf-8"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    return re.findall(r"Overfull.*|Float too large.*", done.stdout)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    small = "data.count=6", "data.width=48", "data.height=36"
    return out, harness.run(
        "experiment=wesolkowski_edges", *small, out=out, track=False
    )


def test_the_check_of_a_page_can_fail():
    tall = r"\begin{tabular}{l}" + r"a\\" * 70 + 200 * "m" + r"\end{tabular}"
    assert len(complaints({"tall": tall})) == 2


def test_a_studys_tables_fit_the_page(study):
    tables = {
        path.stem: path.read_text("utf-8") for path in study[0].glob("tables/*.tex")
    }
    assert {"claims", "edges_ranking", "edges_leaders", "reference"} <= set(tables)
    assert complaints(tables) == []
    assert all(f"W{number}" in tables["claims"] for number in (1, 2, 3, 4, 5, 7))
    assert "ruled" in tables["edges_ranking"] and " more}" in tables["edges_ranking"]


def test_tables_of_any_text_and_size_fit_the_page(rng):
    tables = {}
    for case in range(30):
        rows, frame = rng.choice([1, 5, 80]), {}
        for column in range(rng.choice([1, 3, 25])):
            name = rng.choice([*AWKWARD[:5], "iou", "95% interval"]) + str(column)
            is_text = rng.random() < 0.4
            frame[name] = (
                rng.choice(AWKWARD, rows)
                if is_text
                else rng.normal(0, 10 ** rng.integers(7), rows)
            )
        tables[case] = Table("", "", "", pd.DataFrame(frame), pinned=case % 2).latex()
    assert complaints(tables) == []


@pytest.mark.parametrize(
    "figure_of", [overview.ranking, overview.gaps, overview.heat_map]
)
def test_no_label_of_a_pdf_is_cut(figure_of, study):
    with styled():
        figure = draw(figure_of(study[1], "edges"))
        saved(figure)
        FigureCanvasPdf(figure)  # So that text is measured in the PDF's own fonts.
        figure.set_dpi(72)
        box = figure.get_tightbbox()
    assert (
        72 * box.x0 == pytest.approx(3, abs=0.5) and box.y0 >= 0
    )  # The layout's margin.
    assert box.x1 <= figure.get_figwidth() and box.y1 <= figure.get_figheight()


def test_the_page_links_every_table_and_figure(study):
    out = study[0]
    linked = set(
        re.findall(
            r'href="((?:tables|figures)/[^"]*)"',
            (out / "report.html").read_text("utf-8"),
        )
    )
    files = [*out.glob("tables/*"), *out.glob("figures/*")]
    assert linked == {path.relative_to(out).as_posix() for path in files}
