"""Associate measured tracks with vertices, about as CMS does.

Vertex fits start from the true collisions. Those too close to tell apart merge, and those with few tracks are lost.
"""

from typing import NamedTuple

import numpy as np

from pileup.association import cms_labels
from pileup.events import Array

_VERTEX_SIZE = np.array([0.01, 0.01], np.float32)  # cm and ns: a vertex's own error, which adds to a track's
_RESOLVED = np.array([0.04, 0.04], np.float32)  # cm and ns
_MAX_CHI2 = (9, 12)  # of a track in a fit, with one coordinate or two
_LEAST_TRACKS = 4  # CMS asks for four degrees of freedom


class Tracks(NamedTuple):
    """One event's tracks."""

    place: Array  # [track, z or also time], from the leading vertex
    error: Array
    can_be_fitted: Array
    is_lepton: Array
    pt: Array
    eta: Array


def associate(tracks: Tracks, collisions: Array, tracker_eta: float) -> tuple[Array, int]:
    """Each track's Vertex, and the number of vertices found. `collisions` are places, the leading one first."""
    coordinates = collisions.shape[1]
    close = (abs(collisions[:, None] - collisions) < _RESOLVED[:coordinates]).all(axis=2)
    vertices = collisions[~np.tril(close, -1).any(axis=1)]
    error = np.hypot(tracks.error, _VERTEX_SIZE[:coordinates])
    chi2 = np.zeros((len(error), len(vertices)), np.float32)
    for axis in range(coordinates):
        chi2 += ((tracks.place[:, axis, None] - vertices[:, axis]) / error[:, axis, None]) ** 2

    def fit(cost: Array) -> tuple[Array, Array, Array]:
        own = cost.argmin(axis=1)
        fitted = tracks.can_be_fitted & (chi2[np.arange(len(own)), own] < _MAX_CHI2[coordinates - 1])
        return own, fitted, np.bincount(own[fitted], minlength=len(vertices))

    # Of two vertices that fit a track alike, the one with more tracks is the likelier.
    nearest, _, sizes = fit(chi2)
    own, fitted, sizes = fit(chi2 - 2 * np.log(sizes + 1, dtype=np.float32))
    found = sizes >= _LEAST_TRACKS
    found[0] = True
    fitted &= found[own]
    hardness = np.bincount(own[fitted], tracks.pt[fitted] ** 2, len(vertices)).astype(float)
    hardness[0] = np.inf
    rank = np.argsort(np.argsort(-hardness, kind="stable"))
    leaning = (np.where(fitted, own, nearest) == 0) | tracks.is_lepton
    from_pv = np.select([fitted & (own == 0), leaning, fitted], [3, 2, 0], 1)
    return cms_labels(from_pv, tracks.place[:, 0], rank[own], tracks.pt, tracks.eta, tracker_eta - 0.1), int(
        found.sum()
    )
