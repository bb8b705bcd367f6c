"""The friend tree `Pileup`: one entry per event, with a score, a weight and a factor for every particle, and jets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.errors import PileupError
from pileup.events import Array, Events, Particles, Weights
from pileup.io.formats.parquet import pyarrow_parquet

TREE, VERSION = "Pileup", 2
_COUNTER, _JET_COUNTER = "nPileup", "nJet"
_VECTORS = {"Jet": ("Momentum4D", ("pt", "eta", "phi", "mass")), "MET": ("Momentum2D", ("pt", "phi"))}
# Our name for each event number, and its branch and type as NanoAOD has them.
_NUMBERS = {"run": ("run", np.uint32), "lumi": ("luminosityBlock", np.uint32), "event": ("event", np.uint64)}

Branches = dict[str, Any]
Append = Callable[[Branches], None]


def _jagged(offsets: Array, values: Array) -> ak.Array:
    content = ak.contents.NumpyArray(np.asarray(values, np.float32))
    return ak.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets), content))


def weight_branches(events: Events, weights: Weights) -> Branches:
    branches = {name: _jagged(events.offsets, values) for name, values in weights.named().items()}
    return branches | {
        branch: _fitted(key, events.info[key], dtype) for key, (branch, dtype) in _NUMBERS.items() if key in events.info
    }


def _fitted(key: str, numbers: Array, dtype: type) -> Array:
    """Whole numbers of any type as `dtype`. Negative ones wrap around, as they do in C++."""
    top = 2 ** (8 * np.dtype(dtype).itemsize)
    if len(numbers) and not (np.all(numbers % 1 == 0) and -top // 2 <= int(numbers.min()) <= int(numbers.max()) < top):
        raise PileupError(f"the {key} numbers do not fit {np.dtype(dtype)}. Leave `{key}` out of the branch map.")
    return numbers.astype(dtype)


def jet_branches(jets: Particles, missing: Array) -> Branches:
    """`jets` also have a mass, and `missing` is px + i py."""
    branches = {f"Jet_{name}": _jagged(jets.offsets, getattr(jets, name)) for name in _VECTORS["Jet"][1]}
    return branches | {"MET_pt": np.abs(missing).astype(np.float32), "MET_phi": np.angle(missing).astype(np.float32)}


def as_records(branches: Branches) -> ak.Array:
    """One record per event. The branches of jets and of MET become the vectors `Jet` and `MET`."""
    fields = dict(branches)
    for name, (kind, parts) in _VECTORS.items():
        if f"{name}_pt" in fields:
            from vector.backends.awkward import behavior

            columns = {part: fields.pop(f"{name}_{part}") for part in parts}
            fields[name] = ak.zip(columns, with_name=kind, behavior=behavior)
    return ak.zip(fields, depth_limit=1)


def _counter(branch: str) -> str:
    return _JET_COUNTER if branch.startswith("Jet_") else _COUNTER


def writing(path: Path, remark: str, parquet: bool) -> AbstractContextManager[Append]:
    """Gives a function that appends entries. The `remark` ends the title."""
    title = "; ".join(filter(None, (f"pileup weights, version {VERSION}", remark)))
    return (_writing_table if parquet else _writing_tree)(path, title)


@contextmanager
def _writing_table(path: Path, title: str) -> Iterator[Append]:
    new_writer, writer = pyarrow_parquet().ParquetWriter, None
    with ExitStack() as files:

        def append(branches: Branches) -> None:
            nonlocal writer
            table = ak.to_arrow_table(ak.zip(branches, depth_limit=1), extensionarray=False)
            if writer is None:
                schema = table.schema.with_metadata({"pileup": title})
                writer = files.enter_context(new_writer(path, schema, compression="zstd", use_dictionary=False))
            writer.write_table(table)

        yield append


@contextmanager
def _writing_tree(path: Path, title: str) -> Iterator[Append]:
    # Zstandard packs weights as well as ROOT's default does, several times faster.
    with path.open("w+b") as raw, uproot.recreate(raw, compression=uproot.ZSTD(1)) as file:
        tree = None

        def append(branches: Branches) -> None:
            nonlocal tree
            if tree is None:  # mktree, because plain assignment would write an RNTuple
                types = {name: ak.type(values).content for name, values in branches.items()}
                tree = file.mktree(TREE, types, title, counter_name=_counter)
            tree.extend(branches)

        yield append


def joined(shards: Sequence[Path]) -> Iterator[Branches]:
    """All entries of the trees in `shards`, with the branches that they share."""
    names = []
    for shard in shards:
        with uproot.open({shard: TREE}) as tree:
            names.append(tree.keys())
    shared = [name for name in names[0] if all(name in others for others in names)]
    shared = [name for name in shared if name not in (_COUNTER, _JET_COUNTER)]
    for shard in shards:
        with uproot.open({shard: TREE}, array_cache=None) as tree:
            yield from tree.iterate(shared, step_size="4 MB", how=dict)
