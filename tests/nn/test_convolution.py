from dataclasses import replace

import numpy as np
import pytest
import torch
from small_graphs import graph_of
from torch_geometric.nn import GCNConv

from pileup.nn.adjacency import Adjacency
from pileup.nn.backbones.convolution import GCNLayer, SAGELayer
from pileup.nn.dropout import Dropout

N = 12


def random_graph(symmetric=False):
    rng = np.random.default_rng(0)
    dense = (rng.random((N, N)) < 0.3) & ~np.eye(N, dtype=bool)
    dense |= dense.T & symmetric
    dense[3], dense[:, 3] = False, False  # an empty neighbourhood
    receivers, senders = np.nonzero(dense)
    x = torch.tensor(rng.normal(size=(N, 5)), dtype=torch.float32, requires_grad=True)
    adjacency = Adjacency.from_edges(senders, receivers, N)
    return graph_of(x, adjacency, rng.integers(2, size=N), np.array([1, 3, 4, 9])), dense


@pytest.mark.parametrize("outputs_only", [False, True])
@pytest.mark.parametrize("width", [3, 7])
@pytest.mark.parametrize("make", [GCNLayer, SAGELayer])
def test_weights_apply_after_normalisation(make, width, outputs_only):
    graph, dense = random_graph()
    table = torch.tensor([[0.5, 3.0], [2.0, 0.1]])
    layer, degree = make(5, width), torch.tensor(dense.sum(axis=1)).clamp(min=1)
    weighted = torch.tensor(dense) * table[graph.labels][:, graph.labels]
    if make is GCNLayer:
        expected = (weighted / (degree[:, None] * degree).sqrt()) @ layer.neighbours(graph.x) + layer.bias
    else:
        expected = (weighted / degree[:, None]) @ layer.neighbours(graph.x) + layer.root(graph.x)
    expected = expected[graph.outputs] if outputs_only else expected
    found = layer(graph.x, graph.with_class_weights(table), outputs_only)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(h.square().sum(), graph.x) for h in (found, expected)))


def test_gcn_equals_pyg():
    graph, dense = random_graph(symmetric=True)
    ours, theirs = GCNLayer(5, 4), GCNConv(5, 4, add_self_loops=False)
    theirs.lin.weight = ours.neighbours.weight
    torch.testing.assert_close(ours(graph.x, graph), theirs(graph.x, torch.tensor(np.array(np.nonzero(dense)))))


def test_messages_of_unlabelled_nodes_weigh_one():
    graph, _ = random_graph()
    graph = replace(graph, labels=np.where(np.arange(N) < 4, -1, graph.labels))
    touched = (graph.adjacency.senders < 4) | (graph.adjacency.edge_receivers < 4)
    np.testing.assert_array_equal(graph.with_class_weights(torch.zeros(2, 2)).edge_weight, touched)


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(401, 251))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
