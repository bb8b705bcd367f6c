"""Bins that follow the sample: fine, round edges, merged until each bin holds enough."""

from typing import Any

import numpy as np

from pileup.evaluation.bootstrap import number
from pileup.events import Array

PILEUP_EDGES = (0, 4, 6, 8, 10, 12, 15, 20, 25, 30, 35, *range(40, 220, 10), 240, 270, 300, 400, np.inf)
PT_EDGES = (0, 5, 10, 20, 30, 40, 55, 75, 100, 130, 170, 220, 300, 400, 550, 750, 1000, 1500, 2000, 3000, np.inf)
JET_ETA_EDGES = (0, 0.5, 0.9, 1.3, 1.7, 2.1, 2.5, 2.8, 3.2, 3.6, 4, 4.6, 5.2, np.inf)
PARTICLE_ETA_EDGES = (0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, np.inf)
PARTICLE_PT_EDGES = (0.5, 1, 2, 3, 5, 10, 20, np.inf)

_LEAST_ENTRIES = 10, 25  # in a small and in a large sample
_LEAST_SHARE = {"pt": 0.005, "eta": 0.02, "pileup": 0.04}  # the thin tail in pT is of interest


def merged_bins(counts: Array, variable: str) -> list[tuple[int, int]]:
    """Runs of bins with enough entries each, as start and stop. A thin tail joins the run before it."""
    least = max(np.clip(counts.sum() / 6, *_LEAST_ENTRIES), _LEAST_SHARE[variable] * counts.sum())
    filled = np.flatnonzero(counts).tolist()
    runs: list[tuple[int, int]] = []
    start = None
    for index in filled:
        start = index if start is None else start
        if counts[start : index + 1].sum() >= least:
            runs.append((start, index + 1))
            start = None
    if runs:
        runs[-1] = runs[-1][0], filled[-1] + 1
    return runs


def even_edges(values: Array, from_zero: bool = False) -> Array:
    """Edges at round numbers over the bulk of `values`, more of them the more values there are."""
    tail = max(0.01, 1.5 / len(values))
    low, high = np.quantile(values, [tail, 1 - tail])
    low, high = (0, 1.25 * high) if from_zero else (low, high)
    wanted = max(high - low, 0.05) / np.clip(1.5 * np.sqrt(len(values)), 10, 40)
    step = min(step for step in 10 ** np.floor(np.log10(wanted)) * np.array([1, 2, 5, 10]) if step >= wanted)
    return step * np.arange(np.floor(low / step), np.floor(high / step) + 2)


def describe_bin(low: float, high: float, mean: float) -> dict[str, Any]:
    return {"low": number(low), "high": number(high), "mean": number(mean)}
