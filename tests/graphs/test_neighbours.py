import numpy as np
import pytest
from toys import toy_events

from pileup.events import Particles, offsets_from
from pileup.graphs.build import build_graphs
from pileup.graphs.neighbours import nearest, within
from pileup.graphs.recipe import GraphRecipe


def awkward_particles(seed, counts):
    """Uniform particles, a clump on the φ seam, and a coarse lattice full of ties and coincidences."""
    rng = np.random.default_rng(seed)
    n = sum(counts)
    style = rng.integers(3, size=n)
    eta = np.choose(style, [rng.uniform(-5, 5, n), rng.normal(1, 0.05, n), rng.integers(-2, 3, n) / 4])
    phi = np.choose(style, [rng.uniform(0, 7, n), rng.normal(0, 0.05, n), rng.integers(0, 4, n) * np.pi / 2])
    phi = phi % (2 * np.pi) - np.pi
    return Particles(offsets_from(counts), *np.array([np.ones(n), eta, phi], np.float32))


def all_distances(queries, candidates):
    d_phi = np.abs(queries.phi[:, None] - candidates.phi)
    distances = (queries.eta[:, None] - candidates.eta) ** 2 + np.minimum(d_phi, np.float32(2 * np.pi) - d_phi) ** 2
    distances[queries.event_index[:, None] != candidates.event_index] = np.inf
    if queries is candidates:
        np.fill_diagonal(distances, np.inf)
    return distances


@pytest.fixture(params=[(seed, same) for seed in range(3) for same in (True, False)])
def sides(request):
    seed, same = request.param
    queries = awkward_particles(seed, [0, 1, 2, 7, 500, 0, 40, 17, 3])
    return queries, queries if same else awkward_particles(seed + 9, [4, 0, 90, 1, 300, 0, 5, 16, 600])


@pytest.mark.parametrize("k", [1, 16, 45])
@pytest.mark.parametrize("radius", [None, 0.25, 1.0])
def test_nearest_matches_brute_force(sides, k, radius):
    distances = all_distances(*sides)
    distances[distances >= np.float32((radius or np.inf) ** 2)] = np.inf
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    expected = np.where(np.isfinite(np.take_along_axis(distances, order, 1)), order, -1)
    np.testing.assert_array_equal(nearest(*sides, k, radius), expected)


@pytest.mark.parametrize("radius", [0.01, 0.25, 0.4, 2.0, 3.1, 20.0])
def test_within_matches_brute_force(sides, radius):
    expected = all_distances(*sides) < np.float32(radius**2)
    indptr, senders = within(*sides, radius)
    found = np.zeros(expected.shape, int)
    np.add.at(found, (np.repeat(np.arange(len(found)), np.diff(indptr)), senders), 1)
    np.testing.assert_array_equal(found, expected)


def test_neighbours_reach_across_the_seam():
    line = Particles(np.array([0, 3]), *np.array([[1, 1, 1], [0, 0, 0], [3.1, 2.5, -3.1]], np.float32))
    assert nearest(line, line, 1).ravel().tolist() == [2, 0, 0]
    assert within(line, line, 0.4)[1].tolist() == [2, 0]


@pytest.mark.parametrize("kind", ["knn", "radius"])
def test_graphs_do_not_depend_on_how_events_are_grouped(kind):
    events, recipe = toy_events(120, pileup=30), GraphRecipe(kind=kind)  # enough for several threads
    together, last = build_graphs(events, recipe), build_graphs(events[-1:], recipe)
    start = together.offsets[-2]
    np.testing.assert_array_equal(together.senders[together.indptr[start] :] - start, last.senders)
    assert events.central[together.particles].all() and len(together.particles) == events.central.sum()


@pytest.mark.parametrize("kind", ["knn", "radius"])
def test_no_events_give_no_graphs(kind):
    graphs = build_graphs(toy_events()[:0], GraphRecipe(kind=kind))
    assert (graphs.offsets.tolist(), graphs.indptr.tolist(), len(graphs.senders)) == ([0], [0], 0)
