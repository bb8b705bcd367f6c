"""The constrained problem that both Pair-Align and kernel mean matching pose."""

import numpy as np
from scipy.optimize import nnls

from pileup.events import Array

_STIFFNESS = 1e5


def constrained_least_squares(matrix: Array, wanted: Array, sums: Array, totals: Array, floor: float = 0) -> Array:
    """Minimise ‖matrix x − wanted‖² subject to x ≥ floor and sums x = totals, which enter as very stiff rows."""
    stiffness = _STIFFNESS * np.linalg.norm(matrix) / np.linalg.norm(sums)
    rows, goals = np.vstack([stiffness * sums, matrix]), np.r_[stiffness * totals, wanted]
    return floor + nnls(rows, goals - floor * rows.sum(axis=1), maxiter=30 * rows.shape[1])[0]
