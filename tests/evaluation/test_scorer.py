import runpy
from dataclasses import replace

import numpy as np
import pytest
import uproot
from toys import toy_events

import pileup
from pileup.evaluation.scorer import JetScorer
from pileup.events import Events, Particles, Truth, Vertex
from pileup.physics.baselines import BASELINES
from pileup.physics.puppi import Puppi


def test_scaling_all_weights_changes_the_bias_and_no_resolution():
    events = toy_events(20)
    scorer, weight = JetScorer(events), BASELINES["chs"](events).weight
    plain, scaled = scorer(weight), scorer(1.5 * weight)
    for name in "jet_pt", "jet_mass", "met":
        assert scaled[name] == pytest.approx(plain[name], rel=1e-4)
    assert 1 + scaled["jet_pt_bias"] == pytest.approx(1.5 * (1 + plain["jet_pt_bias"]))


def test_the_tuned_puppi_reaches_the_tuned_figure():
    events = toy_events(20, pileup=40)
    scorer = JetScorer(events)
    figures = scorer(scorer.tuned_puppi("met")(events).weight)
    assert scorer.ratios(figures)["met"] == pytest.approx(1)
    assert max(scorer.ratios(figures).values()) <= 1 + 1e-9


def test_recoil_and_pileup_jets_of_a_hand_made_sample():
    # A particle of 100 GeV along y is seen at 80%. A forward pileup particle, at right angles, runs from -50 to 50 GeV.
    kick = np.arange(-50.0, 51)
    pt, eta, phi = (
        np.column_stack(np.broadcast_arrays(kick, *pair))[:, 1:].ravel().astype(np.float32)
        for pair in ((80, abs(kick)), (0, 3.5), (np.pi / 2, np.pi * (kick < 0)))
    )
    is_lc = np.arange(202) % 2 == 0
    generated = Particles(np.arange(102), pt[is_lc] / 0.8, eta[is_lc], phi[is_lc])
    events = Events(np.arange(0, 203, 2), pt, eta, phi, np.zeros(202, np.int8), np.full(202, Vertex.NEUTRAL, np.int8))
    events = replace(events, truth=Truth(is_lc, is_lc.astype(np.float32)), generated=generated)
    figures = JetScorer(events, forward=True)(np.full(202, 1.001, np.float32))
    assert figures["full_recoil_response_gen"] == pytest.approx(0.8008)
    assert figures["full_recoil_parallel_gen"] == pytest.approx(0, abs=1e-3)
    assert figures["full_recoil_perpendicular_gen"] == pytest.approx(34 / 0.8, rel=1e-4)
    assert (figures["pileup_jets"], figures["forward_pileup_jets"]) == pytest.approx((0, 42 / 101))


def test_no_row_gains_from_the_photons_of_higgs_decays(shared):
    events = pileup.read(shared / "data/samples/haa_PU50.root")
    puppis = {"protected": Puppi(), "unprotected": Puppi(photon_pt=np.inf)}
    fair, unfair = (pileup.evaluate(puppis, events, isolated=choice)["rows"] for choice in (None, False))
    met = [
        [rows[label]["physics"]["generator"]["central"]["met"]["value"] for label in puppis] for rows in (fair, unfair)
    ]
    assert met[0][1] == pytest.approx(met[0][0], rel=1e-3) and met[1][1] > 1.5 * met[1][0]


def test_figures_agree_with_the_independent_scorer(shared, tmp_path):
    sample, weights = tmp_path / "sample.root", tmp_path / "weights.root"
    tree = uproot.open(shared / "data/samples/gg_PU50.root")["Delphes"]
    leaves = [name for name in tree.keys(full_paths=False) if "." in name]
    with uproot.recreate(sample) as file:
        columns = {name: tree[name].array(entry_stop=60) for name in leaves}
        file.mktree("Delphes", {name: column.type.content for name, column in columns.items()}).extend(columns)
    pileup.apply("default", sample, weights)
    expected = runpy.run_path(str(shared / "tools/score.py"))["score"](sample, weights)
    rows = pileup.evaluate("default", sample)["rows"]
    rows["puppi-tuned"]["neutrals"] = rows["puppi"]["neutrals"]
    for theirs, ours in ("truth", "truth"), ("chs", "chs"), ("puppi", "puppi-tuned"), ("model", "default"):
        for name, value in expected[theirs].items():
            physics = rows[ours]["physics"]["generator" if name.endswith("_gen") else "pileup_free"]["central"]
            found = (physics | rows[ours]["neutrals"]["central"])[name.removesuffix("_gen")]
            assert found["value"] == pytest.approx(value, rel=1e-3), (ours, name)
