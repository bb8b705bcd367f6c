import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.events import Truth

LOW, HIGH = toy_events(4, pileup=3), toy_events(3, pileup=12, seed=1)


def brute_force_b(events, counted):
    messages, pairs = np.zeros((2, 2)), np.zeros((2, 2))
    for event in range(len(events)):
        rows = counted & events.central & (events.event_index == event)
        eta, phi, classes = events.eta[rows], events.phi[rows], np.eye(2)[events.truth.is_lc[rows].astype(int)]
        distance = np.hypot(eta[:, None] - eta, np.angle(np.exp(1j * (phi[:, None] - phi))))
        messages += classes.T @ ((distance > 0) & (distance < 0.4)) @ classes
        pairs += np.outer(classes.sum(axis=0), classes.sum(axis=0))
    return messages / pairs


@pytest.mark.parametrize("truth", [True, False])
def test_b_and_css_match_brute_force_and_fall_back_on_tracks_in_both_domains(truth):
    shift = pileup.shift(LOW, HIGH if truth else HIGH.without_truth(), radius=0.4)
    source, target = (brute_force_b(events, truth | ~events.neutral) for events in (LOW, HIGH))
    np.testing.assert_allclose([shift.source.density, shift.target.density], [source, target])
    assert shift.css == pytest.approx(np.mean(abs(source - target) * (1 / source + 1 / target) / 2))
    assert shift.source.class_shares[1] == pytest.approx(LOW.truth.is_lc[LOW.central & (truth | ~LOW.neutral)].mean())
    assert ("tracks alone" in str(shift)) != truth


def test_cmd_grows_with_the_shift():
    same, near, far = (pileup.shift(LOW, other).cmd for other in (LOW, toy_events(4, pileup=3, seed=2), HIGH))
    assert same < 1e-6 < near < far


def test_shift_needs_no_torch():
    code = "import sys, pileup; pileup.shift; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_model_brings_its_graph_and_labels_both_domains_if_one_has_no_truth():
    shift, model = pileup.shift(LOW, HIGH.without_truth(), model="default"), pileup.load("default")
    guessed = (replace(each, truth=Truth(*[model(each).score > 0.5] * 2)) for each in (LOW, HIGH))
    np.testing.assert_allclose([shift.source.density, shift.target.density], [brute_force_b(x, True) for x in guessed])
    assert "by the model in both domains" in str(shift)
    with pytest.raises(pileup.PileupError, match="its own graph"):
        pileup.shift(LOW, HIGH, model="default", k=3)
