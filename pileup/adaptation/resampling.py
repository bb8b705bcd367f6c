"""Class weights turned into whole numbers of messages.

A weight depends on the receiver's label. If weighted messages do not add up as real ones do, a network reads the label
off their sum or their fractions, and finds no such clue in the target. That costs up to 15 points on small shifts.
"""

import numpy as np
from numba import njit

from pileup.events import Array

_GOLDEN_RATIO = 0.6180339887498949  # its multiples spread evenly over [0, 1), so no random numbers are needed


@njit(cache=True, nogil=True)
def resampled_weights(table: Array, labels: Array, indptr: Array, senders: Array, receivers: Array) -> Array:
    """How often each edge is drawn when every row is redrawn, as long as it was, in proportion to the table.

    The draw is systematic, so equal weights give each edge once. A message with an unlabelled end weighs 1.
    """
    padded = np.ones((len(table) + 1, len(table) + 1))
    padded[1:, 1:] = table
    counts = np.ones(len(senders), np.float32)
    for row, node in enumerate(receivers):
        by_sender, edges = padded[labels[node] + 1], range(indptr[row], indptr[row + 1])
        total, degree = 0.0, 0
        for edge in edges:
            if senders[edge] != node:
                total += by_sender[labels[senders[edge]] + 1]
                degree += 1
        if total == 0:
            continue
        scale, drawn = degree / total, 0
        position = 0.001 + 0.998 * (row * _GOLDEN_RATIO % 1)  # clear of whole numbers, where rounding would matter
        for edge in edges:
            if senders[edge] != node:
                position += scale * by_sender[labels[senders[edge]] + 1]
                counts[edge], drawn = int(position) - drawn, int(position)
    return counts
