from dataclasses import replace

import numpy as np
import torch
from small_graphs import dense, one_step, random_graph, small_network
from torch.nn.functional import cross_entropy
from toys import toy_events

import pileup
from pileup.adaptation.eerm import EERM, EERMSettings, toggle_edges
from pileup.nn.adjacency import Adjacency
from pileup.training.domain import labelled_batch

GRAPH = random_graph()


def test_edits_match_those_of_a_dense_matrix():
    rng = np.random.default_rng(0)
    weights = rng.uniform(2, 3, len(GRAPH.adjacency.senders)).astype(np.float32)
    graph, before = replace(GRAPH, edge_weight=torch.tensor(weights)), dense(GRAPH.adjacency, weights)
    for partners in rng.integers(30, size=(10, 30)):
        chosen = np.eye(30, dtype=bool)[partners] & ~np.eye(30, dtype=bool)
        toggled = toggle_edges(graph, partners)
        np.testing.assert_array_equal(
            dense(toggled.adjacency, toggled.edge_weight.numpy()), np.where(chosen, before == 0, before)
        )


def test_lists_of_fixed_length_lose_one_message_a_row():
    part = EERM(EERMSettings(), 2, False)
    edited, _ = part._edit(labelled_batch(pileup.load("default"), toy_events(2)), part.editors[0])
    for lists in edited.lists.values():
        filled = lists.senders != lists.receivers[:, None]
        lost = (filled & (lists.weights == 0)).sum(dim=1)
        assert (lost[filled.all(dim=1)] == 1).all() and lost.max() == 1 == lists.weights.max()


def test_edits_stay_within_each_event():
    empty = Adjacency.from_edges(np.zeros(0, int), np.zeros(0, int), 30)
    part = EERM(EERMSettings(), 3, False)
    edited, _ = part._edit(replace(GRAPH, adjacency=empty, offsets=torch.tensor([0, 10, 10, 30])), part.editors[0])
    edges = edited.adjacency
    assert len(edges.senders) > 20 and ((edges.senders < 10) == (edges.edge_receivers < 10)).all()


def test_the_loss_is_variance_plus_mean_and_editors_follow_reinforce():
    network, part = small_network(), EERM(EERMSettings(environments=4, mean_weight=2), 3, False)
    torch.manual_seed(1)
    loss = part(one_step(network, GRAPH, GRAPH))
    torch.manual_seed(1)
    graphs, log_p = zip(*(part._edit(GRAPH, editor) for editor in part.editors), strict=True)
    losses = [cross_entropy(network(graph).logits, GRAPH.y).item() for graph in graphs]
    variance = np.var(losses, ddof=1)
    assert variance > 0
    np.testing.assert_allclose(loss.item(), variance + 2 * np.mean(losses), rtol=1e-5)
    ours, score = (torch.autograd.grad(term, part.editors)[0] for term in (loss, sum(log_p)))
    np.testing.assert_allclose(ours / variance, -score, rtol=1e-2, atol=1e-4)


def test_an_editor_picks_the_class_that_it_scores_highest():
    graph, editor = random_graph(600), torch.zeros(4, 4)
    editor[:, 2] = 20
    edited, _ = EERM(EERMSettings(), 3, False)._edit(graph, editor)
    senders = np.nonzero(dense(edited.adjacency) != dense(graph.adjacency))[1]
    assert abs((graph.labels[senders] == 2).mean() - (1 - (2 / 3) ** 4)) < 0.06  # one of four candidates has it
