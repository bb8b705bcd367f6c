"""The baselines against the cost of reading and against a k-d tree, and evaluation against its jet clustering."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import uproot
from scipy.spatial import cKDTree
from timing import Row, compare

import pileup
from pileup.events import Events
from pileup.physics.baselines import BASELINES
from pileup.physics.cones import cone_sums
from pileup.physics.jets import cluster

EVENTS = 100


def cone_sums_with_scipy(events: Events) -> None:
    for start, stop in zip(events.offsets, events.offsets[1:], strict=False):
        points = np.column_stack([events.eta[start:stop] + 50, (events.phi[start:stop] + 4.0) % (2 * np.pi)])
        tree = cKDTree(points, boxsize=[100, 2 * np.pi + 1e-6])
        pairs = tree.sparse_distance_matrix(tree, 0.4, output_type="ndarray")
        pairs = pairs[pairs["v"] > 0.01]
        np.bincount(pairs["i"], (events.pt[start:stop][pairs["j"]] / pairs["v"]) ** 2, stop - start)


def measure(samples: Path) -> Iterator[Row]:
    path = samples / "samples/gg_PU140.root"
    events = pileup.read(path, entries=(0, EVENTS))
    tree = uproot.open(path, array_cache=None)["Delphes"]

    def read() -> None:
        for leaf in "PT", "Eta", "Phi", "Charge", "PdgID", "IsRecoPU":
            tree[f"PF.{leaf}"].array(entry_stop=EVENTS)

    yield compare("puppi weights", lambda: BASELINES["puppi"](events), "uproot's read", read)
    everything = np.ones(len(events.pt), bool)
    yield compare(
        "PUPPI's cone sums, all particles",
        lambda: cone_sums(events, everything, everything),
        "scipy cKDTree",
        lambda: cone_sums_with_scipy(events),
        repeats=2,
    )
    for job, jets in ("evaluate: all baselines, PUPPI tuned at 77 points", True), ("evaluate --no-jets", False):
        yield compare(
            job,
            lambda jets=jets: pileup.evaluate([], events, jets=jets),
            "FastJet, once",
            lambda: cluster(events),
            repeats=1,
        )
