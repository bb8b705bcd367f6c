"""Soft drop (Larkoski, Marzani, Soyez and Thaler, 2014) with β = 0, as CMS grooms wide jets.

FastJet's binding gives the same masses, but too slowly to scan PUPPI's settings with.
"""

import math

import numpy as np
from numba import njit

from pileup.events import Array, Particles
from pileup.execution.compiled import kernel
from pileup.physics.jets import four_momenta, invariant_mass

Z_CUT = 0.1


def soft_drop_mass(constituents: Particles) -> Array:
    """The groomed mass of each jet, given its constituents as if it were an event."""
    return invariant_mass(*_groom_all(constituents.offsets, np.ascontiguousarray(four_momenta(constituents).T)).T)


@kernel()
def _groom_all(offsets: Array, momenta: Array) -> Array:
    groomed = np.zeros((len(offsets) - 1, 4))
    for jet in range(len(groomed)):
        if offsets[jet + 1] > offsets[jet]:
            groomed[jet] = _groom(momenta[offsets[jet] : offsets[jet + 1]].copy())
    return groomed


@njit(error_model="numpy")
def _groom(momenta: Array) -> Array:
    """Join the nearest pair until one is left (Cambridge/Aachen), keeping what grooming would leave of each."""
    groomed, size = momenta.copy(), len(momenta)
    rapidity, phi = np.arctanh(momenta[:, 2] / momenta[:, 3]), np.arctan2(momenta[:, 1], momenta[:, 0])
    nearest, distance = np.zeros(size, np.int64), np.zeros(size)
    for i in range(size):
        _find_nearest(i, size, rapidity, phi, nearest, distance)
    while size > 1:
        first = int(np.argmin(distance[:size]))
        i, j = min(first, nearest[first]), max(first, nearest[first])
        pt_i, pt_j = math.hypot(momenta[i, 0], momenta[i, 1]), math.hypot(momenta[j, 0], momenta[j, 1])
        balanced, size = min(pt_i, pt_j) > Z_CUT * (pt_i + pt_j), size - 1
        for part in range(4):  # the pair takes place i, and the last particle place j
            momenta[i, part] += momenta[j, part]
            groomed[i, part] = momenta[i, part] if balanced else groomed[i if pt_i > pt_j else j, part]
            momenta[j, part], groomed[j, part] = momenta[size, part], groomed[size, part]
        rapidity[i], phi[i] = math.atanh(momenta[i, 2] / momenta[i, 3]), math.atan2(momenta[i, 1], momenta[i, 0])
        rapidity[j], phi[j], nearest[j], distance[j] = rapidity[size], phi[size], nearest[size], distance[size]
        # Those to which the pair is now nearest need no update: the pair finds them.
        for k in range(size):
            if k == i or nearest[k] == i or nearest[k] == j:
                _find_nearest(k, size, rapidity, phi, nearest, distance)
            elif nearest[k] == size:
                nearest[k] = j
    return groomed[0]


@njit
def _find_nearest(i: int, size: int, rapidity: Array, phi: Array, nearest: Array, distance: Array) -> None:
    best, least = i, np.inf
    for j in range(size):
        d_phi = abs(phi[i] - phi[j])
        squared = (rapidity[i] - rapidity[j]) ** 2 + min(d_phi, 2 * np.pi - d_phi) ** 2
        if squared < least and j != i:
            best, least = j, squared
    nearest[i], distance[i] = best, least
