"""The friend tree `Pileup`: one entry per event, with a score and a weight for every particle."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.events import Array, Events, Weights

TREE, VERSION = "Pileup", 1
_COUNTER = "nPileup"
# Our name for each event number, and its branch and type as NanoAOD has them.
_NUMBERS = {"run": ("run", np.uint32), "lumi": ("luminosityBlock", np.uint32), "event": ("event", np.uint64)}

Branches = dict[str, Any]


def _jagged(offsets: Array, values: Array) -> ak.Array:
    content = ak.contents.NumpyArray(np.asarray(values, np.float32))
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets), content))


def weight_branches(events: Events, weights: Weights) -> Branches:
    branches = {name: _jagged(events.offsets, values) for name, values in zip(Weights._fields, weights, strict=True)}
    return branches | {
        branch: events.info[key].astype(dtype) for key, (branch, dtype) in _NUMBERS.items() if key in events.info
    }


@contextmanager
def writing(path: Path) -> Iterator[Callable[[Branches], None]]:
    """Yield a function that appends entries."""
    # Zstandard packs weights as well as ROOT's default does, several times faster.
    with path.open("w+b") as raw, uproot.recreate(raw, compression=uproot.ZSTD(1)) as file:
        tree = None

        def append(branches: Branches) -> None:
            nonlocal tree
            if tree is None:  # mktree, because plain assignment would write an RNTuple
                types = {name: ak.type(values).content for name, values in branches.items()}
                tree = file.mktree(TREE, types, f"pileup weights, version {VERSION}", counter_name=lambda _: _COUNTER)
            tree.extend(branches)

        yield append


def join(shards: Sequence[Path], path: Path) -> None:
    """All entries of `shards` in one tree, with the branches that they share."""
    names = []
    for shard in shards:
        with uproot.open({shard: TREE}) as tree:
            names.append(tree.keys())
    shared = [name for name in names[0] if name != _COUNTER and all(name in others for others in names)]
    with writing(path) as append:
        for shard in shards:
            with uproot.open({shard: TREE}, array_cache=None) as tree:
                for branches in tree.iterate(shared, step_size="4 MB", how=dict):
                    append(branches)
