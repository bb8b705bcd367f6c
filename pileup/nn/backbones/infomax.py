"""Deep Graph Infomax: an encoder that is trained without labels and frozen, under a linear classifier."""

import torch
from torch import Tensor, nn
from torch_geometric.nn import DeepGraphInfomax

from pileup.nn.backbones.layers import Stack, glorot
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture

_STEPS, _RATE = 200, 0.001


class DGI(Stack):
    """One PReLU convolution, as wide as the last of the widths."""

    learns_embedding = False

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(features, classes, architecture)
        self.project, self.prelu = glorot(features, self.width), nn.PReLU()
        self.bias = nn.Parameter(torch.zeros(self.width))
        self.infomax = DeepGraphInfomax(self.width, nn.Identity(), summary=None, corruption=None)
        self.shuffles = torch.Generator().manual_seed(int(torch.randint(2**31, ())))

    def fit_inputs(self, graph: Graph) -> None:
        """Learn to tell real nodes from ones with shuffled features, by their agreement with the graph's mean."""
        super().fit_inputs(graph)
        optimiser = torch.optim.Adam(self.parameters(), _RATE, fused=True)
        for _ in range(_STEPS):
            projected = self.project(self.inputs(graph))
            shuffle = torch.randperm(len(projected), generator=self.shuffles).to(self.device)
            real, fake = (self._convolve(h, graph) for h in (projected, projected.index_select(0, shuffle)))
            self.infomax.loss(real, fake, real.mean(dim=0).sigmoid()).backward()
            optimiser.step()
            optimiser.zero_grad()

    def embed(self, graph: Graph) -> Tensor:
        @torch.no_grad()
        def encode() -> Tensor:
            return graph.at_outputs(self._convolve(self.project(self.inputs(graph)), graph))

        return graph.remember(self, encode)

    def _convolve(self, projected: Tensor, graph: Graph) -> Tensor:
        return self.prelu(graph.looped @ projected + self.bias)
