"""How particles become a graph. The recipe is stored with graph files and with models."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from pileup.events import MIN_SCORED_PT
from pileup.settings import Settings


class Cuts(Settings):
    max_eta: float = Field(2.5, gt=0)
    min_pt: float = Field(MIN_SCORED_PT, ge=0)

    def accepts(self, pt: Any, eta: Any) -> Any:
        """Which particles are nodes. Takes arrays or tensors."""
        return (abs(eta) < self.max_eta) & (pt > self.min_pt)


class GraphRecipe(Cuts):
    kind: Literal["knn", "radius"] = "knn"
    k: int = Field(16, ge=1, le=256)
    radius: float = Field(0.4, gt=0, le=2)

    @property
    def summary(self) -> str:
        return f"k={self.k}" if self.kind == "knn" else f"radius={self.radius}"


def with_implied_kind(given: Mapping[str, Any]) -> dict[str, Any]:
    """Some keys of a recipe. A radius alone asks for a radius graph, and a k alone for kNN."""
    kinds = [kind for key, kind in (("k", "knn"), ("radius", "radius")) if key in given]
    return ({"kind": kinds[0]} if len(kinds) == 1 else {}) | dict(given)
