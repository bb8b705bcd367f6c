"""What every network has in common."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from pileup.nn.batch import Batch
from pileup.nn.columns import Columns
from pileup.nn.features import feature_set
from pileup.nn.graph import Graph
from pileup.nn.search import Search
from pileup.settings import Settings


class Architecture(Settings):
    widths: tuple[PositiveInt, ...] = Field((50, 50), min_length=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    activation: Literal["relu", "tanh"] = "relu"
    heads: PositiveInt = 1  # of gat


class Output(NamedTuple):
    """One row for each of a graph's outputs."""

    logits: Tensor
    embedding: Tensor
    regressed: Mapping[str, Tensor] = {}  # further logits, by the name of their objective
    log_gain: Tensor | None = None  # for every node: of what its weight is multiplied by, to give its factor

    def logit(self, name: str) -> Tensor:
        return self.logits[:, 1] - self.logits[:, 0] if name == "class" else self.regressed[name]


class Network(nn.Module):
    """An encoder, which subclasses supply as `embed`, followed by a linear classifier."""

    hears_edges = True
    learns_embedding = True

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__()
        self.classes, self.width = classes, architecture.widths[-1]
        self.standardise = Standardise(features)
        self.classifier = nn.Linear(self.width, classes)

    @property
    def has_gain(self) -> bool:
        return False

    def embed(self, graph: Any, /) -> Tensor:
        """A vector of length `width` for each output of the batch that `encode` makes, by default a Graph."""
        raise NotImplementedError

    def forward(self, graph: Any) -> Output:
        return self.read_out(self.embed(graph))

    def read_out(self, embedding: Tensor) -> Output:
        return Output(self.classifier(embedding), embedding)

    def encode(self, p: Columns, answered: Tensor, search: Search, recipe: Any, features: Any) -> Batch:
        """What this network reads of some particles, to answer for those that pass the mask `answered`."""
        named = feature_set(features).columns(p["pt"], p["eta"], p["kind"], p["vertex"])
        x, outputs = torch.stack([each.float() for each in (*named, *p.extras)], dim=1), search.rows(p, answered)
        return Graph(x, search.graph(p, recipe), offsets=p.offsets, outputs=outputs, fixed_degree=recipe.kind == "knn")

    def fit_inputs(self, graph: Any) -> None:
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

    def predict(self, graph: Batch) -> Output:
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
