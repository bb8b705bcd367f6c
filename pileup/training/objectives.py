"""What each of a network's logits is trained towards, and their sum, the usual risk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from pileup.events import Array, Events
from pileup.nn.batch import Batch
from pileup.nn.network import Output
from pileup.training.parts import Risk, Step

MOST_IMPORTANCE = 20.0  # GeV


class Objective(NamedTuple):
    loss: Callable[[Batch, Output, bool], Tensor]  # in training and in validation; the last says "balanced"
    targets: Callable[[Events, Array], dict[str, Array]]  # for some rows of labelled events, beside their classes


def _class_loss(batch: Batch, output: Output, balanced: bool) -> Tensor:
    """Mean cross-entropy. Balancing gives every class of a batch the same total weight."""
    logits, y, weights = batch.at_scored(output.logits), batch.y, batch.node_weight

    def balance() -> Tensor:
        each, classes = logits.new_ones(len(y)) if batch.node_weight is None else batch.node_weight, logits.shape[1]
        return each * (len(y) / classes) / each.new_zeros(classes).index_add_(0, y, each)[y].clamp(min=1e-12)

    weights = batch.remember("balance", balance) if balanced else weights
    losses = cross_entropy(logits, y, reduction="none")
    return (losses if weights is None else losses * weights).mean()


def _share_targets(events: Events, rows: Array) -> dict[str, Array]:
    share = events.require_truth("Training").share[rows]
    return {"share": share, "importance": np.minimum(events.pt[rows], MOST_IMPORTANCE)}


def _share_loss(batch: Batch, output: Output, balanced: bool) -> Tensor:
    logit, share, weights = map(
        batch.at_scored, (output.logit("share"), batch.targets["share"], batch.targets["importance"])
    )
    weights = weights if batch.node_weight is None else weights * batch.node_weight
    return binary_cross_entropy_with_logits(logit, share, weights)


OBJECTIVES = {"class": Objective(_class_loss, lambda *_: {}), "share": Objective(_share_loss, _share_targets)}


def supervised_loss(batch: Batch, output: Output, balanced: bool) -> Tensor:
    first, *others = (OBJECTIVES[name].loss(batch, output, balanced) for name in ("class", *output.regressed))
    return sum(others, first)


class CrossEntropy(Risk):
    needs_labels = False  # it is then 0

    def __init__(self, balanced: bool) -> None:
        super().__init__()
        self.balanced = balanced

    def forward(self, step: Step) -> Tensor:
        if not len(step.source.y):
            return step.no_loss
        return supervised_loss(step.source, step.source_output, self.balanced)
