"""PUPPI (Bertolini, Harris, Low and Tran, 2014) with CMS's recipe."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numba import njit

from pileup.events import TRACKER_ETA, Array, Events, Vertex, Weights
from pileup.physics.cones import cone_sums
from pileup.physics.rule import Rule

FORWARD_CALORIMETER_ETA = 3.0
# CMS carries the tracker's median and RMS of α to the endcap and the forward calorimeter with these factors.
_MEDIAN_FACTORS = (1.0, 0.9, 0.75)
_RMS_FACTORS = (1.0, 1.2, 0.95)
_HALF_WEIGHT_SIGMAS = 0.6745  # the χ² weight passes 0.5 this far above the median
# Where the central weight passes 0.5 on average, at any pileup. Each event's own median is noisy, and ranks worse.
_HALF_WEIGHT_ALPHA = 4.5


class Cut(NamedTuple):
    """A neutral is dropped unless weight × pT reaches `constant + per_vertex × vertices`, in GeV."""

    constant: float
    per_vertex: float = 0.0


class Shapes(NamedTuple):
    """The costly part of PUPPI, which no cut changes."""

    score: Array  # of every particle
    weight: Array  # of every particle, before cuts
    rows: Array  # the particles that tracking does not settle: neutrals and unassociated tracks
    region: Array  # of each of those: 0 in the tracker, 1 in the endcap, 2 in the forward calorimeter


@dataclass(frozen=True)
class Puppi(Rule):
    """Weights neutrals and unassociated tracks by how much hard activity surrounds them. Defaults are CMS's."""

    central: Cut = Cut(0.2, 0.015)
    endcap: Cut = Cut(1.7, 0.08)
    forward: Cut = Cut(2.0, 0.08)
    min_weight: float = 0.01
    reference_eta: float = 2.0  # OC tracks up to here show what pileup looks like

    name: ClassVar[str] = "puppi"

    def __call__(self, events: Events, /) -> Weights:
        return self.cut(events, measure_shapes(events, self.reference_eta))

    def cut(self, events: Events, shapes: Shapes) -> Weights:
        """Apply the cuts to shapes measured earlier."""
        cuts = np.array([self.central, self.endcap, self.forward], np.float64)
        vertices = events.info["n_vertices"] if "n_vertices" in events.info else events.pileup_level() + 1
        thresholds = cuts[:, 0] + np.outer(vertices, cuts[:, 1])
        starts = np.searchsorted(shapes.rows, events.offsets)
        weight = shapes.weight.copy()
        _apply_cuts(weight, events.pt, shapes.rows, shapes.region, starts, thresholds, float(self.min_weight))
        return Weights(shapes.score, weight)


def measure_shapes(events: Events, reference_eta: float) -> Shapes:
    """Compare each neutral's α with that of the event's OC tracks."""
    abs_eta = np.abs(events.eta)
    central = abs_eta < TRACKER_ETA
    leading, other = events.vertex == int(Vertex.LC), events.vertex == int(Vertex.OC)
    unsettled, pileup = ~(leading | other), other & (abs_eta < reference_eta)
    rows = np.flatnonzero(unsettled)
    abs_eta = abs_eta[rows]
    region = (abs_eta >= TRACKER_ETA).view(np.int8) + (abs_eta >= FORWARD_CALORIMETER_ETA).view(np.int8)
    weight = leading.astype(np.float32)
    score = weight.copy()
    everything = np.ones_like(central)
    for weighted, members in (unsettled & central, leading & central), (unsettled & ~central, everything):
        if weighted.any():
            sums = cone_sums(events, weighted | pileup, members)
            _weigh(events.offsets, events.eta, sums, pileup, weighted, score, weight)
    return Shapes(score, weight, rows, region)


@njit(cache=True)
def _median_and_left_rms(sums: Array) -> tuple[float, float]:
    alphas = np.log(sums)
    median = np.median(alphas)
    return median, math.sqrt(np.mean((alphas[alphas <= median] - median) ** 2)) + 1e-9


@njit(cache=True, error_model="numpy")
def _weigh(
    offsets: Array, eta: Array, sums: Array, pileup: Array, weighted: Array, score: Array, weight: Array
) -> None:
    for event in range(len(offsets) - 1):
        start, stop = offsets[event], offsets[event + 1]
        reference = sums[start:stop][pileup[start:stop] & (sums[start:stop] > 0)]
        # With hardly any pileup to compare with, every particle that has a neighbour is kept.
        median, rms = _median_and_left_rms(reference) if len(reference) > 2 else (-30.0, 1.0)
        for i in range(start, stop):
            if weighted[i] and sums[i] > 0:
                region = int(abs(eta[i]) >= TRACKER_ETA) + int(abs(eta[i]) >= FORWARD_CALORIMETER_ETA)
                centre, width = median * _MEDIAN_FACTORS[region], rms * _RMS_FACTORS[region]
                alpha = math.log(sums[i])
                if alpha > centre:
                    weight[i] = math.erf((alpha - centre) / (width * math.sqrt(2)))  # the one-degree χ² CDF
                half = centre + _HALF_WEIGHT_SIGMAS * width if region else _HALF_WEIGHT_ALPHA
                score[i] = 1 / (1 + math.exp((half - alpha) / 2))


@njit(cache=True)
def _apply_cuts(
    weight: Array, pt: Array, rows: Array, region: Array, starts: Array, thresholds: Array, min_weight: float
) -> None:
    for event in range(len(starts) - 1):
        for position in range(starts[event], starts[event + 1]):
            i = rows[position]
            passes = weight[i] >= min_weight and weight[i] * pt[i] >= thresholds[event, region[position]]
            protected = min(max((pt[i] - 20) / 180, 0), 1)  # hard neutrals are rarely pileup
            weight[i] = max(weight[i] if passes else 0, protected)
