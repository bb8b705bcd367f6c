"""The export in the ONNX Runtime of CMSSW 13, which `make test-oldest` installs."""

import os
import subprocess

import numpy as np
import pytest

import pileup
from pileup.api.export import check_events
from pileup.model.export import onnx_inputs

PYTHON = os.environ.get("PILEUP_OLD_ONNX_PYTHON")
SCRIPT = """
import sys, numpy, onnxruntime

assert onnxruntime.__version__.startswith("1.14.")
session = onnxruntime.InferenceSession("default.onnx", providers=["CPUExecutionProvider"])
answers = [session.run(None, dict(numpy.load(name))) for name in sys.argv[1:]]
numpy.save("answers.npy", numpy.concatenate(answers, axis=1))
"""


@pytest.mark.skipif(not PYTHON, reason="set PILEUP_OLD_ONNX_PYTHON to a Python that has ONNX Runtime 1.14")
def test_the_default_model_gives_the_same_weights(tmp_path):
    pileup.export("default", tmp_path / "default.onnx")
    events = check_events()
    names = [f"{index}.npz" for index in range(len(events))]
    for index, name in enumerate(names):
        np.savez(tmp_path / name, **onnx_inputs(events[index : index + 1]))
    subprocess.run([PYTHON, "-c", SCRIPT, *names], cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "answers.npy"), pileup.load("default")(events), atol=1e-4)
