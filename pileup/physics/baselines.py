"""The weighters that need no training, by name."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pileup.events import Events, Vertex, Weighter, Weights
from pileup.physics.puppi import Puppi
from pileup.physics.rule import Rule
from pileup.physics.softkiller import SoftKiller


@dataclass(frozen=True)
class ChargedHadronSubtraction(Rule):
    """Drops the tracks of pileup vertices and keeps everything else."""

    name: ClassVar[str] = "chs"

    def __call__(self, events: Events, /) -> Weights:
        weight = (events.vertex != int(Vertex.OC)).astype(np.float32)
        return Weights(weight.copy(), weight)


@dataclass(frozen=True)
class TrueShare(Rule):
    """Perfect pileup removal: each particle keeps its true share of leading-collision energy."""

    name: ClassVar[str] = "truth"
    needs_truth: ClassVar[bool] = True

    def __call__(self, events: Events, /) -> Weights:
        truth = events.require_truth("The 'truth' weighter")
        return Weights(truth.is_lc.astype(np.float32), truth.share.astype(np.float32))


BASELINES: dict[str, Weighter] = {
    rule.name: rule for rule in (ChargedHadronSubtraction(), Puppi(), Puppi(no_leptons=True), SoftKiller(), TrueShare())
}
