"""Events to particle graphs."""

from dataclasses import dataclass

import numpy as np

from pileup.events import Array, Events, Particles, offsets_from
from pileup.graphs.neighbours import nearest, within
from pileup.graphs.recipe import GraphRecipe


@dataclass(frozen=True, eq=False)
class Graphs:
    """One directed graph for each event. Node v hears from senders[indptr[v] : indptr[v + 1]]."""

    particles: Array  # each node's row in the events
    offsets: Array  # where each event's nodes start
    indptr: Array
    senders: Array


def build_graphs(events: Events, recipe: GraphRecipe) -> Graphs:
    """Join the particles that pass the recipe's cuts to their neighbours."""
    particles = np.flatnonzero(recipe.accepts(events.pt, events.eta))
    offsets = np.searchsorted(particles, events.offsets)
    nodes = Particles(offsets, events.pt[particles], events.eta[particles], events.phi[particles])
    return Graphs(particles, offsets, *join_particles(nodes, recipe))


def join_particles(nodes: Particles, recipe: GraphRecipe) -> tuple[Array, Array]:
    """CSR pointers and senders."""
    if recipe.kind == "radius":
        return within(nodes, nodes, recipe.radius)
    neighbours = nearest(nodes, nodes, recipe.k).ravel()
    degrees = np.repeat(np.minimum(nodes.counts - 1, recipe.k), nodes.counts)
    senders = neighbours if degrees.sum() == len(neighbours) else neighbours[neighbours >= 0]
    return offsets_from(degrees), senders
