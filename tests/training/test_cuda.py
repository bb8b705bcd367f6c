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


@pytest.mark.parametrize(("method", "model"), RUNS)
def test_a_model_trained_on_the_gpu_answers_alike_on_the_cpu(method, model, tmp_path):
    source = with_generator(toy_events(8, pileup=5))
    target = pileup.Events.concatenate([toy_events(4, pileup=15, seed=1), quiet_events()])
    trained = pileup.train(
        source, target, tmp_path / "run", method=method, model=model, epochs=3, min_weight=0, device="cuda"
    )
    assert trained.network.device.type == "cuda"
    on_cpu, on_gpu = ([*each(target).named().values()] for each in (pileup.load(tmp_path / "run", "cpu"), trained))
    np.testing.assert_allclose(on_cpu, on_gpu, atol=1e-4)
