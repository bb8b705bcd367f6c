import numpy as np
import pytest

from pileup.events import Particles, offsets_from
from pileup.physics.jets import Jets, cluster, match, momentum_sum, weighted


def test_jets_merge_across_the_seam_and_never_across_events():
    pt, phi = np.array([30.0, 30, 5, 40]), np.array([np.pi - 0.1, 0.1 - np.pi, 0, np.pi])
    particles = Particles(offsets_from([3, 0, 1]), pt, np.zeros(4), phi)
    jets = cluster(particles)
    assert jets.counts.tolist() == [1, 0, 1]
    assert jets.pt == pytest.approx([60 * np.cos(0.1), 40])
    assert jets.mass == pytest.approx([60 * np.sin(0.1), 0], abs=1e-5)
    assert momentum_sum(weighted(particles, np.array([0, 0, 1, 0.5]))) == pytest.approx([5, 0, -20])


def test_match_takes_the_nearest_in_the_same_event():
    def jets(counts, phi):
        return Jets(offsets_from(counts), *np.zeros((2, len(phi))), np.array(phi), np.zeros(len(phi)))

    assert match(jets([2, 1], [3.13, 1, 0]), jets([3, 0], [3.05, -3.13, 0]), 0.1).tolist() == [1, -1, -1]
