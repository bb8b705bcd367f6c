"""Anti-kT jets and summed momenta of weighted, massless particles."""

from dataclasses import dataclass
from functools import cached_property

import awkward as ak
import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Particles, ranges

JET_RADIUS = 0.4
MIN_JET_PT = 10.0  # GeV
_MIN_PARTICLE_PT = 1e-4  # GeV
_COMPONENTS = "px", "py", "pz", "E"


@dataclass(frozen=True, eq=False, repr=False)
class Jets(Particles):
    mass: Array


def weighted(particles: Particles, weight: Array, factor: Array | None = None) -> Particles:
    """The particles of which something is left, scaled by `factor` or else `weight`. `weight` becomes a column."""
    pt = particles.pt * (weight if factor is None else factor)
    scaled = Particles(particles.offsets, pt, particles.eta, particles.phi, columns={"weight": weight})
    return scaled.select(pt > _MIN_PARTICLE_PT)


def four_momenta(particles: Particles) -> Array:
    """The rows px, py, pz and E."""
    pt, eta, phi = (column.astype(np.float64) for column in (particles.pt, particles.eta, particles.phi))
    return pt * np.array([np.cos(phi), np.sin(phi), np.sinh(eta), np.cosh(eta)])


def invariant_mass(px: Array, py: Array, pz: Array, energy: Array) -> Array:
    return np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0))


def event_sums(particles: Particles, values: Array) -> Array:
    return np.bincount(particles.event_index, values, len(particles))


def momentum_sum(particles: Particles) -> Array:
    """Each event's summed transverse momentum as px + i py. Missing momentum is its negative."""
    px, py = (event_sums(particles, particles.pt.astype(np.float64) * part(particles.phi)) for part in (np.cos, np.sin))
    return px + 1j * py


class Clustering:
    """Each event's anti-kT jets above `min_pt`, in no particular order."""

    def __init__(self, particles: Particles, radius: float = JET_RADIUS, min_pt: float = MIN_JET_PT) -> None:
        import fastjet  # slow to import, and weights alone do without it

        fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)  # it would land among the printed results
        self._particles, self._min_pt = particles, min_pt
        records = ak.contents.RecordArray([ak.contents.NumpyArray(row) for row in four_momenta(particles)], _COMPONENTS)
        momenta = ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(particles.offsets), records))
        self._sequence = fastjet.ClusterSequence(momenta, fastjet.JetDefinition(fastjet.antikt_algorithm, radius))
        found = self._sequence.inclusive_jets(min_pt).layout
        px, py, pz, energy = (np.asarray(found.content[name].data) for name in _COMPONENTS)
        pt, mass = np.hypot(px, py), invariant_mass(px, py, pz, energy)
        self.jets = Jets(np.asarray(found.offsets.data, np.int64), pt, np.arcsinh(pz / pt), np.arctan2(py, px), mass)

    @cached_property
    def constituents(self) -> Particles:
        """The particles of each jet, as if each jet were an event."""
        found = self._sequence.constituent_index(self._min_pt).layout.content
        offsets = np.asarray(found.offsets.data, np.int64)
        first = np.repeat(self._particles.offsets[self.jets.event_index], np.diff(offsets))
        return self._particles.regroup(first + np.asarray(found.content.data)[: offsets[-1]], offsets)


def cluster(particles: Particles, radius: float = JET_RADIUS, min_pt: float = MIN_JET_PT) -> Jets:
    return Clustering(particles, radius, min_pt).jets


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


def close_pairs(centres: Particles, others: Particles, radius: float) -> tuple[Array, Array, Array]:
    """The two rows and the ΔR of every pair within `radius`. It tries all pairs, so one side should be short."""
    counts = others.counts[centres.event_index]
    own = np.repeat(np.arange(len(counts)), counts)
    other = ranges(others.offsets[centres.event_index], counts)
    d_phi = (centres.phi[own] - others.phi[other] + np.pi) % (2 * np.pi) - np.pi
    distance = np.hypot(centres.eta[own] - others.eta[other], d_phi)
    close = distance < radius
    return own[close], other[close], distance[close]


def least_of_each(size: int, own: Array, other: Array, cost: Array) -> Array:
    """For each of `size` rows, the partner in its pair of least cost, or -1."""
    order = np.argsort(cost, kind="stable")
    matched, first = np.unique(own[order], return_index=True)
    result = np.full(size, -1)
    result[matched] = other[order[first]]
    return result


def match(jets: Particles, candidates: Particles, radius: float) -> Array:
    """The row of the nearest candidate within `radius` of each jet, or -1."""
    return least_of_each(len(jets.pt), *close_pairs(jets, candidates, radius))
