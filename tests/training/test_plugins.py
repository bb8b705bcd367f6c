"""Methods and backbones of users' own, found by the command line through entry points."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import pileup
from pileup.adaptation.parts import MethodSettings

PLUGIN = """
import pydantic, torch
import pileup
from pileup.adaptation.parts import MethodSettings, Penalty
from pileup.nn.network import Architecture, Network

class ShrinkSettings(MethodSettings):
    strength: float = pydantic.Field(0.1, ge=0)

class Shrink(Penalty):
    def __init__(self, strength):
        super().__init__()
        self.strength = strength

    def forward(self, step):
        return self.strength * step.source_output.embedding.square().mean()

class HopSettings(Architecture):
    hops: int = 1

class Hops(Network):
    def __init__(self, features, classes, settings):
        super().__init__(features, classes, settings)
        self.hops, self.layer = settings.hops, torch.nn.Linear(features, self.width)

    def embed(self, graph):
        x = self.standardise(graph.x)
        for _ in range(self.hops):
            x = x + graph.matrix("mean") @ x
        return graph.at_outputs(self.layer(x))

pileup.register_method("shrink", lambda config, _: Shrink(config.shrink.strength), settings={"shrink": ShrinkSettings})
pileup.register_backbone("hops", Hops, HopSettings, defaults={"network.widths": [4]})
"""


@pytest.fixture
def command(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    (info := tmp_path / "mine-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[pileup.plugins]\nmine = mine\n")
    pileup.convert(pileup.demo_file("gg_PU10"), tmp_path / "sim.h5", entries="0:20")

    def run(words):
        program, environment = Path(sys.executable).with_name("pileup"), os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run([program, *words.split()], cwd=tmp_path, env=environment, capture_output=True, text=True)

    return run


def test_their_settings_are_validated_saved_and_exported(command, tmp_path):
    train = "train --source sim.h5 --method shrink --model hops --epochs 1 --out run --set network.hops=2"
    assert "shrink: strength: Input should be greater" in command(f"{train} --set shrink.strength=-1").stderr
    assert command(f"{train} --set shrink.strength=0").returncode == 0
    saved = yaml.safe_load((tmp_path / "run/config.yaml").read_text())
    assert (saved["shrink"], saved["network"]["hops"], saved["network"]["widths"]) == ({"strength": 0}, 2, [4])
    assert float(next(csv.DictReader((tmp_path / "run/history.csv").open()))["Shrink"]) == 0
    assert "differs from torch by at most" in command("export run --out run.onnx").stdout
    with pytest.raises(pileup.PileupError, match="Unknown model 'hops'"):
        pileup.load(tmp_path / "run")


def test_their_settings_are_swept(command, tmp_path):
    task = {"source": "sim.h5", "target": "sim.h5", "source_entries": "0:10", "target_entries": "10:20"}
    search = {"shrink.strength": [0, 100], "network.hops": [0, 1]}
    grid = {"methods": ["shrink"], "tasks": [task], "seeds": 1, "settings": {"model": "hops", "epochs": 1}}
    (tmp_path / "grid.yaml").write_text(yaml.safe_dump(grid | {"search": search}))
    assert command("sweep grid.yaml --out grid").returncode == 0
    assert len({row["validation"] for row in csv.DictReader((tmp_path / "grid/trials.csv").open())}) == 4


@pytest.mark.parametrize("section", ["strurw", "epochs"])
def test_a_section_cannot_be_taken_twice(section):
    with pytest.raises(pileup.PileupError, match="name of their own"):
        pileup.register_method("mine", settings={section: MethodSettings})
