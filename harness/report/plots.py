"""From a chart to a part of the page."""

from harness.report.parts import Plot
from harness.results.charts import as_data
from harness.scores.charts import Chart


def plot_of(chart: Chart, family: str = "", scores: tuple[str, ...] = ()) -> Plot:
    return Plot.stored(as_data(chart, family), scores)
