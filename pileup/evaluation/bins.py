"""The bins in which figures are profiled."""

from typing import Any

import numpy as np

from pileup.evaluation.bootstrap import number

PILEUP_EDGES = (0, 20, 40, 60, 80, 100, 120, 140, 160, 180, 200, np.inf)
JET_PT_EDGES = (30, 50, 80, 120, 200, 400, np.inf)
PARTICLE_PT_EDGES = (0.5, 1, 2, 3, 5, 10, 20, np.inf)
PARTICLE_ETA_EDGES = (0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, np.inf)


def describe_bin(low: float, high: float, mean: float) -> dict[str, Any]:
    return {"low": number(low), "high": number(high), "mean": number(mean)}
