from importlib.resources import files

import pytest

import pileup
from pileup.api.reproduce import STUDIES
from pileup.settings import read_yaml
from pileup.studies.grid import Grid
from pileup.studies.runs import plan


def accuracy(results):
    return {row.method: row.value for row in results.rows if row.metric == "accuracy"}


@pytest.mark.parametrize("study", STUDIES)
def test_shipped_grids_are_valid_and_publish_only_their_own_cells(study, tmp_path):
    grid = Grid.parse(read_yaml(files("pileup.configs") / "reproduce" / f"{study}.yaml"))
    assert plan(grid.model_copy(update={"seeds": 1}), {}, tmp_path, study)
    for by_method in grid.published.values():
        assert all(method in grid.methods and set(values) <= set(grid.tasks) for method, values in by_method.items())


def test_strurw_reaches_the_published_accuracy_on_the_hardest_block_model(tmp_path):
    results = pileup.reproduce("csbm", tmp_path, methods="erm,strurw-erm", tasks="q=0.016", seeds=1)
    assert accuracy(results)["strurw-erm"] > max(0.852, accuracy(results)["erm"] + 0.03)
    table = (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert "(85.2)" in table and "strurw-erm †" in table and "| exact_css | 2.625 |" in table


def test_ppr_s_stands_in_for_absent_lists_and_is_marked(shared, tmp_path):
    (tmp_path / "citation").mkdir()
    (tmp_path / "citation/Planetoid").symlink_to(shared / "data/citation/Planetoid")
    options = {"methods": "sr-gnn,deepwalk", "tasks": "cora", "seeds": 1, "settings": {"epochs": 30}}
    results = pileup.reproduce("srgnn", tmp_path / "out", data=tmp_path, **options)
    assert {row.task for row in results.rows} == {"cora:ppr"} and min(accuracy(results).values()) > 0.35


def test_pileup_runs_are_marked_by_what_they_saw(shared, tmp_path):
    options = {"tasks": "gg_PU30->gg_PU10", "seeds": 1, "settings": {"epochs": 2}}
    results = pileup.reproduce("pileup", tmp_path, methods="erm,erm@sage,target@sage", data=shared / "data", **options)
    marks = {row.method: row.value for row in results.rows if row.metric == "used_target_truth"}
    assert marks == {"erm": 1, "erm@sage": 0, "target@sage": 1} and accuracy(results)["target@sage"] > 0.7


def test_events_that_were_trained_on_are_not_scored(shared, tmp_path):
    name = str(shared / "data/samples/gg_PU10.root")
    grid = {"methods": "erm", "tasks": [{"source": name, "target": name}], "seeds": 1}
    with pytest.raises(pileup.PileupError, match="were trained on"):
        pileup.sweep(grid, tmp_path, settings={"model": "mlp", "epochs": 1})


def test_missing_samples_get_a_remedy(tmp_path):
    with pytest.raises(pileup.PileupError, match="pileup simulate"):
        pileup.reproduce("pileup", tmp_path / "out", data=tmp_path)
