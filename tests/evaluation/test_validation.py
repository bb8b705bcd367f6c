"""Hand-made samples whose calibration, recoil and isolation are known."""

import json
from dataclasses import replace

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.detector import Detector
from pileup.evaluation import tuning
from pileup.evaluation.bins import merged_bins
from pileup.evaluation.calibration import JetCalibration
from pileup.evaluation.isolated import Isolated
from pileup.evaluation.residuals import Residuals
from pileup.events import Events, Kind, Particles, Truth, Vertex, Weights
from pileup.physics.jets import weighted

N = 60
CHARGED, PHOTON, MUON = Kind.CHARGED_HADRON, Kind.PHOTON, Kind.MUON


def alike(*particles):
    """N events of the same particles: (pT, η, φ, charge, kind, is LC), where any may also be one value per event."""
    pt, eta, phi, charge, kind, is_lc = (
        np.column_stack([np.broadcast_to(value, N) for value in column]).ravel()
        for column in zip(*particles, strict=True)
    )
    momenta = [column.astype(np.float32) for column in (pt, eta, phi)]
    vertex, offsets = np.where(charge, is_lc, Vertex.NEUTRAL).astype(np.int8), len(particles) * np.arange(N + 1)
    truth, generated = Truth(is_lc, is_lc.astype(np.float32)), Particles(offsets, *momenta).select(is_lc)
    return Events(offsets, *momenta, charge.astype(np.int8), vertex, kind.astype(np.int8), None, truth, generated)


def jet(pt, phi):
    return [(pt / 2, eta, phi, 1, CHARGED, True) for eta in (-0.1, 0.1)]


def keeping(share):
    return lambda events: Weights(*[np.where(events.neutral, share, events.vertex).astype(np.float32)] * 2)


def test_calibration_undoes_a_response_that_depends_on_pt_and_eta():
    pt, zone = np.geomspace(30, 300, 600), np.arange(600) % 3
    found = pt * (0.6 + 0.1 * zone) * (pt / 100) ** 0.2
    calibrated = JetCalibration({"pt": pt, "found_pt": found, "zone": zone})(found, zone)
    np.testing.assert_allclose(calibrated[50:-50], pt[50:-50], rtol=1e-4)


def test_no_row_gains_from_how_it_weights_a_real_photon():
    pt = np.linspace(60, 120, N)
    events = alike((pt, 1, 0, 0, PHOTON, True), *jet(pt, np.pi))
    rows = pileup.evaluate({"drops": keeping(0), "keeps": keeping(1)}, events)["rows"]
    assert rows["drops"]["physics"] == rows["keeps"]["physics"] == rows["puppi-tuned"]["physics"]
    assert rows["drops"]["neutrals"]["central"]["neutrals"] == 0
    assert rows["drops"]["physics"]["generator"]["central"]["matched"]["value"] == 1
    rows = pileup.evaluate({"drops": keeping(0)}, events, isolated=False)["rows"]
    assert rows["drops"]["physics"]["generator"]["central"]["met"]["value"] > 20


def test_a_stray_photon_among_jets_is_left_alone_unless_asked():
    events = alike((np.where(np.arange(N) == 7, 50, 1), 1, 0, 0, PHOTON, True), *jet(50, np.pi))
    found = [pileup.evaluate([], events, isolated=choice)["data"]["isolated_objects"] for choice in (None, True)]
    assert found == [0, 1]


def test_only_isolated_objects_of_the_leading_collision_are_set_aside():
    in_jet, pileup_photon, alone = (
        (30, 0, 0.05, 1, MUON, True),
        (30, 2, 1, 0, PHOTON, False),
        (30, -2, 2, 1, MUON, True),
    )
    events = alike(in_jet, pileup_photon, alone, *jet(50, 0))[:1]
    for known in events, replace(events, generated=None):
        assert Isolated.find(known).mask.tolist() == [False, False, True, False, False]
    assert Isolated.find(events.without_truth()).mask.tolist() == [False, True, True, False, False]


def test_a_muon_that_was_not_seen_is_no_reference_jet():
    events = alike((40, 3, 0, 1, MUON, True), (2, 3.3, 0, 0, 0, True), (40, 1, 2, 1, MUON, True), *jet(50, np.pi))
    assert Isolated.find(events.select(events.eta != 3)[:1]).generated_mask.tolist() == [
        True,
        False,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("recorded", [False, True])
def test_recoil_and_isolation_in_dimuon_events(recorded, tmp_path):
    # The muons sum to qT along x, of which the tracks balance 80%. Pileup runs across it from -30 to 29 GeV.
    kick, half = np.arange(N) - 30.0, np.linspace(10, 30, N)
    muons = [(np.hypot(half, 45), 0, sign * np.arctan2(45, half), sign, MUON, True) for sign in (1, -1)]
    beside = [(4, 0.2, muon[2], 0, PHOTON, False) for muon in muons] + [
        (8 * np.cos(muons[0][2]), 3, np.pi, 0, 0, False)
    ]
    events = alike(*muons, *beside, *jet(1.6 * half, np.pi), (abs(kick), 3.5, np.sign(kick) * np.pi / 2, 0, 0, False))
    metrics = pileup.evaluate({"half": keeping(0.5)}, events.without_truth() if recorded else events, tmp_path)
    assert metrics["data"]["boson"] == {"kind": "dilepton", "events": N}
    row = metrics["rows"]["half"]
    recoil = {name: figure["value"] for name, figure in row["physics"]["boson"]["full"].items()}
    assert (recoil["recoil_response"], recoil["recoil_parallel"]) == pytest.approx((0.8, 0), abs=1e-3)
    assert recoil["recoil_perpendicular"] == pytest.approx(0.5 * 0.34 * (N - 1) / 0.8, rel=1e-3)
    assert row["isolation"]["leptons"]["neutral_pt"]["value"] == pytest.approx(2)
    assert (tmp_path / "figures/boson_full_recoil_parallel_by_pt.pdf").read_bytes().startswith(b"%PDF")


def test_shrinking_met_shows_in_its_response():
    missing = np.linspace(30, 60, N)
    events = alike(*jet(100, 0), *jet(100, np.pi), (missing, 2, np.pi / 2, 0, Kind.NEUTRAL_HADRON, True))
    central = pileup.evaluate({"m": keeping(0.3)}, events)["rows"]["m"]["physics"]["generator"]["central"]
    assert central["met_response"]["value"] == pytest.approx(0.3)


def test_purity_and_pileup_jets_count_jets_after_calibration():
    events = alike(*jet(np.linspace(60, 90, N), 0), (np.where(np.arange(N) % 4, 25, 35), 0, 2, 0, 0, False))
    halved = {"m": lambda events: Weights(events.pt, np.full_like(events.pt, 0.5))}
    central = pileup.evaluate(halved, events)["rows"]["m"]["physics"]["generator"]["central"]
    assert [central[name]["value"] for name in ("pileup_jets", "purity", "efficiency")] == [0.25, 0.8, 1]


def test_every_point_of_the_scan_is_the_puppi_that_it_names():
    events = toy_events(3, pileup=40)
    events = replace(events, pt=3 * events.pt)
    for [region], index, kept in tuning.scan(events, ["central", "forward"]):
        expected = weighted(events, tuning.puppi_with(**{region: tuning.SETTINGS[region][index]})(events).weight)
        np.testing.assert_allclose(kept.pt, expected.pt[(abs(expected.eta) < 2.5) | (region == "forward")], rtol=1e-6)


def test_a_forward_setting_wins_neither_by_keeping_pileup_nor_by_losing_jets():
    def setting(width, pileup_jets=0, matched=N):
        events = {"event": np.arange(N), "group": np.arange(N)}
        jets = events | {"pt": np.full(N, 50.0), "zone": np.zeros(N, int)}
        found = np.where(np.arange(N) < matched, 50 + width * (-1) ** np.arange(N), np.nan)
        fakes = {name: np.tile(column, pileup_jets) for name, column in (jets | {"real": np.zeros(N, bool)}).items()}
        return Residuals(events, jets | {"found_pt": found}, fakes)

    candidates = [setting(1, pileup_jets=1), setting(2, matched=N // 2), setting(4), setting(3)]
    assert tuning.choose("jet_pt", "forward", {"forward": candidates})[0] == {"forward": 3}
    too_few_to_calibrate = [setting(1, pileup_jets=1), setting(4, matched=30), setting(3, matched=30)]
    assert tuning.choose("jet_pt_calibrated", "forward", {"forward": too_few_to_calibrate})[0] == {"forward": 2}


def test_profiles_use_the_files_vertex_count_and_regions_its_tracker():
    events = alike(*jet(50, 0), *[(30, eta, 2, 1, CHARGED, True) for eta in (2.9, 3.1)])
    events = replace(events, info={"n_vertices": np.where(np.arange(N) % 2, 11, 52)}, detector=Detector(tracker_eta=4))
    metrics = pileup.evaluate([], events)
    matched = metrics["rows"]["chs"]["physics"]["generator"]["central"]["matched"]
    assert (metrics["data"]["pileup_from"], metrics["data"]["pileup_level"]) == ("vertices", 31.5)
    assert [point["mean"] for point in matched["by_pileup"]] == [11, 52]
    assert [point["mean"] for point in matched["by_eta"]] == pytest.approx([0, 3], abs=0.01)
    json.dumps(metrics, allow_nan=False)


def test_thin_bins_are_merged():
    assert merged_bins(np.array([0, 5, 300, 25, 0, 13, 12, 3, 0]), "pt") == [(1, 3), (3, 4), (5, 8)]
    assert merged_bins(np.array([3, 4]), "pt") == []
