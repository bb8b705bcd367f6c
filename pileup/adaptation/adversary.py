"""DANN and its kin: a discriminator tells the domains' embeddings apart, and the encoder gets its gradient reversed."""

from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import softplus

from pileup.nn.network import Output
from pileup.training.parts import Alignment, MethodSettings, Penalty, Step


class AdversarySettings(MethodSettings):
    width: int = Field(10, ge=1)
    ramp: float = Field(1.5, ge=0)  # the reversal is min(ramp × progress, cap)
    cap: float = Field(0.1, ge=0)
    entropy: float = Field(0.01, ge=0)  # UDAGCN's weight on the target's entropy, reached in the last epoch


def reverse_gradient(x: Tensor, strength: float) -> Tensor:
    """`x`, with its gradient multiplied by -strength."""
    return x.detach() + strength * (x.detach() - x)


class Adversary(Alignment):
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


class ConditionalAdversary(Adversary):
    """CDAN: the discriminator sees the outer product of the embedding and the class probabilities."""

    def evidence(self, output: Output) -> Tensor:
        probabilities = output.logits.detach().softmax(dim=1)
        return (probabilities[:, :, None] * output.embedding[:, None, :]).flatten(1)


class TargetEntropy(Penalty):
    """Rewards confident predictions in the target."""

    needs_target = True

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    def forward(self, step: Step) -> Tensor:
        log_p = step.target_output.logits.log_softmax(dim=1)
        return -self.weight * step.run.progress * (log_p.exp() * log_p).sum(dim=1).mean()
