"""A whole run on 30 events with the default network, for each kind of method. `eerm` has three environments."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import Row, best_times

import pileup

METHODS = "erm", "strurw-erm", "remix", "in-situ", "dann", "mixup", "pair-align", "sr-gnn", "eerm"


def measure(samples: Path) -> Iterator[Row]:
    source, target = (pileup.read(samples / f"samples/gg_PU{level}.root", entries="0:30") for level in (50, 30))
    runs = {}
    for model in "pileupnet", "sage":
        train = partial(pileup.train, source, target, model=model, check=False, learn_from="truth", device="cpu")
        runs[model] = best_times(*(partial(train, method=method) for method in METHODS), repeats=1)
    (erm, *costs), (sage_erm, *sage_costs) = runs.values()
    for method, cost, sage_cost in zip(METHODS[1:], costs, sage_costs, strict=True):
        yield Row(method, cost, "erm", erm, more={"ratio on sage": f"{sage_cost / sage_erm:.2f}"})
