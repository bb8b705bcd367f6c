"""Bins that follow the sample: fine, round edges, merged until each bin holds enough."""

from typing import Any

import numpy as np

from pileup.evaluation.bootstrap import number
from pileup.events import Array

PILEUP_EDGES = (0, 4, 6, 8, 10, 12, 15, 20, 25, 30, 35, *range(40, 220, 10), 240, 270, 300, 400, np.inf)
PT_EDGES = (0, 5, 10, 20, 30, 40, 55, 75, 100, 130, 170, 220, 300, 400, 550, 750, 1000, 1500, 2000, 3000, np.inf)
ETA_EDGES = (0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, np.inf)
PARTICLE_PT_EDGES = (0.5, 1, 2, 3, 5, 10, 20, np.inf)

_LEAST_ENTRIES, _LEAST_SHARE = 20, 0.01


def merged_bins(counts: Array) -> list[tuple[int, int]]:
    """Runs of bins with enough entries each, as start and stop. A thin tail joins the run before it."""
    least, filled = max(_LEAST_ENTRIES, _LEAST_SHARE * counts.sum()), np.flatnonzero(counts).tolist()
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
    low, high = np.quantile(values, [0.01, 0.99])
    low, high = (0, 1.25 * high) if from_zero else (low, high)
    wanted = max(high - low, 0.05) / np.clip(np.sqrt(len(values)), 5, 35)
    step = min(step for step in 10 ** np.floor(np.log10(wanted)) * np.array([1, 2, 5, 10]) if step >= wanted)
    return step * np.arange(np.floor(low / step), np.floor(high / step) + 2)


def describe_bin(low: float, high: float, mean: float) -> dict[str, Any]:
    return {"low": number(low), "high": number(high), "mean": number(mean)}
