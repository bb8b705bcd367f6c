"""EERM: editors make several versions of the source graph, and the network must do equally well on all."""

from dataclasses import replace

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from pileup.adaptation.parts import Risk, Step
from pileup.adaptation.risk import supervised_loss
from pileup.events import Array, offsets_from
from pileup.nn.graph import Graph
from pileup.nn.network import Network
from pileup.settings import Settings

_CANDIDATES = 4  # an editor chooses each node's partner among so many random ones


class EERMSettings(Settings):
    environments: int = Field(3, ge=2)
    mean_weight: float = Field(1.0, ge=0)  # β
    learn: bool = True  # editors that do not learn choose partners uniformly


def toggle_edges(graph: Graph, partners: Array) -> Graph:
    """Remove the message from partners[v] to each node v if there is one, and otherwise add it."""
    edges = graph.adjacency
    removed = np.flatnonzero(edges.senders == np.repeat(partners, edges.degrees))
    lost = np.bincount(np.searchsorted(edges.indptr, removed, side="right") - 1, minlength=edges.nodes)
    added = (lost == 0) & (partners != edges.receivers)
    ends = np.cumsum(edges.degrees - lost)[added]
    senders = np.insert(np.delete(edges.senders, removed), ends, partners[added])
    weights = graph.edge_weight
    if weights is not None:
        weights = graph.tensor(np.insert(np.delete(weights.cpu().numpy(), removed), ends, 1))
    adjacency = replace(edges, indptr=offsets_from(edges.degrees - lost + added), senders=senders)
    return replace(graph, adjacency=adjacency, edge_weight=weights, memo={})


def silence_edges(graph: Graph, partners: Array) -> Graph:
    """Give no weight to the message from partners[r] to the receiver of each row r."""
    kept = graph.adjacency.senders != np.repeat(partners, graph.adjacency.degrees)
    return graph.times_edge_weights(graph.tensor(kept).float())


def _candidates(graph: Graph, neighbours_only: bool) -> Array:
    """Random partners for each row: nodes of the same event, or only those that the row already hears."""
    edges = graph.adjacency
    draws = torch.randint(2**31, (len(edges.receivers), _CANDIDATES)).numpy()
    if neighbours_only:
        return edges.senders[edges.indptr[:-1, None] + draws % edges.degrees[:, None]]
    sizes = np.diff(graph.offsets)
    return np.repeat(graph.offsets[:-1], sizes)[:, None] + draws % np.repeat(sizes, sizes)[:, None]


class EERM(Risk):
    """Each editor scores a pair of nodes by their classes, so that it carries over from one graph to the next."""

    def __init__(self, settings: EERMSettings, classes: int, balanced: bool) -> None:
        super().__init__()
        self.settings, self.balanced = settings, balanced
        shape = settings.environments, classes + 1, classes + 1  # the last class is that of unlabelled nodes
        self.editors = nn.Parameter(torch.rand(shape) * settings.learn, requires_grad=settings.learn)

    def forward(self, step: Step) -> Tensor:
        network = step.run.network
        own_graphs = type(network).encode is not Network.encode  # their edges can be weighted but not changed
        edits = [self._edit(step.source, editor, own_graphs) for editor in self.editors]
        losses = torch.stack([supervised_loss(graph, network(graph), self.balanced) for graph, _ in edits])
        variance, log_probability = losses.var(), torch.stack([log_p for _, log_p in edits]).sum()
        reinforce = variance.detach() * (log_probability - log_probability.detach())
        return variance + self.settings.mean_weight * losses.mean() - reinforce

    def _edit(self, graph: Graph, editor: Tensor, neighbours_only: bool) -> tuple[Graph, Tensor]:
        """An edited graph, and the log-probability of the edit."""
        candidates, classes = _candidates(graph, neighbours_only), graph.labels.astype(np.int64) % len(editor)
        cells = graph.tensor(classes[graph.adjacency.receivers] * len(editor) + classes[candidates.T])
        log_p = editor.flatten().index_select(0, cells.flatten()).view(cells.shape).log_softmax(dim=0)
        below = log_p.detach().exp().cumsum(dim=0)[:-1] < torch.rand_like(log_p[0])
        chosen = below.sum(dim=0, keepdim=True)
        partners = candidates[np.arange(len(candidates)), chosen[0].cpu().numpy()]
        return (silence_edges if neighbours_only else toggle_edges)(graph, partners), log_p.gather(0, chosen).sum()
