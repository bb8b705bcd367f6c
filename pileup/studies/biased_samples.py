"""Training sets whose nodes lie close together in the graph, and unbiased ones to compare with."""

import json
from pathlib import Path

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array
from pileup.execution.compiled import kernel
from pileup.studies.node_data import NodeData

_PRECISION = 5e-5  # ε
_MOST_ENTRIES, _FEWEST_ENTRIES = 200, 50  # γ, and the size at or below which a seed is rejected
_SEEDS_PER_CLASS = 100


@kernel()
def push_pagerank(indptr: Array, neighbours: Array, seed: int, alpha: float, precision: float) -> Array:
    """A seed's personalised PageRank by local pushes, until every residual is below α × precision × degree."""
    rank, residual = np.zeros(len(indptr) - 1), np.zeros(len(indptr) - 1)
    residual[seed] = alpha
    waiting = [seed]
    while waiting:
        pushing, waiting = waiting, [seed][:0]
        for node in pushing:
            mass, residual[node] = residual[node], 0
            rank[node] += mass
            for other in neighbours[indptr[node] : indptr[node + 1]]:
                before, limit = residual[other], alpha * precision * (indptr[other + 1] - indptr[other])
                residual[other] += (1 - alpha) * mass / (indptr[node + 1] - indptr[node])
                if before < limit <= residual[other]:
                    waiting.append(int(other))
    return rank


def ppr_sample(data: NodeData, pool: Array, per_class: int, alpha: float, rng: np.random.Generator) -> Array:
    """PPR-S: for each class, the pool's members nearest to random seeds. A shortfall is filled at random."""
    sample: list[int] = []
    for label in range(data.classes):
        members = rng.permutation(pool[data.labels[pool] == label])
        chosen: dict[int, None] = {}
        for seed in members[:_SEEDS_PER_CLASS]:
            rank = push_pagerank(data.adjacency.indptr, data.adjacency.senders, int(seed), alpha, _PRECISION)
            reached = np.flatnonzero(rank)
            if len(reached) > _FEWEST_ENTRIES:
                nearest = reached[np.argsort(-rank[reached], kind="stable")[:_MOST_ENTRIES]]
                chosen |= dict.fromkeys(nearest[np.isin(nearest, members)].tolist())
            if len(chosen) >= per_class:
                break
        sample += list(chosen | dict.fromkeys(members.tolist()))[:per_class]
    return np.array(sample)


def iid_sample(data: NodeData, pool: Array, per_class: int, rng: np.random.Generator) -> Array:
    members = (pool[data.labels[pool] == label] for label in range(data.classes))
    return np.concatenate([rng.permutation(nodes)[:per_class] for nodes in members])


def listed_sample(path: str, position: int, nodes: int) -> Array:
    """One of the lists of node indices in a JSON file."""
    try:
        lists = json.loads(Path(path).read_bytes())
        if position >= len(lists):
            raise PileupError(f"{path} holds {len(lists)} training sets, one for each seed. Ask for fewer seeds.")
        return np.arange(nodes)[lists[position]]
    except (ValueError, TypeError, KeyError, IndexError) as error:
        raise PileupError(f"{path}: expected a JSON list of lists of node indices below {nodes}.") from error
