"""Histograms of one weighter's scores on neutrals, filled chunk by chunk."""

from typing import Any, NamedTuple

import numpy as np

from pileup.evaluation.bins import PARTICLE_ETA_EDGES, PARTICLE_PT_EDGES, PILEUP_EDGES, describe_bin, merged_bins
from pileup.evaluation.bootstrap import GROUPS, Bootstrap, estimates, number
from pileup.evaluation.classification import CALIBRATION_BINS, SCORE_FLOOR, calibration_bin, figures_from_counts
from pileup.evaluation.profiles import Table
from pileup.events import MIN_SCORED_PT, Array, Events, Weights

_MAX_LOGIT = np.log(1 / SCORE_FLOOR - 1)
_FINE_BINS, _PROFILE_BINS = 8192, 512  # equal in the score's logit
_PROFILES = {"pt": PARTICLE_PT_EDGES, "eta": PARTICLE_ETA_EDGES, "pileup": PILEUP_EDGES}


class Neutrals(NamedTuple):
    """The scored particles of one chunk and region, which all rows share."""

    rows: Array
    group: Array
    is_lc: Array | None  # as 0 or 1
    share: Array | None
    variables: dict[str, tuple[Array, Array]]  # values and bins of each profile


def scored_neutrals(events: Events, labels: Table, set_aside: Array) -> dict[str, Neutrals]:
    candidates = events.neutral & (events.pt > MIN_SCORED_PT) & ~set_aside
    inside, truth = np.abs(events.eta) < events.detector.tracker_eta, events.truth
    regions = {}
    for region, mask in ("central", inside), ("forward", ~inside):
        rows = np.flatnonzero(candidates & mask)
        event = events.event_index[rows]
        values = {"pt": events.pt[rows], "eta": np.abs(events.eta[rows]), "pileup": labels["pileup"][event]}
        variables = {name: (values[name], np.digitize(values[name], edges) - 1) for name, edges in _PROFILES.items()}
        is_lc, share = (truth.is_lc[rows].astype(np.int64), truth.share[rows]) if truth else (None, None)
        regions[region] = Neutrals(rows, labels["group"][event], is_lc, share, variables)
    return regions


class _Histogram:
    """Counts by slice, bootstrap group, class and score."""

    def __init__(self, slices: int, bins: int) -> None:
        self.counts = np.zeros((slices, GROUPS, 2, bins), np.int32)
        self.scores = 1 / (1 + np.exp(-((np.arange(bins) + 0.5) / bins * 2 - 1) * _MAX_LOGIT))

    def fill(self, slices: Array | int, group: Array, is_lc: Array, fine_bin: Array) -> None:
        score_bin = fine_bin // (_FINE_BINS // len(self.scores))
        cells = np.ravel_multi_index((slices, group, is_lc, score_bin), self.counts.shape)
        np.add.at(self.counts.ravel(), cells, np.int32(1))

    def figures(self, slices: slice, bootstrap: Bootstrap, balanced: bool) -> dict[str, Any]:
        counts = self.counts[slices].sum(axis=0)
        filled = counts.any(axis=(0, 1))
        counts = np.tensordot(bootstrap.draws.astype(np.float64), counts[..., filled], 1)
        return estimates(figures_from_counts(counts[:, 0], counts[:, 1], self.scores[filled], balanced))


class ScoreTally:
    def __init__(self) -> None:
        self.distribution = np.zeros((2, CALIBRATION_BINS))  # by class; without truth all count as the first
        self.score_sums = np.zeros((2, CALIBRATION_BINS))
        self.weight_sums = np.zeros((3, CALIBRATION_BINS))  # of 1, the weight and the true share
        self.overall = _Histogram(1, _FINE_BINS)
        self.profiles = {name: _Histogram(len(edges) - 1, _PROFILE_BINS) for name, edges in _PROFILES.items()}
        self.variable_sums = {name: np.zeros(len(edges) - 1) for name, edges in _PROFILES.items()}

    def add(self, neutrals: Neutrals, weights: Weights) -> None:
        score, weight = weights.score[neutrals.rows].astype(np.float64), weights.weight[neutrals.rows]
        cell = calibration_bin(score) + (0 if neutrals.is_lc is None else CALIBRATION_BINS * neutrals.is_lc)
        self.distribution += np.bincount(cell, None, 2 * CALIBRATION_BINS).reshape(2, -1)
        if neutrals.is_lc is None:
            return
        self.score_sums += np.bincount(cell, score, 2 * CALIBRATION_BINS).reshape(2, -1)
        cell = calibration_bin(weight)
        self.weight_sums += [np.bincount(cell, column, CALIBRATION_BINS) for column in (None, weight, neutrals.share)]
        score = np.clip(score, SCORE_FLOOR, 1 - SCORE_FLOOR)
        position = (np.log(score / (1 - score)) / _MAX_LOGIT + 1) / 2 * _FINE_BINS
        fine_bin = np.clip(np.ceil(position).astype(np.int64) - 1, 0, _FINE_BINS - 1)  # exactly 0.5 is OC
        self.overall.fill(0, neutrals.group, neutrals.is_lc, fine_bin)
        for name, (values, bins) in neutrals.variables.items():
            self.profiles[name].fill(bins, neutrals.group, neutrals.is_lc, fine_bin)
            self.variable_sums[name] += np.bincount(bins, values, len(self.variable_sums[name]))

    def summary(self, bootstrap: Bootstrap, balanced: bool) -> dict[str, Any]:
        by_score = self.distribution.sum(axis=0)
        result: dict[str, Any] = {"neutrals": int(by_score.sum()), "score_histogram": by_score.astype(int).tolist()}
        if not self.weight_sums.any():
            return result
        oc, lc = self.overall.counts[0].sum(axis=0)
        result |= self.overall.figures(slice(1), bootstrap, balanced)
        result["score_histogram_by_class"] = dict(
            zip(("oc", "lc"), self.distribution.astype(int).tolist(), strict=True)
        )
        result["roc"] = _roc(oc, lc)
        priors = np.array([[max(lc.sum(), 1) / max(oc.sum(), 1) if balanced else 1], [1]])
        counts = priors * self.distribution
        result["score_calibration"] = _calibration(counts.sum(0), (priors * self.score_sums).sum(0), counts[1])
        result["weight_calibration"] = _calibration(*self.weight_sums)
        for name, edges in _PROFILES.items():
            histogram = self.profiles[name]
            by_class = histogram.counts.sum(axis=(1, 3))
            for start, stop in merged_bins(by_class.min(axis=1), name):
                mean = self.variable_sums[name][start:stop].sum() / by_class[start:stop].sum()
                place = describe_bin(edges[start], edges[stop], mean)
                for figure, estimate in histogram.figures(slice(start, stop), bootstrap, balanced).items():
                    result[figure].setdefault(f"by_{name}", []).append(place | estimate)
        return result


def _roc(oc: Array, lc: Array) -> dict[str, list[float | None]]:
    """At most a hundred or so points, spread evenly in LC efficiency."""
    filled = (oc + lc) > 0
    kept = [np.cumsum(counts[filled][::-1]) / max(counts.sum(), 1) for counts in (oc, lc)]
    points = np.flatnonzero(np.diff(np.floor(kept[1] * 100), prepend=-1))
    return {
        name: [number(x) for x in values[points]] for name, values in zip(("oc_kept", "lc_kept"), kept, strict=True)
    }


def _calibration(counts: Array, predicted: Array, true: Array) -> dict[str, list[float | None]]:
    filled = counts > 0
    columns = {"entries": counts[filled], "predicted": predicted[filled] / counts[filled]}
    columns["true"] = true[filled] / counts[filled]
    return {name: [number(x) for x in values] for name, values in columns.items()}
