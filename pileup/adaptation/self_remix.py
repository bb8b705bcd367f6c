"""Adapting without source data: the model splits each event in two, then learns from halves of different events.

Pileup taken from another event is pileup for certain, so whatever in an event goes with its LC tracks is learned as LC.
This is stochastic expectation maximisation; the tracks' estimate of the LC proportion keeps it from drifting.
"""

from dataclasses import replace

import numpy as np

from pileup.adaptation.event_domain import Redraw, event_domain
from pileup.adaptation.parts import Run
from pileup.adaptation.priors import Census, calibrate
from pileup.adaptation.remix import add_pileup, pileup_alone
from pileup.events import Events, Truth
from pileup.nn.model import Model


class SelfRemix(Redraw):
    def __init__(self, model: Model, census: Census) -> None:
        """`model` is the one being trained, and `census` the estimate for the events that it is adapted to."""
        super().__init__(period=1)
        self.model, self.census = model, census

    def begin_epoch(self, run: Run) -> None:
        sample = event_domain(run.domains.source, self).sample()
        self.model.calibration = calibrate(self.model, sample, self.census, balanced=True)  # only weights are needed
        super().begin_epoch(run)

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        is_lc = rng.random(len(events.pt)) < self.model(events).weight
        guessed = replace(events, truth=Truth(is_lc, is_lc.astype(np.float32)))
        return add_pileup(guessed.select(is_lc), pileup_alone(guessed), events.pileup_level(), rng)
