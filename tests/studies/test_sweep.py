import csv
from dataclasses import replace

import numpy as np
import pytest
import yaml
from toys import toy_events
from typer.testing import CliRunner

import pileup
import pileup.adaptation.presets
from pileup.cli import app
from pileup.studies import node_tasks, study
from pileup.studies.event_task import EventTask, confusion_by_event, event_scores
from pileup.studies.tables import Text, latex, markdown
from pileup.training.config import PRESETS, resolve_config

GRID = {
    "methods": ["erm", "strurw-erm"],
    "tasks": [{"kind": "csbm", "q": 0.016, "class_size": 100}],
    "seeds": 2,
    "settings": {"epochs": 8, "strurw.start": 2, "optimiser.rate": 0.05},
}


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(study, "plot", lambda summary, path: None)


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def accuracies(folder, method):
    rows = read(folder / "results.csv")
    return np.array([float(row["value"]) for row in rows if (row["method"], row["metric"]) == (method, "accuracy")])


def test_the_command_writes_results_tables_and_plots(tmp_path):
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump(GRID | {"tables": {"all": {"against": "css"}}}))
    out = tmp_path / "out"
    printed = CliRunner().invoke(app, ["sweep", str(tmp_path / "grid.yaml"), "--out", str(out)], catch_exceptions=False)
    first = read(out / "results.csv")[0]
    assert list(first) == ["method", "task", "seed", "metric", "value"] and first["task"] == "q=0.016"
    plain, gains = 100 * accuracies(out, "erm"), 100 * (accuracies(out, "strurw-erm") - accuracies(out, "erm"))
    for cell in (f"{plain.mean():.1f} ± {plain.std(ddof=1):.1f}", f"{gains.mean():+.1f} ± {np.ptp(gains) / 2:.1f}"):
        assert cell in printed.output and cell in (out / "tables.md").read_text(encoding="utf-8")
        assert cell.replace("±", r"$\pm$") in (out / "tables.tex").read_text()
    assert (out / "plots/all.png").read_bytes().startswith(b"\x89PNG") and "†" not in printed.output


def test_a_study_resumes_and_extends_but_replaces_nothing_unasked(tmp_path, no_plots):
    first = pileup.sweep(GRID, tmp_path)
    lost, *kept = (tmp_path / "runs").iterdir()
    lost.unlink()
    ages = [path.stat().st_mtime_ns for path in kept]
    assert pileup.sweep(GRID, tmp_path).rows == first.rows
    assert set(pileup.sweep(GRID | {"seeds": 3}, tmp_path).rows) > set(first.rows)
    assert [path.stat().st_mtime_ns for path in kept] == ages
    with pytest.raises(pileup.PileupError, match="already exists"):
        pileup.sweep(GRID, tmp_path, settings={"epochs": 3})
    assert pileup.sweep(GRID, tmp_path, settings={"epochs": 3}, overwrite=True).rows != first.rows


@pytest.fixture
def instant(monkeypatch):
    monkeypatch.setattr(study, "plot", lambda summary, path: path.write_text("ours"))
    monkeypatch.setattr(node_tasks.BlockModelTask, "run", lambda *_: {"accuracy": 0.5, "used_target_truth": 0})


@pytest.mark.parametrize("overwrite", [False, True])
def test_only_our_own_stale_plots_are_removed(overwrite, tmp_path, instant):
    pileup.sweep(GRID | {"tables": {"stale": {}, "retouched": {}}}, tmp_path)
    for name in "mine", "retouched":
        (tmp_path / f"plots/{name}.png").write_text("mine")
    pileup.sweep(GRID | {"tables": {"new": {}}}, tmp_path, overwrite=overwrite)
    found = {path.stem: path.read_text() for path in (tmp_path / "plots").iterdir()}
    assert found == {"mine": "mine", "retouched": "mine", "new": "ours"}


def test_an_edited_table_is_replaced_only_when_asked(tmp_path, instant):
    pileup.sweep(GRID, tmp_path)
    (tmp_path / "tables.tex").write_text("mine")
    with pytest.raises(pileup.PileupError, match="tables.tex was changed.*--overwrite"):
        pileup.sweep(GRID, tmp_path)
    assert (tmp_path / "tables.tex").read_text() == "mine"
    pileup.sweep(GRID, tmp_path, overwrite=True)
    assert "tabular" in (tmp_path / "tables.tex").read_text()


def test_a_second_sweep_is_kept_out(tmp_path, instant, monkeypatch):
    def plot(summary, path):
        monkeypatch.setattr(study, "plot", lambda *_: None)
        with pytest.raises(pileup.PileupError, match="Another run is writing"):
            pileup.sweep(GRID | {"seeds": 1}, tmp_path, overwrite=True)

    monkeypatch.setattr(study, "plot", plot)
    pileup.sweep(GRID, tmp_path)
    assert len(accuracies(tmp_path, "erm")) == 2


@pytest.mark.parametrize("changed", ["a.root", "map.yaml"])
def test_runs_are_made_again_when_a_tree_or_branch_map_changes(changed, tmp_path, instant, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "a.root", "map.yaml":
        (tmp_path / name).write_text("1")
    file = tmp_path / changed
    monkeypatch.setattr(EventTask, "run", lambda *_: {"accuracy": float(file.read_text()), "used_target_truth": 0})
    task = {"source": "a.root:T", "target": "a.root:U"}
    grid = {"methods": ["erm"], "tasks": [task], "seeds": 1, "settings": {"layout": "map.yaml"}}
    pileup.sweep(grid, "out")
    file.write_text("0.5")
    assert pileup.sweep(grid, "out", overwrite=True).rows[0].value == 0.5


def test_searches_are_decided_by_validation_alone(tmp_path, no_plots, monkeypatch):
    def run(task, config):
        rate = config.optimiser.rate
        return {"accuracy": rate, "validation": -abs(rate - 0.2) + config.seed, "used_target_truth": 0}

    monkeypatch.setattr(node_tasks.BlockModelTask, "run", run)
    pileup.sweep(GRID | {"methods": ["erm"], "search": {"optimiser.rate": [0.1, 0.2, 0.3]}}, tmp_path)
    assert accuracies(tmp_path, "erm").tolist() == [0.2, 0.2]
    assert [row["chosen"] for row in read(tmp_path / "trials.csv")] == ["False"] * 2 + ["True"] * 2 + ["False"] * 2


def test_workers_give_the_same_results_and_learn_of_registered_methods(tmp_path, no_plots, request):
    pytest.importorskip("distributed")
    pileup.register_method("mine", defaults={"network.dropout": 0.6})
    request.addfinalizer(lambda: PRESETS.pop("mine"))
    grid = GRID | {"methods": ["mine"], "settings": {"model": "mlp", "epochs": 3}}
    remote, local = pileup.sweep(grid, tmp_path / "a", workers=1), pileup.sweep(grid, tmp_path / "b")
    assert [row.value for row in remote.rows] == pytest.approx([row.value for row in local.rows], abs=0.01)


@pytest.mark.parametrize(
    "method", sorted(set(PRESETS) - {"remix", "overlay", "masked-target", "in-situ", "masked-charged"})
)
def test_on_one_graph_no_preset_sees_the_test_labels(method, monkeypatch):
    task, networks = node_tasks.BlockModelTask(q=0.016, class_size=60), []
    quick = {"method": method, "epochs": 4, "strurw": {"start": 1, "period": 1}, "pair_align.period": 1}
    monkeypatch.setattr(node_tasks, "_score", lambda network, *_: networks.append(network.state_dict()) or {})
    sides = node_tasks.BlockModelTask.sides

    def scrambled(task, rng):
        source, target = sides(task, rng)
        return source, node_tasks.Side(replace(target.data, labels=(target.data.labels + 1) % 3))

    task.run(resolve_config(task.defaults(), quick))
    monkeypatch.setattr(node_tasks.BlockModelTask, "sides", scrambled)
    task.run(resolve_config(task.defaults(), quick))
    assert all((networks[0][name] == networks[1][name]).all() for name in networks[0])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "Did you mean 'seeds'"),
        ({"methods": ["stru-erm"]}, "Did you mean 'strurw-erm'"),
        ({"methods": ["erm@fast"]}, "Unknown variant"),
        ({"search": {"optimiser.rat": [1]}}, "Did you mean 'rate'"),
        ({"tasks": [{"kind": "csbm", "q": 2}]}, "task q=2"),
        ({"tasks": [{"kind": "csbm", "q": 0.1}] * 2}, "same name"),
        ({"settings": {"model": "pileupnet"}}, "collision events only"),
        ({"seeds": 10**6}, "limit"),
    ],
)
def test_a_bad_grid_gets_one_message_and_no_results(change, message, tmp_path):
    with pytest.raises(pileup.PileupError, match=message):
        pileup.sweep(GRID | change, tmp_path / "out")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_names_stay_text():
    text = Text("50% of <b>", [["a_b", "c|d"], [r"\input{x}", "e->f"]])
    assert r"a\_b & c\textbar{}d" in latex(text) and r"\textbackslash{}input\{x\} & e$\to$f" in latex(text)
    assert r"| a_b | c\|d |" in markdown(text) and r"\<b>" in markdown(text)


def test_the_papers_accuracy_is_the_mean_over_its_random_draws():
    events, rng = toy_events(3, pileup=8), np.random.default_rng(0)
    score = (events.pt > 1.5).astype(float)
    right, draws = (score > 0.5) == events.truth.is_lc, []
    for event in range(3):
        neutrals = events.neutral & events.central & (events.event_index == event)
        lc, oc = right[neutrals & events.truth.is_lc], right[neutrals & ~events.truth.is_lc]
        draws += [np.r_[lc, rng.permutation(oc)[: len(lc)]].mean() for _ in range(500)]
    assert event_scores(confusion_by_event(events, score))["accuracy"] == pytest.approx(np.mean(draws), abs=0.004)
