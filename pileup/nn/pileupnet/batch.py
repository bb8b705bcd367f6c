"""What PileupNet reads: particles, and a kNN list for each of its neighbourhoods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pileup.nn.adjacency import Adjacency
from pileup.nn.batch import Batch
from pileup.nn.columns import Columns, Selection
from pileup.nn.pileupnet.edges import Neighbours

Group = Selection | None  # some of the particles that have a state, or all


@dataclass(frozen=True, eq=False)
class ParticleBatch(Batch):
    EDGE_BYTES = 44  # with their features

    p: Columns
    own: Tensor  # the features of the particles that have a state
    groups: Mapping[Group, Tensor]  # their rows
    lists: Mapping[tuple[str, str], Neighbours]  # by stage and neighbourhood
    jets: Neighbours | None
    outputs: Tensor = field(kw_only=True)

    def slots(self, group: Group) -> Tensor:
        """For each particle, its position in the group."""
        rows = self.groups[group]
        positions = torch.arange(rows.shape[0], device=rows.device)
        return self.p.remember(("slots", group), lambda: torch.zeros_like(self.p.event).index_copy(0, rows, positions))

    def move(self, values: Tensor, source: Group, target: Group) -> Tensor:
        """One group's values as another's: zero for the particles that only the second has."""
        if source is target or source == target:
            return values
        if source is not None:
            values = values.new_zeros(self.own.shape[0], values.shape[1]).index_copy_(0, self._places(source), values)
        return values if target is None else values.index_select(0, self._places(target))

    def of_outputs(self, values: Tensor) -> Tensor:
        """The outputs' part of the values of all that have a state."""
        return (
            values if self.groups[None] is self.outputs else values.index_select(0, self.at_outputs(self.slots(None)))
        )

    def _places(self, group: Selection) -> Tensor:
        """The group's positions among all that have a state."""
        return self.p.remember(("places", group), lambda: self.slots(None).index_select(0, self.groups[group]))

    @property
    def adjacencies(self) -> tuple[Adjacency, ...]:
        def adjacency(receivers: np.ndarray, senders: np.ndarray) -> Adjacency:
            return Adjacency(
                np.arange(len(senders) + 1) * senders.shape[1], senders.ravel(), receivers, len(self.p.event)
            )

        lists = ((each.receivers.cpu().numpy(), each.senders.cpu().numpy()) for each in self.lists.values())
        return self.p.remember("adjacencies", lambda: tuple(adjacency(*each) for each in lists))

    def times_edge_weights(self, weigh: Callable[[Adjacency], Tensor]) -> Self:
        lists = {}
        for (name, each), adjacency in zip(self.lists.items(), self.adjacencies, strict=True):
            weights = weigh(adjacency).view_as(each.senders)
            lists[name] = each._replace(weights=weights if each.weights is None else weights * each.weights)
        return replace(self, lists=lists)

    def describe_nodes(self) -> Tensor:
        names = "pt", "eta", "phi", "charge", "photon", "vertex", "log_pt"
        return torch.stack([*(self.p[name] for name in names), *self.p.place(True), *self.p.extras], dim=1)
