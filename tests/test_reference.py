"""A table of published figures gives the same figures however it was saved, or a refusal."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT

import harness
from harness.report.evidence import beside_reference
from harness.study.planning import make_plan
from harness.study.request import read_requests

SMALL = ["data.count=1", "data.width=32", "data.height=24"]
QUIET = {"report": False, "track": False, "quiet": True}
CLEAN = "space,fom\nrgb,0.5\nlab,0.625\ngray,0.25\n"
FIGURES = {"rgb": 0.5, "lab": 0.625, "gray": 0.25}
ROWS = [{"space": space, "fom": fom} for space, fom in FIGURES.items()]


def write(table):
    Path("theirs.csv").write_bytes(table.encode() if isinstance(table, str) else table)
    Path("mine.yaml").write_text(
        "space: [rgb, lab, gray]\nscores: [fom]\nreference: {file: theirs.csv}\n"
    )


def plan(*arguments, experiment=Path("mine.yaml")):
    (request,) = read_requests([*SMALL, *arguments], experiment=experiment)
    return make_plan(request.study, request.inputs, jobs=1)


def shown(table, *arguments):
    write(table)
    results = harness.run(*SMALL, *arguments, experiment="mine.yaml", **QUIET)
    return beside_reference(results)[0]


def theirs(table):
    return dict(zip(table.frame["cell"], table.frame["theirs"], strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_any_way_of_saving_gives_the_same_rows(seed):
    rng = np.random.default_rng(seed)

    def any_of(*options):
        return options[rng.integers(len(options))]

    case, mark = any_of(str.lower, str.upper, str.title), any_of(".", ",")
    margin, pad = any_of([], [""]), any_of("", " ", "\xa0")
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=any_of(",", ";", "\t"),
        quoting=any_of(csv.QUOTE_ALL, csv.QUOTE_MINIMAL),
        lineterminator=any_of("\n", "\r\n", "\r"),
    )
    writer.writerows(any_of([], [["Table 6, FOM; résumé"], []], [["# a, b", ""]]))
    for line in CLEAN.split():
        fields = [pad + case(each).replace(".", mark) + pad for each in line.split(",")]
        writer.writerows([margin + fields + margin, *any_of([], [["", ""]])])
    write(text.getvalue().encode(any_of("utf-8", "utf-8-sig", "utf-16")))
    assert plan().study.reference["rows"] == ROWS


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("spcae,fom\nrgb,0.5\n", "line 1: Unknown column 'spcae'. Did you mean space"),
        (
            "Title\nspace,fom\n\nlabb,0.5\n",
            "line 4: Unknown space 'labb'. Did you mean lab",
        ),
        ("space,fom\nR'G'B',0.5\n", "line 2: Unknown space"),
        ("space,fom\nrgb,0,5\n", "line 2: '5' is under no heading"),
        ("space,fom\nrgb,0.5±0.1\n", "line 2: fom is '0.5±0.1'"),
        ("space,fom\nrgb,inf\n", "line 2: fom is 'inf'"),
        ("space;fom\nrgb;1,234\n", "line 2: '1,234' could be a decimal"),
        ("space;fom\nrgb;0,5\nlab;1.234\n", "line 3: '1.234' could be a decimal"),
        ("space,fom,FOM\nrgb,0.5,0.6\n", "'FOM' is a second column"),
        (CLEAN + "RGB,0.6\n", "line 5: fom is 0.6, but line 2 gives 0.5"),
        ("space,smooth,fom\nrgb,,0.5\nrgb,3,0.6\nrgb,1,0.6\n", "but line 2 gives"),
        ("space,smooth,fom\nrgb,big,0.5\n", "line 2: smooth must be"),
        (
            "algorithm,space,fom\nsobel,rgb,0.5\n,lab,0.6\n",
            "line 3: the algorithm is blank",
        ),
        ("algorithm,fom\nsobel,0.5\n", "line 2: it fits 3 cells.*column space"),
        (b"R\xe9sum\xe9\nspace,fom\nrgb\xa0,0.5\n", "line 3: .* is not UTF-8"),
        ("space,fom\n#REF!,0.5\n", "line 2: Unknown space '#REF!'"),
        ("luv,0.1\n" + CLEAN, "line 1: 'luv, 0.1' stands above the header"),
        ("space,fom\n", "has no figures"),
        ("\n\n", "is empty"),
        (b"PK\x03\x04\0\0", "Save the sheet as CSV"),
    ],
)
def test_what_could_be_misread_is_refused_before_any_trial(table, words):
    write(table)
    with pytest.raises(harness.UsageError, match=words):
        harness.run(*SMALL, experiment="mine.yaml", **QUIET)
    assert not Path("results").exists()


def test_percentages_come_to_our_scale():
    expected = {f"sobel {space} euclidean": fom for space, fom in FIGURES.items()}
    assert theirs(shown("Space;FOM (%)\nrgb;50\nlab;62,500\ngray;25%\n")) == expected
    assert theirs(shown("space,fom\nrgb,50%\nlab,62.5 %\ngray,0.25\n")) == expected


def test_rows_that_are_not_shown_are_counted():
    write(CLEAN + "rgb,0.50\nluv,n/a\n")
    notes = " ".join(plan("space=rgb").notes)
    assert (
        "2 rows of 5 naming no cell of this run's grid, left out (first at line 3)"
        in notes
    )
    assert "1 row of 5 repeating" in notes and "1 row of 5 with no figure" in notes
    assert "a rank correlation needs 3" in notes
    assert "can show nothing" in " ".join(plan("space=hsv").notes)
    assert "fom cannot be shown" in " ".join(plan("scores=[pratt]").notes)


def test_a_score_that_the_run_lacks_does_not_take_its_row_with_it():
    table = shown("space,fom,ods\nrgb,0.5,0.1\nlab,0.6,0.2\n")
    assert list(table.frame["theirs"]) == [0.5, 0.6]
    assert "Left out: 2 figures" in table.caption and "needs 3" in table.caption


def test_a_row_is_of_unchanged_photos_unless_it_says_otherwise():
    table = "space,change.noise,fom\nrgb,,0.5\nrgb,0.1,0.4\nlab,0,0.6\n"
    assert theirs(shown(table, "change.noise=0,0.1")) == {
        "sobel rgb euclidean": 0.5,
        "sobel rgb euclidean change.noise=0.1": 0.4,
        "sobel lab euclidean": 0.6,
    }


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("edges", "table6_fom"),
        ("distances", "tables2_3"),
        ("clustering", "appendix_consistency"),
    ],
)
def test_the_shipped_tables_are_read_whole(name, table):
    text = (ROOT / f"experiments/reference/wesolkowski_{table}.csv").read_text()
    expected = [
        {k: float(v) if v[0].isdigit() else v for k, v in row.items() if v}
        for row in csv.DictReader(x for x in text.splitlines() if x[0] != "#")
    ]
    whole = plan(f"experiment=wesolkowski_{name}", experiment=None)
    narrow = plan(f"experiment=wesolkowski_{name}", "space=rgb", experiment=None)
    assert whole.study.reference["rows"] == narrow.study.reference["rows"] == expected
    assert "reference" not in " ".join(whole.notes)
    assert "naming no cell" in " ".join(narrow.notes)


def test_a_manifest_reruns_without_the_file_and_with_rows_that_were_never_checked():
    first = shown(CLEAN)
    Path("theirs.csv").unlink()
    path = Path("results/mine/manifest.json")
    manifest = json.loads(path.read_text())
    again = harness.run(experiment=path, out="again", **QUIET)
    assert again.manifest["config"] == manifest["config"]
    assert beside_reference(again)[0].frame.equals(first.frame)

    def store(rows):
        manifest["config"]["reference"] = {"source": "Old", "rows": rows}
        path.write_text(json.dumps(manifest))
        return beside_reference(harness.load_results(path.parent))[0]

    assert store(ROWS).frame.equals(first.frame)
    assert "Left out: 1 figure" in store([{"space": "rgb", "fom": "0,5"}]).caption
    assert plan(experiment=path).study.reference["rows"] == ROWS[:1]
    assert store([{"space": "rgb", "fom": 0.5, "page": 3}]).frame.empty
    assert "Unknown column 'page'" in " ".join(plan(experiment=path).warnings)


def test_a_shipped_study_still_runs_on_a_wider_grid(cli):
    printed = cli(
        "run",
        "experiment=wesolkowski_edges",
        "algorithm=sobel",
        "smooth=1,3",
        "data.count=1",
        "--no-track",
        "--no-report",
    )
    assert (
        "The reference is left out of this grid" in printed
        and "fits 2 cells" in printed
    )
