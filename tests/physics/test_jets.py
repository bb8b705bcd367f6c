import awkward as ak
import fastjet
import numpy as np
import pytest
from toys import toy_events

from pileup.events import Particles, offsets_from
from pileup.physics.areas import bands, subtracted_jets
from pileup.physics.grooming import soft_drop_mass
from pileup.physics.jets import Clustering, Jets, cluster, four_momenta, match, momentum_sum, weighted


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


def test_constituents_add_up_to_their_jets():
    clustering = Clustering(toy_events(4).select(toy_events(4).event_index != 1))
    assert len(clustering.constituents) == len(clustering.jets.pt) > 5
    assert abs(momentum_sum(clustering.constituents)) == pytest.approx(clustering.jets.pt)


def test_soft_drop_mass_equals_fastjets():
    members = Clustering(toy_events(10, pileup=40), 0.8, 20).constituents
    momenta = ak.unflatten(
        ak.zip(dict(zip(("px", "py", "pz", "E"), four_momenta(members), strict=True))), members.counts
    )
    sequence = fastjet.ClusterSequence(momenta, fastjet.JetDefinition(fastjet.cambridge_algorithm, 3))
    expected = sequence.exclusive_jets_softdrop_grooming(beta=0, symmetry_cut=0.1).msoftdrop
    assert len(members) > 100
    np.testing.assert_allclose(soft_drop_mass(members), expected, atol=1e-4)


def test_areas_take_an_even_pileup_off_a_jet_and_leave_no_other():
    eta, phi = np.meshgrid(np.arange(-2.475, 2.5, 0.05), np.linspace(-np.pi, np.pi, 120, endpoint=False) + 0.02)
    pt = np.where(abs(eta) < 2.5 * 2 / 3, 0.1, 0.2)  # 19 and 38 GeV in a jet
    columns = np.r_[pt.ravel(), 100, 200], np.r_[eta.ravel(), 0.3, -2.08], np.r_[phi.ravel(), 1, -2]
    particles = Particles(np.array([0, 0, pt.size + 2]), *columns)
    jets, members = subtracted_jets(particles, bands((0, 2.5)), 0.4, 15)
    assert jets.counts.tolist() == [0, 2] and np.sort(jets.pt) == pytest.approx([100, 200], abs=5)
    assert np.sort(abs(momentum_sum(members))) == pytest.approx([119, 237], abs=2)
