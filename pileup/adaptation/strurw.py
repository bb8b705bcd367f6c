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
from pileup.graphs.recipe import GraphRecipe
from pileup.graphs.structure import CLASSES, Labels
from pileup.nn.adjacency import Adjacency
from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.nn.pileupnet.network import PileupNet
from pileup.training.domain import EventDomain
from pileup.training.parts import Domain, MethodSettings, OnEdges, Part, Reweighter, Run


class StruRWSettings(MethodSettings):
    strength: float = Field(1.0, ge=0, le=1, alias="lambda")  # 1 is full reweighting
    start: int = Field(0, ge=0)
    period: int = Field(10, ge=1)
    average: Average = "pooled"
    ratio: Literal["neighbourhood", "density"] = "neighbourhood"
    labels: Labels = "charged"
    acts_on: Literal["messages", "candidates"] = "messages"  # the second: on particles, before neighbours are chosen
    resample: bool = True  # draw whole messages by the neighbourhood ratio; the density ratio is applied as published

    def target_truth_use(self) -> str | None:
        return "strurw.labels=oracle" if self.labels == "oracle" else None


def message_weights(source: BlockCounts, target: BlockCounts, settings: StruRWSettings) -> Array:
    """The weight of a source message, by [receiver's class, sender's class]."""
    statistic = BlockCounts.density if settings.ratio == "density" else BlockCounts.neighbour_shares
    return blend(statistic(source, settings.average), statistic(target, settings.average), settings.strength)


def degree_ratios(source: BlockCounts, target: BlockCounts, settings: StruRWSettings) -> Array:
    """How many neighbours each class has in the target for one in the source: 1 on kNN graphs."""
    before, after = (side.neighbours(settings.average).sum(axis=1) for side in (source, target))
    return blend(before, after, settings.strength)


def blend(source: Array, target: Array, strength: float) -> Array:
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


class BlockRatios(Reweighter, OnEdges):
    """The schedule of StruRW's estimates, and the record of them."""

    needs_target, needs_labels = True, False
    table: Tensor
    thinning: Tensor
    densities: Tensor  # B of the source and of the target, as last estimated
    graph: GraphRecipe | None = None  # on which they are counted, if that is made of events

    def __init__(self, settings: StruRWSettings, classes: int) -> None:
        Part.__init__(self)
        self.settings, self.classes, self.first_epoch = settings, classes, settings.start
        self.register_buffer("table", torch.ones(classes, classes))
        self.register_buffer("thinning", torch.ones(classes))
        self.register_buffer("densities", torch.full((2, classes, classes), torch.nan))

    def refreshes(self, run: Run) -> bool:
        return run.epoch >= self.settings.start and not (run.epoch - self.settings.start) % self.settings.period

    def keep(self, source: BlockCounts, target: BlockCounts, weights: Array, thinning: Array) -> None:
        table, degrees = self.table.new_tensor(weights), self.table.new_tensor(thinning)
        if not (torch.equal(table, self.table) and torch.equal(degrees, self.thinning)):
            self.table, self.thinning = table, degrees
        self.densities = table.new_tensor(np.array([side.density(self.settings.average) for side in (source, target)]))

    def figures(self, run: Run) -> dict[str, float]:
        names = CLASSES if self.graph else range(self.classes)
        matrices = zip(("source B", "target B", "weight"), (*self.densities, self.table), strict=True)
        return {
            f"{title}/{names[i]} from {names[j]}": matrix[i, j].item()
            for title, matrix in (matrices if self.refreshes(run) else ())
            for i, j in np.ndindex(self.classes, self.classes)
        }

    def findings(self) -> dict[str, object]:
        source, target = (
            [[None if np.isnan(b) else b for b in row] for row in side] for side in self.densities.tolist()
        )
        how = {"graph": self.graph.model_dump(), "labels": self.settings.labels} if self.graph else {}
        return {"edge_statistics": {"source": source, "target": target, "weights": self.table.tolist(), **how}}


class StruRW(BlockRatios):
    def why_idle(self, network: Network) -> str | None:
        if isinstance(network, PileupNet):
            return "its lists have senders of one class each. Use strurw.acts_on=candidates"
        return super().why_idle(network)

    def begin_epoch(self, run: Run) -> None:
        if isinstance(run.target, EventDomain) and isinstance(graph := run.target.model.blueprint.graph, GraphRecipe):
            self.graph = graph
        if not self.refreshes(run):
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
        self.keep(source, target, *(each(source, target, self.settings) for each in (message_weights, degree_ratios)))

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
