"""The parts that a plan may add: the jets that correct the gains, and the activity that the score hears."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import toy_events, with_generator

import pileup
from pileup.events import Events, Kind, Vertex
from pileup.training.domain import labelled_batch

ADDED = {
    "jets": {"seeds": {"vertex": ["lc"], "min_pt": 2}},
    "activity": [{"of": "one", "over": {"vertex": ["lc"]}, "log": 10, "shift": 3}],
}
SOURCE, EVENTS = with_generator(toy_events(8)), toy_events(3, seed=1)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pileup.train(SOURCE, out=(folder := tmp_path_factory.mktemp("plain")), epochs=2, min_weight=0)
    return folder


@pytest.fixture(scope="module")
def plain(folder):
    return pileup.load(folder)


@pytest.fixture(scope="module")
def grown(folder):
    """Only the added parts learn, and fast, so that they matter."""
    frozen = ["stages", "classifier", "share", "gain"]
    source = with_generator(SOURCE, response=0.7)
    return pileup.train(source, init=folder, network=ADDED, frozen=frozen, epochs=4, optimiser={"rate": 0.004})


def tracks(*rows):
    """One event of LC tracks, each given as pT, η and φ."""
    pt, eta, phi = np.array(rows, "f4").T
    charge, vertex, kind = ([each] * len(pt) for each in (1, Vertex.LC, Kind.CHARGED_HADRON))
    return Events(np.array([0, len(pt)]), pt, eta, phi, charge, vertex, kind)


def test_added_parts_change_nothing_at_first_and_are_stored(folder, plain, tmp_path):
    barely = pileup.train(SOURCE, out=tmp_path / "run", init=folder, network=ADDED, epochs=1, optimiser={"rate": 1e-8})
    for name, values in plain(EVENTS).named().items():
        np.testing.assert_allclose(getattr(barely(EVENTS), name), values, atol=1e-4)
    assert pileup.load(tmp_path / "run").fingerprint == barely.fingerprint != plain.fingerprint
    assert pileup.train(SOURCE, config=tmp_path / "run/config.yaml").fingerprint == barely.fingerprint
    with pytest.raises(pileup.PileupError, match="is that model's"):
        pileup.train(SOURCE, init=tmp_path / "run", network={"jets": {"radius": 0.8}})


def test_they_move_the_score_and_the_jets_and_no_weight(plain, grown):
    before, after = plain(EVENTS), grown(EVENTS)
    np.testing.assert_allclose(after.weight, before.weight, atol=1e-6)
    assert np.abs(before.score - after.score).max() > 0.005
    assert (EVENTS.pt * after.factor).sum() > 1.1 * (EVENTS.pt * before.factor).sum()
    assert all(each.requires_grad for each in grown.network.parameters())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"frozen": "stage"}, "stages"),
        ({"frozen": ["stages", "classifier", "share", "gain"]}, "leave some"),
        ({"frozen": "stages", "init": None}, "--init"),
        ({"network": {"jets": ADDED["jets"] | {"k": 8}}}, "members"),
    ],
)
def test_bad_settings_are_refused(folder, settings, message):
    with pytest.raises(pileup.PileupError, match=message):
        pileup.train(SOURCE, **{"init": folder} | settings)


def test_jets_are_refused_without_generator_particles():
    with pytest.raises(pileup.PileupError, match="generator particles"):
        pileup.train(EVENTS, network={"jets": ADDED["jets"]})


def test_a_seed_is_the_hardest_track_within_the_radius_and_lists_its_surroundings(grown):
    event = tracks((30, 0, 3.1), (10, 0, -3), (5, 0.55, 3.1), (1.5, 2, 0), (3, -2, 0))
    jets = labelled_batch(grown, event).jets
    assert jets.receivers.tolist() == jets.senders[:, 0].tolist() == [0, 2, 4]
    assert [set(each) for each in jets.senders.tolist()] == [{0, 1, 2}, {0, 1, 2}, {4}]


def test_soft_cones_and_particles_outside_any_are_left_alone(plain, grown):
    event = tracks((30, 0, 0), (10, 0.1, 0.1), (1, 0, 0.7), (5, 1, 3), (1, 1.1, 3))
    assert (grown(event).factor != plain(event).factor).tolist() == [True, True, False, False, False]


def test_a_distant_track_moves_only_scores(grown):
    far = np.flatnonzero((EVENTS.vertex == Vertex.LC) & (EVENTS.event_index == 0))[:1]
    others = np.abs((EVENTS.phi - EVENTS.phi[far]) % (2 * np.pi) - np.pi) < 0.3
    kept = np.arange(len(EVENTS.pt)) != far
    before, after = grown(EVENTS), grown(EVENTS.select(kept))
    np.testing.assert_allclose(after.factor[others[kept]], before.factor[others], atol=1e-5)
    assert np.abs(after.score[others[kept]] - before.score[others]).max() > 1e-5


@pytest.mark.parametrize(
    "change",
    [
        {"phi": (EVENTS.phi + 5) % (2 * np.pi) - np.pi},
        {"eta": -EVENTS.eta, "phi": -EVENTS.phi, "charge": -EVENTS.charge},
    ],
    ids=["rotation", "mirrors"],
)
def test_symmetries_of_the_detector(grown, change):
    np.testing.assert_allclose(grown(replace(EVENTS, **change)).factor, grown(EVENTS).factor, atol=1e-4)


def test_the_embedding_holds_all_that_the_score_needs(grown):
    batch, network = labelled_batch(grown, EVENTS), grown.network
    assert network.embed(batch).shape[1] == network.width
    torch.testing.assert_close(network.read_out(network.embed(batch)).logits, network(batch).logits)
