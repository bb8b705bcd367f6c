"""A run that starts from a trained model: its settings, and the network that it begins with."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from torch import nn

from pileup.errors import PileupError, unknown_name
from pileup.model.blueprint import Blueprint
from pileup.model.model import Model
from pileup.nn.network import Network
from pileup.settings import merged
from pileup.training.config import TrainConfig, resolve_config

DEFAULTS = {"epochs": 8, "optimiser": {"rate": 0.001}}
_ADDABLE = {"activity", "jets"}  # keys of a plan whose layers change no answer until they are trained


def fixed_by(model: Model) -> dict[str, Any]:
    """The settings that a model's blueprint decides."""
    fixed = model.blueprint.model_dump(include=set(TrainConfig.model_fields), by_alias=True)
    fixed |= {"balanced": model.balanced, "min_weight": model.blueprint.heads["weight"].least}
    fixed["network"] = {key: value for key, value in fixed["network"].items() if value or key not in _ADDABLE}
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


def continued(model: Model, config: TrainConfig) -> tuple[Blueprint, Network]:
    """A copy of the model's network, with any layers that the config adds."""
    blueprint = model.blueprint.model_copy(update={"network": config.network})
    network = blueprint.make_network()
    network.load_state_dict(model.network.state_dict(), strict=False)
    return blueprint, network


@contextmanager
def frozen(network: Network, config: TrainConfig) -> Iterator[None]:
    """For a while, the parts that the config names get no gradient."""
    parts = {name: [x for x in part.parameters() if x.requires_grad] for name, part in network.named_children()}
    parts = {name: parameters for name, parameters in parts.items() if parameters}
    if unknown := [name for name in config.frozen if name not in parts]:
        raise unknown_name("frozen part", unknown[0], parts)
    if config.frozen and not (config.init and parts.keys() - config.frozen):
        raise PileupError("`frozen` needs a model to start from (--init), and must leave some of it to learn.")
    held = nn.ParameterList(parameter for name in config.frozen for parameter in parts[name]).requires_grad_(False)
    yield
    held.requires_grad_(True)
