"""From a network's logits to the values that a model answers with."""

from typing import Literal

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

    def value(self, logit: Tensor, shift: float) -> Tensor:
        return (logit + shift).sigmoid()


class Protection(Settings):
    """Two places where a weight is raised above the expected share, because losing a real object costs more."""

    # An isolated photon has no LC track to vouch for it, and would be taken for pileup.
    photon_floor: float = Field(1.0, ge=0, le=1)
    photon_pt: float = Field(20.0, ge=0)
    # Beyond the tracker the expected share shrinks a doubtful jet, which smears the response of real ones.
    forward_gain: float = Field(25.0, ge=0)

    def apply(self, share: Tensor, p: Columns) -> Tensor:
        extra = self.forward_gain * share * share * p["beyond_tracker"]
        hard_photon = p["photon"] * Selection(min_pt=self.photon_pt, margin=0).mask(p)
        weight = (share + extra) / (1 + extra)  # multiplies the odds by 1 + forward_gain × share
        return weight.maximum(self.photon_floor * hard_photon)
