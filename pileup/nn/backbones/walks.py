"""Random walks: the PPMI graph of their visits, and node embeddings that factorise it."""

import numpy as np
import scipy.sparse
from numba import njit
from scipy.sparse.linalg import svds
from torch import Tensor

from pileup.errors import PileupError
from pileup.events import Array
from pileup.execution.compiled import kernel
from pileup.nn.adjacency import Adjacency
from pileup.nn.backbones.layers import MLP
from pileup.nn.graph import Graph
from pileup.nn.network import Architecture

WALKS, LONGEST_WALK = 40, 10
_EMBEDDING_WIDTH = 64


def visit_shares(adjacency: Adjacency, offsets: Array, walks: int = WALKS) -> scipy.sparse.csr_array:
    """P: where the walks from each node go. A graph's walks do not depend on the others in its batch."""
    place = np.arange(adjacency.nodes) - np.repeat(offsets[:-1], np.diff(offsets))
    indptr, visited, shares = _walk(adjacency.indptr, adjacency.senders, place, walks)
    return scipy.sparse.csr_array((shares, visited, indptr), (adjacency.nodes, adjacency.nodes))


@kernel()
def _walk(indptr: Array, senders: Array, seeds: Array, walks: int) -> tuple[Array, Array, Array]:
    nodes = len(seeds)
    starts, visits = np.zeros(nodes + 1, np.int64), np.zeros(nodes, np.int32)
    visited, shares = np.empty(nodes * walks * LONGEST_WALK, np.int32), np.empty(nodes * walks * LONGEST_WALK, "f4")
    for origin in range(nodes):
        state, end, total = _scramble(np.uint64(seeds[origin])), starts[origin], 0
        for walk in range(walks):
            node = origin
            for _ in range(1 + walk % LONGEST_WALK):
                degree = indptr[node + 1] - indptr[node]
                if degree == 0:
                    break
                state = _scramble(state)
                node = senders[indptr[node] + (np.int64(state >> np.uint64(33)) * degree >> 31)]
                if visits[node] == 0:
                    visited[end] = node
                    end += 1
                visits[node] += 1
                total += 1
        for entry in range(starts[origin], end):
            shares[entry], visits[visited[entry]] = visits[visited[entry]] / total, 0
        starts[origin + 1] = end
    return starts, visited[: starts[-1]].copy(), shares[: starts[-1]].copy()


@njit
def _scramble(state: np.uint64) -> np.uint64:
    state = (state + np.uint64(0x9E3779B97F4A7C15)) * np.uint64(0xBF58476D1CE4E5B9)
    return state ^ (state >> np.uint64(31))


def ppmi(shares: scipy.sparse.csr_array, offsets: Array) -> scipy.sparse.csr_array:
    """log(N P_ab / (10 Σ_c P_cb)) where that is positive, with N the size of the nodes' own graph."""
    sizes = np.repeat(np.diff(offsets), np.diff(offsets))
    matrix = shares.copy()
    scale = sizes / (LONGEST_WALK * np.maximum(shares.sum(axis=0), 1e-30))
    matrix.data = np.log(np.maximum(shares.data * scale[shares.indices], 1), dtype=np.float32)
    matrix.eliminate_zeros()
    return matrix


def _walk_embedding(adjacency: Adjacency) -> Array:
    """Skip-gram on walks factorises their PPMI matrix (Qiu et al., 2018), so its SVD stands in for training."""
    offsets = np.array([0, adjacency.nodes])
    rank = min(_EMBEDDING_WIDTH, adjacency.nodes - 1)
    vectors, values, _ = svds(ppmi(visit_shares(adjacency, offsets), offsets), rank, v0=np.ones(adjacency.nodes))
    return np.pad(vectors * np.sqrt(values), ((0, 0), (0, _EMBEDDING_WIDTH - rank))).astype(np.float32)


class DeepWalk(MLP):
    """An MLP on embeddings of the structure alone. They mean something only in the graph they were made for."""

    structure: Adjacency | None = None

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        super().__init__(_EMBEDDING_WIDTH, classes, architecture)

    def fit_inputs(self, graph: Graph) -> None:
        self.structure = graph.adjacency if len(graph) == 1 else None

    def inputs(self, graph: Graph) -> Tensor:
        if graph.adjacency is not self.structure:
            raise PileupError("deepwalk embeds the nodes of one graph and cannot answer for another. Use mlp or sage.")
        return graph.tensor(graph.adjacency.remember("walk embedding", lambda: _walk_embedding(graph.adjacency)))
