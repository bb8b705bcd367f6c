"""How particles become a graph. The recipe is stored with graph files and with models."""

from typing import Any, Literal

from pydantic import Field

from pileup.events import MIN_SCORED_PT, TRACKER_ETA
from pileup.settings import Settings


class GraphRecipe(Settings):
    kind: Literal["knn", "radius"] = "knn"
    k: int = Field(16, ge=1, le=256)
    radius: float = Field(0.4, gt=0, le=2)
    max_eta: float = Field(TRACKER_ETA, gt=0)
    min_pt: float = Field(MIN_SCORED_PT, ge=0)

    def accepts(self, pt: Any, eta: Any) -> Any:
        """Which particles are nodes. Takes arrays or tensors."""
        return (abs(eta) < self.max_eta) & (pt > self.min_pt)
