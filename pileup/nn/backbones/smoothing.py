"""Backbones that smooth with Â, the normalised adjacency with self-loops. They equal PyG's, on a quicker product."""

import torch
from torch import Tensor, nn

from pileup.nn.adjacency import SparseMatrix
from pileup.nn.backbones.layers import MLP, Stack, glorot
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture, Output

_HOPS, _TELEPORT = 10, 0.1


class SGC(MLP):
    """An MLP on Â² X."""

    def first_layer(self, graph: Graph) -> Tensor:
        first = self.layers[0]
        return graph.looped @ (graph.looped @ (self.inputs(graph) @ first.weight.T)) + first.bias


class SmoothedClassifier(Stack):
    """The classifier's answers are spread over the graph. The embedding is the hidden layer before that."""

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.layers = nn.ModuleList(glorot(*sizes) for sizes in self.sizes)
        nn.init.xavier_uniform_(self.classifier.weight)
        nn.init.zeros_(self.classifier.bias)

    def hidden(self, graph: Graph) -> Tensor:
        raise NotImplementedError

    def spread(self, h: Tensor, graph: Graph) -> Tensor:
        raise NotImplementedError

    def embed(self, graph: Graph) -> Tensor:
        return graph.at_outputs(self.hidden(graph))

    def forward(self, graph: Graph) -> Output:
        hidden = self.hidden(graph)
        logits = graph.at_outputs(self.spread(hidden @ self.classifier.weight.T, graph))
        return Output(logits + self.classifier.bias, graph.at_outputs(hidden))

    def embed_mixed(self, graph: Graph, partner: Tensor, mu: float) -> Tensor:
        """Spreading is linear, so Mixup may do it before the classifier."""
        h = graph.at_scored(graph.at_outputs(self.spread(self.hidden(graph), graph)))
        return h.index_select(0, partner).lerp(h, mu)


class LoopedGCN(SmoothedClassifier):
    """Kipf and Welling's GCN: a convolution for each width, and one more that classifies."""

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.biases = nn.ParameterList(torch.zeros(width) for width in architecture.widths)

    def hidden(self, graph: Graph) -> Tensor:
        h = self.activate(graph.looped @ self.layers[0](self.inputs(graph)) + self.biases[0])
        for depth in range(1, len(self.layers)):
            h = self.activate(graph.looped @ self.layers[depth](h) + self.biases[depth])
        return h

    def spread(self, h: Tensor, graph: Graph) -> Tensor:
        return graph.looped @ h


class APPNP(SmoothedClassifier):
    """An MLP without biases, then ten steps of personalised PageRank. Dropout also hits features and edges."""

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.classifier.bias.requires_grad_(False)

    def hidden(self, graph: Graph) -> Tensor:
        x = self.inputs(graph)
        h = self.activate(self.layers[0](self.dropout(x) if isinstance(x, Tensor) else self._thinned(x)))
        for depth in range(1, len(self.layers)):
            h = self.activate(self.layers[depth](h))
        return h

    def spread(self, h: Tensor, graph: Graph) -> Tensor:
        smoothed = h
        for _ in range(_HOPS):
            smoothed = (self._thinned(graph.looped) @ smoothed).lerp(h, _TELEPORT)
        return smoothed

    def _thinned(self, matrix: SparseMatrix) -> SparseMatrix:
        return SparseMatrix(matrix.pattern, self.dropout(matrix.values)) if self.training else matrix
