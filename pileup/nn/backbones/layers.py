"""Pieces that backbones share, and the backbone that is made of nothing else."""

from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from pileup.nn.adjacency import SparseMatrix
from pileup.nn.dropout import Dropout
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture, Network

Features = Tensor | SparseMatrix


class Linear(nn.Linear):
    """Also takes sparse features."""

    def forward(self, input: Features) -> Tensor:
        if isinstance(input, Tensor):
            return super().forward(input)
        product = input @ self.weight.T
        return product if self.bias is None else product + self.bias


def glorot(inputs: int, outputs: int) -> Linear:
    """A layer without bias, initialised as graph convolutions are."""
    layer = Linear(inputs, outputs, bias=False)
    nn.init.xavier_uniform_(layer.weight)
    return layer


class Stack(Network):
    """A network whose layers are each followed by one activation and dropout."""

    layers: Any  # a ModuleList, whose items mypy cannot tell from tensors

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.sizes = list(pairwise((features, *architecture.widths)))
        self.nonlinearity = nn.ReLU() if architecture.activation == "relu" else nn.Tanh()
        self.dropout = Dropout(architecture.dropout)

    def fit_inputs(self, graph: Graph) -> None:
        if graph.sparse_x is None:
            super().fit_inputs(graph)

    def inputs(self, graph: Graph) -> Features:
        return graph.sparse_x or self.standardise(graph.x)

    def activate(self, h: Tensor) -> Tensor:
        return self.dropout(self.nonlinearity(h))


class MLP(Stack):
    """Features alone; the edges are not read."""

    hears_edges = False

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.layers = nn.ModuleList(Linear(*sizes) for sizes in self.sizes)

    def first_layer(self, graph: Graph) -> Tensor:
        return self.layers[0](self.inputs(graph))

    def embed(self, graph: Graph) -> Tensor:
        h = self.activate(graph.at_outputs(self.first_layer(graph)))
        for layer in self.layers[1:]:
            h = self.activate(layer(h))
        return h
