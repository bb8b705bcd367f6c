"""All that defines a model, but for its learned numbers. A bundle stores it whole."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, SerializeAsAny
from torch import Tensor

from pileup.detector import Detector
from pileup.events import Array
from pileup.graphs.recipe import Cuts, GraphRecipe
from pileup.model.fallback import Fallback
from pileup.model.heads import Head, Protection
from pileup.nn.backbones import BACKBONES
from pileup.nn.features import feature_set
from pileup.nn.network import Architecture, Network
from pileup.settings import Settings


class Input(Settings):
    """A named column that the network reads, as two features: its scaled value, and whether it is known."""

    log: float | None = Field(None, gt=0)  # first take log(|x| + this)
    shift: float = 0  # subtracted
    scale: float = 1
    limit: float = Field(5, gt=0)  # the largest size after scaling
    fill: float = 0  # for an unknown value, after scaling
    optional: bool = False  # whether a file may lack the column; training then hides it in some events

    @classmethod
    def fitted(cls, values: Array, optional: bool = False) -> Self:
        """Centred and scaled by quantiles, since detectors' columns have long tails."""
        known = values[np.isfinite(values)]
        low, median, high = np.quantile(known, [0.16, 0.5, 0.84]).tolist() if len(known) else (-1, 0, 1)
        return cls(shift=median, scale=2 / (high - low or float(np.ptp(known)) or 2), optional=optional)

    def features(self, values: Tensor) -> tuple[Tensor, Tensor]:
        values = values if self.log is None else (values.abs() + self.log).log()
        known, scaled = ~values.isnan(), ((values - self.shift) * self.scale).clamp(-self.limit, self.limit)
        return torch.where(known, scaled, self.fill), known.float()

    def made_up(self, rng: np.random.Generator, size: int) -> Array:
        """Values that the scales suit."""
        values = rng.normal(self.shift, 1 / abs(self.scale or 1), size)
        return values if self.log is None else np.exp(values)

    def absent(self, like: Tensor) -> tuple[Tensor, Tensor]:
        return torch.full_like(like, self.fill), torch.zeros_like(like)


# In logarithms a significance is a difference, which one layer can learn. Units are cm and ns.
VERTEX_INPUTS = {
    name: Input(log=0.005, shift=-2.5, scale=0.7, optional=True) for name in ("dz", "dz_error", "time", "time_error")
}


class Blueprint(Settings):
    model: str
    network: SerializeAsAny[Architecture]
    graph: Cuts | GraphRecipe = Field(union_mode="left_to_right")  # just cuts, if the network finds its own neighbours
    features: str | None  # likewise
    inputs: dict[str, Input]  # the network reads them in the order of their names
    heads: dict[Literal["score", "weight"], Head]
    protection: Protection
    fallback: Fallback
    detector: Detector  # that it was trained on; of several, the default one or else the first
    follows_detector: bool  # whether it takes the events' own detector instead

    @classmethod
    def sections(cls, values: Mapping[str, Any]) -> Mapping[str, type[Settings]]:
        return {"network": BACKBONES[str(values.get("model"))].settings}

    def structure(self, detector: Detector) -> GraphRecipe:
        """The graph on which B is counted. A network that finds its own neighbours has the candidates around each."""
        if isinstance(self.graph, GraphRecipe):
            return self.graph
        return GraphRecipe(kind="radius", max_eta=min(self.graph.max_eta, detector.tracker_eta))

    def make_network(self) -> Network:
        features = 2 * len(self.inputs) + (feature_set(self.features).width if self.features else 0)
        return BACKBONES[self.model].build(features, 2, self.network)
