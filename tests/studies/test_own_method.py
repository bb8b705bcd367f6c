import re
from pathlib import Path

import pytest
from toys import toy_events

import pileup
from pileup.nn.backbones import BACKBONES
from pileup.training.config import PRESETS

SOURCE, TARGET = toy_events(4, pileup=2), toy_events(2, pileup=6, seed=1)
RELEASED_EXAMPLE = """
import torch
import pileup
from pileup.adaptation.parts import Penalty
from pileup.nn.network import Network

class Coral(Penalty):
    needs_target = True

    def forward(self, step):
        source, target = step.source_output.embedding, step.target_output.embedding
        return (source.T.cov(correction=0) - target.T.cov(correction=0)).square().mean()

class Contrast(Network):
    def __init__(self, features, classes, architecture):
        super().__init__(features, classes, architecture)
        self.layer = torch.nn.Linear(2 * features, self.width)

    def embed(self, graph):
        x = self.standardise(graph.x)
        return graph.at_outputs(self.layer(torch.cat([x, x - graph.matrix("mean") @ x], dim=1)).relu())

pileup.register_method("coral", lambda config, network: Coral())
pileup.register_backbone("contrast", Contrast)
"""
PAGE = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1].replace('"sim.root", "data.root"', "source, target")


@pytest.mark.parametrize(
    ("code", "methods"), [(EXAMPLE, ["coral", "stress", "focal"]), (RELEASED_EXAMPLE, ["coral"])], ids=["now", "0.1.0"]
)
def test_each_of_the_manuals_own_parts_changes_its_own_backbone(code, methods, request):
    request.addfinalizer(lambda: (*map(PRESETS.pop, methods), BACKBONES.pop("contrast")))
    exec(code, {"source": SOURCE, "target": TARGET})
    models = [pileup.train(SOURCE, TARGET, method=name, model="contrast", epochs=2) for name in ("erm", *methods)]
    assert len({model.fingerprint for model in models}) == len(models)
