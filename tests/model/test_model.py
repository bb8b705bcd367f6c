import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.events import Vertex
from pileup.physics.puppi import Puppi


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
    model, events = saved[0], toy_events(3, pileup=25, seed=1)
    events = replace(events, pt=3 * events.pt, eta=np.where(abs(events.eta) > 3.5, 1.5 * events.eta, events.eta))
    weight, recipe = model(events).weight, model.blueprint.graph
    np.testing.assert_array_equal(weight[~events.neutral], events.vertex[~events.neutral] == Vertex.LC)
    outside = events.neutral & ((abs(events.eta) >= recipe.max_eta) | (events.pt <= recipe.min_pt))
    assert ((weight[outside] > 0) & (weight[outside] < 1)).sum() > 3
    np.testing.assert_allclose(weight[outside], Puppi(low_pileup_correction=False)(events).weight[outside], atol=1e-4)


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
    assert "reaches |η| = 4" in saved[0].cautions(replace(familiar, detector=pileup.Detector(tracker_eta=4)))[0]
    assert "pileup level" in saved[0].cautions(toy_events(5, pileup=60))[0]
    assert any("median pT" in line for line in saved[0].cautions(replace(familiar, pt=familiar.pt * 1000)))


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda text: json.dumps(json.loads(text) | {"format_version": 99}).encode(), "Upgrade"),
        ("model.json", lambda text: text[:50], "damaged"),
        ("weights.safetensors", lambda data: data[:-10], "damaged"),
        ("weights.safetensors", lambda data: data[:-8] + bytes(8), "damaged"),
    ],
)
def test_bad_bundles_are_refused(saved, tmp_path, name, damage, message):
    for path in saved[1].iterdir():
        (tmp_path / path.name).write_bytes(damage(path.read_bytes()) if path.name == name else path.read_bytes())
    with pytest.raises(pileup.PileupError, match=message):
        pileup.load(tmp_path)


def test_another_models_weights_are_refused(saved, tmp_path):
    pileup.train(toy_events(4), out=tmp_path, model=saved[0].blueprint.model, epochs=1)
    shutil.copy(saved[1] / "weights.safetensors", tmp_path)
    with pytest.raises(pileup.PileupError, match="another model"):
        pileup.load(tmp_path)


def test_a_bundle_of_the_first_release_with_a_zeroed_tail_is_refused(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "released/bundles/default", tmp_path, dirs_exist_ok=True)
    (path := tmp_path / "weights.safetensors").write_bytes(path.read_bytes()[:-4096] + bytes(4096))
    with pytest.raises(pileup.PileupError, match="damaged"):
        pileup.load(tmp_path)


FORKING = """
import multiprocessing, pileup, torch
torch.set_num_threads(2)
model, events = pileup.load("default"), pileup.read(pileup.demo_file("gg_PU140"), entries="0:3")
def total(_):
    return float(model(events).weight.sum())
expected = total(0)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(abs(found - expected) < 0.01 for found in pool.map_async(total, range(2)).get(timeout=60))
"""


def test_a_model_that_has_run_still_runs_after_a_fork():
    subprocess.run([sys.executable, "-c", FORKING], check=True, env=os.environ | {"OMP_NUM_THREADS": "2"})
