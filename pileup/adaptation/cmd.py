"""SR-GNN's penalty: the embeddings of both domains should have the same central moments."""

from pydantic import Field
from torch import Tensor

from pileup.graphs.moments import central_moment_discrepancy
from pileup.training.parts import Alignment, MethodSettings, Step


class CMDSettings(MethodSettings):
    weight: float = Field(0.1, ge=0)


class CentralMoments(Alignment):
    """High moments need bounded embeddings, so others pass through tanh first."""

    def __init__(self, settings: CMDSettings, bounded: bool) -> None:
        super().__init__()
        self.settings, self.bounded = settings, bounded

    def forward(self, step: Step) -> Tensor:
        samples = step.source_output.embedding, step.target_embedding
        return self.settings.weight * central_moment_discrepancy(*(z if self.bounded else z.tanh() for z in samples))
