import re
from pathlib import Path

from toys import toy_events

import pileup
from pileup.nn.backbones import BACKBONES
from pileup.training.config import PRESETS


def test_the_manuals_own_method_and_backbone_train(request):
    request.addfinalizer(lambda: (PRESETS.pop("coral"), BACKBONES.pop("contrast")))
    page = (Path(__file__).parents[2] / "docs/methods.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    names = {"source": toy_events(4, pileup=2), "target": toy_events(2, pileup=6, seed=1)}
    exec(example.replace('"sim.root", "data.root"', "source, target"), names)
    plain = pileup.train(names["source"], names["target"], method="erm", model="contrast", epochs=2)
    assert names["model"].provenance["method"] == "coral" and names["model"].fingerprint != plain.fingerprint
