from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import toy_events

import pileup
import pileup.adaptation.presets
from pileup.events import Truth
from pileup.nn.backbones import BACKBONES
from pileup.training import loop
from pileup.training.config import PRESETS, resolve_config
from pileup.training.methods import Method
from pileup.training.objectives import CrossEntropy
from pileup.training.parts import Reweighter, Risk
from pileup.training.state import TrainingState

SOURCE, TARGET = toy_events(5, pileup=2), toy_events(3, pileup=6, seed=1)
INVERTED = replace(TARGET, truth=Truth(~TARGET.truth.is_lc, 1 - TARGET.truth.share))
QUICK = {"epochs": 3, "validation": 0.2, "strurw": {"start": 1, "period": 1}, "pair_align": {"period": 1}}


def train(target=TARGET, out=None, **settings):
    return pileup.train(SOURCE, target, out, **QUICK | settings)


@pytest.mark.parametrize("model", ["pileupnet", "sage"])
@pytest.mark.parametrize("method", PRESETS)
def test_every_preset_trains_saves_loads_and_applies_without_target_truth(method, model, tmp_path):
    trained = train(out=tmp_path / "run", method=method, model=model)
    weights = pileup.load(tmp_path / "run")(TARGET.without_truth())
    np.testing.assert_array_equal(weights, trained(TARGET))
    assert ((weights.weight >= 0) & (weights.weight <= 1)).all()
    assert train(INVERTED, method=method, model=model).fingerprint == trained.fingerprint


def numbers(model):
    return torch.cat([each.flatten() for each in model.network.parameters()])


def idle(self, given):
    """In place of a part's `forward`."""
    if isinstance(self, Reweighter):
        return given
    return CrossEntropy(False)(given) if isinstance(self, Risk) else 0 * given.source_output.logits.sum()


@pytest.mark.parametrize("model", ["pileupnet", "sage"])
@pytest.mark.parametrize("method", sorted(set(PRESETS) - {"erm", "masked-charged"}))
def test_every_part_of_every_preset_moves_the_network(method, model, monkeypatch):
    trained = train(method=method, model=model, network={"dropout": 0})
    config = resolve_config({"method": method, "model": model})
    for part in {type(each) for each in Method(config, trained.network).parts} - {CrossEntropy}:
        with monkeypatch.context() as patch:
            patch.setattr(part, "forward", idle)
            patch.setattr(part, "transform", lambda self, events, rng: events, raising=False)
            without = train(method=method, model=model, network={"dropout": 0})
        assert (numbers(trained) - numbers(without)).abs().max() > 1e-4, part


@pytest.mark.parametrize("model", sorted(set(BACKBONES) - {"pileupnet", "sage", "deepwalk"}))
def test_every_backbone_trains_saves_loads_and_answers_for_each_event_alone(model, tmp_path):
    trained = train(out=tmp_path / "run", method="strurw-mix", model=model, network={"widths": [8, 8]})
    np.testing.assert_allclose(
        pileup.load(tmp_path / "run")(TARGET[2:]).score, trained(TARGET).score[TARGET.offsets[2] :], atol=1e-5
    )


def test_node_embeddings_are_refused_on_events():
    with pytest.raises(pileup.PileupError, match="one graph"):
        train(method="erm", model="deepwalk")


@pytest.mark.parametrize("method", ["udagcn+pair-align+eerm", "remix+sr-gnn+mixup+cdan", "overlay"])
@pytest.mark.parametrize("memory_gb", [1, 1e-6])
def test_parts_resume_to_the_same_weights_also_when_streamed(method, memory_gb, tmp_path, monkeypatch):
    settings = {"method": method, "memory_gb": memory_gb, "redraw_period": 1, "epochs": 4, "pair_align": {"period": 2}}
    undisturbed, save = train(**settings), TrainingState.save

    def save_then_die(state, path):
        save(state, path)
        if len(state.history) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(TrainingState, "save", save_then_die)
    with pytest.raises(KeyboardInterrupt):
        train(out=tmp_path / "run", **settings)
    assert train(out=tmp_path / "run", **settings).fingerprint == undisturbed.fingerprint


def test_built_in_names_cannot_be_taken():
    with pytest.raises(pileup.PileupError, match="built in"):
        pileup.register_method("erm")
