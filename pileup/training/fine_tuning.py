"""The settings of a run that starts from a trained model."""

from collections.abc import Mapping
from typing import Any

from pileup.errors import PileupError
from pileup.model.model import Model
from pileup.settings import merged
from pileup.training.config import TrainConfig, resolve_config

DEFAULTS = {"epochs": 8, "optimiser": {"rate": 0.001}}


def fixed_by(model: Model) -> dict[str, Any]:
    """The settings that a model's blueprint decides."""
    fixed = model.blueprint.model_dump(include=set(TrainConfig.model_fields), by_alias=True)
    fixed |= {"balanced": model.balanced, "min_weight": model.blueprint.heads["weight"].least}
    return {key: value for key, value in fixed.items() if value is not None}


def refuse_changes(model: Model, given: Mapping[str, Any], config: TrainConfig) -> None:
    """`config` has the model's settings on top, so any others that were given would be ignored."""
    for key in fixed_by(model).keys() & given:
        try:
            same = getattr(resolve_config(merged(fixed_by(model), {key: given[key]})), key) == getattr(config, key)
        except PileupError:
            same = False
        if not same:
            raise PileupError(f"With --init, `{key}` is that model's. Leave it out, or train a new model.")
