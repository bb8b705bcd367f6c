"""Weighters by name or folder."""

from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from pileup.errors import PileupError, unknown_name
from pileup.execution.outputs import PathLike
from pileup.physics.baselines import BASELINES
from pileup.weighter import Function, Weighter, WeightFunction

if TYPE_CHECKING:
    from pileup.model.model import Model


def load(model: PathLike | WeightFunction, device: str = "auto") -> Weighter:
    """A function from Events to Weights: a bundle's folder, "default", or a baseline such as "puppi" or "truth".

    A name wins over a folder that is called the same; write "./default" for the folder.
    """
    if callable(model):
        return model if isinstance(model, Weighter) else Function(model)
    if isinstance(model, str) and model in BASELINES:
        return BASELINES[model]
    return load_bundle(model, device)


def load_bundle(model: PathLike | Model, device: str = "auto") -> Model:
    """A trained model: a bundle's folder, or "default"."""
    if callable(model):
        return model
    folder = Path(str(files("pileup.models") / "default")) if model == "default" else Path(model).expanduser()
    if model in BASELINES and not folder.is_dir():
        raise PileupError(f"{model} is a fixed recipe, not a trained model. Give a bundle's folder, or default.")
    if not folder.is_dir():
        hint = unknown_name("model", str(model), ["default", *BASELINES])
        raise PileupError(f"{model} is not a model's folder. {hint}")

    from pileup.model.bundle import read_bundle
    from pileup.nn.device import choose_device

    return read_bundle(folder, choose_device(device))
