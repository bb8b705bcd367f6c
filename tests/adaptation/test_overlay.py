from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import quiet_events as quiet_toys
from toys import toy_events

import pileup
from pileup.adaptation.augment.overlay import overlay
from pileup.adaptation.augment.zero_bias import quiet_events, quiet_quarters
from pileup.adaptation.in_situ import as_host
from pileup.events import Vertex

HOSTS, QUIET = toy_events(20, pileup=3).without_truth(), quiet_toys(40).without_truth()


def test_the_hosts_chance_by_hand():
    p, f = torch.tensor([[0.0, 0.2, 0.5, 0.99], [0.25, 0.5, 1e-4, 0.3]])
    torch.testing.assert_close(as_host(p.logit(), f).sigmoid(), p + (1 - p) * f)


def test_events_with_jets_are_not_quiet():
    np.testing.assert_array_equal(quiet_events(pileup.Events.concatenate([HOSTS, QUIET])).pt, QUIET.pt)


def test_all_that_is_added_is_pileup_and_the_host_stays_whole():
    events = overlay(HOSTS, QUIET, np.full(20, 30.0), np.random.default_rng(0))
    assert (events.pileup_level() - HOSTS.pileup_level()).mean() == pytest.approx(30, rel=0.05)
    np.testing.assert_array_equal(events.pt[events.vertex == Vertex.LC], HOSTS.pt[HOSTS.vertex == Vertex.LC])
    for kept in events.pt[events.truth.is_lc], events.generated.pt:
        np.testing.assert_array_equal(kept, HOSTS.pt[HOSTS.vertex != Vertex.OC])


def test_added_tracks_leave_the_leading_vertex():
    def with_dz(events):
        near = (events.vertex == Vertex.LC) & (events.pt < 1)
        dz = np.where(events.neutral, np.nan, np.where(events.vertex == Vertex.OC, 5, 0))
        return replace(events, vertex=np.where(near, Vertex.UNASSOCIATED, events.vertex), columns={"dz": dz})

    events = overlay(with_dz(HOSTS), with_dz(QUIET), np.full(20, 10.0), np.random.default_rng(0))
    unassociated = events.vertex == Vertex.UNASSOCIATED
    assert 0.01 < events.truth.is_lc[unassociated].mean() < 0.5
    np.testing.assert_array_equal(events.columns["dz"][unassociated] == 0, events.truth.is_lc[unassociated])


def test_the_hosts_own_pileup_is_not_learned_as_lc():
    """The source never shows forward particles, so all that the model knows of them comes from overlay."""
    source = toy_events(30, pileup=3, seed=5)
    source = source.select(abs(source.eta) < 2.5)
    settings = {"overlay": {"steps": 1, "vertices": [2, 5]}, "min_weight": 0, "correct_priors": False}
    model = pileup.train(source, pileup.Events.concatenate([HOSTS, QUIET]), method="overlay", epochs=5, **settings)
    events = overlay(HOSTS, QUIET, np.full(20, 3.0), np.random.default_rng(1))
    forward = abs(events.eta) > 3
    assert events.truth.is_lc[forward].mean() > 0.3 and model(events).weight[forward].mean() < 0.1


def test_a_target_without_quiet_events_is_refused():
    with pytest.raises(pileup.PileupError, match="zero-bias"):
        pileup.train(toy_events(4), HOSTS, method="overlay", epochs=1)
