"""PUPPI's cone sum, Σ pT²/ΔR² over nearby particles."""

import numpy as np
from numba import njit, prange

from pileup.events import Array, Particles

INNER_RADIUS = 0.01
OUTER_RADIUS = 0.4
_STRIP = 0.1  # in η
_MAX_ETA = 6.0  # the outermost strips take everything beyond
_STRIPS = round(2 * _MAX_ETA / _STRIP) + 1


def cone_sums(particles: Particles, centres: Array, members: Array) -> Array:
    """For each particle, the sum over the `members` in its cone; 0 for those that are not `centres`. Both are masks."""
    return _cone_sums(particles.offsets, particles.pt, particles.eta, particles.phi, centres, members)


@njit(cache=True, parallel=True)
def _cone_sums(offsets: Array, pt: Array, eta: Array, phi: Array, centres: Array, members: Array) -> Array:
    sums = np.zeros(len(pt), np.float32)
    for event in prange(len(offsets) - 1):
        rows = slice(offsets[event], offsets[event + 1])
        _sum_event(pt[rows], eta[rows], phi[rows], centres[rows], members[rows], sums[rows])
    return sums


@njit(cache=True)
def _strip(eta: float) -> int:
    return int((min(max(eta, -_MAX_ETA), _MAX_ETA) + _MAX_ETA) * (1 / _STRIP))


@njit(cache=True)
def _sum_event(pt: Array, eta: Array, phi: Array, centres: Array, members: Array, sums: Array) -> None:
    """Sort the members into η strips, so that each cone is one contiguous, vectorised loop."""
    starts = np.zeros(_STRIPS + 2, np.int64)
    for i in range(len(pt)):
        if members[i]:
            starts[_strip(eta[i]) + 2] += 1
    starts = np.cumsum(starts)
    pt2s, etas, phis = (
        np.empty(starts[-1], np.float32),
        np.empty(starts[-1], np.float32),
        np.empty(starts[-1], np.float32),
    )
    for i in range(len(pt)):
        if members[i]:
            strip = _strip(eta[i]) + 1
            slot = starts[strip]
            starts[strip] += 1
            pt2s[slot], etas[slot], phis[slot] = pt[i] * pt[i], eta[i], phi[i]
    for i in range(len(pt)):
        if centres[i]:
            first, last = starts[_strip(eta[i] - OUTER_RADIUS)], starts[_strip(eta[i] + OUTER_RADIUS) + 1]
            sums[i] = _sum_run(eta[i], phi[i], pt2s, etas, phis, np.uint64(first), np.uint64(last))


@njit(cache=True, fastmath={"reassoc", "nsz", "nnan"}, error_model="numpy", inline="never")
def _sum_run(eta: float, phi: float, pt2s: Array, etas: Array, phis: Array, first: int, last: int) -> float:
    total = np.float32(0)
    for j in range(first, last):
        d_phi = abs(phi - phis[j])
        d_phi = min(d_phi, np.float32(2 * np.pi) - d_phi)
        dr2 = (eta - etas[j]) * (eta - etas[j]) + d_phi * d_phi
        inside = (dr2 > np.float32(INNER_RADIUS**2)) & (dr2 < np.float32(OUTER_RADIUS**2))
        total += pt2s[j] / dr2 if inside else np.float32(0)
    return total
