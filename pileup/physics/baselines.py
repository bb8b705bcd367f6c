"""The weighters that need no training, by name."""

from dataclasses import dataclass

import numpy as np

from pileup.events import Events, Vertex, Weights
from pileup.physics.puppi import Puppi
from pileup.physics.rule import Rule
from pileup.physics.softkiller import SoftKiller
from pileup.weighter import Weighter


@dataclass(frozen=True)
class ChargedHadronSubtraction(Rule):
    """Drops the tracks of pileup vertices and keeps everything else."""

    name = "chs"

    def __call__(self, events: Events, /) -> Weights:
        weight = (events.vertex != int(Vertex.OC)).astype(np.float32)
        return Weights(weight.copy(), weight)


@dataclass(frozen=True)
class TrueShare(Rule):
    """Perfect pileup removal: each particle keeps its true share of leading-collision energy."""

    name = "truth"
    needs_truth = True

    def __call__(self, events: Events, /) -> Weights:
        truth = events.require_truth("The 'truth' weighter")
        return Weights(truth.is_lc.astype(np.float32), truth.share.astype(np.float32))


BASELINES: dict[str, Weighter] = {
    rule.name: rule for rule in (ChargedHadronSubtraction(), Puppi(), SoftKiller(), TrueShare())
} | {"puppi-nolep": Puppi(no_leptons=True)}
