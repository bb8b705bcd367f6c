from dataclasses import replace

import numpy as np
import pytest

import pileup
from pileup.evaluation.classification import classify
from pileup.events import Truth
from pileup.model.model import Model

BUSY, QUIET = (pileup.read(pileup.demo_file(name)) for name in ("gg_PU140", "gg_PU10"))


@pytest.fixture(scope="module")
def busy_model():
    return pileup.train(BUSY[:30], epochs=3)


def log_loss(model, events):
    scored = events.central & events.neutral
    return classify(events.truth.is_lc[scored], model(events).score[scored])["log_loss"]


def test_adapting_beats_recalibrating_without_reading_truth_or_touching_the_original(busy_model, tmp_path):
    target, test, before = QUIET[:50], QUIET[50:], busy_model.fingerprint
    adapted = pileup.adapt(busy_model, target, tmp_path / "adapted", epochs=4)
    calibration = busy_model.calibration
    recalibrated = calibration.matched_to(busy_model.census(target), target, busy_model.log_odds(target))
    assert log_loss(adapted, test) < log_loss(replace(busy_model, calibration=recalibrated), test) - 0.003
    assert busy_model.cautions(test) and not adapted.cautions(test)
    inverted = replace(target, truth=Truth(~target.truth.is_lc, 1 - target.truth.share))
    assert pileup.adapt(busy_model, inverted, epochs=4).fingerprint == pileup.load(tmp_path / "adapted").fingerprint
    assert busy_model.fingerprint == before


def test_without_a_shift_the_network_stays_as_it_is(busy_model):
    events = BUSY[30:]
    np.testing.assert_array_equal(pileup.adapt(busy_model, events).log_odds(events), busy_model.log_odds(events))


def test_retraining_keeps_the_jets_that_the_default_makes_of_recorded_events(shared, tmp_path, monkeypatch):
    recorded = shared / "data/cms/flat_2015_data.root"
    events = pileup.read(pileup.overlay(recorded, tmp_path / "o.root", vertices=50, entries=(0, 100)))
    monkeypatch.setattr(Model, "cautions", lambda *_: ["unfamiliar"])
    before, after = pileup.load("default"), pileup.adapt("default", events, check=False, epochs=1)
    assert after.fingerprint != before.fingerprint
    old, new = (model(events).weight for model in (before, after))
    in_jets = events.central & events.neutral & (old > 0.3)
    assert (events.pt * new)[in_jets].sum() > 0.915 * (events.pt * old)[in_jets].sum()
