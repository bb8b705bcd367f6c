from dataclasses import replace

import numpy as np
import pytest
import torch
from toys import quiet_events as quiet_toys
from toys import toy_events

import pileup
from pileup.adaptation import in_situ
from pileup.adaptation.augment.overlay import overlay
from pileup.adaptation.augment.zero_bias import quiet_events, quiet_quarters
from pileup.adaptation.in_situ import as_host
from pileup.events import Vertex
from pileup.io.samples import write_sample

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


def test_quiet_quarters_hold_the_pileup_and_none_of_the_jets():
    events = toy_events(60, pileup=20)
    found = quiet_quarters(events)
    assert len(found) == 60 and found.truth is None and np.abs(found.phi).max() <= np.float32(np.pi)
    assert found.pileup_level().mean() == pytest.approx(events.pileup_level().mean(), rel=0.06)
    assert (found.vertex == Vertex.LC).sum() < 0.01 * (events.vertex == Vertex.LC).sum()
    np.testing.assert_allclose(np.histogram(found.phi, 8, (-np.pi, np.pi))[0], len(found.pt) / 8, rtol=0.1)


@pytest.fixture
def files(tmp_path):
    paths = tmp_path / "hosts.root", tmp_path / "zero_bias.root"
    for path, events in zip(paths, (toy_events(20, pileup=3), quiet_toys(40)), strict=True):
        write_sample(path, [events])
    return paths


def test_a_zero_bias_file_is_what_training_adds(files, monkeypatch):
    seen = []
    monkeypatch.setattr(in_situ, "overlay", lambda *given: seen.append(overlay(*given)) or seen[-1])
    settings = {"zero_bias": str(files[1]), "steps": 1}
    pileup.train(toy_events(4), files[0], method="overlay", model="mlp", epochs=1, overlay=settings)
    added = np.concatenate([events.pt[~np.isin(events.pt, HOSTS.pt)] for events in seen])
    assert len(added) > 1000 and np.isin(added, QUIET.pt).all()


def test_a_target_without_pileup_trains_and_says_that_nothing_is_added(caplog):
    pileup.train(toy_events(4), toy_events(30, pileup=0), epochs=1)
    assert "nothing is laid over" in caplog.text


def test_the_command_writes_a_labelled_sample(files, tmp_path):
    out = pileup.overlay(files[0], tmp_path / "out.root", vertices=40, host_vertices=10, zero_bias=files[1])
    events = pileup.read(out)
    assert len(events) == 20 and (events.vertex_count() == 40).all()
    np.testing.assert_array_equal(events.generated.pt, HOSTS.pt[HOSTS.vertex != Vertex.OC])
    assert events.counts.mean() > 4 * HOSTS.counts.mean() and np.isin(events.pt, np.r_[HOSTS.pt, QUIET.pt]).all()
    again = pileup.overlay(files[0], tmp_path / "again.root", vertices=40, host_vertices=10, zero_bias=files[1])
    np.testing.assert_array_equal(pileup.read(again).phi, events.phi)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vertices": 5}, "Raise --host-vertices"),
        ({"vertices": float("nan")}, "Give 0 <"),
        ({"vertices": 10**6}, "Give 0 <"),
        ({"vertices": 40, "zero_bias": replace(QUIET, detector=pileup.Detector(field=2))}, "give it away"),
    ],
)
def test_the_command_refuses_and_writes_nothing(files, tmp_path, options, message):
    with pytest.raises(pileup.PileupError, match=message):
        pileup.overlay(files[0], tmp_path / "out.root", **options)
    assert sorted(tmp_path.iterdir()) == sorted(files)


def test_the_command_does_not_replace_its_input(files):
    with pytest.raises(pileup.PileupError, match="input"):
        pileup.overlay(files[0], files[1], vertices=40, zero_bias=files[1], overwrite=True)
