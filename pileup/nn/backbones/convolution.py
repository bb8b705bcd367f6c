"""GCN and SAGE, with edge weights applied after degree normalisation."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import MessagePassing

from pileup.nn.adjacency import Normalisation
from pileup.nn.backbones.layers import Features, Linear, Stack, glorot
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture


class Convolution(MessagePassing):
    """h'_v = b + W₀ h_v + the weighted sum of the neighbours' W h_u."""

    normalisation: Normalisation

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.neighbours = Linear(inputs, outputs, bias=False)
        self.root = Linear(inputs, outputs)

    def forward(self, h: Features, graph: Graph, outputs_only: bool = False) -> Tensor:
        return self.gather(h, graph, outputs_only) + self.own(h, graph, outputs_only)

    def gather(self, h: Features, graph: Graph, outputs_only: bool = False) -> Tensor:
        """The neighbours' term. The sparse product takes the narrower side."""
        matrix = graph.matrix(self.normalisation, outputs_only)
        if isinstance(h, Tensor) and self.neighbours.in_features <= self.neighbours.out_features:
            return self.neighbours(matrix @ h)
        return matrix @ self.neighbours(h)

    def own(self, h: Features, graph: Graph, outputs_only: bool = False) -> Tensor:
        """The node's own term, or one row if it is the same for all."""
        if not outputs_only:
            return self.root(h)
        return self.root(graph.at_outputs(h)) if isinstance(h, Tensor) else graph.at_outputs(self.root(h))


class SAGELayer(Convolution):
    """h'_v = b + W₀ h_v + Σ w_vu W h_u / d_v."""

    normalisation = "mean"


class RootedGCNLayer(Convolution):
    """h'_v = b + W₀ h_v + Σ w_vu W h_u / √(d_u d_v)."""

    normalisation = "symmetric"


class GCNLayer(Convolution):
    """h'_v = b + Σ w_vu W h_u / √(d_u d_v), with no self term."""

    normalisation = "symmetric"

    def __init__(self, inputs: int, outputs: int) -> None:
        MessagePassing.__init__(self)
        self.neighbours = glorot(inputs, outputs)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def own(self, h: Features, graph: Graph, outputs_only: bool = False) -> Tensor:
        return self.bias


class ConvolutionStack(Stack):
    layer: type[Convolution]

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.layers = nn.ModuleList(self.layer(*sizes) for sizes in self.sizes)

    def embed(self, graph: Graph) -> Tensor:
        h = self.inputs(graph)
        for layer in self.layers[:-1]:
            h = self.activate(layer(h, graph))
        return self.activate(self.layers[-1](h, graph, outputs_only=True))

    def embed_mixed(self, graph: Graph, partner: Tensor, mu: float) -> Tensor:
        """Mixup's embedding of the scored nodes: each layer hears a node's neighbours and then its partner's."""
        nodes = graph.remember("scored nodes", lambda: graph.tensor(graph.output_nodes)[graph.scored])
        h, mixed = self.inputs(graph), None
        for layer in self.layers:
            last = layer is self.layers[-1]
            rows = graph.scored if last else nodes
            gathered, own = layer.gather(h, graph, last), layer.own(h, graph, last)
            if mixed is None:  # the root term is affine, so mixing its values mixes the features
                root = own.expand_as(gathered).index_select(0, rows)
                root = root.index_select(0, partner).lerp(root, mu)
            else:
                root = layer.own(mixed, graph)
            heard = gathered.index_select(0, rows)
            mine, theirs = (self.nonlinearity(root + term) for term in (heard, heard.index_select(0, partner)))
            mixed = self.dropout(theirs.lerp(mine, mu))
            h = h if last else self.activate(gathered + own)
        assert mixed is not None
        return mixed


class GCN(ConvolutionStack):
    layer = GCNLayer


class RootedGCN(ConvolutionStack):
    layer = RootedGCNLayer


class SAGE(ConvolutionStack):
    layer = SAGELayer
