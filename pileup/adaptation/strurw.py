"""StruRW: weight source messages so that each class's neighbourhood looks as it does in the target."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from pileup.adaptation.resampling import resampled_weights
from pileup.errors import PileupError
from pileup.events import Array
from pileup.graphs.blocks import Average, BlockCounts
from pileup.nn.adjacency import Adjacency
from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.training.parts import Domain, MethodSettings, Reweighter, Run


class StruRWSettings(MethodSettings):
    strength: float = Field(1.0, ge=0, le=1, alias="lambda")  # 1 is full reweighting
    start: int = Field(0, ge=0)
    period: int = Field(10, ge=1)
    average: Average = "pooled"
    ratio: Literal["neighbourhood", "density"] = "neighbourhood"
    labels: Literal["pseudo", "charged", "oracle"] = "charged"
    resample: bool = True  # draw whole messages by the neighbourhood ratio; the density ratio is applied as published

    def target_truth_use(self) -> str | None:
        return "strurw.labels=oracle" if self.labels == "oracle" else None


def message_weights(source: BlockCounts, target: BlockCounts, settings: StruRWSettings) -> Array:
    """The weight of a source message, by [receiver's class, sender's class]."""
    statistic = BlockCounts.density if settings.ratio == "density" else BlockCounts.neighbour_shares
    return _blend(statistic(source, settings.average), statistic(target, settings.average), settings.strength)


def degree_ratios(source: BlockCounts, target: BlockCounts, settings: StruRWSettings) -> Array:
    """How many neighbours each class has in the target for one in the source: 1 on kNN graphs."""
    before, after = (side.neighbours(settings.average).sum(axis=1) for side in (source, target))
    return _blend(before, after, settings.strength)


def _blend(source: Array, target: Array, strength: float) -> Array:
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = target / source
    return 1 + strength * (np.where(np.isfinite(ratio), ratio, 1) - 1)


def observed_labels(graph: Batch) -> Array:
    """The labels that need no inference: those of tracks."""
    labels = graph.labels.copy()
    labels[graph.output_nodes] = -1
    return labels


def completed_labels(graph: Batch, network: Network) -> Array:
    """The known labels, and predictions for the rest."""
    labels = graph.labels.astype(np.int64)
    unknown = labels[graph.output_nodes] < 0
    if unknown.any():
        labels[graph.output_nodes[unknown]] = network.predict(graph).logits.cpu().numpy().argmax(axis=1)[unknown]
    return labels


class StruRW(Reweighter):
    needs_target, needs_labels = True, False
    table: Tensor
    thinning: Tensor
    densities: Tensor  # B of the source and of the target, as last estimated

    def __init__(self, settings: StruRWSettings, classes: int) -> None:
        super().__init__()
        self.settings, self.classes, self.first_epoch = settings, classes, settings.start
        self.register_buffer("table", torch.ones(classes, classes))
        self.register_buffer("thinning", torch.ones(classes))
        self.register_buffer("densities", torch.full((2, classes, classes), torch.nan))

    def begin_epoch(self, run: Run) -> None:
        since_start = run.epoch - self.settings.start
        if since_start < 0 or since_start % self.settings.period:
            return
        if self.settings.labels == "charged":
            source, target = (self._count(domain, observed_labels) for domain in (run.domains.source, run.target))
            if not source.receivers.any():
                raise PileupError("strurw.labels=charged needs tracks that receive messages. Use pseudo here.")
        else:  # an oracle run differs only in that its target graphs carry labels
            source = self._count(
                run.domains.source, lambda graph: graph.labels if len(graph.y) else completed_labels(graph, run.network)
            )
            target = self._count(run.target, lambda graph: completed_labels(graph, run.network))
        table = self.table.new_tensor(message_weights(source, target, self.settings))
        thinning = table.new_tensor(degree_ratios(source, target, self.settings))
        if not (torch.equal(table, self.table) and torch.equal(thinning, self.thinning)):
            self.table, self.thinning = table, thinning
        self.densities = table.new_tensor(np.array([side.density(self.settings.average) for side in (source, target)]))

    def _count(self, domain: Domain, labels_of: Callable[[Batch], Array]) -> BlockCounts:
        def count(graph: Batch) -> BlockCounts:
            labels = labels_of(graph)
            if np.array_equal(labels, graph.labels) or labels_of is observed_labels:  # the same at every refresh
                return graph.remember(
                    ("blocks", self.settings.labels), lambda: graph.count_blocks(labels, self.classes)
                )
            return graph.count_blocks(labels, self.classes)

        return BlockCounts.join(map(count, domain))

    def forward(self, graph: Batch) -> Batch:
        if self.settings.ratio == "density" or not self.settings.resample:
            return graph.with_class_weights(self.table)

        def draw(edges: Adjacency) -> Tensor:
            return graph.tensor(resampled_weights(graph, edges, (self.table * self.thinning[:, None]).cpu().numpy()))

        return graph.remember(self, lambda: graph.times_edge_weights(draw), given=self.table)

    def findings(self) -> dict[str, object]:
        source, target = (
            [[None if np.isnan(b) else b for b in row] for row in side] for side in self.densities.tolist()
        )
        return {"edge_statistics": {"source": source, "target": target, "weights": self.table.tolist()}}
