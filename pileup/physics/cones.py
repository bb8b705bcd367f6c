"""PUPPI's cone sum, Σ pT²/ΔR² over nearby particles."""

import numpy as np
from numba import njit

from pileup.events import Array, Particles
from pileup.execution.compiled import kernel
from pileup.graphs.grid import TWO_PI, Grid, make_grid

INNER_RADIUS = 0.01
_ROW_HEIGHT = 0.15


def cone_sums(
    particles: Particles, centres: Array, members: Array, inner: float = INNER_RADIUS, outer: float = 0.4
) -> Array:
    """For each particle, the sum over the `members` in its cone; 0 for those that are not `centres`. Both are masks."""
    columns = particles.offsets, particles.pt, particles.eta, particles.phi
    return _cone_sums(*columns, centres, members, float(inner), float(outer))


@kernel()
def _cone_sums(
    offsets: Array, pt: Array, eta: Array, phi: Array, centres: Array, members: Array, inner: float, outer: float
) -> Array:
    sums = np.zeros(len(pt), np.float32)
    for event in range(len(offsets) - 1):
        own = slice(offsets[event], offsets[event + 1])
        fill_cone_sums(pt[own], eta[own], phi[own], centres[own], members[own], inner, outer, sums[own])
    return sums


@njit
def fill_cone_sums(
    pt: Array, eta: Array, phi: Array, centres: Array, members: Array, inner: float, outer: float, sums: Array
) -> None:
    """`cone_sums` of one event, for kernels. Only the centres' `sums` are written."""
    rows = np.flatnonzero(members)
    if len(rows):
        grid = make_grid(eta[rows], phi[rows], _ROW_HEIGHT)
        pt2 = pt[rows[grid.position]] ** 2
        for i in range(len(pt)):
            if centres[i]:
                sums[i] = _sum_cone(grid, pt2, eta[i], phi[i], inner, outer)


@njit(fastmath={"reassoc", "nsz", "nnan"}, error_model="numpy")
def _sum_cone(grid: Grid, pt2: Array, eta: float, phi: float, inner: float, outer: float) -> np.float32:
    """Scan whole rows of the grid: one long vectorised loop is faster than visiting only the cone's cells."""
    first = min(max(int((eta - outer - grid.eta_min) * grid.rows_per_eta), 0), grid.rows)
    stop = min(max(int((eta + outer - grid.eta_min) * grid.rows_per_eta) + 1, 0), grid.rows)
    etas, phis, total = grid.eta, grid.phi, np.float32(0)
    for j in range(np.uint64(grid.starts[first * grid.columns]), np.uint64(grid.starts[stop * grid.columns])):
        d_eta, d_phi = eta - etas[j], abs(phi - phis[j])
        d_phi = min(d_phi, TWO_PI - d_phi)
        dr2 = d_eta * d_eta + d_phi * d_phi
        inside = (dr2 > np.float32(inner**2)) & (dr2 < np.float32(outer**2))
        total += pt2[j] / dr2 if inside else np.float32(0)
    return total
