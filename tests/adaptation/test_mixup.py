from dataclasses import replace

import numpy as np
import pytest
import torch
from small_graphs import dense, random_graph, small_network
from torch.nn.functional import cross_entropy

from pileup.adaptation.mixup import mixup_loss
from pileup.training.objectives import supervised_loss

OUTPUTS = np.arange(4, 30)
GRAPH = random_graph(outputs=OUTPUTS, train_mask=OUTPUTS % 4 > 0)
NODES = OUTPUTS[OUTPUTS % 4 > 0]
PARTNER = torch.randperm(len(NODES), generator=torch.Generator().manual_seed(0))


def blended_loss(logits, mu):
    return mu * cross_entropy(logits, GRAPH.y) + (1 - mu) * cross_entropy(logits, GRAPH.y[PARTNER])


def test_every_layer_is_mixed_as_on_dense_matrices():
    weights = np.random.default_rng(0).random(len(GRAPH.adjacency.senders)).astype(np.float32)
    network, mu, partners = small_network("gcn-root"), 0.3, NODES[PARTNER]
    root = np.maximum(GRAPH.adjacency.degrees, 1) ** -0.5
    matrix = torch.tensor(root[:, None] * dense(GRAPH.adjacency, weights) * root).float()
    h, z = GRAPH.x, mu * GRAPH.x[NODES] + (1 - mu) * GRAPH.x[partners]
    for layer in network.layers:
        heard = matrix @ layer.neighbours(h)
        z = mu * (layer.root(z) + heard[NODES]).relu() + (1 - mu) * (layer.root(z) + heard[partners]).relu()
        h = (layer.root(h) + heard).relu()
    loss = mixup_loss(network, replace(GRAPH, edge_weight=torch.tensor(weights)), PARTNER, mu, False)
    torch.testing.assert_close(loss, blended_loss(network.classifier(z), mu))


@pytest.mark.parametrize("model", ["mlp", "appnp"])
def test_other_backbones_mix_what_the_classifier_reads(model):
    network = small_network(model)
    logits = GRAPH.at_scored(network(GRAPH).logits)
    expected = blended_loss(0.3 * logits + 0.7 * logits[PARTNER], 0.3)
    torch.testing.assert_close(mixup_loss(network, GRAPH, PARTNER, 0.3, False), expected)


@pytest.mark.parametrize("mu", [0.0, 1.0])
@pytest.mark.parametrize("model", ["gcn", "sage", "gat"])
def test_without_blending_it_is_the_plain_balanced_loss(model, mu):
    network = small_network(model)
    expected = supervised_loss(GRAPH, network(GRAPH), True)
    torch.testing.assert_close(mixup_loss(network, GRAPH, PARTNER, mu, True), expected)
