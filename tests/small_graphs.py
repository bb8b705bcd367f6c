"""Small graphs with k classes, for tests of parts and backbones."""

import numpy as np
import torch

from pileup.nn.adjacency import Adjacency
from pileup.nn.backbones import BACKBONES
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture
from pileup.studies.node_data import OneGraph, undirected
from pileup.training.parts import Domains, Run, Step


def graph_of(x, adjacency, labels, outputs=None, **fields):
    outputs = None if outputs is None else torch.as_tensor(outputs)
    return Graph(x, adjacency, offsets=torch.tensor([0, len(x)]), labels=labels, outputs=outputs, **fields)


def random_graph(nodes=30, classes=3, seed=0, **fields):
    rng = np.random.default_rng(seed)
    labels = np.arange(nodes) % classes
    x = torch.tensor(rng.normal(labels[:, None], 1, (nodes, 4)), dtype=torch.float32)
    adjacency = undirected(*rng.integers(nodes, size=(2, 3 * nodes)), nodes)
    return graph_of(x, adjacency, labels, **fields)


def dense(adjacency: Adjacency, weights=1.0):
    matrix = np.zeros((adjacency.nodes, adjacency.nodes))
    np.add.at(matrix, (adjacency.edge_receivers, adjacency.senders), weights)
    return matrix


def small_network(name="sage", classes=3, **architecture):
    torch.manual_seed(0)
    return BACKBONES[name].build(4, classes, Architecture(**{"widths": (6, 4), "dropout": 0} | architecture))


def one_step(network, source, target, epoch=5, epochs=10):
    run = Run(network, Domains(OneGraph(source), target=OneGraph(target)), 0, epochs, epoch)
    return Step(run, source, iter([target]))
