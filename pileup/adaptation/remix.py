"""Pileup remixing: collisions are independent, so source events can be given the target's pileup."""

from dataclasses import replace

import numpy as np

from pileup.adaptation.event_domain import Redraw, event_domain
from pileup.adaptation.parts import Run
from pileup.errors import PileupError
from pileup.events import Array, Events, Truth, offsets_from


def remix(events: Events, levels: Array, rng: np.random.Generator) -> Events:
    """Thin each event's pileup, or add other events', until it is at the given level."""
    own = events.pileup_level()
    thinned = thin_pileup(events, _part_needed(levels, own), rng)
    return add_pileup(thinned, pileup_alone(events), np.maximum(levels - own, 0), rng)


def _part_needed(wanted: Array, available: Array) -> Array:
    return np.where(wanted < available, wanted / np.maximum(available, 1e-9), wanted > 0)


def pileup_alone(events: Events) -> Events:
    return events.select(events.require_truth("Remixing").share == 0)


def thin_pileup(events: Events, survival: Array, rng: np.random.Generator) -> Events:
    """Keep each OC deposit with its event's probability. A tower that loses its OC part keeps its LC part."""
    truth = events.require_truth("Remixing")
    stripped = rng.random(len(events.pt), np.float32) >= survival[events.event_index]
    share = np.where(stripped, np.float32(1), truth.share)
    pt = np.where(stripped, events.pt * truth.share, events.pt)
    return replace(events, pt=pt, truth=Truth(truth.is_lc | stripped, share)).select(~stripped | (truth.share > 0))


def add_pileup(events: Events, donors: Events, missing: Array, rng: np.random.Generator) -> Events:
    """Overlay donors, each turned by a random angle in φ, until each event has gained its `missing` level."""
    offered = donors.pileup_level()
    if missing.any() and not offered.any():
        raise PileupError("Remixing needs pileup to add, and the source events have no pileup tracks.")
    layers, owners = [events], [events.event_index]
    missing = missing.copy()
    while len(needy := np.flatnonzero(missing > 0)):
        chosen = rng.integers(len(donors), size=len(needy))
        layer = thin_pileup(donors[chosen], _part_needed(missing[needy], offered[chosen]), rng)
        turned = layer.phi + rng.uniform(0, 2 * np.pi, len(layer)).astype(np.float32)[layer.event_index]
        layers.append(replace(layer, phi=np.where(turned > np.pi, turned - np.float32(2 * np.pi), turned)))
        owners.append(needy[layer.event_index])
        missing[needy] -= offered[chosen]
    owner = np.concatenate(owners)
    offsets = offsets_from(np.bincount(owner, minlength=len(events)))
    mixed = Events.concatenate(layers).regroup(np.argsort(owner, kind="stable"), offsets)
    return replace(mixed, generated=events.generated, info=events.info)


class Remix(Redraw):
    """Gives each source event the pileup level of a random target event."""

    needs_target = True
    levels: Array | None = None

    def begin_epoch(self, run: Run) -> None:
        if self.levels is None:
            self.levels = np.concatenate([events.pileup_level() for events in event_domain(run.target, self).events()])
        super().begin_epoch(run)

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        assert self.levels is not None
        return remix(events, rng.choice(self.levels, len(events)), rng)
