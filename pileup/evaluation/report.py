"""One self-contained HTML page of tables and plots."""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import matplotlib.style
import mplhep
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pileup.evaluation import tables
from pileup.evaluation.display import draw_event
from pileup.evaluation.plots import Plotter
from pileup.evaluation.tables import REFERENCES, Metrics, Table, dig, marked
from pileup.events import Events, Weights

Panel = Callable[[Axes], None]
Example = tuple[Events, dict[str, Weights]]

_WIDTH, _PANEL_HEIGHT, _LEGEND_HEIGHT = 13.0, 3.7, 0.4  # inches
_STYLE = {
    **dict.fromkeys(("font.size", "axes.labelsize", "axes.titlesize", "legend.fontsize"), 12),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), 11),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 6),
    "axes.linewidth": 1,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titley": 1.0,  # spares matplotlib a search for the place
    **dict.fromkeys(("xtick.minor.visible", "ytick.minor.visible"), False),  # they would double the drawing time
    "savefig.bbox": None,
    "text.parse_math": False,  # labels are users' text
}


class Section(NamedTuple):
    key: str  # picks the heading and text in the template
    parts: Sequence[Table | str | None]  # tables, and pictures as base64 PNG


def render_report(metrics: Metrics, example: Example | None) -> str:
    with matplotlib.style.context([mplhep.style.CMS, _STYLE]):
        sections = [section for section in _sections(metrics, example) if any(section.parts)]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string((files("pileup.evaluation") / "report.html").read_text("utf-8"))
    return template.render(metrics=metrics, sections=sections, marked=marked)


def _sections(metrics: Metrics, example: Example | None) -> Iterator[Section]:
    plot, references = Plotter(metrics), [name for name in metrics["data"]["references"] if name in REFERENCES]

    def profile(path: tuple[str, ...], variable: str, name: str, title: str) -> Panel:
        return partial(plot.profile, paths=[path], variable=variable, name=name, title=title)

    bars = [partial(plot.ratios, reference=each, title=f"Against {REFERENCES[each]}") for each in references]
    yield Section("summary", [_picture(bars, columns=2), tables.ratios(metrics)])
    for reference in references:
        block = ("physics", reference, "central")
        panels = [
            profile((*block, "jet_pt"), "pt", "Resolution [%]", "Jet pT"),
            profile((*block, "jet_mass"), "pt", "Resolution [%]", "Jet mass"),
            profile((*block, "jet_pt_bias"), "pt", "Bias [%]", "Jet pT bias"),
            profile((*block, "jet_pt"), "pileup", "Resolution [%]", "Jet pT"),
            profile((*block, "jet_mass"), "pileup", "Resolution [%]", "Jet mass"),
            profile((*block, "met"), "pileup", "Resolution [GeV]", "MET in the tracker"),
        ]
        yield Section(reference, [tables.jets(metrics, reference, "central"), _picture(panels)])
    if references:
        forward, full = (("physics", references[-1], region) for region in ("forward", "full"))
        panels = [
            profile((*forward, "jet_pt"), "pt", "Resolution [%]", "Forward jet pT"),
            profile((*forward, "jet_pt_bias"), "pt", "Bias [%]", "Forward jet pT bias"),
            profile((*full, "met"), "pileup", "Resolution [GeV]", "Full-acceptance MET"),
            profile((*full, "recoil_response"), "pt", "Response", "Recoil"),
            profile((*full, "recoil_parallel"), "pt", "Resolution [GeV]", "Recoil, parallel"),
            profile((*full, "recoil_perpendicular"), "pt", "Resolution [GeV]", "Recoil, perpendicular"),
        ]
        jets = [tables.jets(metrics, reference, "forward") for reference in references]
        met = [tables.full_acceptance(metrics, reference) for reference in references]
        yield Section("forward", [*jets, *met, _picture(panels)])
    if metrics["data"]["has_truth"]:
        central, forward = (("neutrals", region, "auc") for region in ("central", "forward"))
        panels = [
            partial(plot.roc, region="central"),
            partial(plot.calibration, output="score", truth="LC fraction"),
            partial(plot.calibration, output="weight", truth="True LC share of the energy"),
            profile(central, "pt", "AUC", "Ranking, central"),
            partial(plot.profile, paths=[central, forward], variable="eta", name="AUC", title="Ranking"),
            profile(central, "pileup", "AUC", "Ranking, central"),
        ]
        both = [tables.classification(metrics, region) for region in ("central", "forward")]
        yield Section("classification", [*both, _picture(panels)])
    shown = [label for label, row in metrics["rows"].items() if row["kind"] == "model"] + ["puppi"]
    panels = [partial(plot.scores, label=label) for label in shown]
    yield Section("scores", [_picture(panels, columns=2 if len(shown) in (2, 4) else 3)])
    if example:
        yield Section("display", [_picture(_event_panels(metrics, example, shown), columns=2)])


def _event_panels(metrics: Metrics, example: Example, labels: list[str]) -> list[Panel]:
    event, weights = example

    def panel(ax: Axes, label: str | None) -> None:
        draw_event(ax, event, 0, weights.get(label or ""))
        ax.set_title(marked(label, dig(metrics, "rows", label)) if label else "All particles")

    return [partial(panel, label=label) for label in (None, "truth", *labels) if label is None or label in weights]


def _picture(panels: Sequence[Panel], columns: int = 3) -> str | None:
    """The panels that have something to show, in a grid under one legend."""
    figure = Figure()
    axes: list[Axes] = []
    legend: dict[str, Any] = {}
    for panel in panels:
        ax = figure.add_axes((0, 0, 1, 1))
        panel(ax)
        handles: list[Any] = [*ax.lines, *ax.patches, *ax.collections, *ax.containers]
        labelled = {text: each for each in handles if (text := str(each.get_label())) and not _is_automatic(text)}
        legend |= labelled
        if labelled:
            axes.append(ax)
        else:
            ax.remove()
    if not axes:
        return None
    legend_rows = -(-len(legend) // 8)
    height = -(-len(axes) // columns) * _PANEL_HEIGHT + legend_rows * _LEGEND_HEIGHT
    figure.set_size_inches(_WIDTH, height)
    for position, ax in enumerate(axes):
        row, column = divmod(position, columns)
        left, bottom = column * _WIDTH / columns, height - legend_rows * _LEGEND_HEIGHT - (row + 1) * _PANEL_HEIGHT
        size = (_WIDTH / columns - 1) / _WIDTH, (_PANEL_HEIGHT - 0.95) / height
        ax.set_position(((left + 0.85) / _WIDTH, (bottom + 0.6) / height, *size))
    figure.legend(legend.values(), list(legend), loc="upper center", ncols=8, columnspacing=1.4, borderaxespad=0)
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=120, facecolor="white", pil_kwargs={"compress_level": 3})
    return base64.b64encode(buffer.getvalue()).decode()


def _is_automatic(label: str) -> bool:
    """Whether matplotlib named the artist. A user's label may start with an underscore too."""
    return label.startswith(("_child", "_nolegend_", "_container"))
