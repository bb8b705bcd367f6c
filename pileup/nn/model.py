"""A trained network with everything it needs to weight particles."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from pileup.events import Array, Events, Vertex, Weights
from pileup.graphs.features import feature_set
from pileup.graphs.recipe import GraphRecipe
from pileup.nn.device import map_on_cores
from pileup.nn.encoding import inside_cuts, needs_inference
from pileup.nn.familiarity import Profile, event_signatures
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture, Network, make_network
from pileup.nn.protection import Protection
from pileup.physics.puppi import Puppi
from pileup.settings import Settings

# A CPU is fastest on batches that fit its cache, a GPU on large ones.
_PARTICLES_PER_BATCH = {"cpu": 21_000, "cuda": 1_000_000}


class Blueprint(Settings):
    """All that is needed to rebuild a model's network and its inputs."""

    model: str
    network: Architecture
    graph: GraphRecipe
    features: str
    protection: Protection

    def make_network(self) -> Network:
        return make_network(self.model, feature_set(self.features).width, 2, self.network)


class Calibration(Settings):
    """What is added to the network's log-odds to give `score` and `weight`."""

    score: float = 0.0
    weight: float = 0.0


@dataclass(eq=False)
class Model:
    """A Weighter. Tracks keep their vertex label, and neutrals outside the graph's cuts get PUPPI's values."""

    blueprint: Blueprint
    network: Network = field(repr=False)
    calibration: Calibration = field(default_factory=Calibration)
    profile: Profile | None = field(default=None, repr=False)
    provenance: dict[str, Any] = field(default_factory=dict, repr=False)
    training_events: Array = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)

    def __call__(self, events: Events) -> Weights:
        score = (events.vertex == Vertex.LC).astype(np.float32)
        weight = score.copy()
        rows, score_logit, weight_logit = self.log_odds(events)
        score[rows] = expit(score_logit + self.calibration.score)
        columns = (column[rows] for column in (events.pt, events.eta, events.require_kind()))
        weight[rows] = self.blueprint.protection.apply(expit(weight_logit + self.calibration.weight), *columns)
        outside = needs_inference(events) & (events.pt > 0)
        outside[rows] = False
        if outside.any():
            affected = events.count(outside) > 0
            fallback, theirs = Puppi()(events[affected]), outside[affected[events.event_index]]
            score[outside], weight[outside] = fallback.score[theirs], fallback.weight[theirs]
        return Weights(score, weight)

    def encode(self, events: Events) -> Graph:
        """The network's input for these events."""
        recipe = self.blueprint.graph
        return self.network.encode(events.select(inside_cuts(events, recipe)), recipe, self.blueprint.features)

    def log_odds(self, events: Events) -> tuple[Array, Array, Array]:
        """The rows of the particles that the network answers for, and their uncalibrated score and weight logits."""
        rows = np.flatnonzero(inside_cuts(events, self.blueprint.graph) & needs_inference(events))
        with self.network.evaluating():
            logits = map_on_cores(self._predict, self._batches(events.without_truth()))
        score, weight = np.concatenate([np.zeros((2, 0), np.float32), *logits], axis=1)
        return rows, score, weight

    def _batches(self, events: Events) -> list[Events]:
        return [events[start:stop] for start, stop in events.blocks(_PARTICLES_PER_BATCH[self.network.device.type])]

    def _predict(self, events: Events) -> Array:
        output = self.network.predict(self.encode(events))
        return torch.stack(output.log_odds()).cpu().numpy()

    def cautions(self, events: Events) -> list[str]:
        """How these events differ from all that the model has seen."""
        return self.profile.cautions(events) if self.profile else []

    def trained_on(self, events: Events) -> Array:
        """For each event, whether its labels went into this model."""
        return np.isin(event_signatures(events), self.training_events) & (events.counts > 0)

    @property
    def fingerprint(self) -> str:
        """Changes whenever the model's answers could."""
        digest = hashlib.sha256(f"{self.blueprint!r}{self.calibration!r}".encode())
        for tensor in self.network.state_dict().values():
            digest.update(tensor.cpu().numpy().tobytes())
        return digest.hexdigest()
