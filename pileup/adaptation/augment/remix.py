"""Pileup remixing: collisions are independent, so source events can be given the target's pileup."""

import numpy as np
from scipy.special import expit

from pileup.adaptation.augment.zero_bias import MIN_DONORS
from pileup.errors import PileupError
from pileup.events import Array, Events, Kind, Truth, Vertex, offsets_from
from pileup.model.calibration import Census
from pileup.model.model import Model
from pileup.physics.puppi import Puppi
from pileup.training.domain import Redraw, event_domain
from pileup.training.parts import Run

_BORROWING_FROM = 0.2  # of the epochs


def remix(events: Events, levels: Array, rng: np.random.Generator) -> Events:
    """Thin each event's pileup, or add other events', until it is at the given level."""
    own = events.pileup_level()
    thinned = thin_pileup(events, _part_needed(levels, own), rng)
    return add_pileup(thinned, pileup_alone(events), np.maximum(levels - own, 0), rng)


def replace_pileup(events: Events, donors: Events, levels: Array, rng: np.random.Generator) -> Events:
    """Each event's leading collision, under the pileup of random donors."""
    return add_pileup(thin_pileup(events, np.zeros(len(events)), rng), pileup_alone(donors), levels, rng)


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


def _part_needed(wanted: Array, available: Array) -> Array:
    return np.where(wanted < available, wanted / np.maximum(available, 1e-9), wanted > 0)


def pileup_alone(events: Events) -> Events:
    return events.select(events.require_truth("Remixing").share == 0)


def thin_pileup(events: Events, survival: Array, rng: np.random.Generator) -> Events:
    """Keep each OC deposit with its event's probability.

    A tower that loses its OC part keeps its LC part, unless the detector would not have seen so little.
    """
    truth = events.require_truth("Remixing")
    stripped = rng.random(len(events.pt), np.float32) >= survival[events.event_index]
    share = np.where(stripped, np.float32(1), truth.share)
    pt = np.where(stripped, events.pt * truth.share, events.pt)
    seen = truth.share > 0
    if (seen & (truth.share < 1)).any():
        seen &= pt >= _thresholds(events)
    return events.replace_unchecked(pt=pt, truth=Truth(truth.is_lc | stripped, share)).select(~stripped | seen)


def _thresholds(events: Events) -> Array:
    """For each particle, the least pT of any of its type at about its |η|."""
    cells = np.minimum(2 * np.abs(events.eta), 15).astype(int) * len(Kind) + events.column("kind")
    least = np.full(16 * len(Kind), np.inf, np.float32)
    np.minimum.at(least, cells, events.pt)
    return least[cells]


def add_pileup(events: Events, donors: Events, missing: Array, rng: np.random.Generator) -> Events:
    """Overlay donors, each turned by a random angle in φ, until each event has gained its `missing` level."""
    donors = donors.replace_unchecked(detector=events.detector)
    offered = donors.pileup_level()
    if missing.any() and not offered.any():
        raise PileupError("Remixing needs pileup to add, and the source events have no pileup tracks.")
    layers, owners = [events], [events.event_index]
    missing = missing.copy()
    while len(needy := np.flatnonzero(missing > 0)):
        chosen = rng.integers(len(donors), size=len(needy))
        layer = thin_pileup(donors[chosen], _part_needed(missing[needy], offered[chosen]), rng)
        turned = layer.phi + rng.uniform(0, 2 * np.pi, len(layer)).astype(np.float32)[layer.event_index]
        layers.append(layer.replace_unchecked(phi=np.where(turned > np.pi, turned - np.float32(2 * np.pi), turned)))
        owners.append(needy[layer.event_index])
        missing[needy] -= offered[chosen]
    owner = np.concatenate(owners)
    offsets = offsets_from(np.bincount(owner, minlength=len(events)))
    mixed = Events.concatenate(layers).regroup(np.argsort(owner, kind="stable"), offsets)
    return mixed.replace_unchecked(generated=events.generated, info=events.info)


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
        return remix(events, levels, rng) if self.donors is None else replace_pileup(events, self.donors, levels, rng)
