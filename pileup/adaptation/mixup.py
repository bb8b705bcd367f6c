"""Mixup: train on blends of two nodes, against the same blend of their labels."""

import torch
from pydantic import Field
from torch import Tensor

from pileup.nn.batch import Batch
from pileup.nn.network import Network, Output
from pileup.training.objectives import supervised_loss
from pileup.training.parts import MethodSettings, Risk, Step


class MixupSettings(MethodSettings):
    concentration: float = Field(4.0, gt=0)  # the blend is drawn from Beta(c, c)


def mixup_loss(network: Network, graph: Batch, partner: Tensor, mu: float, balanced: bool) -> Tensor:
    """Scored node v is blended with scored node partner[v]: in every layer if the backbone can, else in the last."""
    if hasattr(network, "embed_mixed"):
        mixed = network.embed_mixed(graph, partner, mu)  # type: ignore[operator]
    else:
        embedding = graph.at_scored(network.embed(graph))
        mixed = embedding.index_select(0, partner).lerp(embedding, mu)
    output = network.read_out(mixed)
    inverse = torch.empty_like(partner).scatter_(0, partner, torch.arange(len(partner), device=partner.device))
    regressed = {name: logit.index_select(0, inverse) for name, logit in output.regressed.items()}
    as_partner = Output(output.logits.index_select(0, inverse), mixed, regressed)
    return supervised_loss(graph, as_partner, balanced).lerp(supervised_loss(graph, output, balanced), mu)


class Mixup(Risk):
    """Partners come from the same batch, which may hold several events."""

    def __init__(self, settings: MixupSettings, balanced: bool) -> None:
        super().__init__()
        self.blend, self.balanced = torch.distributions.Beta(settings.concentration, settings.concentration), balanced

    def forward(self, step: Step) -> Tensor:
        graph = step.source
        partner = torch.randperm(len(graph.y), device=graph.y.device)
        return mixup_loss(step.run.network, graph, partner, self.blend.sample().item(), self.balanced)
