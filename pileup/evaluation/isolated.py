"""Isolated leptons and photons. An analysis picks them before it looks at jets, so no row may differ on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pileup.events import Array, Events, Kind, Particles, Vertex
from pileup.physics.jets import close_pairs, event_sums, four_momenta, invariant_mass, least_of_each, weighted

MIN_PT = 20.0  # GeV
CONE = 0.4
MAX_RELATIVE_ISOLATION = 0.15
SURVEYED_EVENTS = 100
PROBES = {"dilepton": 0.01, "photon": 0.05}  # with the least share of events, well above what tt̄ gives by chance
_UNDERLYING_PT = 4.0  # GeV; what the rest of the leading collision may put in any cone
_MATCH_RADIUS = 0.2  # forward towers are this coarse
_Z_WINDOW = 70, 110  # GeV
_MIN_PHOTON_PROBE = 50.0  # GeV; softer isolated photons are often pileup or jets
_MIN_SHARE = 0.1  # of events; in samples of jets about one in a hundred has a jet that is all photon
_TYPES = {Kind.ELECTRON: 11, Kind.MUON: 13, Kind.PHOTON: 22}


@dataclass(frozen=True)
class Isolated:
    events: Events
    mask: Array
    generated_mask: Array  # the same objects among the generator particles

    @staticmethod
    def find(events: Events, wanted: bool = True) -> Isolated:
        """Hard electrons, muons and photons that are isolated without pileup, as far as that is known."""
        generated = () if events.generated is None else events.generated.pt
        found = Isolated(events, np.zeros(len(events.pt), bool), np.zeros(len(generated), bool))
        if events.kind is None or not wanted:
            return found
        hard = (events.pt > MIN_PT) & np.isin(events.kind, list(_TYPES)) & (events.vertex != Vertex.OC)
        candidates = events.select(hard)
        if events.generated is not None:
            passed = _mark_generated(events, candidates, events.generated, found.generated_mask)
        elif events.truth is not None:
            clean = weighted(events, events.truth.share)
            passed = _partners(candidates, clean.select(_stands_alone(clean))) >= 0
        else:
            passed = _pass_isolation(candidates, events)
        found.mask[hard] = passed
        return found

    @cached_property
    def objects(self) -> Events:
        return self.events.select(self.mask)

    def probes(self) -> Array:
        """For each event, what the hadrons recoil against, as an index of PROBES or -1: a Z, or photons alone."""
        objects = self.objects
        kind = np.zeros(0) if objects.kind is None else objects.kind
        photon = kind == Kind.PHOTON
        leptons = objects.select(~photon)
        mass = invariant_mass(*(event_sums(leptons, row) for row in four_momenta(leptons)))
        is_pair = (leptons.counts == 2) & (event_sums(leptons, leptons.charge * kind[~photon]) == 0)
        is_z = is_pair & (objects.counts == 2) & (mass > _Z_WINDOW[0]) & (mass < _Z_WINDOW[1])
        is_photon = (leptons.counts == 0) & (objects.count(objects.pt > _MIN_PHOTON_PROBE) > 0)
        return np.select([is_z, is_photon], [0, 1], -1).astype(np.int8)


def worth_setting_aside(events: Events) -> bool:
    """Whether the process makes such objects, by its first events. Without jets to compare, there is no harm in it."""
    if events.truth is None and events.generated is None:
        return True
    counts = Isolated.find(events[:SURVEYED_EVENTS]).objects.counts
    return bool(np.count_nonzero(counts) > _MIN_SHARE * len(counts))


def _stands_alone(clean: Particles) -> Array:
    """Which particles of an event without pileup are hard, and have little else around them."""
    alone = clean.pt > MIN_PT / 2
    own, other, _ = close_pairs(clean.select(alone), clean, CONE)
    around = np.bincount(own, clean.pt[other], np.count_nonzero(alone)) - clean.pt[alone]
    alone[alone] = around < MAX_RELATIVE_ISOLATION * clean.pt[alone] + _UNDERLYING_PT
    return alone


def _partners(particles: Particles, others: Particles) -> Array:
    """The row of the nearest of `others` with a like direction and pT, or -1."""
    own, other, distance = close_pairs(particles, others, _MATCH_RADIUS)
    alike = np.abs(np.log2(particles.pt[own] / others.pt[other])) < 1
    return least_of_each(len(particles.pt), own[alike], other[alike], distance[alike])


def _mark_generated(events: Events, candidates: Events, generated: Particles, mask: Array) -> Array:
    """Which candidates are isolated generator particles. Mark those in `mask`, and any that the detector missed."""
    alone = _stands_alone(generated)
    if "pdg_id" in generated.columns:
        alone &= np.isin(np.abs(generated.columns["pdg_id"]), list(_TYPES.values()))
    objects, rows = generated.select(alone), np.flatnonzero(alone)
    partner = _partners(candidates, objects)
    mask[rows[partner[partner >= 0]]] = True
    mask[rows[(objects.pt > MIN_PT) & (_partners(objects, events.select(events.pt > MIN_PT / 2)) < 0)]] = True
    return partner >= 0


def _pass_isolation(candidates: Events, events: Events) -> Array:
    """By LC tracks, and for photons also by neutrals less half the OC tracks (Δβ)."""
    own, other, distance = close_pairs(candidates, events, CONE)
    own, other = own[distance > 0], other[distance > 0]
    tracks, pileup, neutrals = (
        np.bincount(own, events.pt[other] * (events.vertex[other] == vertex), len(candidates.pt))
        for vertex in (Vertex.LC, Vertex.OC, Vertex.NEUTRAL)
    )
    around = tracks + candidates.neutral * np.maximum(neutrals - pileup / 2, 0)
    return (around < MAX_RELATIVE_ISOLATION * candidates.pt) & candidates.central
