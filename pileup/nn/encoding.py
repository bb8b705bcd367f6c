"""Events as the graphs that networks read."""

import numpy as np
import torch

from pileup.events import Array, Events, Vertex
from pileup.graphs.build import build_graphs
from pileup.graphs.features import node_features
from pileup.graphs.recipe import GraphRecipe
from pileup.nn.adjacency import Adjacency
from pileup.nn.graph import Graph


def inside_cuts(events: Events, recipe: GraphRecipe) -> Array:
    return recipe.accepts(events.pt, events.eta)


def needs_inference(events: Events) -> Array:
    """Neutrals, and tracks that no vertex claims."""
    return events.vertex >= Vertex.NEUTRAL


def encode_events(events: Events, recipe: GraphRecipe, features: str, device: torch.device) -> Graph:
    """The recipe's graph with a named feature set, for events whose particles all pass its cuts."""
    graphs = build_graphs(events, recipe)
    adjacency = Adjacency(graphs.indptr, graphs.senders, graphs.particles, len(events.pt))
    return labelled_graph(events, node_features(events, features), adjacency, device)


def labelled_graph(events: Events, x: Array, adjacency: Adjacency, device: torch.device) -> Graph:
    """Tracks are labelled by their vertex, and the rest by truth where there is any (a NaN share is none)."""
    outputs = np.flatnonzero(needs_inference(events))
    labels = events.vertex.copy()
    labels[outputs] = -1
    share = importance = None
    if events.truth is not None:
        known = np.isfinite(events.truth.share[outputs])
        labels[outputs[known]] = events.truth.is_lc[outputs[known]]
        share = torch.as_tensor(events.truth.share[outputs], device=device)
        importance = torch.as_tensor(np.minimum(events.pt[outputs], 20), device=device)
    return Graph(torch.as_tensor(x, device=device), adjacency, events.offsets, labels, outputs, None, share, importance)
