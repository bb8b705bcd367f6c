"""Jets less ρ·A, the pileup that their area is expected to hold (Cacciari and Salam, 2008)."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pileup.events import Array, Particles
from pileup.physics.acceptance import inside
from pileup.physics.jets import Clustering, Jets, event_sums

_CELLS = 2, 2, 12  # in each band of |η|: by side, ring and φ
_GHOSTS_PER_RADIUS = 2.5
_GHOST_PT = 1e-20  # GeV


def bands(edges: Sequence[float]) -> Array:
    """`edges` with further ones between them, so that no band of |η| is wider than 1."""
    return np.unique(np.concatenate([np.linspace(a, b, int(np.ceil(b - a)) + 1) for a, b in pairwise(edges)]))


def densities(particles: Particles, edges: Array) -> Array:
    """ρ by event and band of |η|: the median over cells of the pT per area."""
    particles = particles.select(inside(particles, (edges[0], edges[-1])))
    band, across = np.divmod(np.interp(np.abs(particles.eta), edges, np.arange(len(edges))), 1)
    around = particles.phi / (2 * np.pi) % 1
    cell = particles.event_index, band, particles.eta > 0, across * _CELLS[1], around * _CELLS[2]
    shape = len(particles), len(edges) - 1, *_CELLS
    index = np.ravel_multi_index([part.astype(np.int64) for part in cell], shape, mode="clip")
    sums = np.bincount(index, particles.pt, int(np.prod(shape))).reshape(*shape[:2], np.prod(_CELLS))
    return np.median(sums, axis=2) / (4 * np.pi * np.diff(edges) / np.prod(_CELLS))


def _ghosts(edges: Array, spacing: float) -> tuple[Array, Array, float]:
    """η and φ of an even grid over the bands, and the area of each point."""
    rings, columns = (max(round(length / spacing), 1) for length in (edges[-1] - edges[0], 2 * np.pi))
    abs_eta = edges[0] + (np.arange(rings) + 0.5) / rings * (edges[-1] - edges[0])
    eta, phi = np.meshgrid(np.r_[abs_eta, -abs_eta], (np.arange(columns) + 0.5) / columns * 2 * np.pi - np.pi)
    return eta.ravel(), phi.ravel(), 4 * np.pi * (edges[-1] - edges[0]) / eta.size


def subtracted_jets(particles: Particles, edges: Array, radius: float, min_pt: float) -> tuple[Jets, Particles]:
    """The jets that stay above `min_pt` after subtraction, and their constituents. As in CMS, it scales a jet.

    Ghosts are clustered along to measure the active areas. Each stands for the pileup of its own place.
    """
    eta, phi, area = _ghosts(edges, radius / _GHOSTS_PER_RADIUS)
    filled = particles.counts > 0
    pileup = area * densities(particles, edges)[filled][:, np.digitize(np.abs(eta), edges) - 1].ravel()
    places = np.repeat(particles.offsets[1:][filled], len(eta))

    def joined(real: Array, ghostly: Array) -> Array:
        return np.insert(real.astype(np.float64), places, np.resize(ghostly, len(places)))

    columns = {name: joined(values, np.zeros(1)) for name, values in particles.columns.items()}
    haunted = Particles(
        particles.offsets + len(eta) * np.r_[0, np.cumsum(filled)],
        joined(particles.pt, _GHOST_PT * np.random.default_rng(0).uniform(1, 2, len(eta))),
        joined(particles.eta, eta),
        joined(particles.phi, phi),
        columns=columns | {"pileup": joined(0 * particles.pt, pileup)},
    )
    clustering = Clustering(haunted, radius, min_pt)
    jets, members = clustering.jets, clustering.constituents
    left = 1 - event_sums(members, members.columns["pileup"]) / jets.pt
    jets = replace(jets, pt=left * jets.pt, mass=left * jets.mass)
    return jets.select(jets.pt > min_pt), members.select(members.pt > 2 * _GHOST_PT)[jets.pt > min_pt]
