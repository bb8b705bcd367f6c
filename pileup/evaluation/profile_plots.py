"""Figures with error bars: one quantity against pT, |η| or pileup, and the gains over PUPPI."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from pileup.evaluation.canvas import Canvas, log_axis
from pileup.evaluation.row_styles import Path, Series, series
from pileup.evaluation.tables import Metrics, dig
from pileup.events import Array

_SIDESTEP = 2.6  # points between the rows of one bin, so that their error bars stand apart


class Panel(NamedTuple):
    paths: Sequence[Path]  # several continue one another, as central and forward do in |η|
    name: str  # with a % it is in percent
    plus: float = 0  # 1 turns a bias into a response
    level: float | None = None  # marked by a line; without one the axis starts at 0
    most: float = np.inf  # where error bars and the axis end


def _values(points: Sequence[Any], *keys: str) -> list[Array]:
    return [np.array([point[key] for point in points], float) for key in keys]


def _draw_points(ax: Axes, x: Array, y: Array, error: Array, most: float, style: dict[str, Any], shift: float) -> None:
    moved = offset_copy(ax.transData, ax.get_figure(), x=shift, units="points")  # type: ignore[arg-type]
    ends = np.column_stack([np.maximum(y - error, 0), np.clip(y + error, 0, most), y * np.nan])
    ax.plot(np.repeat(x, 3), ends.ravel(), color=style["color"], linewidth=0.9, transform=moved)
    ax.plot(x, y, transform=moved, **style)


def _limits(values: Array, errors: Array, level: float | None, most: float) -> tuple[float, float]:
    """Room for every point and for ordinary error bars. One wild bar may not flatten the rest."""
    known = np.isfinite(values)
    values, errors = values[known], np.nan_to_num(errors[known])
    reach = np.minimum(errors, 2 * np.median(errors)) if known.any() else errors
    base = level or 0
    low, high = np.min(values - reach, initial=base), np.max(values + reach, initial=base)
    low, high = max(low, 0), min(high, most)
    margin = 0.08 * (high - low) or 0.1
    return (0 if level is None else low - margin), high + margin


def _draw_panel(ax: Axes, panel: Panel, variable: str, rows: list[Series]) -> None:
    scale, drawn = 100 if "%" in panel.name else 1, [np.zeros((2, 0))]
    for position, (_, row, style) in enumerate(rows):
        for path in panel.paths:
            x, y, error = _values(dig(row, *path, f"by_{variable}") or [], "mean", "value", "error")
            drawn.append(scale * np.array([y + panel.plus, error]))
            shift = _SIDESTEP * (position - (len(rows) - 1) / 2)
            _draw_points(ax, x, drawn[-1][0], drawn[-1][1], scale * panel.most, style, shift)
    if panel.level is not None:
        ax.axhline(panel.level, color="#bbbbbb", linewidth=0.8, zorder=1)
    values, errors = np.hstack(drawn)
    ax.set_ylim(*_limits(values, errors, panel.level, scale * panel.most))


def profile(
    metrics: Metrics, panels: Sequence[Panel], variable: str, name: str, title: str, without: Collection[str] = ()
) -> Canvas | None:
    """A main panel and smaller ones below it. One bin would say no more than a table, and gives no figure."""
    rows = series(metrics, (*panels[0].paths[0], f"by_{variable}"), without)
    points = [
        point
        for each in rows
        for path in panels[0].paths
        for point in dig(each.row, *path, f"by_{variable}") or ()
        if point["value"] is not None
    ]
    if len({point["low"] for point in points}) < 2:
        return None
    canvas = Canvas([each.handle for each in rows], title, [2.4] + [1] * (len(panels) - 1))
    [means] = _values(points, "mean")
    low, high = means.min(), means.max()
    for ax, panel in zip(canvas.panels, panels, strict=True):
        if variable == "pt":
            margin = (high / low) ** 0.09
            log_axis(ax, "x", low / margin, high * margin)
        else:
            ax.set_xlim(0 if variable == "eta" else low - 0.1 * (high - low), high + 0.1 * (high - low))
            ax.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5]))
        _draw_panel(ax, panel, variable, rows)
        canvas.label(ax, name if panel is panels[-1] else "", panel.name, small=panel is not panels[0])
    return canvas


def gains(metrics: Metrics, reference: str, title: str) -> Canvas | None:
    """The headline: each row's gain over tuned PUPPI, with the response that its MET is bought at."""
    ratios, physics = ((key, reference, "central") for key in ("tuned_puppi_ratio", "physics"))
    rows = series(metrics, (*ratios, "jet_mass", "value"))
    shown = {
        r"Gain, calibrated jet $p_\mathrm{T}$": (*ratios, "jet_pt_calibrated"),
        "Gain, jet mass": (*ratios, "jet_mass"),
        "Gain, MET": (*ratios, "met"),
        "MET response": (*physics, "met_response"),
    }
    if not rows:
        return None
    canvas = Canvas([each.handle for each in rows], title, columns=len(shown), wide=True)
    values = np.array([_values([dig(each.row, *path) for each in rows], "value", "error") for path in shown.values()])
    limits = _limits(values[:, 0].ravel(), values[:, 1].ravel(), 1, np.inf)
    turn = 90 * (len(rows) > 6)  # side by side, more labels would overlap
    for ax, name, (y, error) in zip(canvas.panels, shown, values, strict=True):
        for x, each in enumerate(rows):
            style = each.style | {"markersize": 7}
            _draw_points(ax, np.array([x]), y[[x]], error[[x]], np.inf, style, 0)
            if np.isfinite(y[x]):
                place = x, np.clip(y[x] + np.nan_to_num(error[x]), *limits)
                ax.annotate(
                    f"{y[x]:.2f}", place, (0, 4), textcoords="offset points", ha="center", size=8, rotation=turn
                )
        if np.isnan(y).all():
            ax.text(0.5, 0.1, "too few jets", transform=ax.transAxes, ha="center", color="#555555")
        ax.axhline(1, color="#bbbbbb", linewidth=0.8, zorder=1)
        ax.set(xlim=(-0.7, len(rows) - 0.3), xticks=[], ylim=(limits[0], 1.12 * limits[1]))
        canvas.label(ax, name, "Tuned PUPPI's resolution / row's" * (ax is canvas.panels[0]))
    return canvas
