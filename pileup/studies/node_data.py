"""One graph with a class for every node, and the views of it that training and scoring get."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse
import torch

from pileup.events import Array
from pileup.graphs.blocks import count_blocks
from pileup.nn.adjacency import Adjacency, SparseMatrix
from pileup.nn.graph import Graph


@dataclass(frozen=True, eq=False)
class NodeData:
    features: Array | scipy.sparse.csr_array
    adjacency: Adjacency
    labels: Array
    test_nodes: Array | None = None  # the dataset's standard ones
    years: Array | None = None
    _on_device: dict[torch.device, tuple[torch.Tensor, SparseMatrix | None]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def classes(self) -> int:
        return int(self.labels.max()) + 1

    def view(self, device: torch.device, outputs: Array | None, known: Array, scored: Array | None = None) -> Graph:
        """The graph that answers for the nodes `outputs`, shows the labels of `known` and is scored on `scored`."""
        if device not in self._on_device:
            sparse = scipy.sparse.issparse(self.features)
            dense = np.zeros((len(self), 0)) if sparse else self.features
            words = SparseMatrix.from_scipy(self.features, device) if sparse else None
            self._on_device[device] = torch.as_tensor(dense, dtype=torch.float32, device=device), words
        x, words = self._on_device[device]
        mask = None if scored is None else np.isin(np.arange(len(self)) if outputs is None else outputs, scored)
        rows = None if outputs is None else torch.as_tensor(outputs, device=device)
        offsets, labels = torch.tensor([0, len(self)], device=device), self.labels_of(known)
        return Graph(x, self.adjacency, sparse_x=words, offsets=offsets, outputs=rows, labels=labels, train_mask=mask)

    def labels_of(self, nodes: Array) -> Array:
        labels = np.full(len(self), -1)
        labels[nodes] = self.labels[nodes]
        return labels

    def density(self, nodes: Array, classes: int) -> Array:
        """B among some nodes, from their true labels."""
        edges, offsets = self.adjacency, np.array([0, len(self)])
        return count_blocks(self.labels_of(nodes), offsets, edges.indptr, edges.senders, classes).density("pooled")


def undirected(first: Array, second: Array, nodes: int) -> Adjacency:
    """Both directions of each edge, once, without self-loops."""
    first, second = (ends[first != second].astype(np.int64) for ends in (first, second))
    receivers, senders = np.divmod(np.unique(np.r_[first * nodes + second, second * nodes + first]), nodes)
    return Adjacency.from_edges(senders.astype(np.int32), receivers, nodes)


def stratified(labels: Array, nodes: Array, fraction: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """A random `fraction` of each class among `nodes`, and the rest."""
    classes = [rng.permutation(nodes[labels[nodes] == label]) for label in np.unique(labels[nodes])]
    chosen = np.sort(np.concatenate([members[: round(fraction * len(members))] for members in classes]))
    return chosen, np.setdiff1d(nodes, chosen)


@dataclass(frozen=True)
class OneGraph:
    """A domain that is trained on in one batch."""

    graph: Graph

    def __iter__(self) -> Iterator[Graph]:
        yield self.graph

    def shuffled(self, rng: np.random.Generator) -> Iterator[Graph]:
        return iter(self)
