"""Adapting without source data: the model splits each event in two, then learns from halves of different events.

Pileup taken from another event is pileup for certain, so whatever in an event goes with its LC tracks is learned as LC.
This is stochastic expectation maximisation; the tracks' estimate of the LC proportion keeps it from drifting.
"""

import numpy as np

from pileup.adaptation.event_domain import Redraw
from pileup.adaptation.priors import Census, guess_truth
from pileup.adaptation.remix import replace_pileup
from pileup.events import Events
from pileup.nn.model import Model


class SelfRemix(Redraw):
    def __init__(self, model: Model, census: Census) -> None:
        """`model` is the one being trained, and `census` that of its source."""
        super().__init__(period=1)
        self.model, self.census = model, census

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        guessed = guess_truth(self.model, events, self.census.carried_to(events), rng)
        return replace_pileup(guessed, guessed, events.pileup_level(), rng)
