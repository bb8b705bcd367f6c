"""Errors from resampling events.

Events are dealt in turn into a fixed number of groups, and whole groups are resampled, so that tallies stay the
same size however many events there are. A statistic is a vector: its value, then its value in each replica. All
rows share the replicas, so the ratio of two such vectors carries the paired error.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pileup.events import Array
from pileup.execution.compiled import kernel

GROUPS = 100
REPLICAS = 200
MIN_ENTRIES = 8  # fewer give no quantiles

Figures = dict[str, Array]


def group_of(event_numbers: Array) -> Array:
    return (event_numbers % GROUPS).astype(np.uint8)


class Bootstrap:
    def __init__(self, n_events: int, replicas: int = REPLICAS) -> None:
        self.n_events, used = n_events, min(n_events, GROUPS)
        self.draws = np.zeros((1 + replicas, GROUPS), np.int32)  # how often each replica holds each group
        self.draws[0] = 1
        self.draws[1:, :used] = np.random.default_rng(0).multinomial(used, np.full(used, 1 / used), replicas)

    def total(self, group: Array, values: Array | None = None) -> Array:
        """The sum of `values`, or the number of entries."""
        return self.draws @ np.bincount(group, values, GROUPS)

    @np.errstate(invalid="ignore")
    def mean(self, group: Array, values: Array) -> Array:
        return self.total(group, values) / self.total(group)

    def quantiles(self, group: Array, values: Array, levels: Sequence[float]) -> Array:
        """`np.quantile` of every replica, as [level, replica]."""
        if len(values) < MIN_ENTRIES:
            return np.full((len(levels), len(self.draws)), np.nan)
        order = np.argsort(values)
        return _repeated_quantiles(values[order].astype(np.float64), group[order], self.draws, np.array(levels))

    def is_common(self, count: int, share: float = 0.01) -> bool:
        """Whether so many of something are enough to measure, and more than a stray background of the sample."""
        return count >= max(MIN_ENTRIES, share * self.n_events)


@kernel()
def _repeated_quantiles(values: Array, group: Array, draws: Array, levels: Array) -> Array:
    """Quantiles of sorted values, each repeated as often as a replica holds its group."""
    result, running = np.full((len(levels), len(draws)), np.nan), np.empty(len(values), np.int64)
    for replica in range(len(draws)):
        size = 0
        for i in range(len(values)):
            size += draws[replica, group[i]]
            running[i] = size
        for index in range(len(levels) if size else 0):
            position = levels[index] * (size - 1)
            below = values[np.searchsorted(running, int(np.floor(position)), side="right")]
            above = values[np.searchsorted(running, int(np.ceil(position)), side="right")]
            result[index, replica] = below + (above - below) * (position % 1)
    return result


def number(value: float) -> float | None:
    """A value fit for JSON, which has no NaN."""
    return float(f"{value:.6g}") if np.isfinite(value) else None


def estimates(figures: Mapping[str, Array]) -> dict[str, Any]:
    """Each statistic as {"value", "error"}. The error is a quantile range, since ratios have long tails."""
    result = {}
    for name, vector in figures.items():
        replicas, error = np.sort(vector[1:][np.isfinite(vector[1:])]), np.nan
        if len(replicas) > 1 and np.isfinite(vector[0]):  # np.quantile takes ten times as long
            low, high = np.interp([0.16, 0.84], np.arange(len(replicas)) / (len(replicas) - 1), replicas)
            error = (high - low) / 2
        result[name] = {"value": number(vector[0]), "error": number(error)}
    return result
