"""A batch with features on its nodes and one set of edges, which every backbone but PileupNet reads."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from torch import Tensor

from pileup.nn.adjacency import Adjacency, Normalisation, SparseMatrix
from pileup.nn.batch import Batch

_SKETCH_WIDTH = 64


@dataclass(frozen=True, eq=False)
class Graph(Batch):
    x: Tensor
    adjacency: Adjacency
    edge_weight: Tensor | None = None  # applied after normalisation
    sparse_x: SparseMatrix | None = None  # bags of words; `x` then has no columns

    @property
    def adjacencies(self) -> tuple[Adjacency, ...]:
        return (self.adjacency,)

    def times_edge_weights(self, weigh: Callable[[Adjacency], Tensor]) -> Self:
        weights = weigh(self.adjacency)
        return replace(self, edge_weight=weights if self.edge_weight is None else weights * self.edge_weight)

    def describe_nodes(self) -> Tensor:
        if self.sparse_x is None:
            return self.x
        shape = self.sparse_x.pattern.width, _SKETCH_WIDTH  # a fixed random projection keeps distances
        return self.sparse_x @ self.tensor(np.random.default_rng(0).standard_normal(shape, np.float32))

    def matrix(self, normalisation: Normalisation, outputs_only: bool = False) -> SparseMatrix:
        """The normalised, weighted adjacency matrix; a last layer needs only the outputs' rows."""
        rows, weights, device = self.outputs if outputs_only else None, self.edge_weight, self.x.device
        key = normalisation, rows is None
        return self.remember(key, lambda: self.adjacency.matrix(normalisation, rows, weights, device))

    @property
    def looped(self) -> SparseMatrix:
        """Â = D^-½ (A + I) D^-½, with edge weights applied afterwards."""
        plain, weights = self.adjacency.looped(self.x.device), self.edge_weight
        return plain if weights is None else self.remember("looped", lambda: plain.scaled(plain.entries_of(weights)))
