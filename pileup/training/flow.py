"""How far particles, each scaled by a factor, are from the generator's: in their flow of pT, in jets and in MET."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from pileup.events import Events, Particles
from pileup.graphs.neighbours import within
from pileup.nn.geometry import wrap
from pileup.physics.jets import JET_RADIUS, cluster

_MAX_ETA, _ROWS, _COLUMNS = 5.2, 105, 64  # a grid with steps of about 0.1
_ETA_STEP, _PHI_STEP = 2 * _MAX_ETA / (_ROWS - 1), 2 * math.pi / _COLUMNS
_SCALES = 0.06, 0.14, 0.28, 0.6  # of the Gaussians that smooth the flow
_MIN_JET_PT, _MIN_SEED_PT = 20.0, 1.0  # GeV; softer particles hardly move an axis, and are slow to cluster
_MASS_RESOLUTION = 0.2


def _tensors(particles: Particles, device: torch.device) -> list[Tensor]:
    columns = particles.pt, particles.eta, particles.phi, particles.event_index
    return [torch.as_tensor(each, device=device) for each in columns]


def _on_grid(pt: Tensor, eta: Tensor, phi: Tensor, event: Tensor, events: int) -> Tensor:
    """pT by [event, η, φ], shared among the four nearest points."""
    row, column = (eta + _MAX_ETA) / _ETA_STEP, (phi + math.pi) / _PHI_STEP
    low, left = row.floor().clamp(0, _ROWS - 2), column.floor()
    up, right = row - low, column - left
    rows = torch.stack([low, low + 1]).long() + event * _ROWS
    cells = rows[:, None] * _COLUMNS + torch.stack([left, left + 1]).long() % _COLUMNS
    parts = (torch.stack([1 - up, up]) * (eta.abs() < _MAX_ETA))[:, None] * torch.stack([1 - right, right])
    grid = pt.new_zeros(events * _ROWS * _COLUMNS).scatter_add(0, cells.flatten(), (parts * pt).flatten())
    return grid.view(events, _ROWS, _COLUMNS)


@cache
def _gaussians(scale: float, device: torch.device) -> tuple[Tensor, Tensor]:
    """Matrices that smooth a grid along η and φ, with peak 1. They keep about one point for each σ."""
    stride = 2 ** max(0, int(math.log2(scale / _ETA_STEP)))
    eta, phi = torch.arange(_ROWS, device=device) * _ETA_STEP, torch.arange(_COLUMNS, device=device) * _PHI_STEP
    distances = eta[::stride, None] - eta, wrap(phi[:, None] - phi[::stride])
    along, around = ((-0.5 * (each / scale).square()).exp() for each in distances)
    return along * (along > 1e-6), around * (around > 1e-6)  # subnormal numbers are slow


@dataclass(frozen=True)
class _Cones:
    """The particles within the jet radius of each axis."""

    jets: int
    jet: Tensor
    rows: Tensor
    moments: Tensor  # pT times 1, Δη, Δφ and ΔR²

    @classmethod
    def around(cls, axes: Particles, particles: Particles, device: torch.device) -> Self:
        bounds, rows = within(axes, particles, JET_RADIUS)
        jet = np.repeat(np.arange(len(axes.pt)), np.diff(bounds))
        d_eta, d_phi = particles.eta[rows] - axes.eta[jet], particles.phi[rows] - axes.phi[jet]
        d_phi = (d_phi + np.pi) % (2 * np.pi) - np.pi
        moments = particles.pt[rows] * np.stack([np.ones_like(d_eta), d_eta, d_phi, d_eta**2 + d_phi**2], dtype="f4")
        return cls(len(axes.pt), *(torch.as_tensor(each, device=device) for each in (jet, rows, moments)))

    def pt_and_mass(self, factor: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The mass is that of small angles, and at least 1 GeV so that its logarithm is tame."""
        moments = self.moments if factor is None else self.moments * factor.index_select(0, self.rows)
        pt, x, y, spread = moments.new_zeros(4, self.jets).index_add(1, self.jet, moments)
        return pt, (pt * spread - x * x - y * y).clamp(min=0).add(1).sqrt()


class Reference:
    """The generator particles of some events, made ready to compare with their reconstructed ones."""

    def __init__(self, events: Events, generated: Particles, device: torch.device) -> None:
        self.events, self.particles, self.generated = len(events), *(_tensors(x, device) for x in (events, generated))
        jets = cluster(generated.select(generated.pt > _MIN_SEED_PT), min_pt=_MIN_JET_PT)
        axes = Particles(jets.offsets, *(each.astype(np.float32) for each in (jets.pt, jets.eta, jets.phi)))
        self.cones = _Cones.around(axes, events, device)
        self.jet_pt, self.jet_mass = _Cones.around(axes, generated, device).pt_and_mass()
        self.tracker_eta = events.detector.tracker_eta
        self.central = torch.as_tensor(np.abs(axes.eta) < self.tracker_eta - JET_RADIUS / 2, device=device)

    def losses(self, factor: Tensor) -> dict[str, Tensor]:
        """Huber losses in units of the expected errors, for each event."""
        central, forward = self._met_residuals(factor)
        terms = {"flow": self._flow(factor), "forward_met": _huber(central.detach() + forward)}
        return {name: term / self.events for name, term in terms.items()} | self._sums(factor, central, forward)

    def sums(self, factor: Tensor) -> dict[str, Tensor]:
        """The terms of jets and MET."""
        return self._sums(factor, *self._met_residuals(factor))

    def _sums(self, factor: Tensor, central: Tensor, forward: Tensor) -> dict[str, Tensor]:
        pt, mass = self.cones.pt_and_mass(factor)
        resolution = (0.04**2 + 0.6 / self.jet_pt + (4 / self.jet_pt).square()).sqrt()
        return {
            "met": (_huber(central) + _huber((central + forward) / 2)) / self.events,
            "jet_pt": _huber(((pt + 1) / (self.jet_pt + 1)).log() / resolution) / self.events,
            "jet_mass": _huber((mass / self.jet_mass).log() / _MASS_RESOLUTION * self.central) / self.events,
        }

    def _met_residuals(self, factor: Tensor) -> tuple[Tensor, ...]:
        """In the tracker and beyond. The flow cannot tell an even error, which leaves MET alone, from a lopsided one.

        A loss on these is safe only for a network that cannot see the event's balance, or it would learn to erase MET.
        """
        (pt, *place), (true_pt, *true_place) = self.particles, self.generated
        found, true = self._momenta(pt * factor, *place), self._momenta(true_pt, *true_place)
        activity = found[0].detach()
        return ((found - true)[1:] / (50 + 0.5 * activity + 0.0005 * activity.square()).sqrt()).split(2)

    def _momenta(self, pt: Tensor, eta: Tensor, phi: Tensor, event: Tensor) -> Tensor:
        """For each event: pT, px and py in the tracker, then px and py beyond it."""
        x, y, inside = pt * phi.cos(), pt * phi.sin(), eta.abs() < self.tracker_eta
        parts = torch.stack([pt * inside, x * inside, y * inside, x * ~inside, y * ~inside])
        return pt.new_zeros(5, self.events).index_add(1, event, parts)

    def _flow(self, factor: Tensor) -> Tensor:
        (pt, eta, phi, event), (true_pt, true_eta, true_phi, true_event) = self.particles, self.generated
        found = _on_grid(pt * factor, eta, phi, event, self.events)
        true, total = _on_grid(true_pt, true_eta, true_phi, true_event, self.events), pt.new_zeros(())
        for scale in _SCALES:
            along, around = _gaussians(scale, pt.device)
            smooth, true_smooth = along @ found @ around, along @ true @ around
            level = smooth.detach()  # without truth, so that the best answer stays near the expected flow
            error = (3 + 20 * scale + level + 0.004 * level.square()).sqrt()
            points_per_peak = 2 * math.pi * scale**2 / (_ETA_STEP * _PHI_STEP) * smooth.numel() / found.numel()
            total = total + _huber((smooth - true_smooth) / error) / points_per_peak
        return total


def _huber(residuals: Tensor) -> Tensor:
    return huber_loss(residuals, torch.zeros_like(residuals), reduction="sum")
