from dataclasses import replace

import numpy as np
import pytest
from toys import toy_events

import pileup
from pileup.events import Particles
from pileup.studies import event_task, study
from pileup.studies.grid import Grid
from pileup.studies.metrics import merit, response_of


@pytest.fixture
def grid(tmp_path, monkeypatch):
    monkeypatch.setattr(study, "plot", lambda summary, path: None)
    files = {}
    for seed, end in enumerate(("source", "target")):
        events = toy_events(30, seed=seed)
        events = replace(
            events, generated=Particles(events.offsets, events.pt, events.eta, events.phi).select(events.truth.is_lc)
        )
        files[end] = str(pileup.convert(events, tmp_path / f"{end}.h5"))
    settings = {"model": "mlp", "epochs": 1}
    return {"methods": ["erm", "short"], "tasks": [files], "seeds": 1, "settings": settings} | {
        "define": {"short": {"settings": {"method": "erm", "optimiser.rate": 1e-5}, "base": "erm"}}
    }


def test_a_sweep_ranks_by_jets_and_shows_met_with_its_response(grid, tmp_path):
    tables = {"met": {"metric": "met_gen"}, "jets": {}, "loss": {"metric": "log_loss", "statistics": "auc"}}
    results = pileup.sweep(grid | {"metric": "puppi_ratio_jet_pt_calibrated_gen", "tables": tables}, tmp_path / "out")
    found = {(row.method, row.metric): row.value for row in results.rows}
    for table, metric, sign in ("met", "met_gen", -1), ("jets", "puppi_ratio_jet_pt_calibrated_gen", 1):
        gain = results.summaries[table].gain("short", "source->target").mean
        assert gain == pytest.approx(sign * (found["short", metric] - found["erm", metric])) and gain != 0
    tuned = [found[method, "met_gen"] * found[method, "puppi_ratio_met_gen"] for method in ("erm", "short")]
    assert tuned[0] == pytest.approx(tuned[1]) and 0.5 < found["erm", "auc"] <= 1
    cell = f"{found['erm', 'met_gen']:.3f} at {found['erm', 'met_response_gen']:.2f}"
    assert cell in (tmp_path / "out/tables.md").read_text("utf-8")


def test_a_mistyped_metric_is_refused_before_training(grid, tmp_path, monkeypatch):
    monkeypatch.setattr(event_task, "train_checked", pytest.fail)
    with pytest.raises(pileup.PileupError, match="Did you mean 'wide_soft_drop_mass_gen'"):
        pileup.sweep(grid | {"metric": "wide_softdrop_mass_gen"}, tmp_path / "out")


@pytest.mark.parametrize(
    ("metric", "best"),
    [("auc", 2), ("log_loss", 0), ("purity_gen", 2), ("jet_mass_bias", 1), ("full_met_response", 2), ("met_gen", 0)],
)
def test_merit_knows_which_way_is_better(metric, best):
    assert merit(metric, np.array([-0.5, 0.1, 0.9])).argmax() == best


def test_only_summed_momenta_need_a_response():
    assert response_of("puppi_ratio_full_recoil_parallel_boson") == "full_recoil_response_boson"
    assert response_of("met") == "met_response" and response_of("met_response") is response_of("jet_pt") is None


def test_tasks_are_named_without_tokens_and_folders():
    tasks = [{"source": "https://host/a.root?authz=x.y", "target": "/data/b.root"}, {"dataset": "/home/me/Cora"}]
    assert list(Grid.parse({"methods": "erm", "tasks": tasks}).tasks) == ["a->b", "Cora"]
