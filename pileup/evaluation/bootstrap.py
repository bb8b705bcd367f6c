"""Errors from resampling events.

Events are dealt in turn into a fixed number of groups, and whole groups are resampled, so that tallies stay the
same size however many events there are. A statistic is a vector: its value, then its value in each replica. All
rows share the replicas, so the ratio of two such vectors carries the paired error.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pileup.events import Array

GROUPS = 100
REPLICAS = 200
MIN_ENTRIES = 8  # fewer give no quantiles

Figures = dict[str, Array]


def group_of(first_event: int, n_events: int) -> Array:
    return ((first_event + np.arange(n_events)) % GROUPS).astype(np.uint8)


class Bootstrap:
    def __init__(self, n_events: int, replicas: int = REPLICAS) -> None:
        used = min(n_events, GROUPS)
        self.draws = np.zeros((1 + replicas, GROUPS), np.int32)  # how often each replica holds each group
        self.draws[0] = 1
        self.draws[1:, :used] = np.random.default_rng(0).multinomial(used, np.full(used, 1 / used), replicas)

    def total(self, group: Array, values: Array | None = None) -> Array:
        """The sum of `values`, or the number of entries."""
        return self.draws @ np.bincount(group, values, GROUPS)

    def quantiles(self, group: Array, values: Array, levels: Sequence[float]) -> Array:
        """`np.quantile` of every replica, as [level, replica]."""
        if len(values) < MIN_ENTRIES:
            return np.full((len(levels), len(self.draws)), np.nan)
        order = np.argsort(values)
        group, values = group[order], values[order].astype(np.float64)
        blocks = np.array_split(self.draws, min(1 + len(values) // 20_000, len(self.draws)))
        return np.hstack([_repeated_quantiles(values, block[:, group], np.array(levels)) for block in blocks])


def _repeated_quantiles(values: Array, repeats: Array, levels: Array) -> Array:
    """Quantiles of sorted values, repeated as each row of `repeats` says."""
    running = np.cumsum(repeats).reshape(repeats.shape)  # across rows too, so that one search serves them all
    sizes = repeats.sum(axis=1)
    position = running[:, -1] - sizes + levels[:, None] * (sizes - 1)
    below, above = (
        values[np.searchsorted(running.ravel(), rank.astype(np.int64), side="right") % len(values)]
        for rank in (np.floor(position), np.ceil(position))
    )
    return np.where(sizes > 0, below + (above - below) * (position % 1), np.nan)


def number(value: float) -> float | None:
    """A value fit for JSON, which has no NaN."""
    return float(f"{value:.6g}") if np.isfinite(value) else None


def estimates(figures: Mapping[str, Array]) -> dict[str, Any]:
    """Each statistic as {"value", "error"}. The error is a quantile range, since ratios have long tails."""
    result = {}
    for name, vector in figures.items():
        replicas = vector[1:][np.isfinite(vector[1:])]
        defined = len(replicas) > 1 and np.isfinite(vector[0])
        error = np.ptp(np.quantile(replicas, [0.16, 0.84])) / 2 if defined else np.nan
        result[name] = {"value": number(vector[0]), "error": number(error)}
    return result
