"""Weighted events set against a reference, jet by jet and event by event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from pileup.events import TRACKER_ETA, Array, Events, Particles
from pileup.physics.jets import JET_RADIUS, Jets, cluster, match, momentum_sum, weighted

MIN_PT = 30.0  # GeV, of reference jets and of pileup jets
_MIN_MASS = 1.0  # GeV, of reference jets

Table = dict[str, Array]


class Region(NamedTuple):
    """Ranges of |η|."""

    clustered: tuple[float, float]
    jets: tuple[float, float]
    summed: tuple[float, float]
    match_radius: float


# Forward jets are clustered from far enough inside the tracker that its edge does not cut them.
REGIONS = {
    "central": Region((0, TRACKER_ETA), (0, 2.1), (0, TRACKER_ETA), 0.1),
    "forward": Region((TRACKER_ETA - 2 * JET_RADIUS, 10), (TRACKER_ETA, 4.6), (TRACKER_ETA, 10), 0.2),
}


def _inside(particles: Particles, limits: tuple[float, float]) -> Array:
    return (np.abs(particles.eta) >= limits[0]) & (np.abs(particles.eta) < limits[1])


def _reconstruct(particles: Particles, region: Region) -> tuple[Jets, Array]:
    clustered = particles.select(_inside(particles, region.clustered))
    return cluster(clustered), momentum_sum(clustered.select(_inside(clustered, region.summed))).astype(np.complex64)


@dataclass(frozen=True)
class Residuals:
    """Both tables have the columns `group` (for the bootstrap) and `pileup`."""

    jets: Table  # per reference jet: pt, and pt_ratio and mass_ratio, which are NaN if nothing matches
    events: Table  # per event: pileup_jets, and the summed momentum and reference as px + i py

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        def join(tables: list[Table]) -> Table:
            return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

        return cls(join([part.jets for part in parts]), join([part.events for part in parts]))

    def plus_momentum(self, other: Self) -> Self:
        """These jets, with the momentum sums of both regions."""
        sums = {name: self.events[name] + other.events[name] for name in ("momentum", "reference")}
        return replace(self, events=self.events | sums)


class _Reference:
    def __init__(self, particles: Particles, region: Region, labels: Table) -> None:
        self.region = region
        self.all_jets, momentum = _reconstruct(particles, region)
        jets = self.all_jets
        self.jets = jets.select((jets.pt > MIN_PT) & _inside(jets, region.jets) & (jets.mass > _MIN_MASS))
        self.jet_columns = {name: column[self.jets.event_index] for name, column in labels.items()}
        self.jet_columns["pt"] = self.jets.pt.astype(np.float32)
        self.event_columns = labels | {"reference": momentum}

    def compare(self, jets: Jets, momentum: Array) -> Residuals:
        partner = match(self.jets, jets, self.region.match_radius)
        ratios = {
            f"{name}_ratio": (np.append(getattr(jets, name), np.nan)[partner] / getattr(self.jets, name)).astype("f4")
            for name in ("pt", "mass")
        }
        hard = jets.select((jets.pt > MIN_PT) & _inside(jets, self.region.jets))
        pileup_jets = hard.count(match(hard, self.all_jets, JET_RADIUS) < 0).astype(np.int16)
        events = self.event_columns | {"momentum": momentum, "pileup_jets": pileup_jets}
        return Residuals(self.jet_columns | ratios, events)


class References:
    """What some events look like without pileup: "pileup_free" needs truth, "generator" generator particles."""

    def __init__(self, events: Events, group: Array, regions: Sequence[str] = tuple(REGIONS)) -> None:
        self.events = events
        particles = {}
        if events.truth is not None:
            particles["pileup_free"] = weighted(events, events.truth.share)
        if events.generated is not None:
            particles["generator"] = weighted(events.generated, np.ones_like(events.generated.pt))
        labels = {"group": group, "pileup": events.pileup_level().astype(np.float32)}
        self._references = {
            region: {name: _Reference(clean, REGIONS[region], labels) for name, clean in particles.items()}
            for region in regions
        }

    def compare(self, weight: Array, region: str) -> dict[str, Residuals]:
        """The weighted events against each reference."""
        jets, momentum = _reconstruct(weighted(self.events, weight), REGIONS[region])
        return {name: reference.compare(jets, momentum) for name, reference in self._references[region].items()}
