"""Anti-kT jets and summed momenta of weighted, massless particles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import awkward as ak
import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Particles, ranges

JET_RADIUS = 0.4
MIN_JET_PT = 10.0  # GeV
_MIN_PARTICLE_PT = 1e-4  # GeV


@dataclass(frozen=True, eq=False, repr=False)
class Jets(Particles):
    mass: Array

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        return super()._map_particles(change) | {"mass": change(self.mass)}


@dataclass(frozen=True)
class JetFinder:
    """Jets and missing momentum as an analysis takes them."""

    radius: float = JET_RADIUS
    min_pt: float = MIN_JET_PT

    def __post_init__(self) -> None:
        if not 0 < self.radius <= np.pi:
            raise PileupError(f"The jet radius is {self.radius}. Give one above 0 and up to π, such as 0.4 or 0.8.")
        if not 0 <= self.min_pt < np.inf:
            raise PileupError(f"The jets' least pT is {self.min_pt}. Give 0 or more, in GeV.")

    def __str__(self) -> str:
        return f"anti-kT jets with R = {self.radius:g} above {self.min_pt:g} GeV"

    def __call__(self, particles: Particles) -> tuple[Jets, Array]:
        """Each event's jets, hardest first, and its missing momentum as px + i py."""
        jets = cluster(particles, self.radius, self.min_pt)
        return jets.regroup(np.lexsort((-jets.pt, jets.event_index)), jets.offsets), 0 - momentum_sum(particles)


def weighted(particles: Particles, weight: Array) -> Particles:
    """The particles with their momenta scaled, less those of which nothing is left."""
    pt = particles.pt * weight
    return Particles(particles.offsets, pt, particles.eta, particles.phi).select(pt > _MIN_PARTICLE_PT)


def momentum_sum(particles: Particles) -> Array:
    """Each event's summed transverse momentum as px + i py. Missing momentum is its negative."""
    pt, phi = particles.pt.astype(np.float64), particles.phi
    px, py = (np.bincount(particles.event_index, pt * part(phi), len(particles)) for part in (np.cos, np.sin))
    return px + 1j * py


def cluster(particles: Particles, radius: float = JET_RADIUS, min_pt: float = MIN_JET_PT) -> Jets:
    """Each event's jets above `min_pt`, in no particular order."""
    import fastjet  # slow to import, and weights alone do without it

    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)  # it would land among the results on standard output
    pt, eta, phi = (column.astype(np.float64) for column in (particles.pt, particles.eta, particles.phi))
    columns = {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pt * np.sinh(eta), "E": pt * np.cosh(eta)}
    records = ak.contents.RecordArray([ak.contents.NumpyArray(column) for column in columns.values()], list(columns))
    momenta = ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(particles.offsets), records))
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    found = fastjet.ClusterSequence(momenta, definition).inclusive_jets(min_pt).layout
    px, py, pz, energy = (np.asarray(found.content[name].data) for name in columns)
    pt = np.hypot(px, py)
    mass = np.sqrt(np.maximum(energy**2 - pt**2 - pz**2, 0))
    return Jets(np.asarray(found.offsets.data, np.int64), pt, np.arcsinh(pz / pt), np.arctan2(py, px), mass)


def match(jets: Jets, candidates: Jets, radius: float) -> Array:
    """The row of the nearest candidate within `radius` of each jet, or -1."""
    counts = candidates.counts[jets.event_index]
    own = np.repeat(np.arange(len(counts)), counts)
    other = ranges(candidates.offsets[jets.event_index], counts)
    d_phi = (jets.phi[own] - candidates.phi[other] + np.pi) % (2 * np.pi) - np.pi
    distance = np.hypot(jets.eta[own] - candidates.eta[other], d_phi)
    close = np.flatnonzero(distance < radius)
    close = close[np.argsort(distance[close], kind="stable")]
    matched, nearest = np.unique(own[close], return_index=True)
    result = np.full(len(counts), -1)
    result[matched] = other[close[nearest]]
    return result
