import json
from dataclasses import replace

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.events import Vertex


@pytest.fixture(scope="module", params=["sage", "pileupnet"])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    return pileup.train(toy_events(12), out=folder, model=request.param, balanced=True, epochs=2), folder


def test_a_bundle_gives_the_same_weights(saved):
    model, folder = saved
    events = toy_events(3, seed=1)
    np.testing.assert_array_equal(pileup.load(folder)(events), model(events))
    assert pileup.load(folder).fingerprint == model.fingerprint


def test_tracks_keep_their_vertex_and_neutrals_outside_the_cuts_get_puppi(saved):
    model, events = saved[0], toy_events(3, seed=1)
    weight, recipe = model(events).weight, model.blueprint.graph
    np.testing.assert_array_equal(weight[~events.neutral], events.vertex[~events.neutral] == Vertex.LC)
    outside = events.neutral & ((abs(events.eta) >= recipe.max_eta) | (events.pt <= recipe.min_pt))
    np.testing.assert_array_equal(weight[outside], pileup.load("puppi")(events).weight[outside])


def test_sparse_events_work_and_leave_the_others_alone(saved):
    model, events = saved[0], toy_events(6, seed=1)
    first = np.arange(len(events.pt)) == events.offsets[1] + np.argmax(events[1:2].neutral)
    keep = [False, first, ~events.neutral, events.vertex != Vertex.LC, events.neutral, True]
    sparse = events.select(np.choose(events.event_index, keep))
    together = np.array(model(sparse))
    assert ((together >= 0) & (together <= 1)).all()
    alone = np.concatenate([model(sparse[i : i + 1]) for i in range(6)], axis=1)
    np.testing.assert_allclose(together, alone, atol=1e-5)
    assert len(model(events[:0]).weight) == 0


def test_a_missing_column_is_named(saved):
    with pytest.raises(pileup.PileupError, match="'kind'"):
        saved[0](replace(toy_events(1), kind=None))


def test_unfamiliar_events_draw_a_caution(saved):
    familiar = toy_events(20, seed=1)
    assert saved[0].cautions(familiar) == []
    assert "pileup level" in saved[0].cautions(toy_events(5, pileup=60))[0]
    assert any("median pT" in line for line in saved[0].cautions(replace(familiar, pt=familiar.pt * 1000)))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda text: json.dumps(json.loads(text) | {"format_version": 99}).encode(), "Upgrade"),
        ("model.json", lambda text: text[:50], "damaged"),
        ("weights.safetensors", lambda data: data[:-10], "damaged"),
    ],
)
def test_bad_bundles_are_refused(saved, tmp_path, name, damage, message):
    for path in saved[1].iterdir():
        (tmp_path / path.name).write_bytes(damage(path.read_bytes()) if path.name == name else path.read_bytes())
    with pytest.raises(pileup.PileupError, match=message):
        pileup.load(tmp_path)
