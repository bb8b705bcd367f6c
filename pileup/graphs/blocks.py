"""Block-model statistics: how often each class sends messages to each other class.

Every matrix is indexed [receiver's class, sender's class]. Undefined cells are NaN.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pileup.events import Array
from pileup.execution.compiled import kernel

Average = Literal["mean", "pooled"]


@dataclass(frozen=True)
class BlockCounts:
    """Counts for each of several graphs. Pairs are never formed across graphs."""

    messages: Array  # [graph, receiver's class, sender's class]
    receivers: Array  # [graph, class]
    nodes: Array  # [graph, class]

    @staticmethod
    def join(parts: Iterable[BlockCounts]) -> BlockCounts:
        columns = zip(*((part.messages, part.receivers, part.nodes) for part in parts), strict=True)
        return BlockCounts(*map(np.concatenate, columns))

    def density(self, average: Average) -> Array:
        """B: messages per pair of nodes."""
        return self._messages_per(self.receivers[:, :, None] * self.nodes[:, None, :], average)

    def neighbours(self, average: Average) -> Array:
        """n_j B_ij: how many class-j neighbours a class-i node has."""
        return self._messages_per(self.receivers[:, :, None], average)

    def neighbour_shares(self, average: Average) -> Array:
        """P_ij: the part of a class-i node's neighbours that is of class j."""
        return self._messages_per(self.messages.sum(axis=2, keepdims=True), average)

    def class_shares(self) -> Array:
        return _divide(self.nodes.sum(axis=0), self.nodes.sum())

    def _messages_per(self, totals: Array, average: Average) -> Array:
        if average == "pooled":
            return _divide(self.messages.sum(axis=0), totals.sum(axis=0))
        each = _divide(self.messages, totals)  # a graph that leaves a cell undefined skips that cell only
        return _divide(np.nansum(each, axis=0), np.isfinite(each).sum(axis=0))


def _divide(numerator: Array, denominator: Array) -> Array:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def count_blocks(
    labels: Array, offsets: Array, indptr: Array, senders: Array, classes: int, receivers: Array | None = None
) -> BlockCounts:
    """Count messages between labelled nodes. Self-loops and nodes labelled -1 are left out.

    `offsets` divides the nodes into graphs. `receivers` names the node of each CSR row, if not all have one.
    """
    receivers = np.arange(len(labels)) if receivers is None else receivers
    shape = (len(offsets) - 1, classes + 1)  # label -1 lands in the spare last class
    counts = np.zeros((*shape, classes + 1), np.int64), np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    _count(labels.astype(np.int64, copy=False), offsets, indptr, senders, receivers, *counts)
    return BlockCounts(counts[0][:, :-1, :-1], counts[1][:, :-1], counts[2][:, :-1])


@kernel()
def _count(
    labels: Array,
    offsets: Array,
    indptr: Array,
    senders: Array,
    rows: Array,
    messages: Array,
    heard: Array,
    nodes: Array,
) -> None:
    graph_of = np.empty(len(labels), np.int64)
    for graph in range(len(offsets) - 1):
        for node in range(offsets[graph], offsets[graph + 1]):
            graph_of[node] = graph
            nodes[graph, labels[node]] += 1
    for row, node in enumerate(rows):
        heard[graph_of[node], labels[node]] += 1
        by_sender = messages[graph_of[node], labels[node]]
        for edge in range(indptr[row], indptr[row + 1]):
            by_sender[labels[senders[edge]]] += senders[edge] != node


def conditional_structure_shift(source: Array, target: Array) -> float:
    """CSS between two B matrices. A cell that is zero in one domain counts 1, and zero in both 0."""
    source, target = np.nan_to_num(source), np.nan_to_num(target)
    cells = np.abs(source - target) * _divide(source + target, 2 * source * target)
    return float(np.where(np.isnan(cells), source != target, cells).mean())
