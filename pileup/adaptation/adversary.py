"""DANN: a discriminator tells the domains' embeddings apart, and the encoder gets its gradient reversed."""

from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import softplus

from pileup.adaptation.parts import Penalty, Step
from pileup.nn.network import Output
from pileup.settings import Settings


class AdversarySettings(Settings):
    width: int = Field(10, ge=1)
    ramp: float = Field(1.5, ge=0)  # the reversal is min(ramp × progress, cap)
    cap: float = Field(0.1, ge=0)


def reverse_gradient(x: Tensor, strength: float) -> Tensor:
    """`x`, with its gradient multiplied by -strength."""
    return x.detach() + strength * (x.detach() - x)


class Adversary(Penalty):
    needs_target = True

    def __init__(self, settings: AdversarySettings, inputs: int) -> None:
        super().__init__()
        self.settings = settings
        self.discriminator = nn.Sequential(nn.Linear(inputs, settings.width), nn.ReLU(), nn.Linear(settings.width, 1))

    def evidence(self, output: Output) -> Tensor:
        """What the discriminator is shown."""
        return output.embedding

    def forward(self, step: Step) -> Tensor:
        strength = min(self.settings.ramp * step.run.progress, self.settings.cap)
        source, target = (
            self.discriminator(reverse_gradient(self.evidence(output), strength))
            for output in (step.source_output, step.target_output)
        )
        return softplus(source).mean() + softplus(-target).mean()
