"""Class proportions in a domain without truth, from its tracks, and the calibration that follows."""

from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from pileup.events import Array, Events, Vertex
from pileup.settings import Settings


def _smoothed_mean(values: Array) -> float:
    return float(values.sum(dtype=np.float64) + 0.5) / (len(values) + 1)


class Census(Settings):
    """LC proportions among central particles."""

    tracks: float
    neutrals: float  # by number
    share: float  # the neutrals' mean LC energy share

    @classmethod
    def of(cls, events: Events) -> Self:
        """Counted from truth. Without truth, neutrals are taken to be like tracks."""
        tracks = _smoothed_mean(events.vertex[events.central & (events.vertex <= Vertex.LC)])
        if events.truth is None:
            return cls(tracks=tracks, neutrals=tracks, share=tracks)
        neutrals = events.central & events.neutral
        is_lc, share = events.truth.is_lc[neutrals], events.truth.share[neutrals]
        return cls(tracks=tracks, neutrals=_smoothed_mean(is_lc), share=_smoothed_mean(share))

    @classmethod
    def answered(cls, events: Events, log_odds: tuple[Array, ...], *shifts: float) -> Self:
        """By a model's mean score and weight."""
        rows, *logits = log_odds
        counted = (events.central & events.neutral)[rows]
        neutrals, share = (_smoothed_mean(expit(x[counted] + shift)) for x, shift in zip(logits, shifts, strict=True))
        return cls(tracks=cls.of(events.without_truth()).tracks, neutrals=neutrals, share=share)

    def carried_to(self, events: Events) -> Self:
        """The estimate for other events: the odds of LC change for neutrals as they do for tracks."""
        tracks = self.of(events.without_truth()).tracks
        change = logit(tracks) - logit(self.tracks)
        neutrals, share = expit(logit([self.neutrals, self.share]) + change)
        return type(self)(tracks=tracks, neutrals=neutrals, share=share)


class Calibration(Settings):
    """What is added to the network's log-odds to give each head's value."""

    score: float = 0.0
    weight: float = 0.0
    balanced: bool = False  # whether the score keeps equal priors
    census: Census | None = None  # of the source, if it is of one detector

    def with_equal_priors(self, events: Events, inside_cuts: Array) -> Self:
        """A balanced loss equalises the classes among all outputs. This does so among central neutrals."""
        if events.truth is None:
            return self
        outputs = inside_cuts & events.neutral
        everywhere, central = (_smoothed_mean(events.truth.is_lc[rows]) for rows in (outputs, outputs & events.central))
        return self.model_copy(update={"score": float(logit(everywhere) - logit(central))})

    def matched_to(self, census: Census, events: Events, log_odds: tuple[Array, ...]) -> Self:
        """The shifts with which a model's mean answers on these events equal the census.

        Matching means needs no knowledge of how far the method has already adapted the network.
        """
        rows, score, weight = log_odds
        counted = (events.central & events.neutral)[rows]
        score_shift = self.score if self.balanced else _shift(score[counted], census.neutrals)
        return self.model_copy(update={"score": score_shift, "weight": _shift(weight[counted], census.share)})


def _shift(logits: Array, mean: float) -> float:
    """What to add to the logits so that their probabilities have this mean."""
    if not len(logits):
        return 0.0
    reach = 30 + np.abs(logits).max()
    return brentq(lambda offset: expit(logits + offset).mean() - mean, -reach, reach, xtol=1e-5)
