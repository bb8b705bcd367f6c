import numpy as np
import pytest
import torch
from toys import quiet_events, toy_events, with_generator

import pileup
import pileup.adaptation.presets
from pileup.nn.backbones import BACKBONES
from pileup.training.config import PRESETS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")

RUNS = [("erm", model) for model in BACKBONES if model != "deepwalk"]
RUNS += [(method, model) for method in PRESETS for model in ("sage", "pileupnet") if method != "erm"]

SOURCE = with_generator(toy_events(8, pileup=5))
TARGET = pileup.Events.concatenate([toy_events(4, pileup=15, seed=1), quiet_events()])


def assert_answers_alike_on_the_cpu(on_gpu, bundle):
    assert on_gpu.network.device.type == "cuda"
    answers = ([*each(TARGET).named().values()] for each in (pileup.load(bundle, "cpu"), on_gpu))
    np.testing.assert_allclose(*answers, atol=1e-4)


@pytest.mark.parametrize(("method", "model"), RUNS)
def test_a_model_trained_on_the_gpu(method, model, tmp_path):
    run = tmp_path / "run"
    trained = pileup.train(SOURCE, TARGET, run, method=method, model=model, epochs=3, min_weight=0, device="cuda")
    assert_answers_alike_on_the_cpu(trained, run)


def test_the_pretrained_model():
    assert_answers_alike_on_the_cpu(pileup.load("default", "cuda"), "default")


def test_the_pretrained_model_fine_tuned_on_the_gpu(tmp_path):
    run = tmp_path / "run"
    assert_answers_alike_on_the_cpu(pileup.train(SOURCE, out=run, init="default", epochs=3, device="cuda"), run)
