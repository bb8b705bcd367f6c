from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from toys import toy_events

import pileup
from pileup.events import Vertex
from pileup.model.calibration import Census


def test_tracks_tell_the_neutrals_proportions():
    source, target = toy_events(200, pileup=3), toy_events(200, pileup=40, seed=1)
    estimate = Census.of(source).carried_to(target.without_truth())
    assert estimate.neutrals == pytest.approx(Census.of(target).neutrals, rel=0.08)
    assert estimate.neutrals < Census.of(source).neutrals / 4


@pytest.mark.parametrize("method", ["erm", "strurw-erm", "remix"])
@pytest.mark.parametrize("balanced", [False, True])
def test_weights_are_calibrated_on_the_target(method, balanced):
    target = toy_events(40, pileup=30, seed=1)
    model = pileup.train(toy_events(40, pileup=3), target, method=method, model="sage", balanced=balanced, epochs=2)
    scored, (score, weight) = target.central & target.neutral, model(target)
    assert weight[scored].mean() == pytest.approx(target.truth.share[scored].mean(), rel=0.2)
    if balanced:  # the score keeps equal priors
        assert model.calibration.score == 0
    else:
        assert score[scored].mean() == pytest.approx(target.truth.is_lc[scored].mean(), rel=0.2)


def test_balanced_scores_allow_for_forward_neutrals_being_all_pileup():
    events = toy_events(20)
    central, everywhere = (events.truth.is_lc[events.neutral & region].mean() for region in (events.central, True))
    model = pileup.train(events, balanced=True, epochs=1, validation=0)
    assert model.calibration.score == pytest.approx(logit(everywhere) - logit(central), abs=0.01)


def test_pileup_tracks_at_the_leading_vertex_hardly_move_the_estimate():
    source, target = (pileup.read(pileup.demo_file(name)) for name in ("gg_PU10", "gg_PU140"))
    strays = (target.vertex == Vertex.OC) & (np.random.default_rng(0).random(len(target.pt)) < 0.02)
    mistaken = replace(target, vertex=np.where(strays, Vertex.LC, target.vertex))
    assert (mistaken.vertex == Vertex.LC).sum() > 1.3 * (target.vertex == Vertex.LC).sum()
    clean, estimate = (Census.of(source).carried_to(events).neutrals for events in (target, mistaken))
    assert estimate == pytest.approx(clean, rel=0.15)
