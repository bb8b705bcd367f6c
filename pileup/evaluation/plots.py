"""The report's panels, each drawn from the contents of metrics.json."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from pileup.evaluation.tables import Metrics, dig, marked

_MODEL_COLOURS = ("#e42536", "#3f90da", "#2ca25f", "#832db6", "#e76300", "#00a5b5", "#d962b0")
_BASELINE_STYLES = {
    "puppi-tuned": ("#111111", "s", "-"),
    "puppi": ("#717581", "D", "--"),
    "cms-puppi": ("#a96b59", "P", "--"),
    "puppi-nolep": ("#717581", "d", ":"),
    "cms-puppi-nolep": ("#a96b59", "X", ":"),
    "chs-area": ("#b9ac70", "<", "-"),
    "softkiller": ("#f8a81b", "^", "--"),
    "chs": ("#b9ac70", "v", "--"),
    "truth": ("#7fb8c2", "x", ":"),
}
_VARIABLES = {"pt": "pT [GeV]", "eta": "|η|", "pileup": "Pileup collisions, from tracks"}


class Plotter:
    """Each method draws one panel, and draws nothing if the metrics lack what it shows."""

    def __init__(self, metrics: Metrics) -> None:
        self.rows = metrics["rows"]
        colours = cycle(_MODEL_COLOURS)
        self.styles: dict[str, dict[str, Any]] = {}
        for label, row in self.rows.items():
            colour, marker, line = (next(colours), "o", "-") if row["kind"] == "model" else _BASELINE_STYLES[label]
            self.styles[label] = {"color": colour, "marker": marker, "linestyle": line, "label": marked(label, row)}
            self.styles[label]["zorder"] = 4 if row["kind"] == "model" else 3

    def _found(self, *path: str) -> list[tuple[dict[str, Any], Any]]:
        """Each row's style and entry at `path`. The truth is left out where it is perfect by definition."""
        trivial = "truth" if "generator" not in path else None
        entries = {label: dig(row, *path) for label, row in self.rows.items() if label != trivial}
        return [(self.styles[label], entry) for label, entry in entries.items() if entry]

    def ratios(self, ax: Axes, reference: str, title: str) -> None:
        names = {"jet_pt": "Jet pT", "jet_mass": "Jet mass", "met": "MET"}
        found = self._found("tuned_puppi_ratio", reference, "central")
        found = [(style, block) for style, block in found if style is not self.styles["puppi-tuned"]]  # the line at 1
        for position, (style, block) in enumerate(found):
            value, error = (np.array([block[name][key] for name in names], float) for key in ("value", "error"))
            x = np.arange(len(names)) + 0.8 * ((position + 0.5) / len(found) - 0.5)
            bars = {"color": style["color"], "label": style["label"], "error_kw": {"linewidth": 1}}
            ax.bar(x, value, 0.8 / len(found), yerr=error, **bars)
        ax.axhline(1, color="#111111", linewidth=1.2)
        ax.set_xticks(range(len(names)), list(names.values()))
        ax.set(title=title, ylabel="Gain in resolution over tuned PUPPI")

    def profile(self, ax: Axes, paths: list[tuple[str, ...]], variable: str, name: str, title: str) -> None:
        """One figure against a variable; several `paths` continue one another. A name with % scales to percent."""
        scale = 100 if "%" in name else 1
        for path in paths:
            for style, points in self._found(*path, f"by_{variable}"):
                x, y, error = (np.array([point[key] for point in points], float) for key in ("mean", "value", "error"))
                if len(x) < 2:  # one point says no more than the table
                    continue
                ax.plot(x, scale * y, markersize=4.5, linewidth=1.4, **style)
                ax.vlines(x, scale * (y - error), scale * (y + error), color=style["color"], linewidth=1)
        if variable == "pt" and paths[0][0] == "neutrals":
            _log_axis(ax, "x", [0.5, 1, 2, 5, 10, 20, 50])
        ax.set(xlabel=_VARIABLES[variable], ylabel=name, title=title)

    def roc(self, ax: Axes, region: str) -> None:
        for style, curve in self._found("neutrals", region, "roc"):
            if len(curve["lc_kept"]) > 2:
                ax.plot(curve["lc_kept"], curve["oc_kept"], linewidth=1.6, markersize=0, **style)
        _log_axis(ax, "y", [0.001, 0.01, 0.1, 1])
        ax.set(
            xlabel="LC neutrals kept", ylabel="OC neutrals kept", xlim=(0, 1), ylim=(5e-4, 1), title=f"ROC, {region}"
        )

    def calibration(self, ax: Axes, output: str, truth: str) -> None:
        for style, curve in self._found("neutrals", "central", f"{output}_calibration"):
            enough = np.array(curve["entries"]) >= 10
            points = (np.array(curve[key])[enough] for key in ("predicted", "true"))
            ax.plot(*points, markersize=4, linewidth=1.2, **style)
        ax.axline((0, 0), slope=1, color="#cccccc", linewidth=1, zorder=1)
        ax.set(xlabel=output.capitalize(), ylabel=truth, xlim=(0, 1), ylim=(0, 1), title=f"Calibration of the {output}")

    def scores(self, ax: Axes, label: str) -> None:
        """Central neutrals by class if there is truth, and the model's own source and target."""
        row = self.rows[label]
        neutrals = row["neutrals"]["central"]
        histograms: list[tuple[Any, str, dict[str, Any]]] = [
            (dig(neutrals, "score_histogram_by_class", "oc"), "OC", {"color": "#ffa90e", "fill": True, "alpha": 0.4}),
            (dig(neutrals, "score_histogram_by_class", "lc"), "LC", {"color": "#bd1f01", "linewidth": 2.2}),
            (neutrals["score_histogram"], "all, these events", {"color": "#111111", "linewidth": 1.5}),
        ]
        for domain, colour in ("source", "#3f90da"), ("target", "#2ca25f"):
            counts = dig(row, "provenance", f"{domain}_summary", "score_histogram")
            histograms.append((counts, f"all, its {domain}", {"color": colour, "linewidth": 1.5, "linestyle": "--"}))
        for counts, name, style in histograms:
            if counts and sum(counts):
                ax.stairs(np.divide(counts, sum(counts)), np.linspace(0, 1, len(counts) + 1), label=name, **style)
        _log_axis(ax, "y", [0.001, 0.01, 0.1, 1])
        ax.set(xlabel="Score", ylabel="Share of neutrals", xlim=(0, 1), ylim=(2e-4, 1.5), title=marked(label, row))


def _log_axis(ax: Axes, which: str, ticks: list[float]) -> None:
    ax.set(**{f"{which}scale": "log"})
    axis = getattr(ax, f"{which}axis")
    limits = axis.get_view_interval().copy()
    axis.set_ticks(ticks, [f"{tick:g}" for tick in ticks])
    ax.minorticks_off()
    ax.set(**{f"{which}lim": limits})
