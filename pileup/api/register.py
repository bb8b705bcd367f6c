"""Add a method or a backbone of your own, under a name that `train`, `sweep` and `load` then know."""

from collections.abc import Mapping
from typing import Any

from pileup.errors import PileupError
from pileup.nn.network import BACKBONES, Backbone
from pileup.training.methods import PRESETS, MakePart, Preset

_BUILT_IN = {"method": frozenset(PRESETS), "model": frozenset(BACKBONES)}


def register_method(name: str, *parts: MakePart, defaults: Mapping[str, Any] | None = None, base: str = "erm") -> None:
    """Each of `parts` is called with a run's config and network, and returns a Reweighter, Risk or Penalty.

    `defaults` are settings that the user's own override. Studies report the gain over the method `base`.
    """
    _check_name("method", name)
    PRESETS[name] = Preset(parts, defaults or {}, base=base)


def register_backbone(name: str, backbone: Backbone) -> None:
    """`backbone(features, classes, architecture)` returns a Network. Register it again before loading its bundles."""
    _check_name("model", name)
    BACKBONES[name] = backbone


def _check_name(what: str, name: str) -> None:
    if name in _BUILT_IN[what] or set(name) & set("+@,"):
        raise PileupError(f"Cannot call a {what} {name!r}: the name is built in, or has one of + @ and a comma.")
