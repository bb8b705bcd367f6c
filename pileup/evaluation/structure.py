"""The B matrix of evaluated events."""

from typing import Any

import numpy as np

from pileup.evaluation.bootstrap import number
from pileup.events import Events, Vertex
from pileup.graphs.blocks import count_blocks
from pileup.graphs.build import build_graphs
from pileup.graphs.recipe import GraphRecipe


def edge_statistics(events: Events) -> dict[str, Any]:
    """B on the default graph, as [receiver][sender] with OC first. Without truth only tracks are counted."""
    recipe = GraphRecipe()
    graphs = build_graphs(events, recipe)
    labels = np.where(events.vertex <= Vertex.LC, events.vertex, -1) if events.truth is None else events.truth.is_lc
    blocks = count_blocks(labels[graphs.particles], graphs.offsets, graphs.indptr, graphs.senders, 2)
    return {
        "events": len(events),
        "k": recipe.k,
        "labels": "tracks" if events.truth is None else "truth",
        "matrix": [[number(cell) for cell in row] for row in blocks.density("pooled")],
    }
