import numpy as np
import pytest
import torch

from pileup.detector import Detector
from pileup.nn import cells
from pileup.nn.columns import Columns
from pileup.nn.search import Search, TensorSearch


def columns(rng, on_a_grid):
    """Events of many sizes, with clumps at the seam in φ and far forward."""
    counts = rng.permutation([0, 1, 3, 40, 700])
    size = counts.sum()
    eta = np.where(rng.random(size) < 0.3, rng.normal(rng.choice([0, 7]), 0.2, size), rng.uniform(-5, 5, size))
    phi = np.where(rng.random(size) < 0.3, rng.normal(np.pi, 0.2, size), rng.uniform(0, 7, size))
    if on_a_grid:  # as towers are, so that distances tie
        eta, phi = np.round(eta * 4) / 4, np.round(phi * 4) / 4
    values = {"pt": rng.uniform(0.5, 5, size), "eta": eta, "phi": (phi + np.pi) % (2 * np.pi) - np.pi}
    values["charge"] = rng.integers(-1, 2, size)
    plain = {name: torch.tensor(each, dtype=torch.float32) for name, each in values.items()}
    event, offsets = np.repeat(np.arange(len(counts)), counts), np.r_[0, np.cumsum(counts)]
    return Columns(plain, (), torch.tensor(event), torch.tensor(offsets), Detector())


@pytest.mark.parametrize("radius", [0.1, 0.6, 1.6, 3.0, None])
@pytest.mark.parametrize("on_a_grid", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_cells_find_the_neighbours_that_the_compiled_grid_does(radius, on_a_grid, seed, monkeypatch):
    monkeypatch.setattr(cells, "_MOST_CANDIDATES", 50_000)
    rng = np.random.default_rng(seed)
    p, k = columns(rng, on_a_grid), int(rng.choice([1, 6, 20]))
    some, others, none = (torch.tensor(np.flatnonzero(rng.random(len(p.event)) < part)) for part in (0.7, 0.3, 0))
    for receivers, senders, landing in (
        (some, some, None),
        (some, others, "both"),
        (some, none, None),
        (none, some, None),
    ):
        ours, theirs = (each.nearest(p, receivers, senders, k, radius, landing) for each in (TensorSearch(), Search()))
        np.testing.assert_array_equal(np.sort(ours), np.sort(theirs))
