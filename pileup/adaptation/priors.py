"""Class proportions in a domain without truth, from its tracks, and the calibration that follows."""

from dataclasses import replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from pileup.events import Array, Events, Truth, Vertex
from pileup.nn.encoding import inside_cuts
from pileup.nn.model import Calibration, Model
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

    def carried_to(self, events: Events) -> Self:
        """The estimate for other events: the odds of LC change for neutrals as they do for tracks."""
        tracks = self.of(events.without_truth()).tracks
        change = logit(tracks) - logit(self.tracks)
        neutrals, share = expit(logit([self.neutrals, self.share]) + change)
        return type(self)(tracks=tracks, neutrals=neutrals, share=share)


def equal_priors(model: Model, events: Events) -> Calibration:
    """A balanced loss equalises the classes among all of a network's outputs. This does so among central neutrals."""
    if events.truth is None:
        return Calibration()
    outputs = inside_cuts(events, model.blueprint.graph) & events.neutral
    everywhere, central = (_smoothed_mean(events.truth.is_lc[rows]) for rows in (outputs, outputs & events.central))
    return Calibration(score=logit(everywhere) - logit(central))


def calibrate(model: Model, events: Events, census: Census, balanced: bool) -> Calibration:
    """The shifts of the log-odds with which the model's mean answers on these events equal the census.

    Matching means needs no knowledge of how far the method has already adapted the network.
    """
    rows, score, weight = model.log_odds(events)
    counted = (events.central & events.neutral)[rows]
    score_shift = model.calibration.score if balanced else _shift(score[counted], census.neutrals)
    return Calibration(score=score_shift, weight=_shift(weight[counted], census.share))


def guess_truth(model: Model, events: Events, census: Census, rng: np.random.Generator) -> Events:
    """The events divided into LC and OC at random, by the model's shares calibrated to the census."""
    rows, _, logits = model.log_odds(events)
    counted = (events.central & events.neutral)[rows]
    is_lc = events.vertex == Vertex.LC
    is_lc[rows] = rng.random(len(rows)) < expit(logits + _shift(logits[counted], census.share))
    return replace(events, truth=Truth(is_lc, is_lc.astype(np.float32)))


def _shift(logits: Array, mean: float) -> float:
    """What to add to the logits so that their probabilities have this mean."""
    if not len(logits):
        return 0.0
    reach = 30 + np.abs(logits).max()
    return brentq(lambda offset: expit(logits + offset).mean() - mean, -reach, reach, xtol=1e-5)
