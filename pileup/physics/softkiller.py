"""SoftKiller (Cacciari, Salam and Soyez, 2015) on top of charged-hadron subtraction."""

from dataclasses import dataclass

import numpy as np

from pileup.events import Array, Events, Vertex, Weights
from pileup.execution.compiled import kernel
from pileup.physics.acceptance import calorimeter_eta
from pileup.physics.rule import Rule


@dataclass(frozen=True)
class SoftKiller(Rule):
    """Drops the neutrals below the pT that would leave half of the event's η–φ cells without one.

    The tracker and the region beyond it each get their own threshold, since only the second counts charged
    particles among its neutrals.
    """

    cell_size: float = 0.4

    name = "softkiller"

    def __call__(self, events: Events, /) -> Weights:
        weight = (events.vertex != int(Vertex.OC)).astype(np.float32)
        score = weight.copy()
        tracker, calorimeter = events.detector.tracker_eta, calorimeter_eta(events.detector)
        central = np.abs(events.eta) < tracker
        for region, inner, outer in (central, 0.0, tracker), (~central, tracker, calorimeter):
            chosen = events.neutral & region
            columns = events.offsets, events.pt, events.eta, events.phi
            _kill(*columns, chosen, inner, outer, float(self.cell_size), score, weight)
        return Weights(score, weight)


@kernel(error_model="numpy")
def _kill(
    offsets: Array,
    pt: Array,
    eta: Array,
    phi: Array,
    chosen: Array,
    inner: float,
    outer: float,
    cell_size: float,
    score: Array,
    weight: Array,
) -> None:
    """Weight the `chosen` particles on a grid that covers inner < |η| < outer."""
    n_eta, n_phi = max(round((outer - inner) / cell_size), 1), max(round(2 * np.pi / cell_size), 1)
    for event in range(len(offsets) - 1):
        rows = offsets[event] + np.flatnonzero(chosen[offsets[event] : offsets[event + 1]])
        hardest = np.zeros((2, n_eta, n_phi), np.float32)
        for i in rows:
            ring = min(int((abs(eta[i]) - inner) / (outer - inner) * n_eta), n_eta - 1)
            cell = int(eta[i] > 0), ring, int((phi[i] + np.pi) / (2 * np.pi) * n_phi) % n_phi
            hardest[cell] = max(hardest[cell], pt[i])
        threshold = np.median(hardest)
        for i in rows:
            weight[i] = pt[i] > threshold
            score[i] = pt[i] / (pt[i] + max(threshold, 1e-3))
