from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from small_graphs import one_step, random_graph

from pileup.adaptation.pair_align import PairAlign, PairAlignSettings, soft_confusion, type_ratios
from pileup.nn.network import Output


def test_confusions_equal_a_sum_over_edges():
    graph = random_graph(outputs=np.arange(10, 30))
    probabilities = np.random.default_rng(0).dirichlet(np.ones(3), 20)
    p, y = np.r_[np.eye(3)[graph.labels[:10]], probabilities], graph.labels
    edges = np.zeros((9, 9))
    for v, u in zip(graph.adjacency.edge_receivers, graph.adjacency.senders, strict=True):
        edges[:, 3 * y[v] + y[u]] += np.kron(p[v], p[u])
    source, target = soft_confusion(graph, probabilities, True), soft_confusion(graph, probabilities, False)
    np.testing.assert_allclose(source.edges, edges, rtol=1e-5)
    np.testing.assert_allclose(target.edges[:, 0], edges.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(source.nodes[:, 1], probabilities[y[10:] == 1].sum(axis=0))


@pytest.mark.parametrize("penalty", [0, 0.005, 1])
def test_ratios_equal_a_general_solvers(penalty):
    rng = np.random.default_rng(1)
    source, target = rng.random((4, 4)) + np.eye(4), np.array([0.7, 0.25, 0.05, 0])
    confusion = source / source.sum()
    expected = minimize(
        lambda w: np.sum((confusion @ w - target) ** 2) + penalty * np.sum((w - 1) ** 2),
        np.ones(4),
        bounds=[(0, None)] * 4,
        constraints={"type": "eq", "fun": lambda w: confusion.sum(axis=0) @ w - 1},
        tol=1e-14,
    ).x
    np.testing.assert_allclose(type_ratios(source, target, penalty)[1], expected, atol=1e-4)


class Confused:
    """Reads the class from the features, and is unsure in the same way in both domains."""

    def predict(self, graph):
        return Output(1.5 * graph.x, graph.x)


@pytest.mark.parametrize("weights", ["both", "edges", "labels"])
def test_an_unsure_classifier_still_yields_the_true_ratios(weights):
    source, target = random_graph(90), random_graph(60, seed=1)
    target = replace(target, labels=np.repeat([0, 1, 2], [30, 20, 10]))
    source, target = (replace(graph, x=torch.eye(3)[graph.labels]) for graph in (source, target))
    shares = [graph.count_blocks(graph.labels, 3).neighbour_shares("pooled") for graph in (source, target)]
    part = PairAlign(PairAlignSettings(weights=weights, period=5, edge_penalty=0, label_penalty=0, smoothing=1e-9), 3)
    part.begin_epoch(one_step(Confused(), source, replace(target, labels=np.full(60, -1))).run)
    gamma = np.ones((3, 3)) if weights == "labels" else shares[1] / shares[0]
    beta = np.ones(3) if weights == "edges" else np.array([1.5, 1, 0.5])
    weighted, y, edges = part(source), source.labels, source.adjacency
    np.testing.assert_allclose(weighted.edge_weight, gamma[y[edges.edge_receivers], y[edges.senders]], atol=1e-3)
    np.testing.assert_allclose(weighted.node_weight, beta[y], atol=1e-3)
