"""Other people's curves, which a report draws beside ours."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from harness.data.files import printable
from harness.errors import UsageError
from harness.scores.charts import Series
from harness.scores.declaration import Scorer

_MOST_BYTES = 1 << 20


def read_curves(
    paths: Sequence[Path], scorers: Sequence[Scorer]
) -> dict[str, list[Series]]:
    """By the name of the scorer in whose figure they belong."""
    curves = defaultdict(list)
    scorer = next((each for each in scorers if each.imports), None)
    for given in paths:
        if scorer is None or scorer.imports is None:
            raise UsageError("None of these scorers draws --curves.")
        usual_name, parse = scorer.imports
        path = given / usual_name if given.is_dir() else given
        if not path.is_file():
            raise UsageError(f"There is no file {path}.")
        if path.stat().st_size > _MOST_BYTES:
            raise UsageError(f"{path} is over 1 MB, which no {usual_name} is.")
        # As in PiDiNet_bdry_thr.txt, or else in PiDiNet/eval_bdry_thr.txt.
        suffix = usual_name.removeprefix("eval")
        name = path.resolve().parent.name if path.name == usual_name else path.name
        name = printable(name.removesuffix(suffix).removesuffix(".txt"))
        try:
            text = path.read_text("utf-8-sig", errors="replace")
            curves[scorer.name].append(parse(name, text))
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
    return dict(curves)
