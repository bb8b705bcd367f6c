"""Training against generator particles, and fine-tuning."""

from dataclasses import replace

import numpy as np
import pytest
from toys import quiet_events, toy_events, with_generator

import pileup
import pileup.adaptation.presets
from pileup.evaluation.classification import classify
from pileup.io.samples import write_sample
from pileup.training.config import PRESETS

RESPONSE = 0.8
BOTH, TEST = (with_generator(toy_events(n, 3, seed), RESPONSE) for n, seed in ((40, 0), (20, 1)))
GENERATOR_ALONE = replace(BOTH, truth=None)


def response(model, name="factor"):
    return (TEST.pt * getattr(model(TEST.without_truth()), name)).sum() / TEST.generated.pt.sum()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    pileup.train(BOTH, out=(folder := tmp_path_factory.mktemp("both")), epochs=5)
    return folder


def test_the_factor_restores_what_the_detector_lost_and_the_weight_stays_a_share(trained):
    model = pileup.load(trained)
    assert response(model) == pytest.approx(1, abs=0.06)
    assert response(model, "weight") == pytest.approx(RESPONSE, abs=0.06)
    answer = model(TEST)
    assert answer.weight.max() == 1 and np.array_equal(answer.factor > 0, answer.weight > 0)


def test_generator_particles_alone_teach_which_neutrals_are_pileup():
    model = pileup.train(GENERATOR_ALONE, epochs=5, select="source")
    scored, answer = TEST.central & TEST.neutral, model(TEST)
    assert model.provenance["learned_from"] == ["generator particles"]
    assert response(model) == pytest.approx(1, abs=0.08)
    assert min(classify(TEST.truth.is_lc[scored], each[scored])["auc"] for each in answer) > 0.9


def test_learn_from_leaves_the_other_truth_unread():
    for kept, without in ("generator", GENERATOR_ALONE), ("truth", replace(BOTH, generated=None)):
        told, deprived = pileup.train(BOTH[:6], epochs=1, learn_from=kept), pileup.train(without[:6], epochs=1)
        assert told.fingerprint == deprived.fingerprint
    answer = told(TEST)
    assert answer.factor is answer.weight


@pytest.mark.parametrize("method", sorted(PRESETS))
def test_every_method_trains_the_factor_or_says_why_not(method):
    target = pileup.Events.concatenate([toy_events(3, 6, seed=1), quiet_events()])
    settings = {"method": method, "model": "pileupnet", "epochs": 1}
    answer = pileup.train(BOTH[:4], target, **settings)(TEST)
    assert np.array_equal(answer.factor, answer.weight) == (method == "masked-charged")
    if method in ("remix", "mixup", "strurw-mix", "eerm", "kmm", "sr-gnn") or method.startswith("pair-align"):
        with pytest.raises(pileup.PileupError, match="must know which of the source's neutrals"):
            pileup.train(GENERATOR_ALONE[:4], target, **settings)
    else:
        assert np.isfinite(pileup.train(GENERATOR_ALONE[:4], target, **settings)(TEST).factor).all()


def test_the_default_method_does_without_labels_if_it_must():
    assert pileup.train(GENERATOR_ALONE[:4], TEST[:3], epochs=1).provenance["method"] == "strurw-erm"


def test_a_backbone_without_a_gain_says_so():
    with pytest.raises(pileup.PileupError, match="Only a pileupnet"):
        pileup.train(GENERATOR_ALONE, model="sage")


def test_miniaod_trains_by_its_generator_particles(shared):
    model = pileup.train(shared / "data/cms/miniaod_ul_sim_a.root", init="default", epochs=1)
    assert model.provenance["learned_from"] == ["generator particles"]


def test_one_model_learns_from_two_detectors_and_follows_each(tmp_path):
    wide = replace(with_generator(toy_events(40, 3, seed=3), 1.25), detector=pileup.Detector(tracker_eta=4, field=2))
    for name, events in ("a", BOTH), ("b", wide):
        write_sample(tmp_path / f"{name}.root", [events])
    model = pileup.train(tmp_path / "?.root", epochs=8)
    assert response(model) == pytest.approx(1, abs=0.08)
    assert (wide.pt * model(wide).factor).sum() / wide.generated.pt.sum() == pytest.approx(1, abs=0.08)
    assert model.cautions(wide) == []


def test_fine_tuning_starts_from_the_model_and_its_config_runs_again(trained, tmp_path):
    before = pileup.load(trained)
    barely = pileup.train(TEST, out=tmp_path / "run", init=trained, epochs=1, optimiser={"rate": 1e-7})
    np.testing.assert_allclose(barely(BOTH).score, before(BOTH).score, atol=1e-3)
    assert barely.trained_on(BOTH).any() and barely.trained_on(TEST).any()
    assert pileup.train(TEST, config=tmp_path / "run/config.yaml").fingerprint == barely.fingerprint
    assert response(pileup.train(with_generator(BOTH), init=trained, epochs=4)) == pytest.approx(RESPONSE, abs=0.06)


def test_fine_tuning_without_generator_particles_keeps_the_gains(trained):
    tuned = pileup.train(toy_events(30, 8, seed=4), init=trained, epochs=3, optimiser={"rate": 0.004})
    tracks, before = TEST.vertex == 1, pileup.load(trained)
    assert np.abs(tuned(TEST).factor - before(TEST).factor)[tracks].mean() < 0.03


@pytest.mark.parametrize("settings", [{"model": "sage"}, {"network.widths": [8, 8, 8]}, {"min_weight": 0.5}])
def test_fine_tuning_refuses_to_change_the_model(trained, settings):
    with pytest.raises(pileup.PileupError, match="is that model's"):
        pileup.train(BOTH, init=trained, **settings)
