import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2
from toys import toy_events

import pileup
from pileup.detector import Detector
from pileup.events import Events, Kind, Vertex
from pileup.physics.baselines import BASELINES
from pileup.physics.puppi import Puppi, Zone
from pileup.physics.softkiller import SoftKiller


def one_event(pt, eta, phi, vertex):
    columns = (np.array(column, np.float32) for column in (pt, eta, phi))
    vertex = np.array(vertex, np.int8)
    return Events(np.array([0, len(vertex)]), *columns, (vertex != Vertex.NEUTRAL).astype(np.int8), vertex)


def puppi_by_brute_force(event, vertices, cone):
    pt, eta, phi = (column.astype(float) for column in (event.pt, event.eta, event.phi))
    dr2 = (eta[:, None] - eta) ** 2 + np.angle(np.exp(1j * (phi[:, None] - phi))) ** 2
    terms = np.where((dr2 > 0.01**2) & (dr2 < cone**2), pt**2 / np.maximum(dr2, 1e-9), 0)
    weight = (event.vertex == Vertex.LC).astype(float)
    for i in np.flatnonzero(event.vertex >= Vertex.NEUTRAL):
        zones = [(0.2, 0.015, 1, 1), (1.7, 0.08, 0.9, 1.2), (2, 0.08, 0.75, 0.95)]
        a, b, median_factor, rms_factor = zones[np.digitize(abs(eta[i]), [2.5, 3])]
        sums = terms[:, event.vertex == Vertex.LC].sum(1) if abs(eta[i]) < 2.5 else terms.sum(1)
        alphas = np.log(sums[(event.vertex == Vertex.OC) & (abs(eta) < 2) & (sums > 0)])
        median = np.median(alphas)
        rms = np.sqrt(np.mean((alphas[alphas <= median] - median) ** 2))
        excess = (np.log(sums[i] + 1e-30) - median * median_factor) / (rms * rms_factor)
        w = chi2.cdf(excess**2, 1) if excess > 0 else 0
        weight[i] = max(w if w >= 0.01 and w * pt[i] >= a + b * vertices else 0, min((pt[i] - 20) / 180, 1))
    return weight


@pytest.mark.parametrize("cone", [0.2, 0.4])
def test_plain_puppi_matches_brute_force_in_every_zone_and_on_unassociated_tracks(cone):
    events = toy_events(3, pileup=25)
    vertex = np.where(~events.neutral & (np.arange(len(events.pt)) % 7 == 0), Vertex.UNASSOCIATED, events.vertex)
    events = replace(events, pt=2 * events.pt, vertex=vertex.astype(np.int8), info={"n_vertices": np.array([1, 9, 30])})
    weight = Puppi(cone=cone, forward_cone=cone, low_pileup_correction=False, photon_pt=np.inf)(events).weight
    expected = np.concatenate([puppi_by_brute_force(events[[i]], n, cone) for i, n in enumerate([1, 9, 30])])
    np.testing.assert_allclose(weight, expected, atol=1e-4)
    for particles in vertex == Vertex.UNASSOCIATED, abs(events.eta) > 3, events.neutral & events.central:
        assert 0 < weight[particles].mean() < 1


def test_puppi_sees_across_the_phi_seam_and_protects_hard_neutrals():
    event = one_event([10, 2, 2, 110, 500], [0, 0, 0, 2, -2], [3.1, -3.1, 0, 0, 0], [1, 2, 2, 2, 2])
    score, weight = Puppi()(event)
    np.testing.assert_allclose(weight, [1, 1, 0, 0.5, 1])
    assert score[1] > 0.5 > score[2]


def test_puppi_keeps_hard_photons_in_the_detectors_tracker():
    event = one_event([21, 19, 21, 38], [0, 1, 2, 3.5], [0, 1, 2, 3], [2] * 4)
    event = replace(event, kind=np.array([Kind.PHOTON, Kind.PHOTON, Kind.NEUTRAL_HADRON, Kind.PHOTON], np.int8))
    np.testing.assert_allclose(Puppi()(event).weight, [1, 0, 1 / 180, 0.1])
    assert Puppi()(replace(event, detector=Detector(tracker_eta=4))).weight[3] == 1


def test_without_leptons_they_are_kept_and_vouch_for_no_neighbour():
    event = one_event([40, 2, 5], [0, 0.1, 2], [0, 0, 2], [Vertex.LC, Vertex.NEUTRAL, Vertex.OC])
    event = replace(event, kind=np.array([Kind.MUON, Kind.PHOTON, Kind.ELECTRON], np.int8))
    assert BASELINES["puppi"](event).weight.tolist() == [1, 1, 0]
    assert BASELINES["puppi-nolep"](event).weight.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("file", "name", "column"),
    [
        ("public/pfnano", "puppi", "stored_weight"),
        ("public/pfnano", "puppi-nolep", "stored_weight_no_lep"),
        ("cms/flat_ul_sim_a", "puppi", "stored_weight"),
    ],
)
def test_puppi_reproduces_cms_weights_thanks_to_the_low_pileup_correction(shared, file, name, column):
    events = pileup.read(shared / f"data/{file}.root")
    events = replace(events, vertex=(events.stored_weight > 0.5).astype(np.int8))  # the labels that CMS's PUPPI had
    puppi, neutrals = BASELINES[name], events.neutral & (events.pt < 20)  # CMS's protection of photons came later
    for chosen in neutrals & (abs(events.eta) < 2.5), neutrals & (abs(events.eta) > 2.5):
        ours, plain = (
            np.corrcoef(each(events).weight[chosen], events.column(column)[chosen])[0, 1]
            for each in (puppi, replace(puppi, low_pileup_correction=False))
        )
        assert ours > max(plain, 0.98)


def test_chs_drops_only_pileup_tracks():
    event = one_event([1] * 4, [0] * 4, [0] * 4, list(Vertex))
    assert BASELINES["chs"](event).weight.tolist() == [0, 1, 1, 1]


def test_softkiller_cuts_neutrals_at_the_median_of_the_hardest_in_each_cell():
    # Cells of 3 make a 2 × 2 grid in the tracker. Its hardest neutrals are 5, 3, 1 and none, so the cut is 2.
    pt, eta, phi = [5, 2.5, 1.5, 3, 1, 0.1, 50], [1, 1, 1, -1, -1, 1, 1], [1, 1, 1, 1, -1, 1, -1]
    score, weight = SoftKiller(cell_size=3)(one_event(pt, eta, phi, [2, 2, 2, 2, 2, 1, 0]))
    assert weight.tolist() == [1, 1, 0, 1, 0, 1, 0]
    assert ((score > 0.5) == weight).all()


def test_truth_gives_the_share_and_refuses_events_without_it():
    events = toy_events(2)
    np.testing.assert_array_equal(BASELINES["truth"](events).weight, events.truth.share)
    with pytest.raises(pileup.PileupError, match="needs truth"):
        BASELINES["truth"](events.without_truth())


@pytest.mark.parametrize("name", BASELINES)
def test_events_are_weighted_independently_even_if_empty_or_without_tracks(name):
    events = toy_events(4)
    events = events.select((events.event_index != 1) & ((events.event_index != 2) | events.neutral))
    weighter = pickle.loads(pickle.dumps(BASELINES[name]))
    together = np.array(weighter(events))
    np.testing.assert_array_equal(together, np.hstack([weighter(events[[i]]) for i in range(4)]))
    assert together.dtype == np.float32 and together.min() >= 0 and together.max() <= 1


@pytest.mark.parametrize("name", BASELINES)
def test_no_events_and_no_particles_give_no_weights(name):
    events = toy_events(2)
    for empty in events[:0], events.select(events.pt < 0):
        assert np.shape(BASELINES[name](empty)) == (2, 0)


def test_fingerprint_follows_the_settings():
    assert Puppi().fingerprint == BASELINES["puppi"].fingerprint != Puppi(central=Zone(1)).fingerprint
