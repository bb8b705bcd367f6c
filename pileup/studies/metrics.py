"""What the name of a metric says about it."""

import re

import numpy as np

from pileup.events import Array

PUPPI_RATIO = "puppi_ratio_"  # before a resolution: tuned PUPPI's over the run's

_REFERENCE = r"(_gen|_boson)?$"
_LOWER_IS_BETTER = re.compile(
    r"(log_loss|_error|pileup_jets|jet_pt|_calibrated|_mass|constituents|met|_parallel|_perpendicular)" + _REFERENCE
)
_SUMMED = re.compile(rf"(?:{PUPPI_RATIO})?((?:full_)?)(?:(met)|(recoil)_(?:parallel|perpendicular|error))" + _REFERENCE)


def merit(metric: str, values: Array) -> Array:
    """The values on a scale where more is better."""
    if ideal := re.search(r"_(bias|response)" + _REFERENCE, metric):
        return -np.abs(values - (ideal[1] == "response"))
    return -values if _LOWER_IS_BETTER.search(metric) and not metric.startswith(PUPPI_RATIO) else values


def response_of(metric: str) -> str | None:
    """The response that a resolution of MET or recoil must be read with."""
    found = _SUMMED.match(metric)
    return f"{found[1]}{found[2] or found[3]}_response{found[4] or ''}" if found else None
