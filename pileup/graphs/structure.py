"""The block statistics of events, on any graph and by any labels."""

from typing import Literal

import numpy as np

from pileup.events import Array, Events, Vertex
from pileup.graphs.blocks import BlockCounts, count_blocks
from pileup.graphs.build import Graphs
from pileup.weighter import Weighter

CLASSES = "OC", "LC"
Labels = Literal["charged", "pseudo", "oracle"]  # tracks alone, or the rest too: by a model's score, or by truth


def particle_labels(events: Events, labels: Labels, model: Weighter | None = None) -> Array:
    """0 for OC, 1 for LC, and -1 for particles that are left out."""
    inferred: Array | int = -1
    if labels == "oracle":
        inferred = events.require_truth("Counting by truth").is_lc
    elif labels == "pseudo":
        assert model is not None
        inferred = model(events.without_truth()).score > 0.5
    return np.where(events.vertex <= Vertex.LC, events.vertex, inferred)


def count_classes(graphs: Graphs, labels: Array) -> BlockCounts:
    return count_blocks(labels[graphs.particles], graphs.offsets, graphs.indptr, graphs.senders, len(CLASSES))
