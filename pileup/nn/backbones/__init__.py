"""Backbones by name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from pileup.nn.network import Architecture, Network
from pileup.nn.pileupnet.network import PileupNet
from pileup.nn.pileupnet.plan import Plan
from pileup.registry import Registry
from pileup.settings import read_shipped


@dataclass(frozen=True, eq=False)
class Backbone:
    build: Callable[[int, int, Any], Network]  # from the numbers of features and classes, and its settings
    settings: type[Architecture] = Architecture  # of the section `network`
    defaults: Mapping[str, Any] = field(default_factory=dict)  # training settings that the user's own override
    reads_graph: bool = True  # or else it finds its own neighbours and features, among particles
    weight_logit: str = "class"


def _imported(module: str, name: str, *arguments: Any) -> Network:
    """Importing PyG takes longer than many a job, so it waits until one of these is built."""
    return getattr(import_module(f"{__name__}.{module}"), name)(*arguments)


_ON_GRAPHS = {
    "gcn": ("convolution", "GCN"),
    "sage": ("convolution", "SAGE"),
    "gcn-root": ("convolution", "RootedGCN"),
    "gcn-loops": ("smoothing", "LoopedGCN"),
    "sgc": ("smoothing", "SGC"),
    "appnp": ("smoothing", "APPNP"),
    "mlp": ("layers", "MLP"),
    "gat": ("attention", "GAT"),
    "udagcn": ("two_views", "TwoViews"),
    "dgi": ("infomax", "DGI"),
    "deepwalk": ("walks", "DeepWalk"),
}
BACKBONES = Registry(
    "model",
    pileupnet=Backbone(PileupNet, Plan, read_shipped("networks/pileupnet"), reads_graph=False, weight_logit="share"),
    **{name: Backbone(partial(_imported, *place)) for name, place in _ON_GRAPHS.items()},
)
