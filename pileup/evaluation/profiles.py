"""Figures in bins of pT, |η| and pileup, and distributions, as metrics.json holds them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pileup.evaluation.bins import JET_ETA_EDGES, PILEUP_EDGES, PT_EDGES, describe_bin, even_edges, merged_bins
from pileup.evaluation.bootstrap import Bootstrap, Figures, estimates, number
from pileup.events import Array

Table = dict[str, Array]  # columns of one length, `group` for the bootstrap among them

_EDGES = {"pt": PT_EDGES, "eta": JET_ETA_EDGES, "pileup": PILEUP_EDGES}


class Point(NamedTuple):
    variable: str
    place: dict[str, Any]
    figures: Figures


def joined(tables: Sequence[Table]) -> Table:
    """The rows of all tables, in the columns that they share."""
    names = [name for name in tables[0] if all(name in table for table in tables)]
    return {name: np.concatenate([table[name] for table in tables]) for name in names}


def rows_of(table: Table, chosen: Array) -> Table:
    return {name: column[chosen] for name, column in table.items()}


@np.errstate(divide="ignore", invalid="ignore")
def profile(
    table: Table, figures: Callable[[Table, Bootstrap], Figures], bootstrap: Bootstrap, binned_like: Table | None = None
) -> list[Point]:
    """The figures in bins of each variable that the table has. The bins follow `binned_like`, or the table itself."""
    points = []
    for variable, edges in _EDGES.items():
        if variable in table:
            for start, stop in merged_bins(np.histogram((binned_like or table)[variable], edges)[0], variable):
                rows = rows_of(table, (table[variable] >= edges[start]) & (table[variable] < edges[stop]))
                place = describe_bin(edges[start], edges[stop], rows[variable].sum() / len(rows[variable]))
                points.append(Point(variable, place, figures(rows, bootstrap)))
    return points


def report(figures: Figures, points: Sequence[Point]) -> dict[str, Any]:
    """Each figure with its error and its profiles."""
    result = estimates(figures)
    for variable, place, inside in points:
        for name, estimate in estimates(inside).items():
            result[name].setdefault(f"by_{variable}", []).append(place | estimate)
    return result


def distribution(values: Array, edges: Array | None = None) -> dict[str, Any]:
    """A histogram. `entries` also counts what falls outside it."""
    edges = even_edges(values) if edges is None else edges
    counts = np.histogram(values, edges)[0].tolist()
    return {"edges": [number(edge) for edge in edges], "counts": counts, "entries": len(values)}
