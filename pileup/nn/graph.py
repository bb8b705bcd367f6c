"""What a network reads in one step: one graph, or several side by side."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from pileup.events import Array
from pileup.graphs.blocks import BlockCounts, count_blocks
from pileup.nn.adjacency import Adjacency, Normalisation, SparseMatrix

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes, edges and whichever labels may be used. Tensors live on the device, arrays on the host."""

    x: Tensor
    adjacency: Adjacency
    offsets: Array  # where each graph's nodes start
    labels: Array  # a class for every node, or -1
    outputs: Array | None = None  # the nodes that a network answers for; None means all
    train_mask: Array | None = None  # the outputs that may enter losses and scores; None means all labelled ones
    share: Tensor | None = None  # for each output, a target in [0, 1] for networks that regress one
    importance: Tensor | None = None  # for each output, its weight in the loss on `share`
    edge_weight: Tensor | None = None  # applied after normalisation
    node_weight: Tensor | None = None  # for each scored node, its weight in the loss
    sparse_x: SparseMatrix | None = None  # bags of words; `x` then has no columns
    memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)  # shared with reweighted copies

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.x.device)

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute once something that does not depend on edge or node weights."""
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    @cached_property
    def output_nodes(self) -> Array:
        return np.arange(len(self.labels)) if self.outputs is None else self.outputs

    @cached_property
    def scored(self) -> Tensor:
        """The positions among the outputs that enter losses and scores."""
        labelled = self.labels[self.output_nodes] >= 0
        return self.tensor(np.flatnonzero(labelled if self.train_mask is None else labelled & self.train_mask))

    @cached_property
    def y(self) -> Tensor:
        """The labels of the scored nodes."""
        return self.tensor(self.labels[self.output_nodes])[self.scored].long()

    def at_scored(self, values: Tensor) -> Tensor:
        """The rows of a per-output tensor that are scored."""
        return values if len(self.scored) == len(values) else values.index_select(0, self.scored)

    def at_outputs(self, values: Tensor) -> Tensor:
        """The rows of a per-node tensor that are outputs."""
        if self.outputs is None:
            return values
        return values.index_select(0, self.remember("outputs", lambda: self.tensor(self.output_nodes)))

    def matrix(self, normalisation: Normalisation, outputs_only: bool = False) -> SparseMatrix:
        """The normalised, weighted adjacency matrix; a last layer needs only the outputs' rows."""
        rows = self.outputs if outputs_only else None
        key = (normalisation, rows is None)
        if key not in self._matrices:
            values = self.remember(normalisation, lambda: self.tensor(self.adjacency.normalised(normalisation)))
            pattern = self.remember(("pattern", rows is None), lambda: self.adjacency.pattern(rows, self.x.device))
            weighted = values if self.edge_weight is None else values * self.edge_weight
            self._matrices[key] = SparseMatrix.gather(pattern, weighted)
        return self._matrices[key]

    @cached_property
    def looped(self) -> SparseMatrix:
        """Â = D^-½ (A + I) D^-½, with edge weights applied afterwards."""
        matrix = self.remember("looped", lambda: SparseMatrix.looped(self.adjacency, self.x.device))
        return matrix if self.edge_weight is None else matrix.scaled(self.looped_weights(matrix))

    def looped_weights(self, matrix: SparseMatrix) -> Tensor:
        """The weight of each entry of Â; self-loops weigh 1."""
        if self.edge_weight is None:
            return torch.ones_like(matrix.values)
        weights = torch.nn.functional.pad(self.edge_weight, (0, len(self.x)), value=1.0)
        return SparseMatrix.gather(matrix.pattern, weights).values

    def count_blocks(self, labels: Array, classes: int) -> BlockCounts:
        edges = self.adjacency
        return count_blocks(labels, self.offsets, edges.indptr, edges.senders, classes, edges.receivers)

    def reweighted(self, token: object, make: Callable[[], "Graph"]) -> "Graph":
        """A copy with other weights, which is kept for as long as the same `token` object is passed."""
        if self._reweighted[0] is not token:
            self._reweighted[:] = token, make()
        return self._reweighted[1]

    def times_edge_weights(self, weights: Tensor) -> "Graph":
        return replace(self, edge_weight=weights if self.edge_weight is None else weights * self.edge_weight)

    def times_node_weights(self, weights: Tensor) -> "Graph":
        return replace(self, node_weight=weights if self.node_weight is None else weights * self.node_weight)

    def with_class_weights(self, table: Tensor) -> "Graph":
        """A copy in which each message weighs table[receiver's class, sender's class], or 1 without a label."""

        def make() -> Graph:
            padded = torch.nn.functional.pad(table, (1, 0, 1, 0), value=1.0)
            cells = self.remember("cells", lambda: self._cells(len(padded)))
            return self.times_edge_weights(padded.flatten().index_select(0, cells))

        return self.reweighted(table, make)

    def _cells(self, width: int) -> Tensor:
        shifted, edges = self.labels.astype(np.int32) + 1, self.adjacency
        return self.tensor(np.repeat(shifted[edges.receivers] * width, edges.degrees) + shifted.take(edges.senders))

    @cached_property
    def _matrices(self) -> dict[Hashable, SparseMatrix]:
        return {}

    @cached_property
    def _reweighted(self) -> list[Any]:
        return [None, None]
