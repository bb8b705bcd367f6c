"""GAT, from PyG's layer."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import GATConv

from pileup.errors import PileupError
from pileup.nn.backbones.layers import Features, Stack, glorot
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture


class WeightedAttention(GATConv):
    """Takes sparse features, and applies edge weights after the softmax."""

    def __init__(self, inputs: int, outputs: int, heads: int) -> None:
        super().__init__(outputs, outputs // heads, heads, add_self_loops=False)
        self.project, self.lin = glorot(inputs, outputs), nn.Identity()

    def attend(self, h: Features, edge_index: Tensor, weights: Tensor) -> Tensor:
        self.message_weights = weights
        return self(self.project(h), edge_index)

    def message(self, x_j: Tensor, alpha: Tensor) -> Tensor:
        return (alpha * self.message_weights[:, None])[:, :, None] * x_j


class GAT(Stack):
    """Each layer's width is divided among its heads. Nodes attend to themselves too."""

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        if any(width % architecture.heads for width in architecture.widths):
            raise PileupError(f"network.widths must be multiples of network.heads={architecture.heads}.")
        self.layers = nn.ModuleList(WeightedAttention(*sizes, architecture.heads) for sizes in self.sizes)

    def embed(self, graph: Graph) -> Tensor:
        pattern = graph.looped.pattern
        edges = graph.adjacency.remember(
            ("edge index", graph.x.device),
            lambda: torch.stack([pattern.columns, torch.repeat_interleave(pattern.indptr.diff())]).long(),
        )
        h, given = self.inputs(graph), graph.edge_weight
        weights = torch.ones_like(graph.looped.values) if given is None else graph.looped.entries_of(given)
        for layer in self.layers[:-1]:
            h = self.activate(layer.attend(h, edges, weights))
        return self.activate(graph.at_outputs(self.layers[-1].attend(h, edges, weights)))
