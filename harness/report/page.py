"""The report: one offline page, with its figures and tables also as files."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain

from harness.core.words import counted, listed
from harness.engine.background import Background
from harness.report import claims, evidence, overview, rankings
from harness.report.helpers import drawn
from harness.report.html import render
from harness.report.libraries import packed_libraries
from harness.report.parts import HeatMap, Plot
from harness.report.robustness import robustness
from harness.report.tables import Table
from harness.report.viewer import Pictures, Viewer, portrait, viewer
from harness.results.answer import answer
from harness.results.results import Results
from harness.results.store import File

Part = Table | Plot | HeatMap | Viewer


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]


class Glossary:
    """It explains each score once, at the first part of the page that shows it."""

    def __init__(self, results: Results) -> None:
        self._unexplained = {
            name: score for name, score in results.scores.items() if score["about"]
        }

    def new_in(self, part: Part) -> dict[str, str]:
        scores = {
            name: self._unexplained.pop(name, None)
            for name in dict.fromkeys(part.scores)
        }
        return {
            name: score["about"]
            + (" Less is better." if score["lower_is_better"] else "")
            for name, score in scores.items()
            if score
        }


class Report:
    """Its figures are drawn from the moment that it is made. The viewer's pictures can wait."""

    def __init__(self, results: Results, drawing: Background) -> None:
        self._results = results
        self._families = {
            family: _parts(results, family)
            for family in results.families
            if len(results.cells(family))
        }
        self._others: dict[str, list[Part]] = {
            "Published figures": list(evidence.beside_reference(results)),
            "Left out": _present(rankings.left_out_table(results)),
        }
        parts = list(chain(*self._families.values(), *self._others.values()))
        self._tables = [part for part in parts if isinstance(part, Table)]
        self._figures = [
            drawing.submit(drawn, part)
            for part in parts
            if isinstance(part, Plot | HeatMap)
        ]

    def files(self) -> Iterator[File]:
        claims_table = claims.claims_table(self._results)
        if claims_table:
            for_papers = claims.claims_for_a_paper(self._results)
            yield from replace(claims_table, for_papers=for_papers).files()
        for table in self._tables:
            yield from table.files()
        yield "report.html", self._page(claims_table)
        for wait_for_figure in self._figures:
            yield from wait_for_figure()

    def _page(self, claims_table: Table | None) -> bytes:
        results, pictures = self._results, Pictures()
        sections = [
            Section(
                family.capitalize(), _present(viewer(results, family, pictures), *parts)
            )
            for family, parts in self._families.items()
        ]
        sections += [Section(title, parts) for title, parts in self._others.items()]
        config = results.manifest["config"]
        return render(
            "report.html",
            title=_title(results),
            results=results,
            manifest=results.manifest,
            answers=[
                (answer(results, family), portrait(results, family))
                for family in self._families
            ],
            claims=claims_table,
            verdicts=claims.verdicts(results),
            sections=[section for section in sections if section.parts],
            glossary=Glossary(results),
            pictures=pictures.encoded,
            libraries=packed_libraries(),
            config=json.dumps(config, ensure_ascii=False, default=str),
        )


def _title(results: Results) -> str:
    data = results.manifest["data"]
    photos = counted(data["images"], "photo")
    if not results.is_timed:
        names = listed(list(results.summary["cell"]), most=3)
        return f"The predictions in {names}, scored on {photos}"
    if results.name != "sweep":
        return f"The study {results.name}, on {data['name']}"
    return f"{counted(len(results.summary), 'cell')} on {data['name']}"


def _present(*parts: Part | None) -> list[Part]:
    return [part for part in parts if part is not None]


def _parts(results: Results, family: str) -> list[Part]:
    declared = [chart for chart in results.charts if chart["finds"] == family]
    parts = _present(rankings.ranking_table(results, family))
    parts += [rankings.sheet_table(sheet) for sheet in declared if "columns" in sheet]
    charts: list[Part] = [
        Plot.stored(each) for each in declared if "columns" not in each
    ]
    if results.learns(family):  # Its figures say what to do next, so they come early.
        parts, charts = [*parts, *charts], []
    if family in results.rankings:
        parts += _present(
            *robustness(results, family),
            overview.ranking(results, family),
            overview.gaps(results, family),
            rankings.leaders_table(results, family),
            rankings.tuning_table(results, family),
            overview.heat_map(results, family),
        )
    parts += charts
    if results.names_winner(family):
        parts += _present(
            evidence.quality_against_time(results, family),
            evidence.variation(results, family),
            evidence.prediction_without_truth(results, family),
        )
    return parts
