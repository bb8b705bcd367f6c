"""Measure the shift between two samples of events."""

from typing import Any

from pileup.api.load import load_bundle
from pileup.errors import PileupError
from pileup.execution.outputs import PathLike
from pileup.graphs.recipe import GraphRecipe, with_implied_kind
from pileup.io.inputs import Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.studies.domain_shift import Shift, measure_shift


def shift(
    source: Inputs,
    target: Inputs,
    *,
    model: PathLike | Any = None,
    layout: LayoutLike = None,
    target_layout: LayoutLike = None,
    **graph: Any,
) -> Shift:
    """Both domains' B matrices and class shares, with the CSS and CMD between them. Print the result for a table.

    `graph` changes the recipe, as in `kind="radius"`; a converted source brings its own. So does a `model`, which also
    labels the neutrals of both domains unless both have truth.
    """
    sides = (
        open_events(source, truth=True, layout=layout),
        open_events(target, truth=True, layout=target_layout or layout),
    )
    if model is None:
        return measure_shift(*sides, GraphRecipe.parse((sides[0].recipe or {}) | with_implied_kind(graph), "graph"))
    if graph:
        raise PileupError(f"A model brings its own graph. Leave out {next(iter(graph))}, or the model.")
    trained = load_bundle(model)
    return measure_shift(*sides, trained.blueprint.structure(trained.blueprint.detector), trained)
