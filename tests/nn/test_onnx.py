import json

import numpy as np
import onnx
import pytest
from toys import toy_events

import pileup
from pileup.adaptation.remix import remix
from pileup.adaptation.track_errors import spoil_tracks
from pileup.api.export import check_events
from pileup.nn.onnx import OnnxWeighter


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "default.onnx"
    pileup.export("default", path)
    return path


@pytest.mark.parametrize("threads", [1, 3])
def test_the_default_model_matches_torch(exported, threads):
    rng = np.random.default_rng(0)
    real = remix(pileup.read(pileup.demo_file("gg_PU140"), entries=(10, 15)), np.array([10.0, 50, 100, 140, 200]), rng)
    events = pileup.Events.concatenate([real, spoil_tracks(real[:2], 0.05, 0.05, rng), check_events()])
    np.testing.assert_allclose(OnnxWeighter(exported, threads)(events), pileup.load("default")(events), atol=1e-4)


def test_the_file_takes_floats_of_any_length_and_carries_its_recipe(exported):
    proto = onnx.load(exported)
    assert proto.ir_version == 8
    for value in (*proto.graph.input, *proto.graph.output):
        assert value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        assert [dimension.dim_value for dimension in value.type.tensor_type.shape.dim] == [0]
    assert json.loads({p.key: p.value for p in proto.metadata_props}["recipe"])["model"] == "pileupnet"
    assert b"site-packages" not in exported.read_bytes()


@pytest.mark.parametrize(("name", "kind", "features"), [("sage", "knn", "default"), ("gcn", "radius", "paper")])
def test_convolutions_export(name, kind, features, tmp_path):
    model = pileup.train(toy_events(4), model=name, graph={"kind": kind}, features=features, epochs=1, balanced=True)
    assert pileup.export(model, tmp_path / "model.onnx") < 1e-4


def test_a_baseline_is_refused(tmp_path):
    with pytest.raises(pileup.PileupError, match="not a trained model"):
        pileup.export("puppi", tmp_path / "model.onnx")
