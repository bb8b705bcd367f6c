"""The supervised loss."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from pileup.adaptation.parts import Risk, Step
from pileup.nn.graph import Graph
from pileup.nn.network import Output


def loss_weights(graph: Graph, classes: int, balanced: bool) -> Tensor | None:
    """Each scored node's weight, or None for equal ones. Balancing gives every class of a batch the same total."""
    weights = graph.node_weight
    if not balanced:
        return weights
    if weights is None:
        return graph.remember("balance", lambda: _balance(graph.x.new_ones(len(graph.y)), graph.y, classes))
    return _balance(weights, graph.y, classes)


def _balance(weights: Tensor, y: Tensor, classes: int) -> Tensor:
    totals = weights.new_zeros(classes).index_add_(0, y, weights)
    return weights * (len(y) / classes) / totals[y].clamp(min=1e-12)


def supervised_loss(graph: Graph, output: Output, balanced: bool) -> Tensor:
    """Mean cross-entropy of the scored nodes, plus that of the share where the network regresses one."""
    logits = graph.at_scored(output.logits)
    weights = loss_weights(graph, logits.shape[1], balanced)
    losses = cross_entropy(logits, graph.y, reduction="none")
    loss = (losses if weights is None else losses * weights).mean()
    if output.share_logit is None or graph.share is None or graph.importance is None:
        return loss
    share_logit, share, importance = map(graph.at_scored, (output.share_logit, graph.share, graph.importance))
    return loss + binary_cross_entropy_with_logits(share_logit, share, importance)


class CrossEntropy(Risk):
    def __init__(self, balanced: bool) -> None:
        super().__init__()
        self.balanced = balanced

    def forward(self, step: Step) -> Tensor:
        return supervised_loss(step.source, step.source_output, self.balanced)
