"""One self-contained HTML page of tables and figures, and each figure as a PDF beside it."""

from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import jinja2

from pileup.evaluation import plots, tables
from pileup.evaluation.canvas import Canvas, paper_style
from pileup.evaluation.figures import Catalogue
from pileup.evaluation.tables import Metrics, Table, jet_references, marked
from pileup.events import Events, Weights

Example = tuple[Events, dict[str, Weights]]
Content = tuple[str, Iterable[Table | None], Iterable[tuple[str, Canvas | None]]]


class Picture(NamedTuple):
    name: str
    png: str  # base64
    wide: bool


class Section(NamedTuple):
    key: str  # picks the heading and text in the template
    tables: list[Table]
    pictures: list[Picture]


def write_report(folder: Path, metrics: Metrics, example: Example | None) -> None:
    """Write report.html, and the PDFs to `figures`."""
    (pdfs := folder / "figures").mkdir()
    sections = []
    with paper_style():
        for key, listed, figures in _contents(metrics, example):
            pictures = [Picture(name, each.save(pdfs / f"{name}.pdf"), each.wide) for name, each in figures if each]
            if (shown := [table for table in listed if table]) or pictures:
                sections.append(Section(key, shown, pictures))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((files("pileup.evaluation") / "report.html").read_text("utf-8"))
    page = template.render(metrics=metrics, sections=sections, marked=marked, level=tables.pileup_level(metrics))
    (folder / "report.html").write_text(page, "utf-8")


def _contents(metrics: Metrics, example: Example | None) -> Iterator[Content]:
    catalogue, references = Catalogue(metrics), jet_references(metrics)
    yield "summary", [tables.ratios(metrics, each) for each in references], catalogue.summary()
    for best in references[:1]:
        regions = "central", "forward"
        yield "jet_pt", [tables.jet_pt(metrics, best, region) for region in regions], catalogue.jet_pt(best)
        yield "jet_finding", [tables.jet_finding(metrics, best)], catalogue.jet_finding(best)
        shapes = [tables.substructure(metrics, best, region) for region in ("central", "wide")]
        yield "substructure", shapes, catalogue.substructure(best)
        yield "met", [tables.met(metrics, best)], catalogue.met(best)
    for against in ["boson"] if metrics["data"]["boson"] else references[:1]:
        yield "recoil", [tables.recoil(metrics, against)], catalogue.recoil(against)
    yield "isolation", [tables.isolation(metrics, kind) for kind in ("leptons", "photons")], catalogue.isolation()
    for other in references[1:]:
        yield "pileup_free", [tables.overview(metrics, other), tables.met(metrics, other)], catalogue.pileup_alone()
    both = [tables.classification(metrics, region) for region in ("central", "forward")]
    yield "classification", both, catalogue.classification()
    # Files are numbered, since labels are users' text.
    models = [label for label, row in metrics["rows"].items() if row["kind"] == "model"]
    numbered = list(enumerate([*models, "puppi"], 1))
    yield "scores", [], ((f"scores_{number}", plots.scores(metrics, label)) for number, label in numbered)
    if example:
        shown = numbered[: len(models) or 1]
        yield "display", [], ((f"event_{number}", plots.event(metrics, *example, label)) for number, label in shown)
