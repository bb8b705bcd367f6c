"""Scores of a network on labelled graphs, for any number of classes."""

from collections.abc import Iterable

import numpy as np
import torch

from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.training.generator import GeneratorMatch
from pileup.training.objectives import supervised_loss


def validate(
    network: Network, graphs: Iterable[Batch], balanced: bool = False, match: GeneratorMatch | None = None
) -> dict[str, float]:
    """Scores pooled over all scored nodes. F1 is that of class 1 if there are two, and otherwise the classes' mean."""
    k, loss, matches = network.classes, 0.0, []
    confusion = np.zeros((k, k))
    for graph in graphs:
        if not len(graph.y) and graph.generator is None:
            continue
        output = network.predict(graph)
        if match and graph.generator:
            matches += [match.loss(graph, output).item()] * len(graph)
        if len(graph.y):
            loss += len(graph.y) * supervised_loss(graph, output, balanced).item()
            cells = graph.y * k + graph.at_scored(output.logits).argmax(dim=1)
            confusion += torch.bincount(cells, minlength=k * k).view(k, k).cpu().numpy()
    generator_loss = float(np.mean(matches)) if matches else 0.0
    if not confusion.any():
        return {"loss": generator_loss} if matches else {}
    right, actual, predicted = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    f1, present = 2 * right / np.maximum(actual + predicted, 1), actual > 0
    return {
        "loss": float(loss / actual.sum()) + generator_loss,
        "accuracy": float(right.sum() / actual.sum()),
        "balanced_accuracy": float(np.mean(right[present] / actual[present])),
        "f1": float(f1[1] if k == 2 else f1[present].mean()),
    }
