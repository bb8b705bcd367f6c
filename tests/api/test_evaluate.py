import json
import re
from dataclasses import replace

import fsspec
import numpy as np
import pytest
from ntuples import pf_branches, write_tree
from toys import toy_events
from typer.testing import CliRunner

import pileup
from pileup.cli import app
from pileup.cli.options import spread_file_lists
from pileup.evaluation.classification import classify
from pileup.events import Weights
from pileup.weighter import Weighter


class ByPt(Weighter):
    """Stands in for a trained model."""

    name = "by pt"

    def __init__(self, trained=(), **provenance):
        self.trained, self.provenance = trained, provenance

    def __call__(self, events):
        assert events.truth is None and events.generated is None
        score = events.pt / (events.pt + 2)
        return Weights(score, np.where(events.neutral, score, events.vertex).astype(np.float32))

    def trained_on(self, events):
        return np.isin(events.info["event"], self.trained)


@pytest.fixture(scope="module")
def events():
    events = toy_events(24)
    return replace(events, generated=events.select(events.truth.is_lc), info={"event": np.arange(24)})


def test_histograms_give_the_exact_figures_overall_and_in_bins(events):
    neutrals = pileup.evaluate({"m": ByPt()}, events, jets=False)["rows"]["m"]["neutrals"]["central"]
    score, chosen = ByPt()(events.without_truth()).score, events.central & events.neutral
    for name, value in classify(events.truth.is_lc[chosen], score[chosen]).items():
        assert neutrals[name]["value"] == pytest.approx(value, abs=1e-3) and neutrals[name]["error"] > 0
    [point] = [point for point in neutrals["f1"]["by_eta"] if point["low"] == 0.5]
    chosen &= (abs(events.eta) >= 0.5) & (abs(events.eta) < 1)
    assert point["value"] == pytest.approx(classify(events.truth.is_lc[chosen], score[chosen])["f1"], abs=1e-5)


def test_chunks_change_no_figure(events, monkeypatch):
    whole = pileup.evaluate(ByPt(), events)["rows"]
    monkeypatch.setattr("pileup.io.files.CHUNK_PARTICLES", 1500)
    assert pileup.evaluate(ByPt(), events)["rows"] == whole


def test_ratio_errors_are_paired(events):
    rows = pileup.evaluate([], events)["rows"]
    tuned = rows["puppi-tuned"]
    assert tuned["physics"]["generator"]["central"]["met"]["error"] > 0
    ratio = tuned["tuned_puppi_ratio"]["generator"]["central"]["met"]
    assert (ratio["value"], ratio["error"]) == (1, 0)


def test_training_events_are_left_out_of_every_row(events):
    metrics = pileup.evaluate({"a": ByPt(range(5)), "b": ByPt(range(3, 8))}, events, jets=False)
    assert metrics["data"]["training_events_left_out"] == 8 and "8 events" in metrics["notes"][0]
    assert metrics["rows"]["puppi"] == pileup.evaluate([], events[8:], jets=False)["rows"]["puppi"]


def test_too_few_events_left_are_said_to_be(events):
    notes = pileup.evaluate(ByPt(range(21)), events)["notes"]
    assert "Too few events are left" in notes[1] and "only 3" in notes[1] and "no model was trained on" in notes[1]


def test_no_folder_or_token_reaches_the_output(events, tmp_path):
    (tmp_path / "private").mkdir()
    local = write_tree(tmp_path / "private/a.root", pf_branches(events[:3], IsPU=None))
    fsspec.filesystem("memory").pipe("/private/b.root?authz=SECRET", local.read_bytes())
    metrics = pileup.evaluate([], ["memory://private/b.root?authz=SECRET", local], tmp_path / "out", jets=False)
    assert metrics["data"]["files"] == ["b.root", "a.root"] and "b.root: no truth" in metrics["notes"][-1]
    for name in "metrics.json", "report.html":
        assert not re.search("private|SECRET", (tmp_path / "out" / name).read_text("utf-8"))


def test_flattered_rows_are_marked_and_labels_stay_text(events, tmp_path):
    label = r"_<script>$\nope$"
    stored = dict.fromkeys(("source", "target", "weights"), [[0.1234, None], [0.5, float("nan")]])
    models = {label: ByPt(used_target_truth=["oracle labels"], edge_statistics=stored), "chs": ByPt(range(24))}
    metrics = pileup.evaluate(models, events, tmp_path)
    assert json.loads((tmp_path / "metrics.json").read_text("utf-8"), parse_constant=pytest.fail) == metrics
    assert metrics["data"]["events"] == 24 and metrics["rows"]["chs (2)"]["on_training_events"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script>" not in page and "http" not in page.partition("base64")[0]
    for text in r"&lt;script&gt;$\nope$ †", "chs (2) †", "oracle labels", "0.1234", "data:image/png":
        assert text in page
    linked = re.findall(r'href="(figures/.*?)"', page)
    assert len(linked) > 15 and sorted(tmp_path / name for name in linked) == sorted(tmp_path.glob("figures/*"))
    with pytest.raises(pileup.PileupError, match="already exists"):
        pileup.evaluate(models, events, tmp_path)


def test_without_truth_only_scores_are_shown(events, tmp_path):
    metrics = pileup.evaluate({"m": ByPt()}, events.without_truth(), tmp_path)
    assert list(metrics["rows"]) == ["m", "puppi", "softkiller", "chs"]
    assert (
        sum(metrics["rows"]["m"]["neutrals"]["central"]["score_histogram"]) == (events.central & events.neutral).sum()
    )
    assert "Score distributions" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("kept", [0, 1, 200])
def test_too_little_data_gives_nulls(events, tmp_path, kept):
    few = events[:2]
    metrics = pileup.evaluate("puppi", few.select(np.arange(len(few.pt)) < kept), tmp_path if kept == 0 else None)
    assert metrics["rows"]["puppi"]["physics"]["pileup_free"]["central"]["jet_pt"]["value"] is None


def test_a_broken_model_is_named_and_leaves_no_output(events, tmp_path):
    with pytest.raises(pileup.PileupError, match="broken did not give"):
        pileup.evaluate({"broken": lambda e: Weights(e.pt, e.pt * np.nan)}, events, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_command_compares_with_cms_puppi_on_several_files(shared, tmp_path):
    files = [str(shared / "data/public" / name) for name in ("pfnano.root", "pfnano_rntuple.root")]
    result = CliRunner().invoke(app, spread_file_lists(["evaluate", "puppi", "--data", *files, "--out", str(tmp_path)]))
    assert result.exit_code == 0, result.exception
    assert all(text in result.stdout for text in ("20 events", "cms-puppi", "generator particles", "no truth"))


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("one_nan", "get weight 0. There are 1."),
        ("phase2-card_filtered-particles", "need generator particles are left"),
    ],
)
def test_what_is_wrong_with_a_file_is_noted(shared, name, note):
    assert note in " ".join(pileup.evaluate([], shared / f"data/traps/{name}.root")["notes"])
