"""CMS's rule for the label of a track."""

import numpy as np

from pileup.columns import Array, Vertex


def cms_labels(from_pv: Array, dz: Array, vertex_index: Array, pt: Array, eta: Array, edge: float = 2.4) -> Array:
    """Each track's Vertex, as CMS's PUPPI takes it. Beyond |η| = `edge`, tracks are seldom fitted to a vertex.

    `from_pv` is 3 or 0 for a track in the fit of the leading vertex or another, and else 2 or 1 as the leading vertex
    is its nearest or not. `dz` is in cm from the leading vertex, and `vertex_index` ranks the track's own.
    """
    split_off = (abs(dz) < 0.2) & ((vertex_index == 1) | (vertex_index == 2))
    likely = (pt > 20) | ((abs(eta) >= edge) & (abs(dz) < 0.3)) | ((from_pv == 2) & (pt > 4))
    leading = (from_pv == 3) | np.where(from_pv == 0, split_off, likely)
    return np.select([leading, from_pv == 0], [Vertex.LC, Vertex.OC], Vertex.UNASSOCIATED).astype(np.int8)
