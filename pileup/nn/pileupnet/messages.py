"""PileupNet's layer: messages made of edge features, summed over a kNN list."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from pileup.nn.pileupnet.edges import Edges
from pileup.nn.pileupnet.plan import Neighbourhood, Plan


def perceptron(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU(inplace=True))))


class Messages(nn.Module):
    def __init__(self, plan: Plan, neighbourhood: Neighbourhood, state: int) -> None:
        super().__init__()
        self.features, self.cones = plan.edge_features[neighbourhood.features], plan.cones
        width = plan.width(neighbourhood.width)
        self.outputs = width + len(self.cones)
        self.edge = nn.Linear(len(self.features), width, bias=False)
        self.receiver = nn.Linear(state, width)
        self.sender = None if neighbourhood.senders else nn.Linear(state, width, bias=False)
        self.hidden = perceptron(width, width) if neighbourhood.deep else nn.Identity()

    def forward(self, edges: Edges, own: Tensor, states: Tensor, slots: Tensor) -> Tensor:
        """`own` holds the receivers' states, `states` the whole stage's, and `slots` each particle's row there."""
        k, width = edges.senders.shape[0], self.edge.out_features
        features = [each.scaled(edges[each.of]) for each in self.features]
        # In this layout the weights' gradient takes a quarter of the time that it does in `self.edge`.
        messages = (torch.stack(features).flatten(1).T @ self.edge.weight.T.contiguous()).view(k, -1, width)
        messages = torch.add(messages, self.receiver(own), out=_scratch(messages)).flatten(0, 1)
        if self.sender is not None:
            sent = self.sender(states).index_select(0, edges.sent(slots).flatten())
            messages = torch.add(messages, sent, out=_scratch(messages))
        messages = self.hidden(relu(messages, inplace=_scratch(messages) is not None)).view(k, -1, width)
        pooled = torch.mul(messages, (edges.weights * (2 / k))[:, :, None], out=_scratch(messages)).sum(dim=0)
        return torch.cat([pooled, self._cone_sums(edges)], dim=1)

    def _cone_sums(self, edges: Edges) -> Tensor:
        """Smooth cone sums of the senders' pT, which a network of logarithms would be slow to learn."""
        weighted = edges["pt"] * edges.weights
        sums = [(weighted / (1 + edges["dr2"] * cone**-2).square()).sum(dim=0) for cone in self.cones]
        return (1 + torch.stack(sums, dim=1)).log() / 2


def _scratch(tensor: Tensor) -> Tensor | None:
    """The tensor, if it may be overwritten: then the largest arrays of a prediction stay in the cache."""
    return None if torch.is_grad_enabled() or torch.compiler.is_exporting() else tensor
