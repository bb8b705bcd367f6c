"""Where and when the tracks of stock Delphes files began, from the leading vertex, in cm and ns.

Delphes always writes these leaves, but they are the generator's exact values unless the card smears them and so gives
them an error. Those are truth, and are left out.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from pileup.events import Array, offsets_from
from pileup.io.trees import Column, Tree

_CM, _NS, _LIGHT = 0.1, 1e9, 299.792458e9  # per mm; per s; in mm/s


def _start_time(arrival: Array, length: Array, pt: Array, eta: Array, mass: Array) -> Array:
    """Smearing changes only the time of arrival, and leaves the leaf T exact."""
    with np.errstate(all="ignore"):
        return arrival - length / _LIGHT * np.hypot(1, mass / (pt * np.cosh(eta)))


def derive_origins(tree: Tree, collection: str) -> None:
    """Give a collection the leaves VertexDZ, VertexDT and their errors, as far as it has measured them."""
    derive = partial(_derive, tree, collection)
    derive("VertexDZ", _CM, "ErrorDZ", "Vertex.Z", np.asarray, "DZ")
    derive("VertexDT", _NS, "ErrorT", "Vertex.T", _start_time, "TOuter", "L", "PT", "Eta", "Mass")


def _derive(
    tree: Tree, collection: str, name: str, unit: float, error: str, origin: str, of: Callable[..., Array], *leaves: str
) -> None:
    wanted = [origin, "Vertex.Index", *(f"{collection}.{leaf}" for leaf in (error, *leaves))]
    origin, index, error, *sources = found = [tree.find(each) or "" for each in wanted]
    tree.sources.update(found)
    if not all(found) or not tree.is_filled(error):
        return

    def errors(start: int, stop: int) -> Column:
        counts, values = tree.read(error, start, stop)
        return Column(counts, np.where(values > 0, values * unit, np.nan))

    def values(start: int, stop: int) -> Column:
        counts, known = tree.read(error, start, stop)
        leading = _of_leading(tree.read(origin, start, stop), tree.read(index, start, stop).values)
        own = of(*(tree.read(source, start, stop).values for source in sources))
        return Column(counts, np.where(known > 0, (own - np.repeat(leading, counts)) * unit, np.nan))

    tree.derive(f"{collection}.{name}", values)
    tree.derive(f"{collection}.{name}Error", errors)


def _of_leading(vertices: Column, index: Array) -> Array:
    """Each event's value for the vertex with index 0. Delphes writes them by ΣpT², so that need not be the first."""
    rows, values = np.flatnonzero(index == 0), np.full(len(vertices.counts), np.nan)
    values[np.searchsorted(offsets_from(vertices.counts), rows, side="right") - 1] = vertices.values[rows]
    return values
