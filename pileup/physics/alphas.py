"""PUPPI's α of each particle, and how it is distributed over each event's pileup tracks."""

import math

import numpy as np
from numba import njit

from pileup.events import Array, Vertex
from pileup.execution.compiled import kernel
from pileup.physics.cones import INNER_RADIUS, fill_cone_sums

OC, LC, LEPTON = int(Vertex.OC), int(Vertex.LC), -1  # codes above LC are what tracking does not settle
_REFERENCE_PT = 0.1, 0.5  # GeV; softer tracks have no say in CMS's median, inside the tracker and beyond

Floats = tuple[float, ...]


@kernel()
def measure_alphas(
    offsets: Array, momenta: tuple[Array, ...], vertices: Array, limits: Floats, cones: Floats, like_cms: bool
) -> tuple[Array, Array]:
    """The fields of `puppi.Shapes`. `limits` are the |η| of the tracker and of the tracks that stand for pileup."""
    all_sums, shapes = np.zeros(len(vertices), np.float32), np.zeros((len(offsets) - 1, 2, 2))
    tracker_eta, reference_eta = limits
    for event in range(len(shapes)):
        own = slice(offsets[event], offsets[event + 1])
        pt, eta, phi, vertex = momenta[0][own], momenta[1][own], momenta[2][own], vertices[own]
        sums, masks = all_sums[own], np.empty((3, len(pt)), np.bool_)
        centres, reference, members = masks[0], masks[1], masks[2]
        for beyond in range(2):
            asked = 0
            for i in range(len(pt)):
                central, leading, other = abs(eta[i]) < tracker_eta, vertex[i] == LC, vertex[i] == OC
                counts = (other | leading) & (pt[i] >= _REFERENCE_PT[beyond]) if like_cms else other
                unsettled = (vertex[i] > LC) & (central != beyond)
                reference[i] = counts & (abs(eta[i]) < reference_eta)
                centres[i], asked = reference[i] | unsettled, asked + unsettled
                members[i] = vertex[i] != LEPTON if beyond else leading & central
            if asked:
                fill_cone_sums(pt, eta, phi, centres, members, INNER_RADIUS, cones[beyond], sums)
                rows = np.flatnonzero(reference)
                shapes[event, beyond, 0], shapes[event, beyond, 1] = _pileup_shape(sums, vertex, rows, like_cms)
    return all_sums, shapes


@njit
def _pileup_shape(sums: Array, vertex: Array, rows: Array, like_cms: bool) -> tuple[float, float]:
    """The median and left-side RMS of α over the OC tracks among `rows`."""
    alphas, tracks, filled, negative = np.empty(len(rows)), 0, 0, 0
    for i in rows:
        tracks += vertex[i] == OC
        if vertex[i] == OC and sums[i] > 0:
            alphas[filled] = math.log(sums[i])
            filled, negative = filled + 1, negative + (sums[i] < 1)
    if filled <= 2:  # with hardly any pileup to compare with, every particle that has a neighbour is kept
        return -30.0, 1.0
    # CMS gives an empty cone α = 0, and takes the median from the last such track upwards.
    first = negative - 1 if like_cms and filled < tracks else 0
    alphas, middle = alphas[:filled], max(first + (filled - first) // 2, 0)
    median = _ranked(alphas, middle)
    if not like_cms:
        median = (median + _ranked(alphas, (filled - 1) // 2)) / 2
    squares, left, lc_left = 0.0, 0, 0
    for alpha in alphas:
        squares, left = squares + min(alpha - median, 0) ** 2, left + int(alpha <= median)
    rms, limit = math.sqrt(squares / left) + 1e-9, math.exp(median)
    # The low-pileup correction: as far as LC tracks look like pileup, move the median down to keep their like.
    for i in rows:
        lc_left += vertex[i] == LC and sums[i] <= limit
    shift = math.sqrt(rms) * _sigmas(lc_left / (lc_left + tracks / 2))
    return median - shift, abs(rms - shift)


@njit
def _ranked(values: Array, rank: int) -> float:
    """The value that sorting would put at `rank`, by quickselect. numba's own takes seconds to compile."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while values[j] > pivot:
                j -= 1
            if i <= j:
                values[i], values[j], i, j = values[j], values[i], i + 1, j - 1
        low, high = i if j < rank else low, j if rank < i else high
    return values[rank]


@njit
def _sigmas(probability: float) -> float:
    """The inverse of the weight's law, by Newton's method."""
    x = 0.0
    for _ in range(20):
        x += (probability - math.erf(x / math.sqrt(2))) * math.exp(x * x / 2) * math.sqrt(math.pi / 2)
    return x
