"""PileupNet's layer: messages made of edge features, summed over a kNN list."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import relu

from pileup.nn.pileupnet.edges import Edges
from pileup.nn.pileupnet.plan import Neighbourhood, Plan


def perceptron(*widths: int) -> nn.Sequential:
    return nn.Sequential(*(layer for sizes in pairwise(widths) for layer in (nn.Linear(*sizes), nn.ReLU(inplace=True))))


def zero_layer(inputs: int, outputs: int) -> nn.Linear:
    """It answers 0 until it is trained."""
    layer = nn.Linear(inputs, outputs)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Described(NamedTuple):
    """All of a neighbourhood that no learned number enters."""

    features: Tensor  # [feature, edge]
    weights: Tensor  # [k, receiver, 1]
    senders: Tensor | None  # their rows among the states, if they send those
    cones: Tensor  # smooth sums of the senders' pT, which a network of logarithms would be slow to learn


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

    def describe(self, edges: Edges, slots: Tensor) -> Described:
        """`slots` holds each particle's row among the stage's states."""
        features = torch.stack([each.scaled(edges[each.of]) for each in self.features]).flatten(1)
        weighted = edges["pt"] * edges.weights
        sums = [(weighted / (1 + edges["dr2"] * cone**-2).square()).sum(dim=0) for cone in self.cones]
        senders = None if self.sender is None else edges.sent(slots).flatten()
        weights = (edges.weights * (2 / edges.senders.shape[0]))[:, :, None]
        return Described(features, weights, senders, (1 + torch.stack(sums, dim=1)).log() / 2)

    def forward(self, edges: Described, own: Tensor, states: Tensor) -> Tensor:
        """`own` holds the receivers' states, and `states` the whole stage's."""
        shape = edges.weights.shape[0], -1, self.edge.out_features
        # In this layout the weights' gradient takes a quarter of the time that it does in `self.edge`.
        messages = (edges.features.T @ self.edge.weight.T.contiguous()).view(shape)
        messages = torch.add(messages, self.receiver(own), out=_scratch(messages)).flatten(0, 1)
        if self.sender is not None:
            messages = torch.add(messages, self.sender(states).index_select(0, edges.senders), out=_scratch(messages))
        messages = self.hidden(relu(messages, inplace=_scratch(messages) is not None)).view(shape)
        return torch.cat([torch.mul(messages, edges.weights, out=_scratch(messages)).sum(dim=0), edges.cones], dim=1)


def _scratch(tensor: Tensor) -> Tensor | None:
    """The tensor, if it may be overwritten: then the largest arrays of a prediction stay in the cache."""
    return None if torch.is_grad_enabled() or torch.compiler.is_exporting() else tensor
