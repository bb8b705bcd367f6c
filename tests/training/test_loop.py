import csv

import numpy as np
import pytest
import torch
from toys import toy_events

import pileup
from pileup.io import files
from pileup.io.inputs import open_events
from pileup.training import data, loop
from pileup.training.data import held_out
from pileup.training.state import TrainingState

SOURCE, TARGET = toy_events(10, pileup=3), toy_events(5, pileup=15, seed=1)


def train(out=None, **settings):
    return pileup.train(SOURCE, TARGET, out, **{"model": "sage", "method": "erm", "epochs": 4} | settings)


def test_the_seed_decides_the_model_and_the_callers_stream_is_left_alone():
    before = torch.get_rng_state()
    assert train(seed=1).fingerprint == train(seed=1).fingerprint != train(seed=2).fingerprint
    assert torch.equal(before, torch.get_rng_state())


def test_a_run_leaves_a_config_that_repeats_it(tmp_path):
    model = train(tmp_path / "run", method="strurw-adv", seed=3)
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == [
        "config.yaml",
        "history.csv",
        "model.json",
        "weights.safetensors",
    ]
    assert pileup.train(SOURCE, TARGET, config=tmp_path / "run/config.yaml").fingerprint == model.fingerprint
    with pytest.raises(pileup.PileupError, match="already exists"):
        train(tmp_path / "run")


def test_splits_are_by_event_and_do_not_depend_on_chunks():
    assert held_out(0, 100, 0.2).sum() == 20
    np.testing.assert_array_equal(held_out(0, 100, 0.3)[37:64], held_out(37, 64, 0.3))
    np.testing.assert_array_equal(train(validation=0.2).trained_on(SOURCE), ~held_out(0, 10, 0.2))
    assert not train().trained_on(TARGET).any()


def test_selection_keeps_a_snapshot_of_the_best_epoch(tmp_path):
    settings = {"optimiser": {"rate": 0.1, "schedule": "constant"}, "validation": 0.3, "correct_priors": False}
    selected = train(tmp_path / "run", select="source", epochs=20, **settings)
    with (tmp_path / "run/history.csv").open() as file:
        best = int(min(csv.DictReader(file), key=lambda row: float(row["source_loss"]))["epoch"])
    assert best < 20
    assert selected.fingerprint == train(epochs=best, **settings).fingerprint


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "strurw-adv", "strurw": {"labels": "pseudo", "start": 1, "period": 2}, "select": "source"},
        {"method": "remix", "model": "pileupnet", "redraw_period": 3, "memory_gb": 1e-6},
    ],
)
def test_an_interrupted_run_resumes_to_the_same_weights(settings, tmp_path, monkeypatch):
    undisturbed = train(**settings)
    save, saved = TrainingState.save, []

    def save_then_die(state, path):
        save(state, path)
        saved.append(len(state.history))
        if len(state.history) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(TrainingState, "save", save_then_die)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "run", **settings)
    assert [path.suffix for path in tmp_path.iterdir()] == [".checkpoint"]
    assert train(tmp_path / "run", **settings).fingerprint == undisturbed.fingerprint
    assert saved == [1, 2, 3, 4] and [path.name for path in tmp_path.iterdir()] == ["run"]


def test_streaming_accumulates_the_same_b(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 300)
    kept, streamed = (train(method="strurw-erm", memory_gb=budget, epochs=1) for budget in (1, 1e-6))
    assert streamed.provenance["edge_statistics"] == kept.provenance["edge_statistics"]
    assert streamed.fingerprint != kept.fingerprint  # the batches did differ
    assert sorted(streamed.training_events) == sorted(kept.training_events)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"strurw": {"lamda": 1}}, "Did you mean 'lambda'"),
        ({"method": "strurw-em"}, "Did you mean 'strurw-erm'"),
        ({"model": "sag"}, "Did you mean 'sage'"),
        ({"epochs": 0}, "epochs"),
        ({"select": "target"}, "uses target truth"),
        ({"method": "strurw-erm", "strurw": {"start": 9}}, "starts after 9"),
        ({"graph": {"min_pt": 1e6}}, "nothing to learn"),
    ],
)
def test_bad_settings_get_one_message_and_no_output(settings, message, tmp_path):
    with pytest.raises(pileup.PileupError, match=message):
        train(tmp_path / "run", **settings)
    assert not list(tmp_path.iterdir())


def test_a_source_without_truth_points_to_masked_charged():
    with pytest.raises(pileup.PileupError, match="masked-charged"):
        pileup.train(SOURCE.without_truth())


def test_a_short_run_still_reweights_by_default():
    weights = train(model="pileupnet", method="strurw-erm", epochs=1).provenance["edge_statistics"]["weights"]
    assert not np.allclose(weights, 1)


def test_a_single_held_out_event_does_not_keep_its_chunk_in_memory():
    source = open_events(SOURCE, truth=True)
    (read_rest,), (read_held,) = data._split(source, pileup.load("default"), 0.1, stash=True)
    read_rest()
    for held in (read_held(), data.read_held_out(source, 0.1)):
        np.testing.assert_array_equal(held.pt, SOURCE[9].pt)
        assert not np.shares_memory(held.pt, SOURCE.pt)
