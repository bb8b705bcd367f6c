import awkward as ak
import fastjet
import numpy as np
import pytest
import uproot
from ntuples import pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.events import Weights
from pileup.io import files, jobs

EVENTS = toy_events(12).select(~np.isin(toy_events(12).event_index, (0, 4, 11)))
JET_FIELDS = ("pt", "eta", "phi", "mass")


@pytest.fixture
def toy(tmp_path):
    return write_tree(tmp_path / "toy.root", pf_branches(EVENTS))


def scaled_puppi(events):
    score, weight = pileup.load("puppi")(events)
    return Weights(score, weight, weight * (1.2 + 0.1 * events.eta))


def written(*paths):
    return uproot.concatenate(dict.fromkeys(paths, "Pileup"))


@pytest.mark.parametrize(
    ("settings", "radius", "min_pt"), [({}, 0.4, 10), ({"jet_radius": 0.8, "jet_min_pt": 3}, 0.8, 3)]
)
def test_jets_and_met_are_those_of_the_written_factors(toy, tmp_path, settings, radius, min_pt):
    found = written(pileup.apply(scaled_puppi, toy, tmp_path / "w.root", jets=True, **settings))
    assert ak.max(found.factor) > 1 == ak.max(found.weight)
    assert ak.sum(found.nJet) > 5 and found.nJet[4] == found.MET_pt[4] == found.MET_phi[4] == 0
    for index, row in enumerate(found):
        event = EVENTS[[index]]
        momenta = zip((event.pt * row.factor).tolist(), event.eta.tolist(), event.phi.tolist(), strict=True)
        particles = [fastjet.PtYPhiM(pt, eta, phi, 0) for pt, eta, phi in momenta if pt > 0]
        jets = fastjet.JetDefinition(fastjet.antikt_algorithm, radius)(particles) if particles else []
        expected = [[jet.pt(), jet.eta(), jet.phi_std(), jet.m()] for jet in jets if jet.pt() > min_pt]
        ours = np.transpose([row[f"Jet_{name}"].tolist() for name in JET_FIELDS])
        np.testing.assert_allclose(ours, np.reshape(expected, (-1, 4)), rtol=1e-5, atol=1e-4)
        missing = -sum(complex(each.px(), each.py()) for each in particles)
        assert row.MET_pt * np.exp(1j * row.MET_phi) == pytest.approx(missing, abs=1e-3)


def test_python_gets_the_same_as_vectors(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 700)
    found, stored = (
        pileup.apply("chs", toy, jets=True),
        written(pileup.apply("chs", toy, tmp_path / "w.root", jets=True)),
    )
    assert all(found.Jet[name].tolist() == stored[f"Jet_{name}"].tolist() for name in JET_FIELDS)
    np.testing.assert_allclose(found.MET.px, stored.MET_pt * np.cos(stored.MET_phi), rtol=1e-5)
    first, second = found.Jet[1][0], found.Jet[1][1]
    assert (first + second).mass > first.mass + second.mass and abs(first.deltaphi(found.MET[1])) <= np.pi


def test_shards_and_workers_give_the_same_jets(toy, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(jobs, "SHARD_PARTICLES", 700)
    whole = written(pileup.apply("puppi", toy, tmp_path / "w.root", jet_radius=0.6))
    shards = sorted(pileup.apply("puppi", toy, tmp_path / "shards", jet_radius=0.6).glob("*.root"))
    joined = pileup.apply("puppi", [toy, toy], tmp_path / "joined.root", jet_radius=0.6, workers=1)
    assert len(shards) > 2 and written(*shards).tolist() == whole.tolist()
    assert written(joined).tolist() == 2 * whole.tolist()
    with uproot.open({joined: "Pileup"}) as tree:
        assert "R = 0.6 above 10 GeV" in tree.title
    for other in {}, {"jets": True}:
        with pytest.raises(pileup.PileupError, match="other inputs or settings"):
            pileup.apply("puppi", toy, tmp_path / "shards", **other)


def test_a_file_in_which_nothing_is_kept_has_no_jets(toy, tmp_path):
    path = pileup.apply(lambda events: Weights(0 * events.pt, 0 * events.pt), toy, tmp_path / "w.root", jets=True)
    assert written(path).Jet_pt.tolist() == 12 * [[]] and written(path).MET_pt.tolist() == 12 * [0]


@pytest.mark.parametrize("settings", [{"jet_radius": 0}, {"jet_radius": np.nan}, {"jet_min_pt": -1}])
def test_impossible_settings_are_refused(toy, settings):
    with pytest.raises(pileup.PileupError, match="The jet"):
        pileup.apply("chs", toy, **settings)
