"""UDAGCN's backbone: one GCN reads both the graph and its PPMI graph, and each node weighs the two."""

import numpy as np
import torch
from torch import Tensor, nn

from pileup.nn.adjacency import Adjacency, SparseMatrix
from pileup.nn.backbones.layers import Features, Stack, glorot
from pileup.nn.backbones.walks import ppmi, visit_shares
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture


def ppmi_view(graph: Graph) -> SparseMatrix:
    weights = ppmi(visit_shares(graph.adjacency, graph.bounds), graph.bounds)
    nodes = graph.adjacency.nodes
    adjacency = Adjacency(weights.indptr, weights.indices, np.arange(nodes), nodes)
    return SparseMatrix.looped(adjacency, graph.x.device, weights.data)


class TwoViews(Stack):
    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.layers = nn.ModuleList(glorot(*sizes) for sizes in self.sizes)
        self.biases = nn.ParameterList(torch.zeros(width) for width in architecture.widths)
        self.attention = nn.Linear(self.width, 1, bias=False)

    def embed(self, graph: Graph) -> Tensor:
        matrices = graph.looped, graph.adjacency.remember(("ppmi", graph.x.device), lambda: ppmi_view(graph))
        local, wide = (graph.at_outputs(self._branch(self.inputs(graph), matrix)) for matrix in matrices)
        return wide.lerp(local, self.attention(local - wide).sigmoid())  # a softmax over two scores

    def _branch(self, x: Features, matrix: SparseMatrix) -> Tensor:
        h = self._convolve(0, x, matrix)
        for depth in range(1, len(self.layers)):
            h = self._convolve(depth, self.activate(h), matrix)
        return h

    def _convolve(self, depth: int, h: Features, matrix: SparseMatrix) -> Tensor:
        inputs, outputs = self.sizes[depth]
        layer = self.layers[depth]
        smoothed = layer(matrix @ h) if isinstance(h, Tensor) and inputs <= outputs else matrix @ layer(h)
        return smoothed + self.biases[depth]
