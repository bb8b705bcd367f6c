"""Configs as users write them, and as a run saves them."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from toys import toy_events

import pileup
from pileup.training.config import resolve_config

SOURCE, TARGET = toy_events(5, pileup=2), toy_events(3, pileup=6, seed=1)
QUICK = {"model": "mlp", "epochs": 1}


@pytest.mark.parametrize("section", ["graph", "network", "optimiser", "strurw"])
def test_an_empty_section_keeps_the_models_defaults(section, tmp_path):
    (tmp_path / "run.yaml").write_text(f"epochs: 1\n{section}:\n  # nothing for now\n")
    assert resolve_config(yaml.safe_load((tmp_path / "run.yaml").read_text())) == resolve_config({"epochs": 1})
    assert pileup.train(SOURCE, config=tmp_path / "run.yaml").blueprint.graph.max_eta == 5.2


@pytest.mark.parametrize(
    ("config", "options", "kind"),
    [
        ({"graph": {"radius": 0.3}}, {}, "radius"),
        ({"graph": {"kind": "knn", "k": 4}}, {"graph.radius": 0.3}, "radius"),
        ({"graph": {"kind": "radius"}}, {"graph.k": 4}, "knn"),
        ({"graph": {"kind": "knn", "radius": 0.3}}, {}, "knn"),
    ],
)
def test_a_radius_or_k_alone_chooses_its_graph(config, options, kind):
    assert pileup.train(SOURCE, config=config, **QUICK, **options).blueprint.graph.kind == kind


def test_the_graphs_kind_means_nothing_to_pileupnet():
    runs = (pileup.train(SOURCE, TARGET, method="strurw-erm", epochs=1, graph={"kind": k}) for k in ("knn", "radius"))
    assert len({json.dumps(model(TARGET).score.tolist()) for model in runs}) == 1


def test_a_saved_config_adapts_to_a_new_target_and_takes_another_model(tmp_path):
    pileup.train(SOURCE, out=tmp_path, epochs=1)
    again = pileup.train(SOURCE, TARGET, config=tmp_path / "config.yaml", model="mlp")
    assert (again.provenance["method"], again.blueprint.network.widths) == ("remix", (50, 50))
    assert pileup.train(SOURCE, TARGET, config=QUICK | {"method": "erm"}).provenance["method"] == "erm"


def test_a_config_that_the_first_release_saved_does_so_too_and_keeps_photons_whole():
    model = pileup.train(SOURCE, TARGET, config=Path(__file__).parents[1] / "released/bundles/gcn/config.yaml")
    assert (model.provenance["method"], model.blueprint.protection.photon_floor) == ("remix", 1)


def test_overwriting_replaces_our_config_and_never_the_users(tmp_path):
    config = tmp_path / "config.yaml"
    for seed in 1, 2:
        pileup.train(SOURCE, out=tmp_path, overwrite=True, seed=seed, **QUICK)
    assert yaml.safe_load(config.read_text())["seed"] == 2
    for text in "# my notes\n" + config.read_text(), "model: mlp\nepochs: 1\n":
        config.write_text(text)
        pileup.train(SOURCE, out=tmp_path, config=config, overwrite=True, seed=3)
        assert config.read_text() == text
        assert yaml.safe_load((tmp_path / "config.resolved.yaml").read_text())["seed"] == 3


def test_a_saved_config_names_no_absolute_path_and_repeats_its_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(pileup.demo_file("gg_PU10"), "sim.root")
    shutil.copy(Path(__file__).parents[2] / "data_prep/layouts/paper.yaml", "map.yaml")
    model = pileup.train(tmp_path / "sim.root", out="run", layout=str(tmp_path / "map.yaml"), max_events=4, **QUICK)
    assert not any(tmp_path.name.encode() in path.read_bytes() for path in Path("run").iterdir())
    assert pileup.train(config="run/config.yaml").fingerprint == model.fingerprint
