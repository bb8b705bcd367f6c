"""What every network has in common, and the registry of their names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Literal, NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from pileup.errors import unknown_name
from pileup.events import Events
from pileup.graphs.recipe import GraphRecipe
from pileup.nn.encoding import encode_events
from pileup.nn.graph import Graph
from pileup.settings import Settings


class Architecture(Settings):
    widths: tuple[PositiveInt, ...] = Field((50, 50), min_length=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    activation: Literal["relu", "tanh"] = "relu"  # not for pileupnet
    heads: PositiveInt = 1  # of gat


class Output(NamedTuple):
    """One row for each of a graph's outputs."""

    logits: Tensor
    embedding: Tensor
    share_logit: Tensor | None = None

    def log_odds(self) -> tuple[Tensor, Tensor]:
        """The logits of the LC probability and of the LC energy share, which is the same if none is regressed."""
        score = self.logits[:, 1] - self.logits[:, 0]
        return score, score if self.share_logit is None else self.share_logit


class Network(nn.Module):
    """An encoder, which subclasses supply as `embed`, followed by a linear classifier."""

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__()
        self.classes, self.width = classes, architecture.widths[-1]
        self.standardise = Standardise(features)
        self.classifier = nn.Linear(self.width, classes)

    def embed(self, graph: Graph) -> Tensor:
        """A vector of length `width` for each output node."""
        raise NotImplementedError

    def forward(self, graph: Graph) -> Output:
        return self.read_out(self.embed(graph))

    def read_out(self, embedding: Tensor) -> Output:
        return Output(self.classifier(embedding), embedding)

    def encode(self, events: Events, recipe: GraphRecipe, features: str) -> Graph:
        """The graph that this network reads for some events."""
        return encode_events(events, recipe, features, self.device)

    def fit_inputs(self, graph: Graph) -> None:
        """Learn the scale of the features from a sample, before training."""
        if len(graph.x):
            self.standardise.fit(graph.x)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch dropout off for a while."""
        training = self.training
        if training:
            self.eval()
        try:
            yield
        finally:
            if training:
                self.train()

    def predict(self, graph: Graph) -> Output:
        """The output without dropout or gradients."""
        with self.evaluating(), torch.no_grad():
            return self(graph)


class Standardise(nn.Module):
    """Shifts and scales features; the identity until fitted."""

    mean: Tensor
    scale: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))

    def fit(self, x: Tensor) -> None:
        """Continuous features get mean 0 and spread 1. Flags stay as they are, or rare ones would be blown up."""
        continuous = ((x != 0) & (x != 1)).any(dim=0)
        self.mean = torch.where(continuous, x.mean(dim=0), 0)
        self.scale = torch.where(continuous, 1 / x.std(dim=0, correction=0).clamp(min=1e-3), 1)

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) * self.scale


Backbone = Callable[[int, int, Architecture], Network]

# Built-in backbones are named by module and class, since importing PyG takes longer than many a job.
BACKBONES: dict[str, Backbone | tuple[str, str]] = {
    "pileupnet": ("pileupnet", "PileupNet"),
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


def make_network(name: str, features: int, classes: int, architecture: Architecture) -> Network:
    if name not in BACKBONES:
        raise unknown_name("model", name, BACKBONES)
    backbone = BACKBONES[name]
    build = getattr(import_module(f"pileup.nn.{backbone[0]}"), backbone[1]) if isinstance(backbone, tuple) else backbone
    return build(features, classes, architecture)
