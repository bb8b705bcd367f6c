"""Write labelled events in the `PF` layout: a TTree `Delphes` with branches `PF.*` and `Particle.*`."""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from pileup.events import Array, Events, Particles
from pileup.io.layout import NOTE, built_in
from pileup.pdg import CODES, MASSES, Kind

_GENERATOR_LEAVES = {"mass": ("Mass", "f4"), "electric_charge": ("Charge", "i4"), "pdg_id": ("PID", "i4")}
_MEASURED_LEAVES = {"dz": "VertexDZ", "dz_error": "VertexDZError", "time": "VertexDT", "time_error": "VertexDTError"}
_VERTEX_COUNT = "Vertex_size"
_IS_RECO_PU = np.array([1, 0, 0, -1], np.int32)  # by Vertex
_SHARE_STEPS = 1024  # finer than any calorimeter measures, and it compresses well

Collections = dict[str, ak.Array]


def write_sample(path: Path, chunks: Iterable[Events]) -> None:
    """Write consecutive chunks of events, which must have truth, particle types and the same columns."""
    first = next(chunks := iter(chunks))
    _write(path, map(_collections, chain([first], chunks)), {NOTE: _branch_map(first)})


def join_samples(path: Path, parts: Sequence[Path], notes: dict[str, str]) -> None:
    """Join files from `write_sample`, holding one at a time. `notes` are stored as strings beside the tree."""
    with uproot.open(parts[0]) as first:
        _write(path, map(_read_collections, parts), notes | {NOTE: str(first[NOTE])})


def _branch_map(events: Events) -> str:
    """The paper's layout, with the columns and the detector of `events`."""
    layout = built_in("paper").model_dump(exclude_none=True)
    columns = layout["particles"][0]["columns"]
    columns |= {name: f"PF.{_leaf(name)}?" for name in events.columns}
    return json.dumps(layout | {"detector": events.detector.model_dump()})


def _leaf(column: str) -> str:
    return _MEASURED_LEAVES.get(column, f"column_{column}")


def _write(path: Path, chunks: Iterable[Collections], notes: dict[str, str]) -> None:
    with uproot.recreate(path, compression=uproot.ZSTD(1)) as file:
        tree = None
        for chunk in chunks:
            if tree is None:
                types = {name: array.type.content for name, array in chunk.items()}
                tree = file.mktree("Delphes", types, counter_name="{}_size".format, field_name="{}.{}".format)
            tree.extend(chunk)
        file.update(notes)


def _read_collections(path: Path) -> Collections:
    with uproot.open(path) as file:
        leaves: dict[str, dict[str, ak.Array]] = {}
        for name, array in file["Delphes"].arrays(filter_name="*.*", how=dict).items():
            collection, _, leaf = name.partition(".")
            leaves.setdefault(collection, {})[leaf] = array
        count = file["Delphes"].arrays(filter_name=_VERTEX_COUNT, how=dict)
    return {collection: ak.zip(columns) for collection, columns in leaves.items()} | count


def _collections(events: Events) -> Collections:
    truth, kind = events.require_truth("Writing a sample"), events.column("kind")
    code = np.array(CODES, np.int32)
    code[Kind.NEUTRAL_HADRON] = 0  # as in Delphes
    collections = {
        "PF": _jagged(
            events,
            Mass=np.array(MASSES, np.float32)[kind],
            Charge=events.charge.astype(np.int32),
            PdgID=code[kind] * np.where(events.charge < 0, np.int32(-1), np.int32(1)),
            IsRecoPU=_IS_RECO_PU[events.vertex],
            IsPU=(~truth.is_lc).astype(np.int32),
            HardEnergyFraction=np.round(truth.share * _SHARE_STEPS) / np.float32(_SHARE_STEPS),
            **{_leaf(name): values for name, values in events.columns.items()},
        )
    }
    if (generated := events.generated) is not None:
        leaves = {
            leaf: np.nan_to_num(generated.columns[name]).astype(dtype)
            for name, (leaf, dtype) in _GENERATOR_LEAVES.items()
            if name in generated.columns
        }
        collections["Particle"] = _jagged(generated, **leaves)
    if "n_vertices" in events.info:
        collections[_VERTEX_COUNT] = ak.Array(events.info["n_vertices"].astype(np.int32))
    return collections


def _jagged(particles: Particles, **columns: Array) -> ak.Array:
    flat = ak.zip({"PT": particles.pt, "Eta": particles.eta, "Phi": particles.phi} | columns)
    return ak.unflatten(flat, particles.counts)
