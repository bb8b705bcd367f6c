"""GCN and SAGE, with edge weights applied after degree normalisation."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from pileup.nn.adjacency import Normalisation
from pileup.nn.dropout import Dropout
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture, Network


class Convolution(MessagePassing):
    """A layer in two stages: aggregate the neighbours, then combine them with the node's own state."""

    normalisation: Normalisation

    def forward(self, h: Tensor, graph: Graph, outputs_only: bool = False) -> Tensor:
        own = graph.at_outputs(h) if outputs_only else h
        return self.combine(own, self.gather(h, graph, outputs_only))

    def gather(self, h: Tensor, graph: Graph, outputs_only: bool = False) -> Tensor:
        """The weighted sum of the neighbours' transformed states. The sparse product takes the narrower side."""
        matrix = graph.matrix(self.normalisation, outputs_only)
        if self.neighbours.in_features <= self.neighbours.out_features:
            return self.neighbours(matrix @ h)
        return matrix @ self.neighbours(h)

    def combine(self, own: Tensor, gathered: Tensor) -> Tensor:
        raise NotImplementedError


class GCNLayer(Convolution):
    """h'_v = b + Σ w_vu W h_u / √(d_u d_v), with no self term."""

    normalisation = "symmetric"

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.neighbours = nn.Linear(inputs, outputs, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))
        nn.init.xavier_uniform_(self.neighbours.weight)

    def forward(self, h: Tensor, graph: Graph, outputs_only: bool = False) -> Tensor:
        return self.combine(h, self.gather(h, graph, outputs_only))

    def combine(self, own: Tensor, gathered: Tensor) -> Tensor:
        return gathered + self.bias


class SAGELayer(Convolution):
    """h'_v = b + W₀ h_v + Σ w_vu W h_u / d_v."""

    normalisation = "mean"

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.neighbours = nn.Linear(inputs, outputs, bias=False)
        self.root = nn.Linear(inputs, outputs)

    def combine(self, own: Tensor, gathered: Tensor) -> Tensor:
        return gathered + self.root(own)


class ConvolutionStack(Network):
    """Layers of one kind, each followed by ReLU and dropout."""

    layer: type[Convolution]

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.layers = nn.ModuleList(self.layer(*sizes) for sizes in pairwise((features, *architecture.widths)))
        self.activation = nn.Sequential(nn.ReLU(), Dropout(architecture.dropout))

    def embed(self, graph: Graph) -> Tensor:
        h = self.standardise(graph.x)
        for depth, layer in enumerate(self.layers, 1):
            h = self.activation(layer(h, graph, outputs_only=depth == len(self.layers)))
        return h


class GCN(ConvolutionStack):
    layer = GCNLayer


class SAGE(ConvolutionStack):
    layer = SAGELayer
