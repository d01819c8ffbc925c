"""Run every study on generated and real data, and copy the small files for git.

They go to results/published. No picture of a photo is copied. Name studies as arguments to
run only those.
"""

import json
import re
import shutil
import sys
import time
from pathlib import Path

import pandas as pd

import harness
from harness.report.evidence import beside_reference
from harness.report.tables import Table, as_text

RESULTS = Path(__file__).parents[1] / "results"
ALL = ("generated", "colorseg", "bsds500")
THESES = [f"wesolkowski_{part}" for part in ("distances", "edges", "clustering")]
THESES += [f"colorimetric_{part}" for part in ("texture", "algorithms", "spaces")]
STUDIES = dict.fromkeys([*THESES, "dark_noise", "strong_detector"], ALL)
STUDIES |= {
    f"best_{what}": ALL for what in ("edges", "boundaries", "regions", "hierarchy")
}
STUDIES |= dict.fromkeys(["robustness", "tune_edges", "tune_regions"], ALL[:2])
STUDIES["classes"] = ("generated", "wbc", "cwfid", "camvid")
FIGURES = (
    "*_ranking",
    "*_heat_maps",
    "*_leaders",
    "reference",
    "*_robustness",
    "*_false_edges",
    "*_precision_recall",
    "*_learning_curve",
    "*_channels",
)
TABLES = ("*_variation", "*_without_truth")

INDEX = """# Results

The studies ran on generated scenes, on the 32 photos of `colorseg` and on the 200 of BSDS500
`test`. That of classes ran on generated scenes, `wbc`, `cwfid` and `camvid`.
[Findings](../docs/findings.md) says what they mean, and credits the data.
`experiments/publish.py` writes this page.

## The best cell of each study

Each link leads to the study's summary, claims and plots. A score is held out where the study
chooses by cross-validation. The theses' studies do not, as the theses did not.

{best}
## Verdicts

{verdicts}
## Agreement with the thesis's own figures

Spearman's rank correlation between Wesolkowski's figures and ours.
The photos differ: his are not available.

{agreement}
Timings are in [published/speed](published/speed), and explained under [Speed](../docs/speed.md).
"""


def publish(study, data):
    out, target = RESULTS / f"{study}-{data}", RESULTS / "published" / study / data
    overrides = [] if data == "generated" else [f"data={data}"]
    overrides += ["tune.group=blocks"] if data == "camvid" else []  # It is one drive.
    if (study, data) == ("strong_detector", "bsds500"):
        overrides += ["tune.split=val"]  # So that test teaches nothing.
    results = harness.run(
        f"experiment={study}", *overrides, out=out, track=False, quiet=True
    )
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    tables = {
        "summary": results.summary,
        "claims": results.extras.get("claims"),
        "tuning": results.extras.get("tuning"),
    }
    if reference := beside_reference(results):
        tables["reference"] = reference[0].frame
    for name, table in tables.items():
        if table is not None:
            table.to_csv(target / f"{name}.csv", index=False, float_format="%.6g")
    for pattern in FIGURES:
        for path in out.glob(f"figures/{pattern}.png"):
            shutil.copy(path, target)
    for pattern in TABLES:
        for path in out.glob(f"tables/{pattern}.md"):
            shutil.copy(path, target)
    (target / "headline.json").write_text(json.dumps(headline(results)) + "\n")


def headline(results):
    (family,) = results.families
    score, best = results.rankings[family]["by"], results.best(family)
    tuned = results.tuned(family)
    # A recipe has no rivals, and may have been chosen on these very photos.
    if tuned is None or tuned["tried"] == 1:
        return {"cell": best["cell"], "score": f"{score} {as_text(best[score])}"}
    held_out = as_text(tuned["held_out"])
    return {"cell": best["cell"], "score": f"{score} {held_out}, held out"}


def published():
    for study, data_sets in STUDIES.items():
        for data in data_sets:
            yield study, data, RESULTS / "published" / study / data


def markdown(rows):
    return Table("", "", "", pd.DataFrame(rows)).markdown()


def best_cells():
    lines = ["| Study | Data | Best cell | Score |", "| :-- | :-- | :-- | :-- |"]
    for study, data, folder in published():
        best = json.loads((folder / "headline.json").read_text())
        link = f"[{data}](published/{study}/{data})"
        lines.append(f"| {study} | {link} | {best['cell']} | {best['score']} |")
    return "\n".join(lines) + "\n"


def verdicts():
    rows = {}
    for _, data, folder in published():
        if (folder / "claims.csv").exists():
            for claim in pd.read_csv(folder / "claims.csv").itertuples():
                row = rows.setdefault(claim.id, {"Id": claim.id, "Claim": claim.claim})
                row[data] = claim.verdict

    def by_source_and_number(claim_id):
        source, number, part = re.fullmatch(r"(\D)(\d+)(\D?)", claim_id).groups()
        return "WCNSK".index(source), int(number), part

    return markdown(rows[each] for each in sorted(rows, key=by_source_and_number))


def agreement():
    rows = {}
    for study, data, folder in published():
        if (folder / "reference.csv").exists():
            both = pd.read_csv(folder / "reference.csv")
            rho = both["theirs"].corr(both["ours"], method="spearman")
            rows.setdefault(study, {"Study": study})[data] = rho
    return markdown(rows.values())


for study in sys.argv[1:] or STUDIES:
    for data in STUDIES[study]:
        start = time.perf_counter()
        publish(study, data)
        print(f"{study} on {data}: {time.perf_counter() - start:.0f} s", flush=True)
index = INDEX.format(best=best_cells(), verdicts=verdicts(), agreement=agreement())
(RESULTS / "README.md").write_text(index, encoding="utf-8")
