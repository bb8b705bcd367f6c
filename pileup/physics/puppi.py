"""PUPPI (Bertolini, Harris, Low and Tran, 2014) with CMS's recipe."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from pileup.events import Array, Events, Kind, Weights
from pileup.execution.compiled import kernel
from pileup.physics.alphas import LC, LEPTON, Floats, measure_alphas
from pileup.physics.rule import Rule

FORWARD_CALORIMETER_ETA = 3.0
_HALF_WEIGHT_SIGMAS = 0.6745  # the χ² weight passes 0.5 this far above the median
# Where the central weight passes 0.5 on average, at any pileup. Each event's own median is noisy, and ranks worse.
_HALF_WEIGHT_ALPHA = 4.5
_PHOTON = int(Kind.PHOTON)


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

    vertex: Array  # as in Events, or LEPTON
    sums: Array  # the cone sum of each neutral and unassociated track; α is its logarithm
    pileup: Array  # [event, inside or beyond the tracker, median or left-side RMS] of α over OC tracks


@register_jitable
def least_weight(pt: Array) -> Array:
    """Hard neutrals are rarely pileup, so they keep this much whatever surrounds them."""
    return np.minimum(np.maximum((pt - 20) / 180, 0), 1)


@dataclass(frozen=True)
class Puppi(Rule):
    """Weights neutrals and unassociated tracks by how much hard activity surrounds them. Defaults are CMS's."""

    central: Zone = Zone(0.2, 0.015)
    endcap: Zone = Zone(1.7, 0.08, 0.9, 1.2)
    forward: Zone = Zone(2.0, 0.08, 0.75, 0.95)
    min_weight: float = 0.01
    reference_eta: float = 2.0  # OC tracks up to here show what pileup looks like
    cone: float = 0.4
    forward_cone: float = 0.4
    low_pileup_correction: bool = True  # with it comes CMS's way of taking the median
    photon_pt: float = 20.0  # GeV; harder photons in the tracker weigh 1
    no_leptons: bool = False  # electrons and muons weigh 1, and vouch for no neighbour

    name = "puppi"

    def __call__(self, events: Events, /) -> Weights:
        return self.weigh(events, self.measure(events))

    def measure(self, events: Events) -> Shapes:
        """α from the LC tracks inside the tracker, and from all particles beyond it."""
        vertex, tracker = events.vertex, events.detector.tracker_eta
        if self.no_leptons and events.kind is not None:
            is_lepton = np.isin(events.kind, (Kind.ELECTRON, Kind.MUON)) & ~events.neutral & (events.pt > 0)
            vertex = np.where(is_lepton, np.int8(LEPTON), vertex)
        limits = tracker, float(min(self.reference_eta, tracker))
        cones, momenta = (float(self.cone), float(self.forward_cone)), (events.pt, events.eta, events.phi)
        return Shapes(
            vertex, *measure_alphas(events.offsets, momenta, vertex, limits, cones, self.low_pileup_correction)
        )

    def weigh(self, events: Events, shapes: Shapes) -> Weights:
        zones = np.array([self.central, self.endcap, self.forward], np.float64)
        vertices = events.vertex_count()
        kind = np.zeros_like(events.vertex) if events.kind is None else events.kind
        limits = events.detector.tracker_eta, float(self.min_weight), float(self.photon_pt)
        particles = events.pt, events.eta, kind
        return Weights(*_weigh(events.offsets, particles, shapes, zones, vertices.astype(np.float64), limits))


@kernel(error_model="numpy")
def _weigh(
    offsets: Array, particles: tuple[Array, ...], shapes: Shapes, zones: Array, vertices: Array, limits: Floats
) -> tuple[Array, Array]:
    (pt, eta, kind), (tracker_eta, min_weight, photon_pt) = particles, limits
    scores, weights = np.empty(len(pt), np.float32), np.empty(len(pt), np.float32)
    for event in range(len(offsets) - 1):
        for i in range(offsets[event], offsets[event + 1]):
            scores[i] = weights[i] = shapes.vertex[i] == LC or shapes.vertex[i] == LEPTON
            if shapes.vertex[i] <= LC:
                continue
            zone = 0 if abs(eta[i]) < tracker_eta else 1 + int(abs(eta[i]) >= FORWARD_CALORIMETER_ETA)
            weight, cut = 0.0, zones[zone, 0] + zones[zone, 1] * vertices[event]
            if shapes.sums[i] > 0:
                alpha = math.log(shapes.sums[i])
                median, rms = shapes.pileup[event, min(zone, 1), 0], shapes.pileup[event, min(zone, 1), 1]
                half = median + _HALF_WEIGHT_SIGMAS * rms if zone else _HALF_WEIGHT_ALPHA
                scores[i] = 1 / (1 + math.exp((half - alpha) / 2))
                excess = (alpha - median * zones[zone, 2]) / (rms * zones[zone, 3])
                if excess > 0 and pt[i] >= cut:
                    weight = math.erf(excess / math.sqrt(2))  # the one-degree χ² CDF of excess²
            if weight < min_weight or weight * pt[i] < cut:
                weight = 0.0
            is_hard_photon = pt[i] > photon_pt and kind[i] == _PHOTON and zone == 0
            weights[i] = 1 if is_hard_photon else np.maximum(weight, least_weight(pt[i]))
    return scores, weights
