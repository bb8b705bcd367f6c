"""Ranges of |η|."""

import numpy as np

from pileup.detector import Detector
from pileup.events import Array, Particles

Range = tuple[float, float]


def inside(particles: Particles, limits: Range) -> Array:
    abs_eta = np.abs(particles.eta)
    return (abs_eta >= limits[0]) & (abs_eta < limits[1])


def calorimeter_eta(detector: Detector) -> float:
    """How far the forward calorimeter is taken to reach."""
    return max(5.0, detector.tracker_eta + 1)
