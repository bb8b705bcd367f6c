import numpy as np
import pytest
from delphes_runs import SETTINGS, needs_delphes, simulated
from typer.testing import CliRunner

import pileup
from pileup.cli import app
from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.events import Vertex
from pileup.physics.puppi import Puppi
from pileup.simulation.apparatus import Apparatus
from pileup.simulation.settings import Sample

pytestmark = needs_delphes


@pytest.mark.parametrize(
    ("card", "reach", "field", "radius"),
    [("CMS_PileUp", 2.5, 3.8, 1.29), ("ATLAS_PileUp", 2.5, 2, 1.15), ("CMS_PhaseII_200PU_v04", 4, 3.8, 1.29)],
)
def test_a_users_commands_on_each_card_train_a_model(reference, tmp_path, monkeypatch, card, reach, field, radius):
    monkeypatch.setattr("pileup.simulation.blocks.BLOCK_COST", 1000)
    (commands := tmp_path / "my [jets] $x.cmnd").write_text("HardQCD:all = on\nPhaseSpace:pTHatMin = 150\n")
    options = SETTINGS | {"process": commands, "card": card, "events": 8, "out": tmp_path / "jets.root"}
    result = CliRunner().invoke(app, ["simulate", *(f"--{key.replace('_', '-')}={options[key]}" for key in options)])
    assert result.exit_code == 0, result.output

    events, summary = pileup.read(options["out"]), pileup.inspect(options["out"])
    detector = events.detector
    assert (detector.tracker_eta, detector.field, detector.calorimeter_radius) == (reach, field, radius)
    assert summary.tracker_reach == pytest.approx(reach, abs=0.11) and not summary.suspicious
    assert events.pileup_level().mean() == pytest.approx(20, rel=0.25)
    assert (events.pt * events.truth.share).sum() == pytest.approx(0.92 * events.generated.pt.sum(), rel=0.15)
    tracks = ~events.neutral
    assert np.mean((events.vertex == Vertex.LC)[tracks] == events.truth.is_lc[tracks]) > 0.97

    neutrals = events.neutral & events.central
    for weighter in Puppi(), pileup.train(options["out"], epochs=15):
        weight, is_lc = weighter(events).weight[neutrals], events.truth.is_lc[neutrals]
        assert weight[is_lc].mean() > 1.5 * weight[~is_lc].mean()


def test_a_sample_without_pileup_opens_by_its_vertex_count(reference, tmp_path):
    settings = SETTINGS | {"card": "ATLAS_PileUp", "pileup": 0}
    events = pileup.read(pileup.simulate(out=tmp_path / "a.root", **settings))
    assert (events.info["n_vertices"] == 1).all() and (events.truth.share == 1).all()
    assert "n_vertices" not in pileup.read(reference).info


def test_the_test_beam_finds_the_default_detector_in_the_stock_card():
    measured = Apparatus.for_sample(Sample.parse(SETTINGS), 13_000).measure()
    assert measured.model_dump() == pytest.approx(Detector().model_dump(), rel=0.02)


def test_the_tuned_cards_few_tracks_beyond_the_tracker_do_not_extend_it():
    assert Apparatus.for_sample(Sample.parse(SETTINGS | {"card": "CMS_Tuned"}), 13_000).detector.tracker_eta == 2.5


def test_a_users_card_includes_its_neighbours_and_installed_cards(tmp_path):
    (folder := tmp_path / "a {b} [c] $d").mkdir()
    (folder / "magnet.tcl").write_text("set ParticlePropagator::Bz 2\n")
    (folder / "mine.tcl").write_text("source delphes_card_CMS_PileUp.tcl\nsource magnet.tcl\nset MaxEvents 1\n")
    detector = Apparatus.for_sample(Sample.parse(SETTINGS | {"card": folder / "mine.tcl"}), 100_000).detector
    assert detector.field == 2 and 14 < detector.tracks_per_collision < 20


@pytest.mark.parametrize(
    ("card", "message"),
    [
        ("CMS", "CMS is unsuitable. It adds no pileup.*ATLAS_PileUp"),
        ("ATLAS_Pileup", "Unknown card.*ATLAS_PileUp"),
        ("source absent.tcl", "includes absent.tcl"),
        ("modul Merger M {}", 'cannot read it.*invalid command name "modul"'),
        ("source delphes_card_CMS_PileUp.tcl\nadd EFlowMergerAllTracks::InputArray Rho/rho", "Rho/rho, whose truth"),
    ],
)
def test_an_unsuitable_card_is_explained(tmp_path, card, message):
    if " " in card:
        (tmp_path / "card.tcl").write_text(card)
        card = tmp_path / "card.tcl"
    with pytest.raises(PileupError, match=message):
        pileup.simulate(out=tmp_path / "out" / "a.root", card=card, **SETTINGS)
    assert not (tmp_path / "out").exists()


def test_measured_places_and_times_scatter_by_their_errors(reference, tmp_path):
    events = pileup.read(pileup.simulate(out=tmp_path / "a.root", vertexing="timed", **SETTINGS | {"events": 4}))
    tracks, columns = ~events.neutral, events.columns
    assert all((np.isnan(columns[name]) == events.neutral).all() for name in ("dz", "dz_error", "time", "time_error"))
    for name, spread in ("dz", (4, 12)), ("time", (0.1, 0.4)):
        pull = (columns[name] / columns[f"{name}_error"])[tracks & events.truth.is_lc]
        assert np.median(abs(pull)) == pytest.approx(0.675, abs=0.15)
        assert spread[0] < columns[name][tracks & ~events.truth.is_lc].std() < spread[1]
    error, forward = columns["dz_error"], abs(events.eta) > 2
    assert np.nanmedian(error[forward]) > 3 * np.nanmedian(error[abs(events.eta) < 1])
    assert np.nanmedian(error[events.pt < 0.5]) > 3 * np.nanmedian(error[events.pt > 5])
    assert 0.1 < np.mean(events.vertex[tracks] == Vertex.UNASSOCIATED) < 0.35
    assert ((events.info["n_vertices"] > 8) & (events.info["n_vertices"] < 21)).all()


def test_the_tuned_card_has_realistic_vertexing_and_a_soft_forward_spectrum(reference, tmp_path):
    events = simulated(reference, tmp_path, card="CMS_Tuned", process="zll", pileup=12, events=20)
    assert set(events.columns) == {"dz", "dz_error"}
    assert np.mean(events.vertex[~events.neutral] == Vertex.UNASSOCIATED) == pytest.approx(0.38, rel=0.2)
    assert np.median(events.pt[abs(events.eta) > 3]) == pytest.approx(0.3, rel=0.25)
