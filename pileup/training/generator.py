"""Training the factor: towards generator particles, or without them towards what an earlier model said."""

from collections.abc import Mapping
from copy import deepcopy
from typing import NamedTuple

from pydantic import NonNegativeFloat
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pileup.model.pipeline import Pipeline
from pileup.nn.batch import Batch
from pileup.nn.columns import Columns
from pileup.nn.network import Network, Output
from pileup.nn.pileupnet.batch import ParticleBatch
from pileup.settings import Settings
from pileup.training.flow import Reference
from pileup.training.objectives import MOST_IMPORTANCE
from pileup.training.parts import Penalty, Step


class GeneratorSettings(Settings):
    """The weights of the terms, beside the cross-entropies of class and share."""

    flow: NonNegativeFloat = 0.02
    jet_pt: NonNegativeFloat = 0.2
    jet_mass: NonNegativeFloat = 0.06
    met: NonNegativeFloat = 0.25
    # Moves only particles beyond the tracker. There the flow asks for the underlying event, which gives MET only noise.
    forward_met: NonNegativeFloat = 0
    beside_truth: NonNegativeFloat = 0.15  # times this where particles have truth, whose gradient is far less noisy

    def total(self, terms: Mapping[str, Tensor]) -> Tensor:
        first, *others = (getattr(self, name) * term for name, term in terms.items())
        return sum(others, first)


class GeneratorTarget(NamedTuple):
    """What a batch needs to be compared with its generator particles."""

    reference: Reference
    pipeline: Pipeline
    p: Columns  # all particles of its events
    rows: Tensor  # those that are its nodes

    def weight(self, batch: Batch, output: Output) -> Tensor:
        return self.pipeline.values(self.p, self.rows, batch, output)["weight"]

    def factor(self, batch: Batch, output: Output) -> Tensor:
        """Where labels train the share, only the gain may learn from this, or the weight would be no share."""
        if len(batch.y):
            output = output._replace(regressed={name: logit.detach() for name, logit in output.regressed.items()})
        return self.pipeline.values(self.p, self.rows, batch, output)["factor"]


class GeneratorMatch(Penalty):
    def __init__(self, settings: GeneratorSettings) -> None:
        super().__init__()
        self.settings = settings

    def forward(self, step: Step) -> Tensor:
        return self.loss(step.source, step.source_output) if step.source.generator else step.no_loss

    def loss(self, batch: Batch, output: Output) -> Tensor:
        target: GeneratorTarget = batch.generator
        loss = self.settings.total(target.reference.losses(target.factor(batch, output)))
        return self.settings.beside_truth * loss if len(batch.y) else loss + _without_labels(batch, output)


def _without_labels(batch: Batch, output: Output) -> Tensor:
    """Only the factor is known to be right. So the weight must make up most of it, and the score follows the weight."""
    assert output.log_gain is not None
    share = output.logit("share").detach().sigmoid()
    gain = (share * batch.at_outputs(output.log_gain).square()).mean()
    return gain + binary_cross_entropy_with_logits(output.logit("class"), share)


class KeepGain(Penalty):
    """Without generator particles, nothing else would stop the gains from drifting as the network changes."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.predict = deepcopy(network).predict  # a bound method, so that the copy is not trained

    def forward(self, step: Step) -> Tensor:
        batch = step.source
        if not isinstance(batch, ParticleBatch):
            return step.no_loss
        return self.loss(batch, self.predict(batch), step.source_output, batch.p["pt"].clamp(max=MOST_IMPORTANCE))

    def loss(self, batch: Batch, before: Output, now: Output, importance: Tensor) -> Tensor:
        if before.log_gain is None or now.log_gain is None:
            return importance.new_zeros(())
        return (importance * (now.log_gain - before.log_gain).square()).mean()
