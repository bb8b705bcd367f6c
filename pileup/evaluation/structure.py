"""The B matrix of evaluated events."""

from typing import Any

from pileup.evaluation.bootstrap import number
from pileup.events import Events
from pileup.graphs.build import build_graphs
from pileup.graphs.recipe import GraphRecipe
from pileup.graphs.structure import Labels, count_classes, particle_labels
from pileup.weighter import Weighter


def edge_statistics(events: Events) -> dict[str, Any]:
    """B on the default graph. Without truth only tracks are counted."""
    recipe, labels = GraphRecipe(), "tracks" if events.truth is None else "truth"
    matrix = _density(events, recipe, "charged" if events.truth is None else "oracle")
    return {"events": len(events), "k": recipe.k, "labels": labels, "matrix": matrix}


def as_model_counted(events: Events, model: Weighter) -> dict[str, Any]:
    """For a model that StruRW trained, B on the graph and by the labels of its own estimates."""
    stored = model.provenance.get("edge_statistics", {})
    if "graph" not in stored or (stored["labels"] == "oracle" and events.truth is None):
        return {}
    recipe = GraphRecipe.parse(stored["graph"], "provenance")
    matrix = _density(events, recipe, stored["labels"], model)
    return {"edge_statistics": {"events": len(events), "graph": recipe.summary, "matrix": matrix}}


def _density(events: Events, recipe: GraphRecipe, labels: Labels, model: Weighter | None = None) -> list[list[Any]]:
    """As [receiver][sender], with OC first."""
    blocks = count_classes(build_graphs(events, recipe), particle_labels(events, labels, model))
    return [[number(cell) for cell in row] for row in blocks.density("pooled")]
