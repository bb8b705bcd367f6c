"""What everything that weights particles has in common: trained models, baselines, the truth, users' functions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, TypedDict
from uuid import uuid4

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events, Weights

WeightFunction = Callable[[Events], Weights]


class Provenance(TypedDict, total=False):
    """How a model was made, for people to read. Methods add their findings, such as `edge_statistics`."""

    pileup_version: str
    method: str
    model: str
    balanced: bool
    seed: int
    epochs: int
    used_target_truth: list[str]
    init: str
    learned_from: list[str]
    source: list[str]
    target: list[str]
    source_summary: dict[str, Any]
    target_summary: dict[str, Any]
    edge_statistics: dict[str, Any]
    refreshes: list[dict[str, float]]
    check: dict[str, Any]


class Weighter(ABC):
    name: str
    needs_truth = False  # otherwise it is given events without
    balanced = False  # whether its scores assume equal priors
    provenance: Provenance = {}

    @property
    def may_fork(self) -> bool:
        """Whether copies of it may answer in forked processes, which a GPU or any state of its own forbids."""
        return False

    @property
    def chunk_particles(self) -> int | None:
        """How many particles it is best given at a time, if that is more than usual."""
        return None

    @abstractmethod
    def __call__(self, events: Events, /) -> Weights: ...

    def checked(self, events: Events, label: str = "the model") -> Weights:
        """The answer as arrays, whatever a user's code returned, and 0 for particles without a momentum."""
        answer = self(events)
        answer = (answer if isinstance(answer, Weights) else Weights(*answer)).map(np.asarray)
        if not all(each.shape == events.pt.shape and np.isfinite(each).all() for each in answer.named().values()):
            raise PileupError(f"{label} did not give every particle a finite score and weight. Check the model.")
        return answer.map(lambda each: np.where(events.unmeasured, 0, each)) if events.unmeasured.any() else answer

    @property
    def fingerprint(self) -> str:
        """Changes whenever the answers could. One that cannot tell never reuses a shard."""
        return uuid4().hex

    def cautions(self, events: Events) -> list[str]:
        """How these events differ from all that it has seen."""
        return []

    def trained_on(self, events: Events) -> Array:
        """For each event, whether its labels went into this weighter."""
        return np.zeros(len(events), bool)


class Function(Weighter):
    """A user's function, which asks for truth by an attribute `needs_truth`."""

    def __init__(self, function: WeightFunction) -> None:
        self.function, self.needs_truth = function, getattr(function, "needs_truth", False)
        self.name = getattr(function, "__name__", type(function).__name__)

    def __call__(self, events: Events, /) -> Weights:
        return self.function(events)
