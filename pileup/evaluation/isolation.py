"""The neutral pT that a row leaves around isolated leptons and photons in the tracker."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pileup.evaluation.bootstrap import Bootstrap, Figures
from pileup.evaluation.isolated import CONE, MAX_RELATIVE_ISOLATION, Isolated
from pileup.evaluation.profiles import Table, distribution, joined, profile, report, rows_of
from pileup.events import Array
from pileup.physics.jets import close_pairs

_RELATIVE_EDGES = np.linspace(0, 0.5, 21)


class IsolationCones:
    """The neutrals around the objects of one chunk."""

    def __init__(self, isolated: Isolated, labels: Table) -> None:
        events, objects = isolated.events, isolated.objects
        objects = objects.select(objects.central)
        own, rows, _ = close_pairs(objects, events, CONE)
        counted = events.neutral[rows] & ~isolated.mask[rows]
        self._own, self._rows, self._pt = own[counted], rows[counted], events.pt[rows[counted]]
        self._columns = {name: column[objects.event_index] for name, column in labels.items()}
        self._columns |= {"pt": objects.pt, "is_photon": objects.neutral}
        if events.truth is not None:
            self._columns["true"] = self.measure(events.truth.share)["neutral_pt"]

    def measure(self, weight: Array) -> Table:
        sums = np.bincount(self._own, self._pt * weight[self._rows], len(self._columns["pt"]))
        return self._columns | {"neutral_pt": sums}


def _figures(objects: Table, bootstrap: Bootstrap) -> Figures:
    group, neutral_pt = objects["group"], objects["neutral_pt"]
    figures = {
        "neutral_pt": bootstrap.mean(group, neutral_pt),
        "efficiency": bootstrap.mean(group, neutral_pt < MAX_RELATIVE_ISOLATION * objects["pt"]),
    }
    if "true" in objects:
        figures["rms_error"] = np.sqrt(bootstrap.mean(group, (neutral_pt - objects["true"]) ** 2))
    return figures


def _by_kind(table: Table, bootstrap: Bootstrap) -> Iterator[tuple[str, Table]]:
    for name, chosen in ("leptons", ~table["is_photon"]), ("photons", table["is_photon"]):
        if bootstrap.is_common(chosen.sum()):
            yield name, rows_of(table, chosen)


def isolation_figures(parts: list[Table], bootstrap: Bootstrap) -> Iterator[tuple[str, dict[str, Any]]]:
    """The figures of leptons and of photons, where the sample has them."""
    for name, objects in _by_kind(joined(parts), bootstrap) if parts else ():
        block = report(_figures(objects, bootstrap), profile(objects, _figures, bootstrap))
        block["neutral_pt"]["distribution"] = distribution(objects["neutral_pt"] / objects["pt"], _RELATIVE_EDGES)
        yield name, block | {"objects": len(objects["pt"])}


def overall_isolation(table: Table, bootstrap: Bootstrap) -> dict[str, float]:
    """Those figures as plain numbers."""
    by_kind = {kind: _figures(objects, bootstrap) for kind, objects in _by_kind(table, bootstrap)}
    return {f"{kind}_{name}": float(vector[0]) for kind, figures in by_kind.items() for name, vector in figures.items()}
