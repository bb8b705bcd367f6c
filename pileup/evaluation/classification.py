"""How well scores tell LC from OC particles. A score above 0.5 means LC."""

import numpy as np

from pileup.evaluation.bootstrap import Figures
from pileup.events import Array

SCORE_FLOOR = 1e-6  # keeps the log loss finite
CALIBRATION_BINS = 20


def classify(is_lc: Array, score: Array, balanced: bool = False) -> dict[str, float]:
    """All figures of `figures_from_counts`, exactly, for one label and one score per particle."""
    levels, level = np.unique(np.asarray(score, np.float64), return_inverse=True)
    lc = np.bincount(level, np.asarray(is_lc, bool), len(levels))
    figures = figures_from_counts(np.bincount(level) - lc, lc, levels, balanced)
    return {name: float(value) for name, value in figures.items()}


@np.errstate(divide="ignore", invalid="ignore")
def figures_from_counts(oc: Array, lc: Array, score: Array, balanced: bool = False) -> Figures:
    """Figures from the numbers of OC and LC particles (last axis) at each ascending `score`. NaN where undefined.

    `balanced` says that the scores assume equal priors, and only changes what counts as calibrated.
    """
    n_oc, n_lc = oc.sum(-1), lc.sum(-1)
    passed = score > 0.5
    false_lc, true_lc = oc @ passed, lc @ passed
    oc_above, lc_above = (np.cumsum(counts[..., ::-1], -1)[..., ::-1] for counts in (oc, lc))
    clipped = np.clip(score, SCORE_FLOOR, 1 - SCORE_FLOOR)
    oc_loss, lc_loss = oc @ -np.log1p(-clipped), lc @ -np.log(clipped)
    gain = lc_above / n_lc[..., None] - oc_above / n_oc[..., None]
    oc_weight = n_lc / n_oc if balanced else np.ones_like(n_oc)
    excess = lc * (1 - score) - oc_weight[..., None] * oc * score
    starts = np.flatnonzero(np.diff(calibration_bin(score), prepend=-1))
    return {
        "auc": (oc * (lc_above - lc / 2)).sum(-1) / (n_oc * n_lc),
        "average_precision": (lc * lc_above / np.maximum(lc_above + oc_above, 1)).sum(-1) / n_lc,
        "accuracy": (true_lc + n_oc - false_lc) / (n_oc + n_lc),
        "balanced_accuracy": (true_lc / n_lc + 1 - false_lc / n_oc) / 2,
        "best_balanced_accuracy": (1 + gain.max(-1, initial=0)) / 2,
        "f1": 2 * true_lc / (true_lc + false_lc + n_lc),
        "log_loss": (oc_loss + lc_loss) / (n_oc + n_lc),
        "balanced_log_loss": (oc_loss / n_oc + lc_loss / n_lc) / 2,
        "calibration_error": np.abs(np.add.reduceat(excess, starts, -1)).sum(-1) / (oc_weight * n_oc + n_lc),
    }


def calibration_bin(values: Array) -> Array:
    """Which of CALIBRATION_BINS equal bins on [0, 1] each value falls in."""
    return np.clip((values * CALIBRATION_BINS).astype(np.int64), 0, CALIBRATION_BINS - 1)
