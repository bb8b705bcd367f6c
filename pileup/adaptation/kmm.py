"""Kernel mean matching: weights under which the training nodes look like the target's."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Literal

import numpy as np
import scipy.sparse
import torch
from pydantic import Field
from scipy.linalg import solve_triangular
from scipy.sparse.linalg import splu
from torch import Tensor

from pileup.adaptation.least_squares import constrained_least_squares
from pileup.errors import PileupError
from pileup.events import Array
from pileup.nn.adjacency import Adjacency
from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.training.parts import Domain, MethodSettings, Reweighter, Run

_ANCHORS = 300  # the most nodes of each domain that enter the solver
_SAMPLING_RIDGE = 1.0  # where they stand for more, an exact match would fit their noise
_SAMPLE_BATCHES = 30


class KMMSettings(MethodSettings):
    space: Literal["neighbourhood", "pagerank", "embedding"] = "neighbourhood"  # what describes a node
    alpha: float = Field(0.1, gt=0, le=1)  # PageRank's restart probability
    floor: float = Field(0.2, ge=0, le=1)  # the least weight


def kernel(first: Tensor, second: Tensor) -> Array:
    squared = torch.cdist(first.double(), second.double()).square().cpu().numpy()
    return np.mean([np.exp(-scale * squared) for scale in (1, 0.1, 0.001)], axis=0)


def match_kernel_means(training: Tensor, labels: Array, reference: Tensor, floor: float, ridge: float) -> Array:
    """Minimise ½ βᵀKβ − κᵀβ + ½ ridge ‖β − 1‖² with β ≥ floor, while each class keeps its total weight."""
    kappa = len(training) * kernel(training, reference).mean(axis=1) + ridge
    factor = np.linalg.cholesky(kernel(training, training) + (ridge + 1e-8) * np.eye(len(training)))
    members = (np.unique(labels)[:, None] == labels).astype(float)
    wanted = solve_triangular(factor, kappa, lower=True)
    return constrained_least_squares(factor.T, wanted, members, members.sum(axis=1), floor)


@lru_cache(maxsize=1)
def _pagerank_solver(adjacency: Adjacency, alpha: float) -> Callable[[Array], Array]:
    identity = scipy.sparse.eye_array(adjacency.nodes)
    looped = adjacency.to_scipy() + identity
    root = scipy.sparse.diags_array(looped.sum(axis=1) ** -0.5)
    return splu((identity - (1 - alpha) * root @ looped @ root).T.tocsc(), "MMD_AT_PLUS_A").solve


def pagerank_rows(adjacency: Adjacency, nodes: Array, alpha: float) -> Array:
    """Rows of Π = α (I − (1 − α) Â)⁻¹."""
    restarts = np.zeros((adjacency.nodes, len(nodes)), order="F")
    restarts[nodes, np.arange(len(nodes))] = alpha
    return _pagerank_solver(adjacency, alpha)(restarts).T


def neighbourhood(graph: Batch) -> Tensor:
    """Each output's features beside its neighbours' mean: one step of PageRank, in terms that all graphs share."""
    own, rows = graph.describe_nodes().cpu().numpy(), graph.to_scipy()[graph.output_nodes]
    around = rows @ own / np.maximum(rows.sum(axis=1), 1)[:, None]
    return graph.tensor(np.hstack([own[graph.output_nodes], around]))


def _one_graph(run: Run) -> bool:
    first = next(iter(run.target), None)
    return first is not None and all(graph.adjacencies == first.adjacencies for graph in run.domains.source)


class KernelMeanMatching(Reweighter):
    """Solved once, for a sample of training nodes. Every node takes the weight of the nearest of them in its class."""

    needs_target = True
    anchors: Tensor
    labels: Tensor
    weights: Tensor
    scale: Tensor

    def __init__(self, settings: KMMSettings) -> None:
        super().__init__()
        self.settings = settings
        for name in ("anchors", "labels", "weights", "scale"):
            self.register_buffer(name, torch.zeros(0))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for name, buffer in list(self.named_buffers()):  # their shapes come from the data
            setattr(self, name, torch.empty_like(state[prefix + name], device=buffer.device))
        super()._load_from_state_dict(state, prefix, *rest)

    def begin_epoch(self, run: Run) -> None:
        self.describe = partial(self._describe, run.network)
        if self.settings.space == "pagerank" and not _one_graph(run):
            raise PileupError("kmm.space=pagerank compares nodes of one graph. Use neighbourhood for several.")
        if len(self.anchors):
            return
        rng = np.random.default_rng([run.seed, _ANCHORS])
        anchors, self.labels = self._sample(run.domains.source, rng, labelled=True)
        reference, _ = self._sample(run.target, rng, labelled=False)
        self.scale = anchors.new_ones(anchors.shape[1])
        if self.settings.space == "neighbourhood":  # columns in any units count alike, and distances are about 1
            spread = torch.cat([anchors, reference]).std(dim=0, correction=0)
            self.scale = torch.where(spread > 1e-6, 1 / (spread * len(spread) ** 0.5), 0)
        self.anchors, labels = anchors * self.scale, self.labels.cpu().numpy()
        ridge = _SAMPLING_RIDGE * (len(anchors) == _ANCHORS)
        weights = match_kernel_means(self.anchors, labels, reference * self.scale, self.settings.floor, ridge)
        self.weights = anchors.new_tensor(weights)

    def _describe(self, network: Network, graph: Batch, rows: Tensor) -> Tensor:
        if self.settings.space == "pagerank":
            nodes = graph.output_nodes[rows.cpu().numpy()]
            return graph.tensor(pagerank_rows(graph.adjacencies[0], nodes, self.settings.alpha)).float()
        return (network.predict(graph).embedding if self.settings.space == "embedding" else neighbourhood(graph))[rows]

    def _sample(self, domain: Domain, rng: np.random.Generator, labelled: bool) -> tuple[Tensor, Tensor]:
        points, labels = [], []
        for _, graph in zip(range(_SAMPLE_BATCHES), domain.shuffled(rng), strict=False):
            count = len(graph.y if labelled else graph.output_nodes)
            chosen = graph.tensor(rng.permutation(count)[:_ANCHORS])
            points.append(self.describe(graph, graph.scored[chosen] if labelled else chosen))
            labels.append(graph.y[chosen] if labelled else chosen)
        if not sum(map(len, labels)):
            raise PileupError(f"The {'source' if labelled else 'target'} has no neutral that passes the graph's cuts.")
        kept = rng.permutation(sum(map(len, labels)))[:_ANCHORS]
        return torch.cat(points)[kept], torch.cat(labels)[kept]

    def forward(self, graph: Batch) -> Batch:
        def weigh() -> Tensor:
            distances = torch.cdist(self.describe(graph, graph.scored) * self.scale, self.anchors)
            distance, nearest = distances.masked_fill(graph.y[:, None] != self.labels, torch.inf).min(dim=1)
            return torch.where(distance.isfinite(), self.weights[nearest], 1)

        return graph.remember(self, lambda: graph.times_node_weights(weigh()), given=self.weights)
