"""Angles, helices and sums over events, in torch so that they are exported with a model."""

import math

import torch
from torch import Tensor

from pileup.detector import Detector


def wrap(angle: Tensor) -> Tensor:
    """The same angle in [-π, π]."""
    return angle - 2 * math.pi * torch.round(angle * (0.5 / math.pi))


def impact(pt: Tensor, eta: Tensor, phi: Tensor, charge: Tensor, detector: Detector) -> tuple[Tensor, Tensor]:
    """η and φ at which a helix from the origin reaches the calorimeter. Neutrals fly straight.

    Neighbours are chosen by these, so every runtime must round them alike: hence float64, and only functions that
    ONNX Runtime has for it.
    """
    curl = pt.double().clamp(min=0.05) / (0.3 * max(detector.field, 1e-3))  # the helix's radius
    growth = eta.double().exp()
    slope = (growth - 1 / growth) / 2  # pz / pT
    sine = detector.calorimeter_radius / 2 / curl
    to_barrel = torch.where(sine < 1, _arcsin(sine.clamp(max=1)), 1e3)
    half_turn = torch.minimum(to_barrel, detector.calorimeter_half_length / 2 / (curl * slope.abs()).clamp(min=1e-2))
    tangent = slope.abs() * half_turn / half_turn.sin().abs().clamp(min=1e-6)  # z over r
    bent_eta = slope.sign() * (tangent + (tangent * tangent + 1).sqrt()).log()
    return torch.where(charge != 0, bent_eta.float(), eta), wrap(phi - charge.sign() * half_turn.float())


def _arcsin(x: Tensor) -> Tensor:
    """Within 1e-4 on [0, 1]: halve the angle twice, then use the series."""
    for _ in range(2):
        x = x / (2 + 2 * (1 - x * x).sqrt()).sqrt()
    square = x * x
    return 4 * x * (1 + square * (1 / 6 + square * (3 / 40 + square * (15 / 336 + square * (105 / 3456)))))


def event_sums(values: Tensor, offsets: Tensor) -> Tensor:
    """Rows of `values` summed within each event, without a scatter (which exports wrongly)."""
    running = torch.nn.functional.pad(values.double().cumsum(dim=1), (1, 0)).index_select(1, offsets)
    return (running[:, 1:] - running[:, :-1]).float()
