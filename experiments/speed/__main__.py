"""Time everything.

    python -m experiments.speed [peers] [methods] [classes] [boundaries] [cores] [commands]

Tables go to results/published/speed. Given jobs instead, such as sobel, it prints those
beside their peers. It needs the dependency group "peers", and HARNESS_DATA with BSDS500.
"""

import sys
from pathlib import Path

from experiments.speed import boundaries, classes, commands, cores, methods, peers
from experiments.speed.rivals import JOBS
from harness.errors import unknown
from harness.report.tables import Table

OUT = Path(__file__).parents[2] / "results/published/speed"
PARTS = {
    "peers": peers,
    "methods": methods,
    "classes": classes,
    "boundaries": boundaries,
    "cores": cores,
    "commands": commands,
}

names = sys.argv[1:] or list(PARTS)
for name in set(names) - {*PARTS, *JOBS}:
    sys.exit(str(unknown("part or job", name, [*PARTS, *JOBS])))
if jobs := tuple(name for name in names if name in JOBS):
    print(Table("", "", "", peers.kernels(jobs)).markdown())
for part in (PARTS[name] for name in names if name in PARTS):
    for name, frame in part.measure().items():
        OUT.mkdir(parents=True, exist_ok=True)
        (OUT / f"{name}.md").write_text(
            text := Table(name, "", "", frame).markdown(), encoding="utf-8"
        )
        print(f"\n{name}\n\n{text}", flush=True)
