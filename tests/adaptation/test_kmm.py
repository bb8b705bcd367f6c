from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from small_graphs import dense, one_step, random_graph, small_network

from pileup import PileupError
from pileup.adaptation.kmm import KernelMeanMatching, KMMSettings


def test_weights_on_one_graph_solve_the_papers_problem():
    training, reference = np.arange(12), np.arange(20, 30)
    source = random_graph(outputs=training)
    part = KernelMeanMatching(KMMSettings(space="pagerank", alpha=0.3))
    part.begin_epoch(one_step(small_network(), source, replace(source, outputs=torch.tensor(reference))).run)

    looped = dense(source.adjacency) + np.eye(30)
    normalised = looped / np.sqrt(np.outer(looped.sum(axis=1), looped.sum(axis=1)))
    rows = 0.3 * np.linalg.inv(np.eye(30) - 0.7 * normalised)
    kernel = sum(np.exp(-scale * cdist(rows, rows) ** 2) for scale in (1, 0.1, 0.001)) / 3
    own, kappa = kernel[:12, :12], 12 / 10 * kernel[:12, 20:].sum(axis=1)
    expected = minimize(
        lambda beta: beta @ own @ beta / 2 - kappa @ beta,
        np.ones(12),
        jac=lambda beta: own @ beta - kappa,
        bounds=[(0.2, None)] * 12,
        constraints={"type": "eq", "fun": lambda beta: np.bincount(source.labels[:12], beta) - 4},
        tol=1e-14,
    ).x
    assert np.ptp(expected) > 0.5
    np.testing.assert_allclose(part(source).node_weight, expected, atol=2e-3)


def test_weights_across_graphs_move_the_source_towards_the_target():
    source, target = random_graph(1500), random_graph(900, seed=1)
    target = replace(target, x=target.x + torch.tensor([0.8, 0, 0, 0]))
    part = KernelMeanMatching(KMMSettings())
    part.begin_epoch(one_step(small_network(), source, target).run)
    weights = part(source).node_weight
    assert weights.min() >= 0.2 - 1e-6
    assert np.average(source.x[:, 0], weights=weights) > source.x[:, 0].mean() + 0.25


def test_pagerank_rows_of_different_graphs_are_refused():
    with pytest.raises(PileupError, match="one graph"):
        run = one_step(small_network(), random_graph(), random_graph(seed=1)).run
        KernelMeanMatching(KMMSettings(space="pagerank")).begin_epoch(run)
