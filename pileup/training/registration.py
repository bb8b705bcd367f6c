"""Add a method or a backbone, under a name that `train`, `sweep` and `load` then know."""

from collections.abc import Callable, Mapping
from typing import Any

from pileup.errors import PileupError
from pileup.nn.backbones import BACKBONES, Backbone
from pileup.nn.network import Architecture, Network
from pileup.training.config import PRESETS, MakePart, Preset, TrainConfig
from pileup.training.parts import MethodSettings

built_in = {"model": set(BACKBONES), "method": set[str]()}


def register_method(
    name: str,
    *parts: MakePart,
    settings: Mapping[str, type[MethodSettings]] | None = None,
    defaults: Mapping[str, Any] | None = None,
    base: str = "erm",
    needs_truth: bool = True,
) -> None:
    """Each of `parts` is called with a run's config and network, and returns a Reweighter, Risk or Penalty.

    `settings` adds sections to the config, by name. `defaults` are settings that the user's own override. Studies
    report the gain over the method `base`. A method without `needs_truth` gets its source without.
    """
    _check_name("method", name)
    for key, section in (settings or {}).items():
        theirs = {preset.settings.get(key, section) for other, preset in PRESETS.items() if other != name}
        if key in TrainConfig.model_fields or theirs - {section} or not issubclass(section, MethodSettings):
            raise PileupError(f"The settings {key!r} of {name!r} need a name of their own, and to be MethodSettings.")
    PRESETS[name] = Preset(parts, settings or {}, defaults or {}, needs_truth, base)


def register_backbone(
    name: str,
    backbone: Callable[[int, int, Any], Network],
    settings: type[Architecture] = Architecture,
    defaults: Mapping[str, Any] | None = None,
) -> None:
    """`backbone(features, classes, architecture)` returns a Network. Register it again before loading its bundles.

    `settings` is the class of `architecture`, which is the section `network` of the config.
    """
    _check_name("model", name)
    BACKBONES[name] = Backbone(backbone, settings, defaults or {})


def _check_name(what: str, name: str) -> None:
    if name in built_in[what] or set(name) & set("+@,"):
        raise PileupError(f"Cannot call a {what} {name!r}: the name is built in, or has one of + @ and a comma.")
