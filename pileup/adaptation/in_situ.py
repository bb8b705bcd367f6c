"""Learning from the target's own events, where the answer is known without simulation and without a guess.

A track that is disguised as a neutral has its vertex for a label. In overlaid events it is known which particles were
added: if f is the host's part of all the pileup, one that is LC with probability p is the host's with probability
p + (1 − p) f, and the usual losses on that train p.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat
from torch import Tensor

from pileup.adaptation.augment.masked_charged import mask_tracks
from pileup.adaptation.augment.overlay import hosts_part, overlay, settled
from pileup.adaptation.augment.zero_bias import find_zero_bias, first_events, read_zero_bias
from pileup.errors import PileupError
from pileup.events import Events
from pileup.execution.progress import log
from pileup.nn.batch import Batch
from pileup.nn.network import Output
from pileup.training.config import Names, TrainConfig
from pileup.training.domain import event_domain, labelled_batch
from pileup.training.objectives import supervised_loss
from pileup.training.parts import MethodSettings, Penalty, Run, Step

_DONORS_PER_HOST = 8
_ADDED = 0.2, 1.0  # times the target's own pileup, unless the vertices are given


class MaskedTargetSettings(MethodSettings):
    steps: float = Field(0.5, gt=0, le=1)  # the part of the steps that also get a batch of target events


class OverlaySettings(MaskedTargetSettings):
    zero_bias: Names = ()  # events to add; by default they are found in the target
    vertices: tuple[PositiveFloat, PositiveFloat] | None = (5, 100)  # how many are added, at least and at most
    jets: float = Field(3.0, ge=0)  # how much it counts that the weights, too, give the host's jets and MET
    tolerated: float = Field(0.1, ge=0, le=1)  # the part of the pileup neutrals that those may hold
    settled: float = Field(0.5, ge=0, le=1)  # the part of the batches in which no track stays unassociated


# At the target's own pileup. Hosts then hold too much of it to stand for generator particles.
AS_RECORDED: dict[str, Any] = {"vertices": None, "jets": 0, "settled": 0}


def as_host(logit: Tensor, own_pileup: Tensor) -> Tensor:
    """The log-odds of p + (1 − p) f, from those of p."""
    return torch.logaddexp(logit, own_pileup.log()) - (1 - own_pileup).log()


class _OnTarget(Penalty):
    """A loss on fresh batches of changed target events."""

    needs_target = calibrates = True
    hosts: Events

    def __init__(self, steps: float, config: TrainConfig, stream: int) -> None:
        super().__init__()
        self.steps, self.stream, self.config = steps, stream, config

    def begin_epoch(self, run: Run) -> None:
        self.target = event_domain(run.target, self)
        self.rng = np.random.default_rng([run.seed, run.epoch, self.stream, run.rank])
        if not hasattr(self, "hosts"):
            self.hosts = first_events(self.target.events(), run.domains.processes)
            self.prepare()

    def prepare(self) -> None:
        if self.config.balanced:
            raise PileupError(f"Method {self.config.method!r} learns probabilities. Leave out --balanced.")

    def forward(self, step: Step) -> Tensor:
        if self.rng.random() >= self.steps:
            return step.no_loss
        loss = self.loss(self.hosts[self.rng.integers(len(self.hosts), size=self.target.batch_events)])
        return step.no_loss if loss is None else loss

    def loss(self, hosts: Events) -> Tensor | None:
        raise NotImplementedError


class MaskedTarget(_OnTarget):
    def __init__(self, config: TrainConfig) -> None:
        super().__init__(config.masked_target.steps, config, stream=8)

    def loss(self, hosts: Events) -> Tensor | None:
        batch = labelled_batch(self.target.model, mask_tracks(hosts, self.rng))
        return supervised_loss(batch, self.target.model.network(batch), False) if len(batch.y) else None


class Overlay(_OnTarget):
    def __init__(self, config: TrainConfig, learned: Callable[[Output], Output] = lambda output: output) -> None:
        """The loss sees the network's output through `learned`."""
        super().__init__(config.overlay.steps, config, stream=7)
        self.settings, self.learned = config.overlay, learned

    def prepare(self) -> None:
        super().prepare()
        hosts, settings, layout = self.hosts, self.settings, self.config.target_layout or self.config.layout
        self.donors = read_zero_bias(settings.zero_bias, layout, hosts) if settings.zero_bias else find_zero_bias(hosts)
        level = hosts.pileup_level().mean()
        per_vertex = level / hosts.vertex_count().mean()
        self.added = np.multiply(settings.vertices, per_vertex) if settings.vertices else np.multiply(_ADDED, level)
        if not (level and self.donors.pileup_level().any()):
            log.warning("The target has no pileup tracks, so nothing is laid over its events.")
            self.steps = 0

    def loss(self, hosts: Events) -> Tensor | None:
        rng, settings, model = self.rng, self.settings, self.target.model
        donors = self.donors[rng.integers(len(self.donors), size=_DONORS_PER_HOST * len(hosts))]
        events = overlay(
            hosts, donors, rng.uniform(self.added[0], self.added[1], len(hosts)), rng, model.network.device
        )
        own_pileup = hosts_part(hosts, events)
        events = settled(events) if rng.random() < settings.settled else events
        batch = labelled_batch(model, events if settings.jets else events.replace_unchecked(generated=None))
        if not len(batch.y):
            return None
        output = model.network(batch)
        f = batch.at_outputs(batch.tensor(own_pileup).repeat_interleave(batch.offsets.diff()))
        learned = self.learned(output)
        host, regressed = as_host(learned.logit("class"), f), {k: as_host(x, f) for k, x in learned.regressed.items()}
        loss = supervised_loss(batch, Output(torch.stack([0 * host, host], dim=1), output.embedding, regressed), False)
        return loss + self._host_jets(batch, output, f) if batch.generator else loss

    def _host_jets(self, batch: Batch, output: Output, f: Tensor) -> Tensor:
        """The host stands for generator particles, so its own part of the pileup is added back."""
        target, generator = batch.generator, self.config.generator
        weight, answered = target.weight(batch, output), batch.at_outputs(target.rows)
        rest = 1 - weight.index_select(0, answered)
        factor = target.factor(batch, output).index_add(0, answered, f * rest.detach())
        weight = weight.index_add(0, answered, (f - self.settings.tolerated).clamp(min=0) * rest)
        # A real detector's neutrals are so doubtful that expected shares alone would shrink every jet differently.
        of_weight = self.settings.jets * generator.total(target.reference.sums(weight))
        return of_weight + generator.beside_truth * generator.total(target.reference.losses(factor))
