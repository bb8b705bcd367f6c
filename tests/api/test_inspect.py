import pytest
from toys import toy_events
from typer.testing import CliRunner

import pileup
from pileup.cli import app
from pileup.events import Vertex
from pileup.io.layout import built_in


def test_a_faulty_delphes_file_is_explained(shared):
    summary = pileup.inspect(shared / "data/stock/delphes-3.5.1_gg_PU50.root")
    assert (summary.layout, summary.events, summary.truth) == ("delphes", 10, "from generator links")
    assert summary.pileup == pytest.approx(50, abs=5) and summary.means["central neutrals"] == 244.8
    assert "IsPU is wrong" in str(summary)
    assert not pileup.inspect(shared / "data/stock/delphes-fixed_gg_PU50.root").suspicious


def test_the_command_notes_odd_events_and_draws_one(tmp_path):
    events = toy_events(4).without_truth()
    events = events.select((events.event_index != 1) & ((events.event_index != 2) | (events.vertex != Vertex.LC)))
    path = pileup.convert(events, tmp_path / "a.h5")
    shown = CliRunner().invoke(app, ["inspect", str(path), "--picture", str(tmp_path / "event.png")]).output
    assert "1 of 4 events are empty" in shown and "1 of 4 events have no LC track" in shown and "k=16" in shown
    assert (tmp_path / "event.png").read_bytes().startswith(b"\x89PNG")


def test_a_wide_tracker_is_found_and_a_map_that_contradicts_it_is_noted(shared):
    path = shared / "data/traps/phase2-card_filtered-particles.root"
    summary = pileup.inspect(path)
    assert summary.detector.tracker_eta == summary.tracker_reach == 4 and "tracks reach 4.0" in str(summary)
    assert pileup.read(path, entries="1:2").detector == summary.detector
    stated = built_in(summary.layout).model_copy(update={"detector": pileup.Detector(tracker_eta=2.5)})
    assert any("tracker_eta: 4.0" in note for note in pileup.inspect(path, layout=stated).suspicious)
