"""Neighbour search against scipy's k-d tree, both on one thread and both ending in edges grouped by receiver."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.sparse
from scipy.spatial import cKDTree
from timing import Row, compare, one_thread

import pileup
from pileup.events import Events
from pileup.graphs.neighbours import nearest, within


def trees(events: Events) -> Iterator[cKDTree]:
    points = np.column_stack([events.eta + 50, (events.phi.astype(float) + np.pi) % (2 * np.pi)])
    return (cKDTree(event, boxsize=[100, 2 * np.pi]) for event in np.split(points, events.offsets[1:-1]))


def radius_from_pairs(events: Events) -> None:
    for tree in trees(events):
        first, second = tree.query_pairs(0.4, output_type="ndarray").T
        ends = np.concatenate([first, second]), np.concatenate([second, first])
        scipy.sparse.coo_array((np.ones(len(ends[0]), bool), ends), shape=(tree.n, tree.n)).tocsr()


def measure(samples: Path) -> Iterator[Row]:
    events = pileup.read(samples / "samples/gg_PU140.root", entries=(0, 100))
    nodes = events.select(events.central)
    with one_thread():
        yield compare(
            "radius graph, PU140",
            lambda: within(nodes, nodes, 0.4),
            "cKDTree.query_pairs",
            lambda: radius_from_pairs(nodes),
        )
        yield compare(
            "kNN graph, PU140",
            lambda: nearest(nodes, nodes, 16),
            "cKDTree.query",
            lambda: [tree.query(tree.data, 17) for tree in trees(nodes)],
        )
