"""The export in the ONNX Runtime of CMSSW 13, which `make test-old-onnx` installs."""

import os
import subprocess

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.api.export import check_events
from pileup.model.export import onnx_inputs

PYTHON = os.environ.get("PILEUP_OLD_ONNX_PYTHON")
SCRIPT = """
import sys, numpy, onnxruntime

assert onnxruntime.__version__.startswith("1.14.")
session = onnxruntime.InferenceSession("model.onnx", providers=["CPUExecutionProvider"])
answers = [session.run(None, dict(numpy.load(name))) for name in sys.argv[1:]]
numpy.save("answers.npy", numpy.concatenate(answers, axis=1))
"""


@pytest.mark.skipif(not PYTHON, reason="set PILEUP_OLD_ONNX_PYTHON to a Python that has ONNX Runtime 1.14")
@pytest.mark.parametrize("name", ["default", "sage"])
def test_the_weights_are_those_of_torch(name, tmp_path):
    model = pileup.load(name) if name == "default" else pileup.train(toy_events(4), model=name, epochs=1)
    pileup.export(model, tmp_path / "model.onnx")
    events = check_events()
    names = [f"{index}.npz" for index in range(len(events))]
    for index, name in enumerate(names):
        np.savez(tmp_path / name, **onnx_inputs(events[index : index + 1]))
    subprocess.run([PYTHON, "-c", SCRIPT, *names], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "answers.npy"), [*model(events).named().values()], atol=1e-4)
