from dataclasses import replace

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.evaluation.classification import classify
from pileup.events import Truth


@pytest.fixture(scope="module")
def busy_model():
    return pileup.train(toy_events(20, pileup=60), epochs=3)


def log_loss(model, events):
    scored = events.central & events.neutral
    return classify(events.truth.is_lc[scored], model(events).score[scored])["log_loss"]


def test_adapting_helps_without_reading_truth_or_touching_the_original(busy_model, tmp_path):
    target, test, before = toy_events(30, pileup=2, seed=1), toy_events(30, pileup=2, seed=2), busy_model.fingerprint
    adapted = pileup.adapt(busy_model, target, tmp_path / "adapted", epochs=2)
    assert log_loss(adapted, test) < 0.8 * log_loss(busy_model, test)
    assert busy_model.cautions(test) and not adapted.cautions(test)
    inverted = replace(target, truth=Truth(~target.truth.is_lc, 1 - target.truth.share))
    assert pileup.adapt(busy_model, inverted, epochs=2).fingerprint == pileup.load(tmp_path / "adapted").fingerprint
    assert busy_model.fingerprint == before


def test_without_a_shift_the_network_stays_as_it_is(busy_model):
    events = toy_events(30, pileup=60, seed=1)
    np.testing.assert_array_equal(pileup.adapt(busy_model, events).log_odds(events), busy_model.log_odds(events))
