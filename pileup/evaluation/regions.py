"""Where jets and momentum sums are measured, and the jets that weighted particles give there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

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
    clustered: Range
    density_edges: tuple[float, ...]  # of |η|; ρ is never measured across one
    jets: Range
    match_radius: float = 0.2
    zones: int = 1  # equal ranges of |η| with a calibration each
    shapes: tuple[str, ...] = ()  # what else is measured of each jet
    summed: Range = (0, 0)
    radius: float = JET_RADIUS
    min_pt: float = MIN_PT  # of reference jets; jets of a third of it are found

    def zone(self, jets: Jets) -> Array:
        return np.digitize(np.abs(jets.eta), np.linspace(*self.jets, self.zones + 1)[1:-1]).astype(np.int8)

    def momentum(self, particles: Particles) -> Array:
        """Each event's summed transverse momentum in this region, as px + i py."""
        return momentum_sum(particles.select(inside(particles, self.summed))).astype(np.complex64)

    def find_jets(self, particles: Particles, subtract_areas: bool = False, near: Sequence[Jets] = ()) -> Jets:
        """The jets of weighted particles, with their `shapes` as columns. `near` limits the search to partners."""
        chosen = inside(particles, self.clustered)
        if near:
            chosen &= np.any([each.counts for each in near], axis=0)[particles.event_index]
        particles = particles.select(chosen)
        if subtract_areas:
            jets, members = subtracted_jets(particles, bands(self.density_edges), self.radius, self.min_pt / 3)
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
    in_tracker: dict[str, Any] = {"clustered": (0, tracker), "density_edges": (0, tracker)}
    inner = max(tracker - 2 * JET_RADIUS, 0)  # far enough inside the tracker that no forward jet is cut
    return {
        "central": Region(
            **in_tracker,
            jets=(0, tracker - JET_RADIUS),
            match_radius=0.1,
            zones=3,
            shapes=("constituents",),
            summed=(0, tracker),
        ),
        "forward": Region(
            clustered=(inner, np.inf),
            density_edges=(inner, tracker, calorimeter),
            jets=(tracker, calorimeter - JET_RADIUS),
            zones=2,
            summed=(tracker, np.inf),
        ),
        "wide": Region(
            **in_tracker, jets=(0, tracker - WIDE_RADIUS), shapes=tuple(_SHAPES), radius=WIDE_RADIUS, min_pt=MIN_WIDE_PT
        ),
    }
