"""StruRW's ratios turned into edge weights that give no label away.

Weights depend on labels, so a network can read a source node's label off them and then finds no such clue in the
target, which costs up to 15 points on small shifts. The clues are removed here:

- Weighted messages do not add up as real ones do. So whole messages are drawn, and their weights sum to the degree.
- A node's class shows in what it hears, and in how loudly it hears itself through its neighbours. So where only some
  nodes are classified (neutrals), their labels are hidden: they receive at the classes' mean ratios, and send at the
  mean ratio of the other senders (tracks) in the same row.
"""

import numpy as np

from pileup.events import Array
from pileup.execution.compiled import kernel
from pileup.nn.adjacency import Adjacency
from pileup.nn.batch import Batch

_GOLDEN_RATIO = 0.6180339887498949  # its multiples spread evenly over [0, 1), so no random numbers are needed
_SCALING_ROUNDS = 3


def resampled_weights(graph: Batch, edges: Adjacency, ratios: Array) -> Array:
    """Redraw each row's messages in proportion to ratios[receiver's class, sender's class].

    A row draws as many messages as it had if the graph's degree is fixed, and otherwise as many as its ratios sum to.
    The draw is systematic, so ratios of 1 give each edge once.
    """
    classes, fixed_degree = len(ratios), graph.fixed_degree
    visible = graph.labels.astype(np.int64)
    if graph.outputs is not None:
        visible[graph.output_nodes] = -1
    heard = _count_senders(visible, edges.indptr, edges.senders, edges.receivers, classes)
    row_labels, ratios = visible[edges.receivers], ratios.astype(np.float64)
    if fixed_degree:
        ratios = np.array([_scale(ratios[label], heard[row_labels == label, :-1]) for label in range(classes)])
    labels = graph.labels[graph.output_nodes]
    hidden = np.average(ratios, axis=0, weights=np.bincount(labels[labels >= 0], minlength=classes) + 1e-9)
    table = np.vstack([ratios, hidden])
    return _draw(table, visible, heard, edges.indptr, edges.senders, edges.receivers, fixed_degree)


def _scale(ratios: Array, heard: Array) -> Array:
    """Stronger ratios, with which the rows' mean shares change as `ratios` ask although no share can pass 1."""
    shares = heard[heard.any(axis=1)]
    shares = shares / shares.sum(axis=1, keepdims=True)
    wanted = shares.sum(axis=0) * ratios
    if not wanted.all():
        return ratios
    for _ in range(_SCALING_ROUNDS):
        reached = ratios * ((1 / (shares @ ratios)) @ shares) / len(shares)
        ratios = ratios * wanted / wanted.sum() / reached
    return ratios


@kernel()
def _count_senders(labels: Array, indptr: Array, senders: Array, receivers: Array, classes: int) -> Array:
    """Each row's senders by class, with the unlabelled ones last."""
    heard = np.zeros((len(receivers), classes + 1), np.int32)
    for row, node in enumerate(receivers):
        for edge in range(indptr[row], indptr[row + 1]):
            heard[row, labels[senders[edge]]] += senders[edge] != node
    return heard


@kernel()
def _draw(
    table: Array, labels: Array, heard: Array, indptr: Array, senders: Array, receivers: Array, fixed_degree: bool
) -> Array:
    weights, ratios = np.ones(len(senders), np.float32), np.empty(heard.shape[1])
    for row, node in enumerate(receivers):
        total, labelled = 0.0, 0
        for label in range(len(ratios) - 1):
            ratios[label] = table[labels[node], label]
            total += ratios[label] * heard[row, label]
            labelled += heard[row, label]
        if total == 0:
            continue
        ratios[-1], degree = total / labelled, labelled + heard[row, -1]
        position = 0.001 + 0.998 * (row * _GOLDEN_RATIO % 1)  # clear of whole numbers, where rounding would matter
        scale = 1 / ratios[-1] if fixed_degree else 1.0
        weight, drawn = degree / max(int(position + scale * degree * ratios[-1]), 1), 0
        for edge in range(indptr[row], indptr[row + 1]):
            if senders[edge] != node:
                position += scale * ratios[labels[senders[edge]]]
                weights[edge], drawn = weight * (int(position) - drawn), int(position)
    return weights
