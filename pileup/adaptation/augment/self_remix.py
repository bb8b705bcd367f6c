"""Adapting without source data: the model splits each event in two, then learns from halves of different events.

Pileup taken from another event is pileup for certain, so whatever in an event goes with its LC tracks is learned as LC.
This is stochastic expectation maximisation; the tracks' estimate of the LC proportion keeps it from drifting.
"""

import numpy as np

from pileup.adaptation.augment.remix import guess_truth, replace_pileup
from pileup.events import Events
from pileup.model.model import Model
from pileup.training.domain import Redraw


class SelfRemix(Redraw):
    def __init__(self, model: Model) -> None:
        """`model` is the one being trained."""
        super().__init__(period=1)
        self.model = model

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        guessed = guess_truth(self.model, events, self.model.census(events), rng)
        return replace_pileup(guessed, guessed, events.pileup_level(), rng)
