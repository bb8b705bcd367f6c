"""Class proportions in a domain without truth, from its tracks, and the calibration that follows."""

from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from pileup.events import Array, Events, Vertex
from pileup.settings import Settings

_HARD_TRACK = 2.0  # GeV; pileup is soft, so few of the tracks that are given the leading vertex by mistake pass


def _smoothed_mean(values: Array) -> float:
    return float(values.sum(dtype=np.float64) + 0.5) / (len(values) + 1)


def _lc_tracks(events: Events, min_pt: float) -> float:
    """Their part of themselves and the OC tracks."""
    counted = (events.vertex == Vertex.OC) | (events.vertex == Vertex.LC) & (events.pt > min_pt)
    return _smoothed_mean(events.vertex[events.central & counted])


class Census(Settings):
    """LC proportions among central particles."""

    tracks: float
    neutrals: float  # by number
    share: float  # the neutrals' mean LC energy share
    min_pt: float = 0  # of the LC tracks that count

    @classmethod
    def of(cls, events: Events) -> Self:
        """Counted from truth. Without truth, neutrals are taken to be like tracks."""
        if events.truth is None:
            return cls._with_tracks(events, *[_lc_tracks(events, 0)] * 2)
        neutrals = events.central & events.neutral
        is_lc, share = events.truth.is_lc[neutrals], events.truth.share[neutrals]
        return cls._with_tracks(events, _smoothed_mean(is_lc), _smoothed_mean(share))

    @classmethod
    def _with_tracks(cls, events: Events, neutrals: float, share: float) -> Self:
        return cls(tracks=_lc_tracks(events, _HARD_TRACK), neutrals=neutrals, share=share, min_pt=_HARD_TRACK)

    @classmethod
    def answered(cls, events: Events, log_odds: tuple[Array, ...], *shifts: float) -> Self:
        """By a model's mean score and weight."""
        rows, *logits = log_odds
        counted = (events.central & events.neutral)[rows]
        neutrals, share = (_smoothed_mean(expit(x[counted] + shift)) for x, shift in zip(logits, shifts, strict=True))
        return cls._with_tracks(events, neutrals, share)

    def carried_to(self, events: Events) -> Self:
        """The estimate for other events: the odds of LC change for neutrals as they do for tracks."""
        tracks = _lc_tracks(events, self.min_pt)
        change = logit(tracks) - logit(self.tracks)
        neutrals, share = expit(logit([self.neutrals, self.share]) + change)
        return type(self)(tracks=tracks, neutrals=neutrals, share=share, min_pt=self.min_pt)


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
