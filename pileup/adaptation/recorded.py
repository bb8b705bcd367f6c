"""Learning from recorded events by overlay: which particles were added is known, with no simulation.

If f is the host's part of all the pileup, a particle that is LC with probability p is the host's with probability
p + (1 − p) f. The usual losses on that train p.
"""

import numpy as np
import torch
from pydantic import Field, PositiveFloat
from torch import Tensor

from pileup.adaptation.augment.overlay import overlay, quiet_events, settled
from pileup.adaptation.augment.remix import MIN_DONORS
from pileup.errors import PileupError
from pileup.events import Events
from pileup.nn.network import Output
from pileup.training.domain import event_domain, labelled_batch
from pileup.training.generator import GeneratorSettings
from pileup.training.objectives import supervised_loss
from pileup.training.parts import MethodSettings, Penalty, Run, Step

_MOST_PARTICLES = 20_000_000  # of the target are kept
_DONORS_PER_BATCH = 64


class OverlaySettings(MethodSettings):
    steps: float = Field(0.5, gt=0, le=1)  # the part of the steps that also get overlaid events
    vertices: tuple[PositiveFloat, PositiveFloat] = (5, 100)  # how many are added, at least and at most
    jets: float = Field(3.0, ge=0)  # how much it counts that the weights, too, give the host's jets and MET
    tolerated: float = Field(0.1, ge=0, le=1)  # the part of the pileup neutrals that those may hold
    settled: float = Field(0.5, ge=0, le=1)  # the part of them in which no track stays unassociated


def as_host(logit: Tensor, own_pileup: Tensor) -> Tensor:
    """The log-odds of p + (1 − p) f, from those of p."""
    return torch.logaddexp(logit, own_pileup.log()) - (1 - own_pileup).log()


class Overlay(Penalty):
    needs_target = True
    hosts: Events | None = None

    def __init__(self, settings: OverlaySettings, generator: GeneratorSettings, balanced: bool) -> None:
        super().__init__()
        if balanced:
            raise PileupError("Method 'overlay' learns probabilities, which --balanced would change. Leave that out.")
        self.settings, self.generator = settings, generator

    def begin_epoch(self, run: Run) -> None:
        self.target, self.rng = event_domain(run.target, self), np.random.default_rng([run.seed, run.epoch, 7])
        if self.hosts is not None:
            return
        parts: list[Events] = []
        for part in self.target.events():
            if sum(len(each.pt) for each in parts) < _MOST_PARTICLES:
                parts.append(part.without_truth())
        self.hosts = hosts = Events.concatenate(parts)
        self.donors, self.level_per_vertex = (
            quiet_events(hosts),
            hosts.pileup_level().sum() / hosts.vertex_count().sum(),
        )
        if len(self.donors) < MIN_DONORS:
            raise PileupError(
                f"Method 'overlay' needs {MIN_DONORS} quiet events to add as pileup, and the target has "
                f"{len(self.donors)}. Add zero-bias events of the same period to it."
            )

    def forward(self, step: Step) -> Tensor:
        if self.rng.random() >= self.settings.steps:
            return step.no_loss
        events, own_pileup = self._draw()
        batch = labelled_batch(self.target.model, events)
        if not len(batch.y):
            return step.no_loss
        output, by_event = step.run.network(batch), batch.tensor(own_pileup.astype(np.float32))
        f = batch.at_outputs(by_event.repeat_interleave(batch.offsets.diff()))
        host = as_host(output.logit("class"), f)
        regressed = {name: as_host(logit, f) for name, logit in output.regressed.items()}
        loss = supervised_loss(batch, Output(torch.stack([0 * host, host], dim=1), output.embedding, regressed), False)
        if (target := batch.generator) is None:
            return loss
        weight, answered = target.weight(batch, output), batch.at_outputs(target.rows)
        rest = 1 - weight.index_select(0, answered)
        factor = target.factor(batch, output).index_add(0, answered, f * rest.detach())
        weight = weight.index_add(0, answered, (f - self.settings.tolerated).clamp(min=0) * rest)
        # A real detector's neutrals are so doubtful that expected shares alone would shrink every jet differently.
        of_weight = self.settings.jets * self.generator.total(target.reference.sums(weight))
        return loss + of_weight + self.generator.beside_truth * self.generator.total(target.reference.losses(factor))

    def _draw(self) -> tuple[Events, np.ndarray]:
        """Overlaid events, and each host's part of their pileup."""
        assert self.hosts is not None
        rng, size = self.rng, self.target.batch_events
        hosts = self.hosts[rng.integers(len(self.hosts), size=size)]
        donors = self.donors[rng.integers(len(self.donors), size=_DONORS_PER_BATCH)]
        events = overlay(hosts, donors, rng.uniform(*self.settings.vertices, size) * self.level_per_vertex, rng)
        own_pileup = np.clip(hosts.pileup_level() / np.maximum(events.pileup_level(), 1e-3), 1e-4, 0.99)
        return settled(events) if rng.random() < self.settings.settled else events, own_pileup
