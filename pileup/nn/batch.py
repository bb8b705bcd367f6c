"""What a network reads in one step, and what methods may ask of it, whichever network it is made for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from pileup.events import Array
from pileup.graphs.blocks import BlockCounts, count_blocks
from pileup.nn.adjacency import Adjacency
from pileup.nn.memory import Remembering


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch(Remembering, ABC):
    """One graph, or several side by side. Tensors live on the device, arrays on the host."""

    EDGE_BYTES: ClassVar[int] = 24  # that training keeps, with the weighted and transposed matrices

    offsets: Tensor  # where each graph's nodes start
    outputs: Tensor | None = None  # the nodes that a network answers for; None means all
    fixed_degree: bool = True  # whether a node has as many neighbours however dense its surroundings are
    # For training
    labels: Array = field(default_factory=lambda: np.zeros(0, np.int8))  # a class for every node, or -1
    train_mask: Array | None = None  # the outputs that may enter losses and scores; None means all labelled ones
    targets: Mapping[str, Tensor] = field(default_factory=dict)  # what objectives need of each output
    generator: Any = None  # a GeneratorTarget, if the events have generator particles and the network a gain
    node_weight: Tensor | None = None  # for each scored node, its weight in the loss

    @property
    @abstractmethod
    def adjacencies(self) -> tuple[Adjacency, ...]:
        """Every set of edges that the network hears."""

    @abstractmethod
    def times_edge_weights(self, weigh: Callable[[Adjacency], Tensor]) -> Self:
        """A copy in which each set's messages are multiplied by `weigh` of it."""

    @abstractmethod
    def describe_nodes(self) -> Tensor:
        """A few dense columns for every node, for methods that compare nodes."""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self.offsets.device)

    @property
    def bounds(self) -> Array:
        return self.remember("bounds", lambda: self.offsets.cpu().numpy())

    @property
    def output_nodes(self) -> Array:
        rows = self.outputs
        return self.remember("outputs", lambda: np.arange(self.bounds[-1]) if rows is None else rows.cpu().numpy())

    @property
    def scored(self) -> Tensor:
        """The positions among the outputs that enter losses and scores."""
        allowed = True if self.train_mask is None else self.train_mask
        return self.remember(
            "scored", lambda: self.tensor(np.flatnonzero(allowed & (self.labels[self.output_nodes] >= 0)))
        )

    @property
    def y(self) -> Tensor:
        """The labels of the scored nodes."""
        return self.remember("y", lambda: self.tensor(self.labels[self.output_nodes])[self.scored].long())

    def at_scored(self, values: Tensor) -> Tensor:
        """The rows of a per-output tensor that are scored."""
        return values if len(self.scored) == len(values) else values.index_select(0, self.scored)

    def at_outputs(self, values: Tensor) -> Tensor:
        """The rows of a per-node tensor that are outputs."""
        return values if self.outputs is None else values.index_select(0, self.outputs)

    def to_scipy(self) -> scipy.sparse.csr_array:
        """How many messages there are, by [receiver, sender]."""
        first, *others = self.adjacencies
        return self.remember("scipy", lambda: sum((edges.to_scipy() for edges in others), first.to_scipy()))

    def count_blocks(self, labels: Array, classes: int) -> BlockCounts:
        sets = [count_blocks(labels, self.bounds, a.indptr, a.senders, classes, a.receivers) for a in self.adjacencies]
        return BlockCounts(np.sum([s.messages for s in sets], 0), np.sum([s.receivers for s in sets], 0), sets[0].nodes)

    def times_node_weights(self, weights: Tensor) -> Self:
        return replace(self, node_weight=weights if self.node_weight is None else weights * self.node_weight)

    def with_class_weights(self, table: Tensor) -> Self:
        """A copy in which each message weighs table[receiver's class, sender's class], or 1 without a label."""

        def weigh(edges: Adjacency) -> Tensor:
            cells = self.remember(
                edges, lambda: self.tensor(edges.cells(self.labels.astype(np.int32) + 1, len(table) + 1))
            )
            return torch.nn.functional.pad(table, (1, 0, 1, 0), value=1.0).flatten().index_select(0, cells)

        return self.remember("class weights", lambda: self.times_edge_weights(weigh), given=table)
