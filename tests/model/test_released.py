"""What users stored with release 0.1.0 opens, and answers as it did."""

import shutil
from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot

import pileup
from pileup.events import Kind

RELEASED = Path(__file__).parents[1] / "released"
EVENTS = pileup.Events(**np.load(RELEASED / "events.npz"))
ANSWERS = np.load(RELEASED / "answers.npz")


def assert_as_released(model, events, score, weight):
    """But for hard photons, which weighed as little as 0.96."""
    hard_photon = (events.kind == Kind.PHOTON) & (events.pt > 20) & (abs(events.eta) < 2.5)
    np.testing.assert_allclose(model(events), [score, np.where(hard_photon, 1, weight)], atol=1e-4)
    np.testing.assert_array_equal(model(events).factor, model(events).weight)


@pytest.mark.parametrize("name", ["default", "sage", "pileupnet", "gcn"])
def test_bundles_keep_their_answers(name):
    assert_as_released(pileup.load(RELEASED / "bundles" / name), EVENTS, *ANSWERS[name])


def test_particles_outside_the_cuts_still_follow_the_files_vertex_count():
    events = replace(EVENTS, info={"n_vertices": np.array([3, 40, 9, 20])})
    assert_as_released(pileup.load(RELEASED / "bundles/sage"), events, *ANSWERS["sage_with_vertices"])


@pytest.mark.parametrize("graphs", ["knn", "radius"])
@pytest.mark.parametrize("name", ["default", "sage", "pileupnet"])
def test_the_released_examples_give_their_stored_weights(shared, name, graphs):
    folder = shared / "data/released-0.1.0"
    events = pileup.read(folder / f"graphs_{graphs}.h5")
    stored = uproot.open({folder / f"weights_{name}.root": "Pileup"}).arrays(entry_stop=len(events))
    assert_as_released(pileup.load(folder / name), events, *(ak.flatten(stored[key]) for key in ("score", "weight")))


@pytest.mark.parametrize("name", ["pileupnet", "gcn"])
def test_checkpoints_resume_from_their_config(name, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    shutil.copy(pileup.demo_file("gg_PU10"), "sim.root")
    shutil.copy(next(RELEASED.glob(f"checkpoints/{name}.*")), ".")
    with caplog.at_level("INFO", "pileup"):
        model = pileup.train(out=name, config=RELEASED / "bundles" / name / "config.yaml")
    assert "Resuming after epoch 3" in caplog.text and not list(tmp_path.glob("*.checkpoint"))
    np.testing.assert_allclose(model(EVENTS).score, ANSWERS[name][0], atol=2e-3)


def test_a_run_that_left_the_network_to_the_defaults_resumes_with_the_old_one(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    shutil.copy(pileup.demo_file("gg_PU10"), "sim.root")
    shutil.copy(next(RELEASED.glob("checkpoints/pileupnet.*")), ".")
    typed = {"method": "strurw-adv", "network.widths": [4, 8, 6], "epochs": 4, "max_events": 6}
    with caplog.at_level("INFO", "pileup"):
        model = pileup.train("sim.root", "sim.root", "pileupnet", **typed)
    assert "Resuming after epoch 3" in caplog.text
    np.testing.assert_allclose(model(EVENTS).score, ANSWERS["pileupnet"][0], atol=2e-3)


def test_an_interrupted_adaptation_resumes(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    shutil.copy(pileup.demo_file("gg_PU140"), "data.root")
    shutil.copy(next(RELEASED.glob("checkpoints/adapted.*")), ".")
    with caplog.at_level("INFO", "pileup"):
        model = pileup.adapt(RELEASED / "bundles/pileupnet", "data.root", "adapted", epochs=4, max_events=30)
    assert "Resuming after epoch 3" in caplog.text
    # Its last epoch is in situ, unlike that release's, so it ends near the old answers and not on them.
    start = pileup.load(RELEASED / "bundles/pileupnet")
    ours, unadapted = (np.abs(each(EVENTS).score - ANSWERS["adapted"][0]).mean() for each in (model, start))
    assert ours < unadapted / 4
