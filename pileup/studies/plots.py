"""A table as a picture: each method's scores, and its gain over its base."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pileup.studies.results import Spread, Summary
from pileup.studies.tables import unit


@matplotlib.rc_context({"text.parse_math": False, "font.size": 9})
def plot(summary: Summary, path: Path) -> None:
    """A column for each task; rows for the scores, the gains and, if asked for, one metric against another."""
    table = summary.table
    size = 2 + 2.2 * len(table.tasks), (2 + bool(table.against)) * (1.2 + 0.2 * len(table.methods))
    figure = Figure(size, layout="constrained")
    axes = figure.subplots(2 + bool(table.against), len(table.tasks), squeeze=False, sharey="row")
    figure.suptitle(table.title)
    for column, task in zip(axes.T, table.tasks, strict=True):
        column[0].set(title=summary.heading(task), xlabel=table.metric)
        _points(column[0], summary, [Spread.of(summary.values(method, task)) for method in table.methods])
        published = np.array([summary.published(method, task) for method in table.methods], float)
        column[0].plot(published, range(len(published)), "kx", label="published")
        if np.isfinite(published).any() and task == table.tasks[0]:
            column[0].legend()
        column[1].set(xlabel="gain over the base")
        column[1].axvline(0, color="grey", linewidth=0.8)
        _points(column[1], summary, [summary.gain(method, task) for method in table.methods])
        if table.against:
            _scatter(column[2], summary, task)
    figure.savefig(path, dpi=120)


def _points(axes: Axes, summary: Summary, spreads: list[Spread | None]) -> None:
    methods = summary.table.methods
    mean, error = unit(summary.table.metric) * np.array([spread or (np.nan, np.nan) for spread in spreads]).T
    axes.errorbar(mean, range(len(methods)), xerr=np.nan_to_num(error), fmt="o", markersize=4)
    axes.set_yticks(range(len(methods)), [method + " †" * summary.marked(method) for method in methods])
    axes.set_ylim(len(methods) - 0.5, -0.5)


def _scatter(axes: Axes, summary: Summary, task: str) -> None:
    table = summary.table
    for method in table.methods:
        x, y = summary.values(method, task, table.against), summary.values(method, task)
        axes.plot(x, unit(table.metric) * y, ".", label=method)
    axes.set(xlabel=table.against, ylabel=table.metric)
    axes.legend()
