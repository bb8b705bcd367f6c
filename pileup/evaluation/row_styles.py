"""How each row looks, the same in every figure."""

from collections.abc import Collection
from itertools import cycle
from typing import Any, NamedTuple

from matplotlib.lines import Line2D

from pileup.evaluation.tables import Metrics, dig, marked

Path = tuple[str, ...]  # into a row of the metrics

_MODEL_COLOURS = ("#e42536", "#3f90da", "#2ca25f", "#832db6", "#e76300", "#00a5b5", "#d962b0")
_BASELINES = {
    "puppi-tuned": ("#111111", "s", "-"),
    "puppi": ("#717581", "D", "--"),
    "puppi-nolep": ("#94a4a2", "d", ":"),
    "cms-puppi": ("#a96b59", "P", "--"),
    "cms-puppi-nolep": ("#d3a291", "X", ":"),
    "softkiller": ("#f8a81b", "^", "--"),
    "chs-area": ("#8f8a3c", "<", "-."),
    "chs": ("#b9ac70", "v", "--"),
    "truth": ("#5fb0c0", "*", ":"),
}


class Series(NamedTuple):
    label: str
    row: Metrics
    style: dict[str, Any]

    @property
    def handle(self) -> Line2D:
        return Line2D([], [], **self.style)


def series(metrics: Metrics, path: Path, without: Collection[str] = ()) -> list[Series]:
    """The rows that have something at `path`. The truth is left out where it is perfect by definition."""
    hidden = {*without, *(["truth"] if {"pileup_free", "neutrals"} & set(path) else [])}
    found, colours = [], cycle(_MODEL_COLOURS)
    for label, row in metrics["rows"].items():
        is_model = row["kind"] == "model"
        colour, marker, line = (next(colours), "o", "-") if is_model else _BASELINES[label]
        style = {"color": colour, "marker": marker, "linestyle": line, "label": marked(label, row)}
        if label not in hidden and dig(row, *path):
            found.append(Series(label, row, style | {"markersize": 4, "linewidth": 1.1, "zorder": 3 + is_model}))
    return found
