"""A bundle defines its model."""

import json
from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np
import onnx
import pytest
from ntuples import pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.adaptation.augment.masked_charged import MaskedCharged
from pileup.model.export import INPUTS, OnnxWeighter
from pileup.nn.backbones import BACKBONES
from pileup.settings import merged

EVENTS = toy_events(6)
DEFAULT = BACKBONES["pileupnet"].defaults["network"]
ONE_STAGE = DEFAULT | {"stages": {"first": DEFAULT["stages"]["first"]}, "balance": False}
K = "network.stages.first.hears.lc_tracks.k"


def test_a_changed_default_neighbourhood_moves_no_stored_model(tmp_path, monkeypatch):
    first = pileup.train(EVENTS, out=tmp_path / "run", epochs=1)
    folders = tmp_path / "run", "default", Path(__file__).parents[1] / "released/bundles/pileupnet"
    before = [pileup.load(folder)(EVENTS) for folder in folders]
    monkeypatch.setitem(DEFAULT["stages"]["first"]["hears"]["lc_tracks"], "k", 3)
    np.testing.assert_array_equal([pileup.load(folder)(EVENTS) for folder in folders], before)
    assert not np.allclose(pileup.train(EVENTS, epochs=1)(EVENTS), first(EVENTS), atol=1e-3)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        (K, 3),
        ("network.cones", [0.2, 0.3, 0.4]),
        ("follows_detector", False),
        ("heads.weight.least", 0.3),
        ("fallback.cuts", [0, 0, 0]),
    ],
)
def test_what_moves_the_answers_moves_the_fingerprint(key, value, tmp_path):
    model = pileup.train(EVENTS, out=tmp_path, epochs=1, graph={"max_eta": 3})
    manifest = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(merged(manifest, {f"blueprint.{key}": value})))
    edited = pileup.load(tmp_path)
    events = replace(EVENTS, detector=pileup.Detector(tracker_eta=2, field=2))
    assert edited.fingerprint != model.fingerprint and not np.allclose(edited(events), model(events), atol=1e-5)


def test_another_plan_is_just_another_blueprint(tmp_path):
    more = {"reads": ["fourth", "own"], "widths": ["embedding"], "receivers": {"min_pt": 1}, "adds_to": "fourth"}
    more["hears"] = {"lost": {"senders": {"vertex": ["unassociated"]}, "k": 2, "features": "track", "width": 4}}
    model = pileup.train(EVENTS, out=tmp_path, epochs=1, network={"balance": False, "stages": {"fifth": more}})
    assert model.network.balance is None and "fifth" in model.network.stages
    np.testing.assert_array_equal(pileup.load(tmp_path)(EVENTS), model(EVENTS))


def test_a_whole_plan_takes_nothing_from_the_default_one(tmp_path):
    assert [*pileup.train(EVENTS, out=tmp_path, epochs=1, network=ONE_STAGE).network.stages] == ["first"]
    assert [*pileup.train(EVENTS, config=tmp_path / "config.yaml").network.stages] == ["first"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({K: 0}, "lc_tracks.k"),
        ({"network.stages.second.reads": ["third"]}, "earlier stage 'third'"),
        ({"network.features": [{"of": "logpt"}]}, "Did you mean 'log_pt'"),
        ({"network.stages.second.widths": [5]}, "as wide"),
        ({"network.activation": "tanh"}, "activation"),
        ({"inputs": {"tof": None}}, "column 'tof'"),
    ],
)
def test_a_plan_that_cannot_be_built_gets_one_message(settings, message):
    with pytest.raises(pileup.PileupError, match=message):
        pileup.train(EVENTS, epochs=1, **settings)


def test_a_model_takes_the_detector_of_its_source():
    wide = replace(EVENTS, detector=pileup.Detector(tracker_eta=4, field=2))
    assert pileup.train(wide, epochs=1).blueprint.detector == wide.detector
    assert pileup.train(wide, epochs=1, model="mlp").blueprint.graph.max_eta == 4


def with_times(events, path, seed):
    """Only the time tells these neutrals apart: their other columns are shuffled among them."""
    rng = np.random.default_rng(seed)
    is_lc = np.where(events.neutral, rng.random(len(events.pt)) < 0.3, events.truth.is_lc)
    time = 1000 + 30 * rng.normal(np.where(is_lc, 0, 6)).astype(np.float32)
    branches = pf_branches(events, IsPU=(~is_lc).astype(np.int32)) | {"PF_T": ak.unflatten(time, events.counts)}
    return write_tree(path, branches)


@pytest.mark.parametrize("name", ["pileupnet", "sage"])
def test_a_branch_map_alone_adds_an_input_column(name, tmp_path):
    text = (Path(pileup.__file__).parents[1] / "data_prep/layouts/paper.yaml").read_text()
    (layout := tmp_path / "map.yaml").write_text(text.replace("    dz:", "    tof: PF.T\n    dz:"))
    source, test = (with_times(toy_events(60, 3, seed), tmp_path / f"{seed}.root", seed) for seed in (0, 1))
    converted = pileup.convert(source, tmp_path / "source.h5", layout=layout)
    assert pileup.read(converted).columns["tof"].mean() > 1000

    pileup.train(
        converted, out=tmp_path / "run", model=name, epochs=5, network=ONE_STAGE if name == "pileupnet" else {}
    )
    model, events = pileup.load(tmp_path / "run"), pileup.read(test, layout=layout)
    scored = events.central & events.neutral
    assert np.mean((model(events).score > 0.5)[scored] == events.truth.is_lc[scored]) > 0.95
    untimed = pileup.read(test)
    assert "column tof" in model.cautions(untimed)[0]
    assert model(untimed).score[scored].mean() == pytest.approx(0.3, abs=0.1)  # the share of LC among them

    pileup.export(model, path := tmp_path / "model.onnx")
    assert [each.name for each in onnx.load(path).graph.input] == [*INPUTS, "tof"]
    np.testing.assert_allclose(OnnxWeighter(path)(events[:3]), model(events[:3]), atol=1e-4)


def test_a_named_input_is_required_and_stored_weights_and_empty_columns_are_none():
    timed = replace(
        EVENTS, columns={"time": EVENTS.eta, "stored_weight_no_lep": EVENTS.truth.share, "dz": EVENTS.pt * np.nan}
    )
    assert [*pileup.train(timed, epochs=1).blueprint.inputs] == ["time"]
    with pytest.raises(pileup.PileupError, match="column 'tof'"):
        pileup.train(replace(EVENTS, columns={"tof": EVENTS.eta}), epochs=1, inputs={"tof": None})(EVENTS)


def test_masking_a_track_hides_what_only_tracks_have():
    events = replace(EVENTS, columns={"dz": np.where(EVENTS.neutral, np.nan, EVENTS.eta), "time": EVENTS.eta})
    masked = MaskedCharged(1).transform(events, np.random.default_rng(0))
    assert masked.neutral.sum() > events.neutral.sum()
    np.testing.assert_array_equal(np.isnan(masked.columns["dz"]), masked.neutral)
    np.testing.assert_array_equal(masked.columns["time"], EVENTS.eta)
