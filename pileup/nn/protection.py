"""Two places where a weight is raised above the expected share, because losing a real object costs more."""

from typing import Any

from pydantic import Field

from pileup.events import TRACKER_ETA, Kind
from pileup.settings import Settings


def is_hard_photon(pt: Any, eta: Any, kind: Any) -> Any:
    return (kind == Kind.PHOTON.value) & (pt > 20) & (abs(eta) < TRACKER_ETA)


class Protection(Settings):
    # An isolated photon has no LC track to vouch for it, and would be taken for pileup.
    photon_floor: float = Field(1.0, ge=0, le=1)
    # Beyond the tracker the expected share shrinks a doubtful jet, which smears the response of real ones.
    forward_gain: float = Field(25.0, ge=0)

    def apply(self, share: Any, pt: Any, eta: Any, kind: Any) -> Any:
        """The weights for some expected shares. Takes arrays or tensors, so that it is exported with the model."""
        extra = self.forward_gain * share * share * (abs(eta) > TRACKER_ETA)
        weight = (share + extra) / (1 + extra)  # multiplies the odds by 1 + forward_gain × share
        return weight + (self.photon_floor - weight).clip(min=0) * is_hard_photon(pt, eta, kind)
