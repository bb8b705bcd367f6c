import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from toys import toy_events, with_generator

import pileup
from pileup.adaptation.augment.remix import remix
from pileup.api.export import check_events
from pileup.model.export import INPUTS, OnnxWeighter, onnx_inputs
from pileup.nn.backbones import BACKBONES
from pileup.pdg import CODES
from pileup.training.track_errors import with_track_errors


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "default.onnx"
    pileup.export("default", path)
    return path


@pytest.mark.parametrize("threads", [1, 3])
def test_the_default_model_matches_torch(exported, threads):
    rng = np.random.default_rng(0)
    real = remix(pileup.read(pileup.demo_file("gg_PU140"), entries=(10, 15)), np.array([10.0, 50, 100, 140, 200]), rng)
    events = pileup.Events.concatenate([real, with_track_errors(real[:2], 0.05, 0.05, rng), check_events()])
    np.testing.assert_allclose(*all_values(events, OnnxWeighter(exported, threads), pileup.load("default")), atol=1e-4)


@pytest.mark.skipif("PILEUP_ONNXRUNTIME" not in os.environ, reason="set PILEUP_ONNXRUNTIME to its C++ installation")
def test_the_cpp_example_gives_the_same_weights(exported, tmp_path):
    prefix, program = Path(os.environ["PILEUP_ONNXRUNTIME"]), tmp_path / "weigh"
    found = f"-I{prefix}/include/onnxruntime/core/session", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"
    source = Path(__file__).parents[2] / "docs/onnx_example.cpp"
    subprocess.run(["g++", "-std=c++17", source, *found, "-lonnxruntime", "-o", program], check=True)
    event = pileup.read(pileup.demo_file("gg_PU140"), entries=(0, 1))
    np.savetxt(tmp_path / "event.txt", np.stack([*onnx_inputs(event).values()], axis=1))
    with (tmp_path / "event.txt").open() as particles:
        printed = subprocess.check_output([program, exported], stdin=particles, text=True)
    np.testing.assert_allclose(
        np.loadtxt(printed.splitlines()).T, *all_values(event, pileup.load("default")), atol=1e-4
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_fifty_thousand_particles_fit_in_two_gigabytes(exported, tmp_path):
    events = pileup.read(pileup.demo_file("gg_PU140"), entries=(0, 15), truth=False)
    assert len(events.pt) > 50_000
    np.savez(tmp_path / "event.npz", **onnx_inputs(events))
    code = (
        "import sys, numpy, onnxruntime\n"
        "onnxruntime.InferenceSession(sys.argv[1]).run(None, dict(numpy.load(sys.argv[2])))\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", code, exported, tmp_path / "event.npz"])) < 2e6


def all_values(events, *weighters):
    return [[*each(events).named().values()] for each in weighters]


def test_the_file_serves_the_detector_and_columns_of_an_example(tmp_path):
    source = with_generator(toy_events(4))
    stages = {"first": BACKBONES["pileupnet"].defaults["network"]["stages"]["first"]}
    network = BACKBONES["pileupnet"].defaults["network"] | {"stages": stages}
    model = pileup.train(source, epochs=1, network=network, inputs={"dz": None, "time": None})
    events = replace(source, detector=pileup.Detector(tracker_eta=4, field=2), columns={"dz": source.eta})
    pileup.export(model, path := tmp_path / "model.onnx", like=events)
    assert OnnxWeighter(path).inputs == [*INPUTS, "dz"]
    np.testing.assert_allclose(*all_values(events, OnnxWeighter(path), model), atol=1e-4)


def test_the_file_takes_floats_of_any_length_and_carries_its_recipe(exported):
    proto = onnx.load(exported)
    assert proto.ir_version == 8 and [each.name for each in proto.graph.input] == [*INPUTS]
    for value in (*proto.graph.input, *proto.graph.output):
        assert value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        assert [dimension.dim_value for dimension in value.type.tensor_type.shape.dim] == [0]
    assert json.loads({p.key: p.value for p in proto.metadata_props}["recipe"])["model"] == "pileupnet"
    assert b"site-packages" not in exported.read_bytes()


@pytest.mark.parametrize(
    ("name", "kind", "features"),
    [("sage", "knn", "default"), ("gcn", "radius", "paper"), ("gcn-loops", "knn", "default")],
)
def test_convolutions_export_with_the_particles_outside_their_cuts(name, kind, features, tmp_path):
    model = pileup.train(toy_events(4), model=name, graph={"kind": kind}, features=features, epochs=1, balanced=True)
    assert pileup.export(model, tmp_path / "model.onnx") < 1e-4
    events = toy_events(3, seed=1)
    events = replace(events, pt=3 * events.pt)
    forward, found = abs(events.eta) > 2.5, OnnxWeighter(tmp_path / "model.onnx")(events)
    assert (found.weight[forward] > 0).sum() > 10
    np.testing.assert_allclose(found, model(events), atol=1e-4)


def test_a_network_whose_operations_do_not_export_gets_one_message(tmp_path):
    with pytest.raises(pileup.PileupError, match="udagcn cannot be exported"):
        pileup.export(pileup.train(toy_events(2), model="udagcn", epochs=1), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_a_particle_without_a_momentum_weighs_nothing_and_leaves_the_others_alone(exported):
    event, session = toy_events(1), OnnxWeighter(exported).session
    columns = event.pt, event.eta, event.phi, event.charge, np.array(CODES)[event.kind], event.vertex
    table = np.stack(columns, dtype=np.float32)
    clean, found = (
        session.run(None, dict(zip(INPUTS, x, strict=True)))
        for x in (table, np.c_[table, [np.nan, 0, 0, 1, 211, 1]].astype("f4"))
    )
    np.testing.assert_allclose(found, np.pad(clean, ((0, 0), (0, 1))), atol=1e-6)


def test_a_baseline_is_refused(tmp_path):
    with pytest.raises(pileup.PileupError, match="not a trained model"):
        pileup.export("puppi", tmp_path / "model.onnx")
