"""Anti-kT jets and summed momenta of weighted, massless particles."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import awkward as ak
import fastjet
import numpy as np

from pileup.events import Array, Particles, ranges

JET_RADIUS = 0.4
MIN_JET_PT = 10.0  # GeV
_MIN_PARTICLE_PT = 1e-4  # GeV

# The banner would land among the results on standard output. The report cites FastJet instead.
fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)


@dataclass(frozen=True, eq=False, repr=False)
class Jets(Particles):
    mass: Array

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        return super()._map_particles(change) | {"mass": change(self.mass)}


def weighted(particles: Particles, weight: Array) -> Particles:
    """The particles with their momenta scaled, less those of which nothing is left."""
    pt = particles.pt * weight
    return Particles(particles.offsets, pt, particles.eta, particles.phi).select(pt > _MIN_PARTICLE_PT)


def momentum_sum(particles: Particles) -> Array:
    """Each event's summed transverse momentum as px + i py. Missing momentum is its negative."""
    pt, phi = particles.pt.astype(np.float64), particles.phi
    px, py = (np.bincount(particles.event_index, pt * part(phi), len(particles)) for part in (np.cos, np.sin))
    return px + 1j * py


def cluster(particles: Particles) -> Jets:
    """Each event's jets above MIN_JET_PT."""
    pt, eta, phi = (column.astype(np.float64) for column in (particles.pt, particles.eta, particles.phi))
    columns = {"px": pt * np.cos(phi), "py": pt * np.sin(phi), "pz": pt * np.sinh(eta), "E": pt * np.cosh(eta)}
    records = ak.contents.RecordArray([ak.contents.NumpyArray(column) for column in columns.values()], list(columns))
    momenta = ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(particles.offsets), records))
    definition = fastjet.JetDefinition(fastjet.antikt_algorithm, JET_RADIUS)
    found = fastjet.ClusterSequence(momenta, definition).inclusive_jets(MIN_JET_PT).layout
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
