"""Pileup remixing: collisions are independent, so source events can be given the target's pileup."""

import numpy as np
import torch
from scipy.special import expit

from pileup.adaptation.augment.mixing import CPU, mix, part_needed
from pileup.adaptation.augment.zero_bias import MIN_DONORS
from pileup.events import Array, Events, Truth, Vertex
from pileup.model.calibration import Census
from pileup.model.model import Model
from pileup.physics.puppi import Puppi
from pileup.training.domain import Redraw, event_domain
from pileup.training.parts import Run

_BORROWING_FROM = 0.2  # of the epochs


def remix(events: Events, levels: Array, rng: np.random.Generator, device: torch.device = CPU) -> Events:
    """Thin each event's pileup, or add other events', until it is at the given level."""
    own = events.pileup_level()
    return mix(events, part_needed(levels, own), events, np.maximum(levels - own, 0), rng, device)


def guess_truth(model: Model, events: Events, census: Census, rng: np.random.Generator) -> Events:
    """The events divided into LC and OC at random, by the model's shares calibrated to the census."""
    rows, _, logits = log_odds = model.log_odds(events)
    is_lc = events.vertex == Vertex.LC
    is_lc[rows] = rng.random(len(rows)) < expit(logits + model.calibration.matched_to(census, events, log_odds).weight)
    return events.replace_unchecked(truth=Truth(is_lc, is_lc.astype(np.float32)))


def guess_classes(events: Events) -> Events:
    """Events without truth get PUPPI's verdicts, which will do for redrawing them but not as labels."""
    if events.truth is not None:
        return events
    is_lc = Puppi()(events).weight > 0
    return events.replace_unchecked(truth=Truth(is_lc, is_lc.astype(np.float32)))


class Remix(Redraw):
    """Gives each source event the pileup level of a random target event.

    Thinning pileup particle by particle takes its collisions apart. So where the target has far less, the network first
    learns from thinned events, and then from the pileup that it finds in the target, found afresh in every epoch.
    """

    needs_target = goes_first = True
    levels: Array | None = None
    donors: Events | None = None

    def begin_epoch(self, run: Run) -> None:
        target = event_domain(run.target, self)
        if self.levels is None:
            self.levels = np.concatenate([events.pileup_level() for events in target.events()])
            source, self.sample = event_domain(run.domains.source, self).sample(), target.sample().without_truth()
            self.census = Census.of(source).carried_to(self.sample)
            self.borrows = len(self.sample) >= MIN_DONORS and 1 < self.levels.mean() < source.pileup_level().mean() / 2
        if self.borrows and run.progress >= _BORROWING_FROM:
            self.donors = guess_truth(
                target.model, self.sample, self.census, np.random.default_rng([run.seed, run.epoch])
            )
        super().begin_epoch(run)

    def draw(self, run: Run) -> int:
        return super().draw(run) if self.donors is None else run.epochs + run.epoch

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        assert self.levels is not None
        levels = rng.choice(self.levels, len(events))
        events = guess_classes(events)
        if self.donors is None:
            return remix(events, levels, rng, self.device)
        return mix(events, np.zeros(len(events)), self.donors, levels, rng, self.device)
