"""StruRW's ratios turned into edge weights that give no label away.

Weights depend on labels, so a network can read a source node's label off them and then finds no such clue in the
target, which costs up to 15 points on small shifts. There are two clues, and both are removed here:

- Weighted messages do not add up as real ones do. So whole messages are drawn, and their weights sum to the degree.
- A node hears itself through its neighbours, as loudly as its class weighs. So where only some nodes are classified
  (neutrals), their messages take the mean ratio of the other messages (tracks) in the same row.
"""

import numpy as np
from numba import njit

from pileup.events import Array
from pileup.nn.graph import Graph

_GOLDEN_RATIO = 0.6180339887498949  # its multiples spread evenly over [0, 1), so no random numbers are needed


def resampled_weights(graph: Graph, ratios: Array, fixed_degree: bool) -> Array:
    """Redraw each row's messages in proportion to ratios[receiver's class, sender's class].

    A row draws as many messages as it had if `fixed_degree`, and otherwise as many as its ratios sum to.
    The draw is systematic, so ratios of 1 give each edge once.
    """
    edges = graph.adjacency
    table = np.pad(ratios.astype(np.float64), (0, 1), constant_values=1)  # the last row, for label -1
    visible = graph.labels.astype(np.int64)
    if graph.outputs is not None:
        visible[graph.outputs] = -1
    rows = table[graph.labels[edges.receivers]]
    return _draw(rows, visible, edges.indptr, edges.senders, edges.receivers, fixed_degree)


@njit(cache=True, nogil=True)
def _draw(rows: Array, labels: Array, indptr: Array, senders: Array, receivers: Array, fixed_degree: bool) -> Array:
    weights = np.ones(len(senders), np.float32)
    for row, node in enumerate(receivers):
        ratios, edges = rows[row], range(indptr[row], indptr[row + 1])
        ratios[-1], total, degree, labelled = 0, 0.0, 0, 0
        for edge in edges:
            if senders[edge] != node:
                total += ratios[labels[senders[edge]]]
                labelled += labels[senders[edge]] >= 0
                degree += 1
        if total == 0:
            continue
        ratios[-1] = total / labelled
        position = 0.001 + 0.998 * (row * _GOLDEN_RATIO % 1)  # clear of whole numbers, where rounding would matter
        draws = degree if fixed_degree else degree * ratios[-1]
        scale, weight, drawn = draws / (degree * ratios[-1]), degree / max(int(position + draws), 1), 0
        for edge in edges:
            if senders[edge] != node:
                position += scale * ratios[labels[senders[edge]]]
                weights[edge], drawn = weight * (int(position) - drawn), int(position)
    return weights
