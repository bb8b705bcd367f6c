"""Figures of distributions, of classification and of one event."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from pileup.evaluation.canvas import Canvas, log_axis
from pileup.evaluation.display import classes, draw_event
from pileup.evaluation.row_styles import Path, Series, series
from pileup.evaluation.tables import Metrics, dig, marked
from pileup.events import Array, Events, Weights

_REFERENCE: dict[str, Any] = {"color": "#d9dde2", "label": "reference"}


def _plain(rows: list[Series]) -> list[Series]:
    return [each._replace(style=each.style | {"marker": "", "linewidth": 1.4}) for each in rows]


def _density(histogram: dict[str, Any]) -> tuple[Array, Array]:
    edges = np.array(histogram["edges"])
    return np.array(histogram["counts"]) / histogram["entries"] / np.diff(edges), edges


def _steps(ax: Any, values: Array, edges: Array, style: dict[str, Any]) -> None:
    ax.plot(np.repeat(edges, 2)[1:-1], np.repeat(values, 2), **style)


def distribution(
    metrics: Metrics, path: Path, name: str, title: str, without: Collection[str] = (), log: bool = False
) -> Canvas | None:
    """Each row's histogram. A spectrum is set against the reference's, with their ratio below."""
    if not (rows := _plain(series(metrics, path, without))):
        return None
    reference = dig(rows[0].row, *path[:-1], f"reference_{path[-1]}")
    handles = [*(each.handle for each in rows), *[Patch(**_REFERENCE)] * bool(reference)]
    canvas = Canvas(handles, title, [2.6, 1] if reference else [1])
    ax, curves = canvas.panels[0], [_density(dig(each.row, *path)) for each in rows]
    for each, curve in zip(rows, curves, strict=True):
        _steps(ax, *curve, each.style)
    if reference:
        true, edges = _density(reference)
        ax.stairs(true, edges, fill=True, **_REFERENCE)
        counts, below = np.array(reference["counts"]), canvas.panels[1]
        enough = np.where(counts >= 5, counts, np.nan)
        below.stairs(1 + enough**-0.5, edges, baseline=1 - enough**-0.5, fill=True, **_REFERENCE)
        for each, (values, _) in zip(rows, curves, strict=True):
            _steps(below, values / (true * enough / counts.clip(min=1)), edges, each.style)
        below.set_ylim(0, 2.3)
        canvas.label(below, name, "Row / ref.", small=True)
    low, high = (
        np.median([edges[end] for _, edges in curves]) for end in (0, -1)
    )  # one wide row may not set the range
    top = max(ax.dataLim.y1, 1e-9)
    log_axis(ax, "y", top / 2000, 2 * top) if log else ax.set_ylim(0, 1.08 * top)
    for panel in canvas.panels:
        panel.set_xlim(low, high)
    canvas.label(ax, "" if reference else name, "Probability density")
    return canvas


def roc(metrics: Metrics, region: str) -> Canvas | None:
    path = "neutrals", region, "roc"
    if not (rows := [each for each in _plain(series(metrics, path)) if len(dig(each.row, *path, "lc_kept")) > 2]):
        return None
    canvas = Canvas([each.handle for each in rows], f"{region.capitalize()} neutrals")
    [ax] = canvas.panels
    for _, row, style in rows:
        ax.plot(dig(row, *path, "lc_kept"), dig(row, *path, "oc_kept"), **style)
    log_axis(ax, "y", 5e-4, 1)
    ax.set_xlim(0, 1)
    canvas.label(ax, "LC neutrals kept", "OC neutrals kept")
    return canvas


def calibration(metrics: Metrics, output: str, truth: str) -> Canvas | None:
    path = "neutrals", "central", f"{output}_calibration"
    if not (rows := series(metrics, path, without=["puppi-nolep"])):
        return None
    canvas = Canvas([each.handle for each in rows], "Central neutrals")
    [ax] = canvas.panels
    for _, row, style in rows:
        entries, predicted, true = (np.array(dig(row, *path, key)) for key in ("entries", "predicted", "true"))
        ax.plot(predicted[entries >= 10], true[entries >= 10], **style)
    ax.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.8, zorder=1)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    canvas.label(ax, output.capitalize(), truth)
    return canvas


def scores(metrics: Metrics, label: str) -> Canvas | None:
    """Central neutrals by class if there is truth, and the model's own source and target."""
    row = metrics["rows"][label]
    neutrals = row["neutrals"]["central"]
    histograms: list[tuple[Any, dict[str, Any]]] = [
        (dig(neutrals, "score_histogram_by_class", "oc"), {"label": "OC", "color": "#ffa90e"}),
        (dig(neutrals, "score_histogram_by_class", "lc"), {"label": "LC", "color": "#bd1f01"}),
        (neutrals["score_histogram"], {"label": "all, these events", "color": "#111111"}),
    ]
    for domain, colour in ("source", "#3f90da"), ("target", "#2ca25f"):
        counts = dig(row, "provenance", f"{domain}_summary", "score_histogram")
        histograms.append((counts, {"label": f"all, its {domain}", "color": colour, "linestyle": "--"}))
    if not (histograms := [(counts, style) for counts, style in histograms if counts and sum(counts)]):
        return None
    canvas = Canvas([Line2D([], [], **style) for _, style in histograms])
    [ax] = canvas.panels
    for counts, style in histograms:
        _steps(ax, np.divide(counts, sum(counts)), np.linspace(0, 1, len(counts) + 1), style | {"linewidth": 1.5})
    log_axis(ax, "y", 2e-4, 1.5)
    ax.set_xlim(0, 1)
    ax.set_title(f"Central neutrals, {marked(label, row)}", parse_math=False, color="#555555")
    canvas.label(ax, "Score", "Share of neutrals")
    return canvas


def event(metrics: Metrics, events: Events, weights: Mapping[str, Weights], label: str) -> Canvas:
    """One event with all its particles and as a row weights them, beside PUPPI and the truth."""
    rows = [each for each in dict.fromkeys((label, "puppi", "truth", "softkiller", "chs")) if each in weights]
    legend = [Line2D([], [], color=colour, marker="o", linestyle="", label=name) for name, _, colour in classes(events)]
    canvas = Canvas(legend, heights=(1, 1), columns=2, wide=True)
    for index, (ax, each) in enumerate(zip(canvas.panels, [None, *rows], strict=False)):
        draw_event(ax, events, 0, weights.get(each or ""), scale=0.5)
        title = marked(each, metrics["rows"][each]) if each else "All particles"
        ax.text(0.02, 0.95, title, transform=ax.transAxes, va="top", bbox={"facecolor": "white", "linewidth": 0.5})
        canvas.label(ax, r"$\eta$" * (index >= 2), r"$\phi$" * (index % 2 == 0), small=True)
    return canvas
