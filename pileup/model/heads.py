"""From a network's logits to the values that a model answers with."""

from typing import Literal

import torch
from pydantic import Field
from torch import Tensor

from pileup.nn.columns import INFERRED, Columns, Selection
from pileup.settings import Settings


class Head(Settings):
    """Particles that it does not answer for keep their vertex label."""

    logit: str  # which of the network's; the objective of that name trains it
    answers: Selection = INFERRED
    link: Literal["sigmoid"] = "sigmoid"
    protected: bool = False
    least: float = Field(0.0, ge=0, lt=1)  # a smaller value becomes 0

    def value(self, logit: Tensor, shift: float) -> Tensor:
        value = (logit + shift).sigmoid()
        # The gradient passes the cut, or a particle below it could never be learned.
        return value - (value * (value < self.least)).detach() if self.least else value


class Protection(Settings):
    """Where a weight is raised above the expected share, because losing a real object costs more."""

    # An isolated photon has no LC track to vouch for it, and would be taken for pileup.
    photon_floor: float = Field(1.0, ge=0, le=1)
    photon_pt: float = Field(20.0, ge=0)
    forward_gain: float = Field(0.0, ge=0)  # release 0.1.0's: beyond the tracker, odds times 1 + this × share

    def apply(self, share: Tensor, p: Columns) -> Tensor:
        if self.forward_gain:
            extra = self.forward_gain * share * share * p["beyond_tracker"]
            share = (share + extra) / (1 + extra)
        return share.maximum(self.photon_floor * self._hard_photons(p))

    def factor(self, weight: Tensor, log_gain: Tensor, p: Columns) -> Tensor:
        """A protected photon keeps its measured momentum."""
        return weight * (torch.where(self._hard_photons(p), 0, log_gain) if self.photon_floor else log_gain).exp()

    def _hard_photons(self, p: Columns) -> Tensor:
        return (p["photon"] > 0) & Selection(min_pt=self.photon_pt, margin=0).mask(p)
