"""The physics that the shipped model must keep."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pileup
from pileup.events import Kind, Vertex

BUSY = pileup.read(pileup.demo_file("gg_PU140"))


@pytest.fixture(scope="module")
def default():
    return pileup.load("default")


def test_it_keeps_its_answers(default):
    """A new default model brings new answers; a change of code must not."""
    events = pileup.Events(**np.load(Path(__file__).parents[1] / "released/events.npz"))
    expected = np.load(Path(__file__).with_name("default_answers.npy"))
    np.testing.assert_allclose([*default(events).named().values()], expected, atol=1e-4)


def test_an_export_serves_cms_unless_told_otherwise(default):
    assert default.blueprint.detector == pileup.Detector()


def test_one_side_turning_invisible_leaves_the_others_neutrals_alone(default):
    seen = ~((BUSY.truth.share > 0.5) & (np.cos(BUSY.phi) > 0))
    opposite = BUSY.neutral & (np.cos(BUSY.phi) < -0.5)
    before = (BUSY.pt * default(BUSY).factor)[opposite].sum()
    after = (BUSY.pt[seen] * default(BUSY.select(seen)).factor)[opposite[seen]].sum()
    assert after == pytest.approx(before, rel=0.02)


def test_a_muon_of_any_momentum_is_kept_as_it_is_and_moves_nothing_else(default):
    tracks = np.flatnonzero(BUSY.vertex == Vertex.LC)
    muon = np.isin(np.arange(len(BUSY.pt)), tracks[np.searchsorted(tracks, BUSY.offsets[:-1])])
    events = replace(BUSY, pt=np.where(muon, 1000, BUSY.pt), kind=np.where(muon, Kind.MUON, BUSY.kind))
    factor = default(events).factor
    assert muon.sum() == len(BUSY) and (factor[muon] == 1).all()
    np.testing.assert_allclose(factor[~muon], default(BUSY.select(~muon)).factor, atol=1e-4)


def test_the_higgs_mass_stays(default, shared):
    events = pileup.read(shared / "data/samples/haa_PU50.root")
    photons = (events.kind == Kind.PHOTON) & (events.pt > 25) & events.central & events.truth.is_lc
    answer = default(events)
    assert photons.sum() > 25 and (answer.weight[photons] == 1).all() and (answer.factor[photons] == 1).all()


def test_most_neutrals_are_dropped_whole(default):
    answer, neutrals = default(BUSY), BUSY.neutral & BUSY.central
    assert np.mean(answer.weight[neutrals] == 0) > 0.5 and not answer.factor[answer.weight == 0].any()


def test_the_weight_is_the_expected_share(default):
    weight, neutrals = default(BUSY).weight, BUSY.neutral & BUSY.central
    for low, high in (0, 0.1), (0.1, 0.5), (0.5, 1):
        chosen = neutrals & (weight > low) & (weight <= high)
        assert weight[chosen].mean() == pytest.approx(BUSY.truth.share[chosen].mean(), rel=0.2)


def test_dz_decides_unassociated_tracks_and_the_model_does_without(default):
    rng = np.random.default_rng(0)
    lost = ~BUSY.neutral & (BUSY.pt < 4) & (rng.random(len(BUSY.pt)) < 0.2)
    dz = np.where(BUSY.neutral, np.nan, rng.normal(0, np.where(BUSY.truth.is_lc, 0.02, 5)))
    blind = replace(BUSY, vertex=np.where(lost, Vertex.UNASSOCIATED, BUSY.vertex))
    told = replace(blind, columns={"dz": dz, "dz_error": 0 * dz + 0.02})
    without, with_dz = (np.abs(default(each).weight - BUSY.truth.share)[lost].mean() for each in (blind, told))
    assert with_dz < 0.5 * without < 0.05


def test_recorded_events_draw_no_caution(default, shared):
    assert default.cautions(pileup.read(shared / "data/cms/miniaod_2015_data.root", entries="1250:1400")) == []
