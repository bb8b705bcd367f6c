"""The contextual stochastic block model of the StruRW paper's synthetic benchmark."""

import numpy as np

from pileup.events import Array
from pileup.studies.node_data import NodeData, undirected

MEANS, SPREAD = np.array([[-1, 0], [1, 0], [3, 2]]), 0.8
WITHIN, SOURCE_BETWEEN = 0.02, 0.002


def edge_probabilities(between: float) -> Array:
    return np.where(np.eye(len(MEANS), dtype=bool), WITHIN, between)


def draw_csbm(between: float, class_size: int, rng: np.random.Generator) -> NodeData:
    """Gaussian features by class, and independent edges whose probability depends on the two classes."""
    labels = np.repeat(np.arange(len(MEANS)), class_size)
    blocks = []
    for (i, j), probability in np.ndenumerate(edge_probabilities(between)):
        pairs = rng.choice(class_size**2, rng.binomial(class_size**2, probability), replace=False)
        blocks.append(np.array(np.divmod(pairs, class_size)) + class_size * np.array([[i], [j]]))
    first, second = np.hstack(blocks)
    once = first < second
    return NodeData(rng.normal(MEANS[labels], SPREAD), undirected(first[once], second[once], len(labels)), labels)
