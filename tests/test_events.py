import pickle
from dataclasses import replace

import numpy as np
import pytest
from ntuples import assert_same_particles
from toys import toy_events

import pileup
from pileup.errors import PileupError
from pileup.events import Events, Truth, Vertex

EVENTS = toy_events(3)


@pytest.mark.parametrize("chosen", [[3, 0, 3], [1, 2, 3], []])
def test_picking_events_is_joining_slices(chosen):
    events = toy_events(5)
    picked, joined = events[chosen], Events.concatenate([events[:0], *(events[i : i + 1] for i in chosen)])
    np.testing.assert_array_equal(picked.counts, events.counts[chosen])
    np.testing.assert_array_equal(picked.pt, joined.pt)
    np.testing.assert_array_equal(picked.truth.share, joined.truth.share)


def test_selecting_particles_keeps_emptied_events():
    events = toy_events(4)
    mask = events.neutral & (events.event_index != 2)
    expected = [mask[events.event_index == i].sum() for i in range(4)]
    assert events.select(mask).counts.tolist() == events.count(mask).tolist() == expected


def test_truth_survives_joining_only_if_all_have_it():
    events = toy_events(2)
    assert Events.concatenate([events, events.without_truth()]).truth is None


def test_one_event_is_picked_by_its_index():
    events = toy_events(3)
    np.testing.assert_array_equal(events[-1].pt, events[2:].pt)
    assert [len(event.pt) for event in events] == events.counts.tolist()


@pytest.mark.parametrize("mask", [np.ones(3, bool), EVENTS.pt[1:] > 1, np.argsort(EVENTS.pt)])
def test_a_mask_must_fit(mask):
    with pytest.raises(PileupError, match="A mask must"):
        EVENTS.select(mask)


@pytest.mark.parametrize(
    "changes",
    [
        {"phi": EVENTS.phi.astype(np.float64) % (2 * np.pi)},
        {"vertex": EVENTS.vertex == Vertex.LC},
        {"vertex": np.where(EVENTS.neutral, -1, EVENTS.vertex)},
        {"kind": np.array([130, 11, 13, 22, -2212])[EVENTS.kind]},
        {name: getattr(EVENTS, name).astype(np.float64) for name in ("pt", "eta", "charge", "vertex", "kind")},
        {name: getattr(EVENTS, name).tolist() for name in ("offsets", "pt", "eta", "phi", "charge", "vertex")},
        {"truth": Truth(EVENTS.truth.is_lc.astype(int), EVENTS.truth.share.tolist())},
    ],
)
def test_other_spellings_give_the_same_events(changes):
    assert_same_particles(found := replace(EVENTS, **changes), EVENTS)
    assert found.truth.is_lc.dtype == bool


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"offsets": EVENTS.counts}, "offsets"),
        ({"offsets": EVENTS.offsets[:-1]}, "offsets"),
        ({"offsets": EVENTS.offsets[[0, 2, 1, 3]]}, "offsets"),
        ({"eta": EVENTS.eta[1:]}, "eta must be a flat array"),
        ({"pt": [[1.0], [2.0, 3.0]]}, "pt must be a flat array"),
        ({"pt": -EVENTS.pt}, "negative"),
        ({"phi": np.degrees(EVENTS.phi)}, "radians"),
        ({"charge": EVENTS.charge / 3}, "no charges"),
        ({"vertex": np.full(len(EVENTS.pt), Vertex.NEUTRAL)}, "for every track"),
        ({"kind": EVENTS.kind + 3}, "Kind, 0 to 4, or PDG"),
        ({"columns": {"dz": [1.0]}}, "dz must be a flat array"),
        ({"columns": {"pt": EVENTS.pt}}, "cannot name a column"),
        ({"info": {"run": [1]}}, "one value for each event"),
        ({"generated": EVENTS[:1]}, "generated has 1 events"),
    ],
)
def test_impossible_events_are_refused(changes, message):
    with pytest.raises(PileupError, match=message):
        replace(EVENTS, **changes)


def test_weights_unpack_as_a_pair_and_carry_their_factor_along():
    score, weight, factor = np.eye(3)
    answer = pickle.loads(pickle.dumps(pileup.Weights(score, weight, factor)))
    np.testing.assert_array_equal([*answer, answer._replace(score=weight).factor], [score, weight, factor])
    assert pileup.Weights(score, weight)._replace(weight=score).factor is score
