"""EERM: editors make several versions of the source graph, and the network must do equally well on all."""

from dataclasses import replace

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from pileup.events import Array, offsets_from
from pileup.nn.adjacency import Adjacency
from pileup.nn.batch import Batch
from pileup.nn.graph import Graph
from pileup.training.objectives import supervised_loss
from pileup.training.parts import MethodSettings, OnEdges, Risk, Step

_CANDIDATES = 4  # an editor chooses each node's partner among so many random ones


class EERMSettings(MethodSettings):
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
    return replace(graph, adjacency=adjacency, edge_weight=weights)


def _candidates(edges: Adjacency, bounds: Array | None) -> Array:
    """Random partners for each row: nodes of the same event, or without `bounds` those that the row already hears."""
    draws = torch.randint(2**31, (len(edges.receivers), _CANDIDATES)).numpy()
    if bounds is None:
        return edges.senders[edges.indptr[:-1, None] + draws % edges.degrees[:, None]]
    sizes = np.diff(bounds)
    return np.repeat(bounds[:-1], sizes)[:, None] + draws % np.repeat(sizes, sizes)[:, None]


class EERM(Risk, OnEdges):
    """Each editor scores a pair of nodes by their classes, so that it carries over from one graph to the next."""

    def __init__(self, settings: EERMSettings, classes: int, balanced: bool) -> None:
        super().__init__()
        self.settings, self.balanced = settings, balanced
        shape = settings.environments, classes + 1, classes + 1  # the last class is that of unlabelled nodes
        self.editors = nn.Parameter(torch.rand(shape) * settings.learn, requires_grad=settings.learn)

    def forward(self, step: Step) -> Tensor:
        network = step.run.network
        edits = [self._edit(step.source, editor) for editor in self.editors]
        losses = torch.stack([supervised_loss(graph, network(graph), self.balanced) for graph, _ in edits])
        variance, log_probability = losses.var(), torch.stack([log_p for _, log_p in edits]).sum()
        reinforce = variance.detach() * (log_probability - log_probability.detach())
        return variance + self.settings.mean_weight * losses.mean() - reinforce

    def _edit(self, batch: Batch, editor: Tensor) -> tuple[Batch, Tensor]:
        """An edited batch, and the log-probability of the edit. Lists of fixed length lose a message instead."""
        classes, log_probabilities = batch.labels.astype(np.int64) % len(editor), []

        def partners(edges: Adjacency, bounds: Array | None = None) -> Array:
            candidates = _candidates(edges, bounds)
            cells = batch.tensor(classes[edges.receivers] * len(editor) + classes[candidates.T])
            log_p = editor.flatten().index_select(0, cells.flatten()).view(cells.shape).log_softmax(dim=0)
            chosen = (log_p.detach().exp().cumsum(dim=0)[:-1] < torch.rand_like(log_p[0])).sum(dim=0, keepdim=True)
            log_probabilities.append(log_p.gather(0, chosen).sum())
            return candidates[np.arange(len(candidates)), chosen[0].cpu().numpy()]

        def silence(edges: Adjacency) -> Tensor:
            return batch.tensor(edges.senders != np.repeat(partners(edges), edges.degrees)).float()

        if isinstance(batch, Graph):
            return toggle_edges(batch, partners(batch.adjacency, batch.bounds)), log_probabilities[0]
        return batch.times_edge_weights(silence), torch.stack(log_probabilities).sum()
