"""Measure the shift between two samples of events."""

from typing import Any

from pileup.graphs.recipe import GraphRecipe, with_implied_kind
from pileup.io.inputs import Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.studies.domain_shift import Shift, measure_shift


def shift(
    source: Inputs, target: Inputs, *, layout: LayoutLike = None, target_layout: LayoutLike = None, **graph: Any
) -> Shift:
    """Both domains' B matrices and class shares, with the CSS and CMD between them. Print the result for a table.

    `graph` changes the recipe, as in `kind="radius"`; a converted source brings its own.
    """
    sides = (
        open_events(source, truth=True, layout=layout),
        open_events(target, truth=True, layout=target_layout or layout),
    )
    return measure_shift(*sides, GraphRecipe.parse((sides[0].recipe or {}) | with_implied_kind(graph), "graph"))
