import logging
from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import toy_events, with_generator

import pileup
from pileup.adaptation import check, source_free
from pileup.adaptation.parts import Penalty
from pileup.events import Truth
from pileup.training.config import PRESETS

SOURCE, TARGET = toy_events(12, pileup=3), toy_events(40, pileup=20, seed=1)
SMALL = {"epochs": 3, "network.widths": [4, 8, 8]}


class Sabotage(Penalty):
    """Teaches that all of the target is LC."""

    needs_target = calibrates = True

    def forward(self, step):
        return -100 * torch.nn.functional.logsigmoid(step.target_output.logit("class")).mean()


@pytest.fixture(scope="module")
def unadapted():
    return pileup.train(SOURCE, **SMALL)


def test_both_measures_prefer_the_right_proportions(unadapted):
    right = pileup.adapt(unadapted, TARGET[:20])
    wrong = replace(right, calibration=right.calibration.model_copy(update={"score": right.calibration.score + 3}))
    good, bad = map(check.Check(TARGET[20:]).losses, (right, wrong))
    assert good.keys() == {"masked_tracks", "overlay"} and all(good[name].sum() < bad[name].sum() for name in good)


@pytest.mark.parametrize(
    ("changes", "better"), [((-3, -1), True), ((-3, 1), True), ((-1, 1.5), False), ((-9, 2.5), False), ((1, 1), False)]
)
def test_a_model_must_be_better_on_the_whole_and_clearly_worse_by_neither_measure(changes, better):
    noise = np.tile([-10.0, 10.0], 50)  # the error of its mean is 1
    new = {measure: 5 + noise + change for measure, change in zip("ab", changes, strict=True)}
    assert check.is_better(new, dict.fromkeys("ab", np.full(100, 5))) == better


def test_a_harmful_method_is_not_kept_and_the_figures_are_printed(monkeypatch, caplog, tmp_path):
    monkeypatch.setitem(PRESETS, "sabotage", None)
    del PRESETS["sabotage"]
    pileup.register_method("sabotage", lambda *_: Sabotage())
    with caplog.at_level(logging.INFO, "pileup"):
        pileup.train(SOURCE, TARGET, tmp_path / "run", method="sabotage", **SMALL)
    model, plain = pileup.load(tmp_path / "run"), pileup.train(SOURCE, TARGET, method="erm", **SMALL)
    assert model.fingerprint == plain.fingerprint and model.provenance["method"] == "erm"
    losses = model.provenance["check"]["losses"]
    assert all(f"{losses[name]['overlay']:.5f}" in caplog.text for name in ("sabotage", "unadapted"))
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert pileup.train(SOURCE, TARGET, method="sabotage", check=False, **SMALL).provenance["method"] == "sabotage"


def test_adapt_keeps_the_network_and_its_warnings_if_retraining_does_harm(unadapted, monkeypatch):
    monkeypatch.setattr(source_free, "_KeepShare", lambda *_: Sabotage())
    model = pileup.adapt(unadapted, TARGET, epochs=1, optimiser={"rate": 0.05})
    np.testing.assert_array_equal(model.log_odds(TARGET), unadapted.log_odds(TARGET))
    assert (
        model.provenance["check"]["kept"] != "retrained" and model.cautions(TARGET) == unadapted.cautions(TARGET) != []
    )


@pytest.mark.parametrize("job", ["train", "adapt"])
def test_held_out_events_reach_no_weight(unadapted, job, monkeypatch):
    def network(target):
        if job == "adapt":
            return pileup.adapt(unadapted, target, epochs=1)
        return pileup.train(SOURCE, target, **SMALL | {"epochs": 1})

    order = np.arange(40)
    order[4::5] = order[4::5][::-1]  # every fifth is held out
    monkeypatch.setattr(check.Check, "choose", lambda _, models: ([*models][-1], {}))
    assert network(TARGET).fingerprint == network(TARGET[order]).fingerprint != network(TARGET[::-1]).fingerprint


@pytest.mark.parametrize("method", [None, "strurw-erm", "overlay", "adapt"])
def test_the_targets_truth_and_generator_particles_change_nothing(unadapted, method):
    def fingerprint(target):
        if method == "adapt":
            return pileup.adapt(unadapted, target, epochs=1).fingerprint
        settings = SMALL | {"epochs": 1} | ({"method": method} if method else {})
        return pileup.train(with_generator(SOURCE), target, **settings).fingerprint

    inverted = replace(TARGET, truth=Truth(~TARGET.truth.is_lc, 1 - TARGET.truth.share))
    assert fingerprint(with_generator(TARGET)) == fingerprint(inverted)


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"method": "strurw-erm", "model": "mlp"}, "hears no edges"),
        ({"method": "eerm", "model": "mlp"}, "hears no edges"),
        ({"method": "pair-align-labels", "model": "mlp", "balanced": True}, "cancels"),
        ({"method": "cmd", "model": "dgi"}, "frozen"),
        ({"method": "strurw-erm", "strurw": {"acts_on": "messages", "labels": "pseudo"}}, "one class each"),
    ],
)
def test_a_method_that_cannot_act_says_so(settings, why, caplog):
    pileup.train(SOURCE[:3], TARGET[:3], epochs=1, **settings)
    assert why in caplog.text
