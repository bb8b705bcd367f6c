"""Adapt a saved model to new events."""

from typing import Any

from pileup.adaptation.source_free import DEFAULTS, adapt_to_events
from pileup.api.load import load_bundle
from pileup.errors import unknown_name
from pileup.execution.outputs import PathLike
from pileup.io.inputs import Inputs, open_events
from pileup.model.model import Model
from pileup.settings import merged
from pileup.training.config import resolve_config
from pileup.training.fine_tuning import fixed_by
from pileup.training.migration import as_released
from pileup.training.record import run_and_record

_SETTINGS = (
    "epochs",
    "seed",
    "device",
    "layout",
    "max_events",
    "batch_events",
    "processes",
    "memory_gb",
    "optimiser",
    "overlay",
    "check",
)
_RELEASED = {"epochs": 8}  # release 0.1.0's default, by which its checkpoints are found


def adapt(
    model: PathLike | Model, inputs: Inputs, out: PathLike | None = None, *, overwrite: bool = False, **settings: Any
) -> Model:
    """A copy of `model` adapted to `inputs`, with neither source data nor truth, saved in the folder `out`.

    The copy is left as it was unless adapting makes it better on held-out events. `settings` are those of `train` that
    concern the optimisation, such as `epochs` and `seed`, and the section `overlay`.
    """
    for name in merged(settings):
        if name not in _SETTINGS:
            raise unknown_name("setting of adapt", name, _SETTINGS)
    original = load_bundle(model, "cpu")
    config = resolve_config(DEFAULTS, settings, fixed_by(original))
    events = open_events(inputs, layout=config.layout, entries=config.entries)
    return run_and_record(
        lambda config, checkpoint: adapt_to_events(original, config, events, checkpoint),
        config,
        lambda: resolve_config(as_released(merged(DEFAULTS, _RELEASED, settings, fixed_by(original)), config.model)),
        *([events], out, overwrite, original),
    )
