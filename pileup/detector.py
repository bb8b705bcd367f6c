"""What models, baselines and evaluation need to know of a detector."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeFloat, PositiveFloat

from pileup.errors import PileupError
from pileup.settings import Settings


class Detector(Settings):
    """The defaults describe Delphes's CMS pileup card."""

    tracker_eta: PositiveFloat = 2.5
    field: NonNegativeFloat = 3.8  # T
    calorimeter_radius: PositiveFloat = 1.29  # m
    calorimeter_half_length: PositiveFloat = 3.0  # m
    tracks_per_collision: PositiveFloat = 8.7  # central OC tracks, which give the pileup level

    def shared_with(self, other: Detector) -> Detector:
        """The detector of events that are to be joined. They must agree on it."""
        if other != self:
            raise PileupError(f"Events of two detectors cannot be joined: ({self}) and ({other}). Use them apart.")
        return self


def tracker_reach(track_eta: ArrayLike) -> float | None:
    """The |η|, in tenths, where tracks fall below about half their usual density. None if they are too few."""
    tenths = (10 * np.abs(track_eta)).astype(int)
    if len(tenths) < 200:
        return None
    counts = np.bincount(tenths)
    return float(np.flatnonzero(counts >= 0.45 * np.median(counts[tenths]))[-1] + 1) / 10
