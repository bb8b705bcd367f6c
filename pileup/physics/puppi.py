"""PUPPI (Bertolini, Harris, Low and Tran, 2014) with CMS's recipe."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pileup.events import Array, Events, Kind, Vertex, Weights
from pileup.execution.compiled import kernel
from pileup.physics.cones import cone_sums
from pileup.physics.rule import Rule

FORWARD_CALORIMETER_ETA = 3.0
_HALF_WEIGHT_SIGMAS = 0.6745  # the χ² weight passes 0.5 this far above the median
# Where the central weight passes 0.5 on average, at any pileup. Each event's own median is noisy, and ranks worse.
_HALF_WEIGHT_ALPHA = 4.5
_REFERENCE_PT = 0.1, 0.5  # GeV; softer tracks have no say in CMS's median, inside the tracker and beyond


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


def least_weight(pt: Array) -> Array:
    """Hard neutrals are rarely pileup, so they keep this much whatever surrounds them."""
    return np.clip((pt - 20) / 180, 0, 1)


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

    @property
    def name(self) -> str:
        return "puppi-nolep" if self.no_leptons else "puppi"

    def __call__(self, events: Events, /) -> Weights:
        return self.weigh(events, self.measure(events))

    def measure(self, events: Events) -> Shapes:
        """α from the LC tracks inside the tracker, and from all particles beyond it."""
        abs_eta, seen = np.abs(events.eta), ~self._leptons(events)
        central = abs_eta < events.detector.tracker_eta
        leading, other = ((events.vertex == int(vertex)) & seen for vertex in (Vertex.LC, Vertex.OC))
        unsettled = seen & ~(leading | other)
        tracks = (other | leading if self.low_pileup_correction else other) & central & (abs_eta < self.reference_eta)
        regions = (central, leading & central, self.cone), (~central, seen, self.forward_cone)
        sums, pileup = [], []
        for (region, members, cone), least_pt in zip(regions, _REFERENCE_PT, strict=True):
            reference = tracks & (events.pt >= least_pt) if self.low_pileup_correction else tracks
            asked = unsettled & region
            sums.append(cone_sums(events, asked | reference & asked.any(), members, outer=cone))
            found = _pileup_shapes(events.offsets, sums[-1], reference, leading, self.low_pileup_correction)
            pileup.append(_corrected(*found))
        rows = np.flatnonzero(unsettled)
        return Shapes(rows, np.where(central[rows], sums[0][rows], sums[1][rows]), np.stack(pileup, axis=1))

    def weigh(self, events: Events, shapes: Shapes) -> Weights:
        zones, tracker_eta = np.array([self.central, self.endcap, self.forward], float), events.detector.tracker_eta
        vertices = events.info["n_vertices"] if "n_vertices" in events.info else events.pileup_level() + 1
        by_event = np.tile(zones[:, [0, 2, 3]], (len(events), 1, 1))
        by_event[:, :, 0] += np.outer(vertices, zones[:, 1])
        weight = ((events.vertex == int(Vertex.LC)) | self._leptons(events)).astype(np.float32)
        weights = Weights(weight.copy(), weight)
        starts = np.searchsorted(shapes.rows, events.offsets)
        _weigh(events.pt, events.eta, starts, shapes, by_event, float(self.min_weight), tracker_eta, weights)
        pt = events.pt[shapes.rows]
        weight[shapes.rows] = np.maximum(weight[shapes.rows], least_weight(pt))
        if events.kind is not None:
            hard = shapes.rows[pt > self.photon_pt]
            weight[hard[(events.kind[hard] == Kind.PHOTON) & (np.abs(events.eta[hard]) < tracker_eta)]] = 1
        return weights

    def _leptons(self, events: Events) -> Array:
        if not self.no_leptons or events.kind is None:
            return np.zeros(len(events.pt), bool)
        return np.isin(events.kind, (Kind.ELECTRON, Kind.MUON)) & ~events.neutral & (events.pt > 0)


@kernel()
def _pileup_shapes(offsets: Array, sums: Array, reference: Array, leading: Array, like_cms: bool) -> Array:
    """For each event: the median, the left-side RMS, and the part of the tracks up to the median that are LC."""
    shapes = np.zeros((3, len(offsets) - 1))
    for event in range(len(offsets) - 1):
        rows = offsets[event] + np.flatnonzero(reference[offsets[event] : offsets[event + 1]])
        pileup = sums[rows[~leading[rows]]]
        alphas = np.sort(np.log(pileup[pileup > 0]))
        if len(alphas) <= 2:  # with hardly any pileup to compare with, every particle that has a neighbour is kept
            shapes[0, event], shapes[1, event] = -30.0, 1.0
            continue
        median = (alphas[len(alphas) // 2] + alphas[(len(alphas) - 1) // 2]) / 2
        if like_cms:  # CMS gives an empty cone α = 0, and takes the median from the last such track upwards
            first = np.searchsorted(alphas, 0) - 1 if len(alphas) < len(pileup) else 0
            median = alphas[max(first + (len(alphas) - first) // 2, 0)]
        shapes[0, event] = median
        shapes[1, event] = math.sqrt(np.mean((alphas[alphas <= median] - median) ** 2)) + 1e-9
        below = np.sum(sums[rows[leading[rows]]] <= math.exp(median))
        shapes[2, event] = below / (below + len(pileup) / 2)
    return shapes


def _corrected(median: Array, rms: Array, lc_below: Array) -> Array:
    """The low-pileup correction: where LC tracks look like pileup, move the median down to keep their like."""
    shift = np.sqrt(rms) * [NormalDist().inv_cdf((1 + part) / 2) for part in lc_below.tolist()]
    return np.column_stack([median - shift, np.abs(rms - shift)])


@kernel(error_model="numpy")
def _weigh(
    pt: Array, eta: Array, starts: Array, shapes: Shapes, zones: Array, min_weight: float, tracker: float, out: Weights
) -> None:
    """`zones` holds, by event and zone: the cut, the median factor and the RMS factor."""
    for event in range(len(starts) - 1):
        for position in range(starts[event], starts[event + 1]):
            i, weight = shapes.rows[position], 0.0
            zone = 0 if abs(eta[i]) < tracker else 1 + int(abs(eta[i]) >= FORWARD_CALORIMETER_ETA)
            cut = zones[event, zone, 0]
            if shapes.sums[position] > 0:
                alpha = math.log(shapes.sums[position])
                median, rms = shapes.pileup[event, min(zone, 1), 0], shapes.pileup[event, min(zone, 1), 1]
                half = median + _HALF_WEIGHT_SIGMAS * rms if zone else _HALF_WEIGHT_ALPHA
                out.score[i] = 1 / (1 + math.exp((half - alpha) / 2))
                excess = (alpha - median * zones[event, zone, 1]) / (rms * zones[event, zone, 2])
                if excess > 0 and pt[i] >= cut:
                    weight = math.erf(excess / math.sqrt(2))  # the one-degree χ² CDF of excess²
            out.weight[i] = weight if weight >= min_weight and weight * pt[i] >= cut else 0
