"""Sparse adjacency matrices and their product with node features."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import scipy.sparse
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from pileup.events import Array, offsets_from, ranges
from pileup.nn.memory import Remembering

Normalisation = Literal["symmetric", "mean"]


@dataclass(frozen=True, eq=False)
class Adjacency(Remembering):
    """Row r holds the messages from senders[indptr[r] : indptr[r + 1]] to node receivers[r].

    A self-loop marks an empty slot where every row must have the same length.
    """

    indptr: Array
    senders: Array
    receivers: Array
    nodes: int

    @staticmethod
    def from_edges(senders: Array, receivers: Array, nodes: int) -> Adjacency:
        """The adjacency of a list of directed edges, with a row for every node."""
        indptr = offsets_from(np.bincount(receivers, minlength=nodes))
        return Adjacency(indptr, senders[np.argsort(receivers, kind="stable")], np.arange(nodes), nodes)

    @property
    def degrees(self) -> Array:
        return np.diff(self.indptr)

    @property
    def edge_receivers(self) -> Array:
        return np.repeat(self.receivers, self.degrees)

    def to_scipy(self) -> scipy.sparse.csr_array:
        """A, by [receiver, sender], without the self-loops that mark empty slots."""
        receivers, shape = self.edge_receivers, (self.nodes, self.nodes)
        real = receivers != self.senders
        return scipy.sparse.csr_array((np.ones(real.sum(), np.float32), (receivers[real], self.senders[real])), shape)

    def cells(self, labels: Array, classes: int) -> Array:
        """Each edge's place in a flat table by [receiver's label, sender's label]."""
        return np.repeat(labels[self.receivers] * classes, self.degrees) + labels.take(self.senders)

    def matrix(
        self, normalisation: Normalisation, rows: Tensor | None, weights: Tensor | None, device: torch.device
    ) -> SparseMatrix:
        """Some rows or all, normalised by the unweighted degrees and then weighted."""
        values = self.remember(
            (normalisation, device), lambda: torch.as_tensor(self._normalised(normalisation), device=device)
        )
        pattern = self.remember((rows is None, device), lambda: self._pattern(rows, device), given=rows)
        return SparseMatrix.gather(pattern, values if weights is None else values * weights)

    def looped(self, device: torch.device) -> SparseMatrix:
        return self.remember(("looped", device), lambda: SparseMatrix.looped(self, device))

    def _normalised(self, normalisation: Normalisation) -> Array:
        inverse = 1 / np.maximum(self.degrees, 1).astype(np.float32)
        if normalisation == "mean":
            return np.repeat(inverse, self.degrees)
        root = np.sqrt(inverse)
        return np.repeat(root, self.degrees) * root.take(self.senders)

    def _pattern(self, rows: Tensor | None, device: torch.device) -> Pattern:
        if rows is None:
            return Pattern(self.indptr, self.senders, None, self.nodes, device)
        starts, degrees = (column[rows.cpu().numpy()] for column in (self.indptr, self.degrees))
        edges = ranges(starts, degrees).astype(np.int32)
        return Pattern(offsets_from(degrees), self.senders.take(edges), edges, self.nodes, device)


class Pattern:
    """CSR indices on a device, with those of the transpose made on first use."""

    def __init__(self, indptr: Array, columns: Array, edges: Array | None, width: int, device: torch.device) -> None:
        self.indptr, self.columns = (torch.as_tensor(x, dtype=torch.int32, device=device) for x in (indptr, columns))
        self.edges = None if edges is None else torch.as_tensor(edges, device=device)  # where each entry came from
        self.width = width

    @cached_property
    def transposed(self) -> Pattern:
        arrays = np.arange(len(self.columns), dtype=np.int32), self.columns.cpu().numpy(), self.indptr.cpu().numpy()
        flipped = scipy.sparse.csr_array(arrays, shape=(len(self.indptr) - 1, self.width)).tocsc()
        return Pattern(flipped.indptr, flipped.indices, flipped.data, flipped.shape[0], self.columns.device)


@dataclass(frozen=True, eq=False)
class SparseMatrix:
    """A constant sparse matrix; `matrix @ features` is differentiable in the features."""

    pattern: Pattern
    values: Tensor = field(repr=False)

    @staticmethod
    def gather(pattern: Pattern, edge_values: Tensor) -> SparseMatrix:
        """The matrix whose entries are the values of the edges that `pattern` was taken from."""
        return SparseMatrix(
            pattern, edge_values if pattern.edges is None else edge_values.index_select(0, pattern.edges)
        )

    @staticmethod
    def from_scipy(matrix: scipy.sparse.csr_array, device: torch.device) -> SparseMatrix:
        values = torch.as_tensor(matrix.data, dtype=torch.float32, device=device)
        return SparseMatrix(Pattern(matrix.indptr, matrix.indices, None, matrix.shape[1], device), values)

    @staticmethod
    def looped(adjacency: Adjacency, device: torch.device, weights: Array | None = None) -> SparseMatrix:
        """D^-½ (A + I) D^-½, where A holds `weights` or ones. The loops are numbered after the edges."""
        nodes = np.arange(adjacency.nodes)
        receivers, senders = np.r_[adjacency.edge_receivers, nodes], np.r_[adjacency.senders, nodes]
        values = np.ones(len(senders)) if weights is None else np.r_[weights, np.ones(len(nodes))]
        root = np.bincount(receivers, values) ** -0.5
        order = np.argsort(receivers, kind="stable")
        pattern = Pattern(offsets_from(np.bincount(receivers)), senders[order], order, len(nodes), device)
        values = values * root[receivers] * root[senders]
        return SparseMatrix.gather(pattern, torch.as_tensor(values, dtype=torch.float32, device=device))

    @cached_property
    def transposed(self) -> SparseMatrix:
        return SparseMatrix.gather(self.pattern.transposed, self.values)

    def entries_of(self, edge_weights: Tensor) -> Tensor:
        """The weight of each entry of a looped matrix; the loops weigh 1."""
        return self.gather(
            self.pattern, torch.nn.functional.pad(edge_weights, (0, self.pattern.width), value=1.0)
        ).values

    def scaled(self, factors: Tensor) -> SparseMatrix:
        return replace(self, values=self.values * factors)

    def __matmul__(self, features: Tensor) -> Tensor:
        return _Product.apply(self, features)


class _Product(torch.autograd.Function):
    """`embedding_bag` is torch's quickest CSR product. Its own backward pass would sort the edges at every step."""

    @staticmethod
    def forward(context: Any, matrix: SparseMatrix, features: Tensor) -> Tensor:
        context.matrix, pattern = matrix, matrix.pattern
        return embedding_bag(
            pattern.columns,
            features.detach().contiguous(),
            pattern.indptr,
            mode="sum",
            per_sample_weights=matrix.values,
            include_last_offset=True,
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, context.matrix.transposed @ gradient
