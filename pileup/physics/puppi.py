"""PUPPI (Bertolini, Harris, Low and Tran, 2014) with CMS's recipe."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pileup.events import TRACKER_ETA, Array, Events, Vertex, Weights
from pileup.execution.compiled import kernel
from pileup.physics.cones import cone_sums
from pileup.physics.rule import Rule

FORWARD_CALORIMETER_ETA = 3.0
_HALF_WEIGHT_SIGMAS = 0.6745  # the χ² weight passes 0.5 this far above the median
# Where the central weight passes 0.5 on average, at any pileup. Each event's own median is noisy, and ranks worse.
_HALF_WEIGHT_ALPHA = 4.5


class Zone(NamedTuple):
    """The settings of one range of |η|.

    A neutral is dropped unless weight × pT reaches `cut + cut_per_vertex × vertices`, in GeV. The factors carry the
    median and RMS of α from the OC tracks to this zone.
    """

    cut: float
    cut_per_vertex: float = 0.0
    median_factor: float = 1.0
    rms_factor: float = 1.0


class Shapes(NamedTuple):
    """The costly part of PUPPI, which no Zone changes."""

    rows: Array  # the particles that tracking does not settle: neutrals and unassociated tracks
    sums: Array  # the cone sum of each; α is its logarithm
    pileup: Array  # [event, inside or beyond the tracker, median or left-side RMS] of α over OC tracks


@dataclass(frozen=True)
class Puppi(Rule):
    """Weights neutrals and unassociated tracks by how much hard activity surrounds them. Defaults are CMS's."""

    central: Zone = Zone(0.2, 0.015)
    endcap: Zone = Zone(1.7, 0.08, 0.9, 1.2)
    forward: Zone = Zone(2.0, 0.08, 0.75, 0.95)
    min_weight: float = 0.01
    reference_eta: float = 2.0  # OC tracks up to here show what pileup looks like

    name: ClassVar[str] = "puppi"

    def __call__(self, events: Events, /) -> Weights:
        return self.weigh(events, self.measure(events))

    def measure(self, events: Events) -> Shapes:
        """α from the LC tracks inside the tracker, and from all particles beyond it."""
        abs_eta = np.abs(events.eta)
        central = abs_eta < TRACKER_ETA
        leading, other = events.vertex == int(Vertex.LC), events.vertex == int(Vertex.OC)
        unsettled, reference = ~(leading | other), other & (abs_eta < self.reference_eta)
        inside = cone_sums(events, unsettled & central | reference, leading & central)
        beyond = cone_sums(events, unsettled & ~central | reference, np.ones_like(central))
        rows = np.flatnonzero(unsettled)
        pileup = np.stack([_pileup_shapes(events.offsets, sums, reference) for sums in (inside, beyond)], axis=1)
        return Shapes(rows, np.where(central[rows], inside[rows], beyond[rows]), pileup)

    def weigh(self, events: Events, shapes: Shapes) -> Weights:
        zones = np.array([self.central, self.endcap, self.forward], np.float64)
        vertices = events.info["n_vertices"] if "n_vertices" in events.info else events.pileup_level() + 1
        by_event = np.tile(zones[:, [0, 2, 3]], (len(events), 1, 1))
        by_event[:, :, 0] += np.outer(vertices, zones[:, 1])
        weight = (events.vertex == int(Vertex.LC)).astype(np.float32)
        weights = Weights(weight.copy(), weight)
        starts = np.searchsorted(shapes.rows, events.offsets)
        _weigh(events.pt, events.eta, starts, shapes, by_event, float(self.min_weight), weights)
        return weights


@kernel()
def _pileup_shapes(offsets: Array, sums: Array, reference: Array) -> Array:
    shapes = np.empty((len(offsets) - 1, 2))
    for event in range(len(shapes)):
        own = sums[offsets[event] : offsets[event + 1]]
        alphas = np.log(own[reference[offsets[event] : offsets[event + 1]] & (own > 0)])
        if len(alphas) > 2:
            median = np.median(alphas)
            shapes[event] = median, math.sqrt(np.mean((alphas[alphas <= median] - median) ** 2)) + 1e-9
        else:  # with hardly any pileup to compare with, every particle that has a neighbour is kept
            shapes[event] = -30.0, 1.0
    return shapes


@kernel(error_model="numpy")
def _weigh(pt: Array, eta: Array, starts: Array, shapes: Shapes, zones: Array, min_weight: float, out: Weights) -> None:
    """`zones` holds, by event and zone: the cut, the median factor and the RMS factor."""
    for event in range(len(starts) - 1):
        for position in range(starts[event], starts[event + 1]):
            i, weight = shapes.rows[position], 0.0
            zone = int(abs(eta[i]) >= TRACKER_ETA) + int(abs(eta[i]) >= FORWARD_CALORIMETER_ETA)
            cut = zones[event, zone, 0]
            if shapes.sums[position] > 0:
                alpha = math.log(shapes.sums[position])
                median, rms = shapes.pileup[event, min(zone, 1), 0], shapes.pileup[event, min(zone, 1), 1]
                half = median + _HALF_WEIGHT_SIGMAS * rms if zone else _HALF_WEIGHT_ALPHA
                out.score[i] = 1 / (1 + math.exp((half - alpha) / 2))
                excess = (alpha - median * zones[event, zone, 1]) / (rms * zones[event, zone, 2])
                if excess > 0 and pt[i] >= cut:
                    weight = math.erf(excess / math.sqrt(2))  # the one-degree χ² CDF of excess²
            if weight < min_weight or weight * pt[i] < cut:
                weight = 0.0
            out.weight[i] = max(weight, min((pt[i] - 20) / 180, 1))  # hard neutrals are rarely pileup
