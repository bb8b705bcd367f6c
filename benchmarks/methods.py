"""The cost of an epoch of each method over ERM's on the same backbone, with the work that it does between epochs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import Row, best_times

import pileup
import pileup.adaptation.presets
from pileup.training.config import PRESETS, resolve_config

SAME_PARTS = (
    "pair-align-edges",
    "pair-align-labels",
    "strurw-adv",
    "strurw-mix",
    "sr-gnn",
    "udagcn",
    "cdan",
)  # as others


def measure(samples: Path) -> Iterator[Row]:
    """Whole runs of the default length, so that set-up and every scheduled refresh are counted."""
    source, target = (pileup.read(samples / f"samples/gg_PU{level}.root", entries="0:30") for level in (50, 30))
    methods = [method for method in PRESETS if method not in SAME_PARTS]
    for model in ("pileupnet", "sage"):
        train = partial(pileup.train, source, target, model=model, check=False)
        seconds = best_times(*(partial(train, method=method) for method in methods), repeats=1)
        costs = dict(zip(methods, seconds, strict=True))
        config = resolve_config({"model": model})
        costs["eerm, per environment"] = costs.pop("eerm") / config.eerm.environments
        erm = costs.pop("erm")
        for method, cost in costs.items():
            yield Row(f"{method} on {model}, one epoch", cost / config.epochs, "erm", erm / config.epochs)
