"""Where jets and momentum sums are measured, and the jets that weighted particles give there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pileup.detector import Detector
from pileup.events import Array, Particles
from pileup.physics.acceptance import Range, calorimeter_eta, inside
from pileup.physics.areas import bands, subtracted_jets
from pileup.physics.grooming import soft_drop_mass
from pileup.physics.jets import JET_RADIUS, Clustering, Jets, event_sums, match, momentum_sum

MIN_PT = 30.0  # GeV, of reference jets and of pileup jets
WIDE_RADIUS, MIN_WIDE_PT = 0.8, 150.0


class Region(NamedTuple):
    edges: tuple[float, ...]  # of |η|: the limits of the clustered particles, and the tracker's if it lies between
    jets: Range
    match_radius: float
    zones: int  # equal ranges of |η| with a calibration each
    shapes: tuple[str, ...] = ()  # what else is measured of each jet
    summed: Range | None = None
    radius: float = JET_RADIUS
    min_pt: float = MIN_PT  # of reference jets; jets of a third of it are found

    def zone(self, jets: Jets) -> Array:
        return np.digitize(np.abs(jets.eta), np.linspace(*self.jets, self.zones + 1)[1:-1]).astype(np.int8)

    def momentum(self, particles: Particles) -> Array:
        """Each event's summed transverse momentum in this region, as px + i py."""
        return momentum_sum(particles.select(inside(particles, self.summed or (0, 0)))).astype(np.complex64)

    def find_jets(self, particles: Particles, subtract_areas: bool = False, near: Sequence[Jets] = ()) -> Jets:
        """The jets of weighted particles, with their `shapes` as columns. `near` limits the search to partners."""
        outer = np.inf if len(self.edges) > 2 else self.edges[-1]
        chosen = inside(particles, (self.edges[0], outer))
        if near:
            chosen &= np.any([each.counts for each in near], axis=0)[particles.event_index]
        particles = particles.select(chosen)
        if subtract_areas:
            jets, members = subtracted_jets(particles, bands(self.edges), self.radius, self.min_pt / 3)
        else:
            clustering = Clustering(particles, self.radius, self.min_pt / 3)
            jets, members = clustering.jets, clustering.constituents if self.shapes else particles
        if near:
            partners = np.any([match(jets, each, self.match_radius) >= 0 for each in near], axis=0)
            jets, members = jets.select(partners), members[partners]
        return replace(jets, columns={name: _SHAPES[name](members) for name in self.shapes})


_SHAPES = {
    "constituents": lambda members: event_sums(members, members.columns["weight"]),
    "soft_drop_mass": soft_drop_mass,
}


def regions(detector: Detector) -> dict[str, Region]:
    tracker, calorimeter = detector.tracker_eta, calorimeter_eta(detector)
    return {
        "central": Region((0, tracker), (0, tracker - JET_RADIUS), 0.1, 3, ("constituents",), (0, tracker)),
        # Clustered from far enough inside the tracker that its edge cuts no jet.
        "forward": Region(
            (max(tracker - 2 * JET_RADIUS, 0), tracker, calorimeter),
            (tracker, calorimeter - JET_RADIUS),
            0.2,
            2,
            summed=(tracker, np.inf),
        ),
        "wide": Region(
            (0, tracker), (0, tracker - WIDE_RADIUS), 0.2, 1, tuple(_SHAPES), None, WIDE_RADIUS, MIN_WIDE_PT
        ),
    }
