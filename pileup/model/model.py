"""A trained network with everything it needs to weight events."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from pileup.events import Array, Events, Weights
from pileup.model.blueprint import VERTEX_INPUTS
from pileup.model.calibration import Census
from pileup.model.digests import event_signatures, tensor_digest
from pileup.model.pipeline import Pipeline
from pileup.model.profile import Profile
from pileup.nn.device import map_on_cores
from pileup.nn.search import search_on
from pileup.weighter import Provenance, Weighter

# A CPU is fastest on batches that fit its cache, a GPU on large ones.
_CPU_PARTICLES, _GPU_PARTICLES = 42_000, 1_000_000


@dataclass(eq=False)
class Model(Pipeline, Weighter):
    profile: Profile | None = field(default=None, repr=False)
    provenance: Provenance = field(default_factory=Provenance, repr=False)
    training_events: Array = field(default_factory=lambda: np.zeros(0, np.int64), repr=False)

    def __call__(self, events: Events, /) -> Weights:
        def answer(part: Events, _: int) -> list[Tensor]:
            vertices = torch.as_tensor(part.vertex_count().astype(np.float32), device=self.network.device)
            answers = self.answers(self.columns_of(part), vertices, search_on(self.network.device))
            return [answers[name] for name in Weights.NAMES]

        score, weight, factor = self._in_batches(answer, events)
        return Weights(score, weight, factor if self.network.has_gain else None)

    def log_odds(self, events: Events) -> tuple[Array, ...]:
        """The rows of the particles that the network answers for, and their uncalibrated score and weight logits."""

        def answer(part: Events, first_row: int) -> list[Tensor]:
            rows, logits = self.logits(self.columns_of(part), search_on(self.network.device))
            return [first_row + rows, *(logits[name] for name in Weights._fields)]

        return self._in_batches(answer, events)

    def census(self, events: Events) -> Census:
        """The LC proportions of events without truth: the source's, carried over, or else by the model's answers."""
        if self.calibration.census is None:
            return Census.answered(events, self.log_odds(events), self.calibration.score, self.calibration.weight)
        return self.calibration.census.carried_to(events)

    def _in_batches(self, answer: Callable[[Events, int], list[Tensor]], events: Events) -> tuple[Array, ...]:
        @torch.no_grad()
        def run(block: tuple[int, int]) -> list[Array]:
            return [each.cpu().numpy() for each in answer(measured[slice(*block)], int(events.offsets[block[0]]))]

        measured = events.without_truth()
        with self.network.evaluating():
            parts = map_on_cores(run, events.blocks(self.chunk_particles or _CPU_PARTICLES))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.provenance.get("method", self.blueprint.model)

    @property
    def balanced(self) -> bool:  # type: ignore[override]
        return self.calibration.balanced

    @property
    def may_fork(self) -> bool:
        return self.network.device.type == "cpu"

    @property
    def chunk_particles(self) -> int | None:
        return None if self.network.device.type == "cpu" else _GPU_PARTICLES

    def cautions(self, events: Events) -> list[str]:
        absent = sorted(self.blueprint.inputs.keys() - events.columns.keys() - VERTEX_INPUTS.keys())
        lacks = [f"The events lack the column {name}, which the model would use." for name in absent]
        return lacks + (self.profile.cautions(events, self.blueprint.detector) if self.profile else [])

    def trained_on(self, events: Events) -> Array:
        return np.isin(event_signatures(events), self.training_events) & (events.counts > 0)

    @property
    def fingerprint(self) -> str:
        return tensor_digest(self.network.state_dict(), self.blueprint.model_dump_json() + repr(self.calibration))
