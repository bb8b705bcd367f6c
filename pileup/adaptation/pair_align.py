"""Pair-Align: edge and label weights from soft predictions, corrected by the source's confusion matrix."""

from typing import Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from pileup.adaptation.least_squares import constrained_least_squares
from pileup.events import Array
from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.training.parts import Domain, MethodSettings, OnEdges, Reweighter, Run


class PairAlignSettings(MethodSettings):
    weights: Literal["both", "edges", "labels"] = "both"
    period: int = Field(4, ge=1)
    edge_penalty: float = Field(1e-4, ge=0)  # λ_w, which draws the edge-type ratios towards 1
    label_penalty: float = Field(0.005, ge=0)  # λ_β
    smoothing: float = Field(1e-4, gt=0)  # δ


class Confusion(NamedTuple):
    """Sums of predictions, by [predicted type, true type]. Without labels there is one true type."""

    nodes: Array
    edges: Array  # a type is (receiver's class, sender's class), flattened


def soft_confusion(graph: Batch, probabilities: Array, labelled: bool) -> Confusion:
    """Nodes that are not outputs, such as tracks, count with their known class and only in edges."""
    k = probabilities.shape[1]
    one_hot = np.eye(k + 1, k, dtype=np.float32)[graph.labels]
    truth = one_hot if labelled else np.ones((len(one_hot), 1), np.float32)
    beliefs = one_hot.copy()
    beliefs[graph.output_nodes] = probabilities
    neighbours = graph.to_scipy()
    edges = np.zeros((k, k, truth.shape[1], truth.shape[1]))
    for j, senders in enumerate(truth.T):
        heard = neighbours @ (beliefs * senders[:, None])
        for i, receivers in enumerate(truth.T):
            edges[:, :, i, j] = (beliefs * receivers[:, None]).T @ heard
    return Confusion(probabilities.T.astype(np.float64) @ truth[graph.output_nodes], edges.reshape(k * k, -1))


def type_ratios(source: Array, target: Array, penalty: float) -> tuple[Array, Array]:
    """Each type's frequency in the source, and the ratio of the target's to it."""
    types = len(source)
    if not (source.any() and target.any()):
        return np.zeros(types), np.ones(types)
    confusion, root = source / source.sum(), np.sqrt(penalty)
    frequencies = confusion.sum(axis=0)
    matrix = np.vstack([confusion, root * np.eye(types)])
    wanted = np.r_[target.ravel() / target.sum(), np.full(types, root)]
    return frequencies, constrained_least_squares(matrix, wanted, frequencies[None], np.ones(1))


def message_weights(frequencies: Array, ratios: Array, smoothing: float) -> Array:
    """γ: the target-to-source ratio of Pr(sender's class | receiver's class)."""
    source, target = frequencies + smoothing, ratios * frequencies + smoothing
    return (target / target.sum(axis=1, keepdims=True)) / (source / source.sum(axis=1, keepdims=True))


class PairAlign(Reweighter, OnEdges):
    needs_target = True
    gamma: Tensor
    beta: Tensor

    def __init__(self, settings: PairAlignSettings, classes: int, balanced: bool = False) -> None:
        super().__init__()
        self.settings, self.balanced = settings, balanced
        self.register_buffer("gamma", torch.ones(classes, classes))
        self.register_buffer("beta", torch.ones(classes))

    def begin_epoch(self, run: Run) -> None:
        if run.epoch == 0 or run.epoch % self.settings.period:
            return
        source = self._confusion(run.network, run.domains.source, labelled=True)
        target = self._confusion(run.network, run.target, labelled=False)
        if self.settings.weights != "labels":
            estimates = type_ratios(source.edges, target.edges, self.settings.edge_penalty)
            frequencies, ratios = (values.reshape(self.gamma.shape) for values in estimates)
            self.gamma = self.gamma.new_tensor(message_weights(frequencies, ratios, self.settings.smoothing))
        if self.settings.weights != "edges":
            self.beta = self.beta.new_tensor(type_ratios(source.nodes, target.nodes, self.settings.label_penalty)[1])

    def why_idle(self, network: Network) -> str | None:
        if self.settings.weights == "labels":
            return "--balanced cancels label weights" if self.balanced else None
        return super().why_idle(network) if self.settings.weights == "edges" or self.balanced else None

    def _confusion(self, network: Network, domain: Domain, labelled: bool) -> Confusion:
        nodes = edges = np.zeros(())
        for graph in domain:
            logits = network.predict(self(graph) if labelled else graph).logits
            counts = soft_confusion(graph, logits.softmax(dim=1).cpu().numpy(), labelled)
            nodes, edges = nodes + counts.nodes, edges + counts.edges
        return Confusion(np.atleast_1d(nodes), np.atleast_1d(edges))

    def forward(self, graph: Batch) -> Batch:
        weighted = graph.with_class_weights(self.gamma)
        return weighted.remember(self, lambda: weighted.times_node_weights(self.beta[graph.y]), given=self.beta)

    def findings(self) -> dict[str, object]:
        return {"pair_align": {"edge_weights": self.gamma.tolist(), "label_weights": self.beta.tolist()}}
