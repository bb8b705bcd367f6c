from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse
import torch
from small_graphs import dense, random_graph, small_network
from torch_geometric import nn as pyg

from pileup.nn.adjacency import Adjacency, SparseMatrix
from pileup.nn.backbones.walks import ppmi, visit_shares

GRAPH = random_graph()
EDGES = torch.tensor(np.array([GRAPH.adjacency.senders, GRAPH.adjacency.edge_receivers]))
ON_EDGES = ["gcn-root", "gcn-loops", "sgc", "appnp", "gat", "udagcn", "dgi"]


def test_appnp_equals_pygs():
    network = small_network("appnp", widths=(5,), activation="tanh")
    expected = pyg.APPNP(10, 0.1)(network.classifier(network.layers[0](GRAPH.x).tanh()), EDGES)
    torch.testing.assert_close(network(GRAPH).logits, expected)


def test_sgc_equals_pygs():
    network, theirs = small_network("sgc", widths=(5,)), pyg.SGConv(4, 5, K=2)
    theirs.lin.load_state_dict(network.layers[0].state_dict())
    torch.testing.assert_close(network.embed(GRAPH), theirs(GRAPH.x, EDGES).relu())


def test_looped_gcn_equals_pygs():
    network, first, second = small_network("gcn-loops", widths=(5,)), pyg.GCNConv(4, 5), pyg.GCNConv(5, 3)
    first.lin.weight, second.lin.weight = network.layers[0].weight, network.classifier.weight
    torch.testing.assert_close(network(GRAPH).logits, second(first(GRAPH.x, EDGES).relu(), EDGES))


def test_gat_equals_pygs():
    network, theirs = small_network("gat", widths=(6,), heads=2), pyg.GATConv(4, 3, heads=2)
    ours = network.layers[0]
    theirs.lin.weight, theirs.att_src, theirs.att_dst = ours.project.weight, ours.att_src, ours.att_dst
    torch.testing.assert_close(network.embed(GRAPH), theirs(GRAPH.x, EDGES).relu())


def test_edge_weights_come_after_the_normalisation_and_spare_the_loops():
    weights = np.random.default_rng(0).random(EDGES.shape[1]).astype(np.float32)
    root = (GRAPH.adjacency.degrees + 1.0) ** -0.5
    expected = root[:, None] * (dense(GRAPH.adjacency, weights) + np.eye(30)) * root
    ours = replace(GRAPH, edge_weight=torch.tensor(weights)).looped @ torch.eye(30)
    np.testing.assert_allclose(ours, expected, rtol=1e-5)


@pytest.mark.parametrize("model", [*ON_EDGES, "mlp", "sage", "gcn"])
def test_sparse_features_outputs_and_edge_weights(model):
    network = small_network(model)
    logits = network.predict(random_graph()).logits
    words = SparseMatrix.from_scipy(scipy.sparse.csr_array(GRAPH.x.numpy()), GRAPH.x.device)
    sparse = replace(random_graph(outputs=np.array([7, 3])), x=torch.zeros(30, 0), sparse_x=words)
    torch.testing.assert_close(network.predict(sparse).logits, logits[[7, 3]])
    halved = network.predict(random_graph(edge_weight=torch.full((EDGES.shape[1],), 0.5))).logits
    assert torch.equal(halved, logits) == (model == "mlp")


def test_walks_visit_nodes_as_powers_of_the_transition_matrix_say():
    step = dense(GRAPH.adjacency) / np.maximum(GRAPH.adjacency.degrees, 1)[:, None]
    expected = sum((11 - hop) * np.linalg.matrix_power(step, hop) for hop in range(1, 11)) / 55
    shares = visit_shares(GRAPH.adjacency, GRAPH.bounds, walks=4000)
    np.testing.assert_allclose(shares.toarray(), expected, atol=0.012)


def test_ppmi_follows_its_formula_and_ignores_other_graphs_in_the_batch():
    one = random_graph(200).adjacency
    two = Adjacency.from_edges(*(np.r_[ends, ends + 200] for ends in (one.senders, one.edge_receivers)), 400)
    shares, offsets = visit_shares(one, np.array([0, 200])).toarray(), np.array([0, 200, 400])
    expected = np.log(np.maximum(200 * shares / (10 * shares.sum(axis=0) + 1e-30), 1))
    assert expected.any()
    np.testing.assert_allclose(ppmi(visit_shares(two, offsets), offsets).toarray()[200:, 200:], expected, atol=1e-5)


def test_dgi_learns_to_tell_shuffled_features_and_is_then_frozen():
    graph, network = random_graph(90), small_network("dgi", widths=(32,))
    chains = Adjacency.from_edges(np.arange(90), (np.arange(90) + 3) % 90, 90)  # joins nodes of one class
    graph = replace(graph, adjacency=chains, x=torch.eye(4)[graph.labels])

    def loss():
        real, fake = (network.embed(replace(graph, x=x)) for x in (graph.x, graph.x[shuffle]))
        return network.infomax.loss(real, fake, real.mean(dim=0).sigmoid())

    shuffle = torch.randperm(90)
    before = loss()
    network.fit_inputs(graph)
    assert loss() < 0.9 * before
    assert not network.embed(graph).requires_grad
