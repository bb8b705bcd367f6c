import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.adaptation.augment.masked_charged import MaskedCharged
from pileup.adaptation.augment.remix import Remix, remix
from pileup.events import Kind, Truth, Vertex
from pileup.training import domain
from pileup.training.track_errors import with_track_errors


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("level", [0, 3, 12, 90])
def test_remix_reaches_the_level_and_keeps_the_leading_collision(level, rng):
    events = toy_events(40, pileup=10)
    mixed = remix(events, np.full(len(events), float(level)), rng)
    assert mixed.pileup_level().mean() == pytest.approx(level, rel=0.05)
    before, after = (side.select(side.truth.is_lc) for side in (events, mixed))
    for column in ("offsets", "pt", "eta", "phi"):
        np.testing.assert_array_equal(getattr(before, column), getattr(after, column))
    assert np.abs(mixed.phi).max() <= np.float32(np.pi)


def test_remix_follows_a_distribution_of_levels(rng):
    levels = np.tile([5.0, 80.0], 20)
    np.testing.assert_allclose(remix(toy_events(40), levels, rng).pileup_level(), levels, atol=3)


def test_a_tower_that_loses_its_pileup_keeps_its_lc_energy_if_the_detector_would_see_it(rng):
    pt, share = np.array([[1.0, 2.0, 8.0, 6.0], [0, 0.25, 0.25, 1]])
    towers = {"charge": [0] * 4, "vertex": [Vertex.NEUTRAL] * 4, "kind": [Kind.PHOTON] * 4}
    events = pileup.Events([0, 4], pt, [0.1] * 4, [0, 1, 2, 3], **towers, truth=Truth(share > 0.5, share))
    thinned = remix(events, np.zeros(1), rng)
    np.testing.assert_allclose(thinned.pt, [2, 6])  # 0.5 GeV is below the softest tower
    assert thinned.truth.is_lc.all() and (thinned.truth.share == 1).all()


def test_remix_refuses_a_source_without_pileup(rng):
    with pytest.raises(pileup.PileupError, match="no pileup tracks"):
        remix(toy_events(3, pileup=0), np.full(3, 50.0), rng)


def test_spoiled_tracks_come_at_their_rates(rng):
    events = toy_events(100)
    spoiled = with_track_errors(events, 0.05, 0.1, rng)
    before, after = (side.vertex[~events.neutral] for side in (events, spoiled))
    assert np.mean(after == 1 - before) == pytest.approx(0.05, abs=0.01)
    assert np.mean(after == Vertex.UNASSOCIATED) == pytest.approx(0.1, abs=0.01)
    assert (spoiled.vertex[events.neutral] == Vertex.NEUTRAL).all()


def test_masked_tracks_look_neutral_and_alone_carry_labels(rng):
    events = toy_events(20).without_truth()
    masked = MaskedCharged(1).transform(events, rng)
    labelled = np.isfinite(masked.truth.share)
    np.testing.assert_array_equal(labelled, masked.neutral & ~events.neutral)
    np.testing.assert_array_equal(masked.truth.is_lc[labelled], events.vertex[labelled])
    assert set(masked.kind[labelled]) == {Kind.PHOTON, Kind.NEUTRAL_HADRON}
    assert (masked.vertex[labelled] == Vertex.NEUTRAL).all()


def test_masked_charged_learns_neutrals_from_files_without_truth():
    model = pileup.train(toy_events(30).without_truth(), method="masked-charged", epochs=4)
    test = toy_events(10, seed=1)
    scored = test.central & test.neutral
    assert np.mean((model(test).score > 0.5)[scored] == test.truth.is_lc[scored]) > 0.93


def test_remix_takes_a_much_quieter_targets_own_pileup(monkeypatch):
    source, target, seen = toy_events(6, pileup=20), toy_events(30, pileup=3, seed=1), []
    transform = Remix.transform
    monkeypatch.setattr(Remix, "transform", lambda *arguments: seen.append(transform(*arguments)) or seen[-1])
    pileup.train(source, target, model="sage", epochs=3, validation=0, check=False)
    first, last = (events.pt[events.vertex == Vertex.OC] for events in (seen[0], seen[-1]))
    assert np.isin(first, source.pt).all() and np.isin(last, target.pt).all()


@pytest.mark.parametrize("method", ["masked-charged+remix", "remix+masked-charged"])
def test_remixing_without_truth_keeps_every_lc_track(method, monkeypatch):
    source, target, seen = toy_events(6, pileup=20).without_truth(), toy_events(6, pileup=4, seed=1), []
    encode = domain.labelled_batch
    monkeypatch.setattr(domain, "labelled_batch", lambda model, events: seen.append(events) or encode(model, events))
    pileup.train(source, target, method=method, model="mlp", epochs=1, validation=0)
    drawn = pileup.Events.concatenate(seen)
    np.testing.assert_array_equal(np.sort(drawn.pt[drawn.truth.is_lc]), np.sort(source.pt[source.vertex == Vertex.LC]))
    assert drawn.pileup_level().mean() == pytest.approx(target.pileup_level().mean(), rel=0.4)
    labelled = np.isfinite(drawn.truth.share)
    assert labelled.any() and not np.isin(drawn.pt[labelled], source.pt[source.neutral]).any()
