import numpy as np
import pytest
from torch_geometric.loader import DataLoader
from toys import toy_events

import pileup


def test_edges_point_from_the_nearest_neighbour_and_labels_follow_their_particles(tmp_path):
    events = toy_events(5)
    paths = [pileup.convert(part, tmp_path / f"{len(part)}.h5", k=1) for part in (events[:2], events[2:])]
    dataset = pileup.GraphDataset(paths, features="paper")
    graph, event = dataset[3], events[3:4]
    eta, phi = graph.eta.numpy(), graph.phi.numpy()
    distance = np.hypot(eta - eta[:, None], (phi - phi[:, None] + np.pi) % (2 * np.pi) - np.pi) + 99 * np.eye(len(eta))
    assert graph.edge_index.tolist() == [distance.argmin(axis=1).tolist(), list(range(len(eta)))]
    assert graph.particle.tolist() == np.flatnonzero(event.central).tolist()
    assert graph.y.tolist() == event.truth.is_lc[event.central].tolist()
    assert next(iter(DataLoader(dataset, batch_size=5))).x.shape == (events.central.sum(), 28)
    assert pileup.GraphDataset(paths, truth=False)[0].y is None


def test_unconverted_events_are_refused():
    with pytest.raises(pileup.PileupError, match="pileup convert"):
        pileup.GraphDataset(toy_events(1))
