"""Write labelled events in the `PF` layout: a TTree `Delphes` with branches `PF.*` and `Particle.*`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.events import Array, Events, Kind, Particles, Vertex

# Each kind's PDG code (of the positive particle, if charged) and mass in GeV.
_CODE_AND_MASS = {
    Kind.NEUTRAL_HADRON: (0, 0.0),
    Kind.ELECTRON: (-11, 0.000511),
    Kind.MUON: (-13, 0.10566),
    Kind.PHOTON: (22, 0.0),
    Kind.CHARGED_HADRON: (211, 0.13957),
}
_SHARE_STEPS = 1024  # finer than any calorimeter measures, and it compresses well

Collections = dict[str, ak.Array]


@dataclass(frozen=True, eq=False, repr=False)
class GeneratorParticles(Particles):
    """Generator particles that keep their identity."""

    mass: Array  # float32, GeV
    charge: Array  # int32
    code: Array  # int32, PDG

    def _map_particles(self, change: Callable[[Array], Array]) -> dict[str, Any]:
        return super()._map_particles(change) | {
            name: change(getattr(self, name)) for name in ("mass", "charge", "code")
        }


def write_sample(path: Path, chunks: Iterable[Events]) -> None:
    """Write consecutive chunks of events, which must have truth and particle types."""
    _write(path, map(_collections, chunks), {})


def join_samples(path: Path, parts: Iterable[Path], notes: dict[str, str]) -> None:
    """Join files from `write_sample`, holding one at a time. `notes` are stored as strings beside the tree."""
    _write(path, map(_read_collections, parts), notes)


def _write(path: Path, chunks: Iterable[Collections], notes: dict[str, str]) -> None:
    with uproot.recreate(path) as file:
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
    return {collection: ak.zip(columns) for collection, columns in leaves.items()}


def _collections(events: Events) -> Collections:
    truth, kind = events.require_truth("Writing a sample"), events.require_kind()
    code, mass = np.array([_CODE_AND_MASS[member] for member in Kind]).T
    collections = {
        "PF": _jagged(
            events,
            Mass=mass.astype(np.float32)[kind],
            Charge=events.charge.astype(np.int32),
            PdgID=code.astype(np.int32)[kind] * np.where(events.charge < 0, np.int32(-1), np.int32(1)),
            IsRecoPU=(events.vertex == Vertex.OC).astype(np.int32),
            IsPU=(~truth.is_lc).astype(np.int32),
            HardEnergyFraction=np.round(truth.share * _SHARE_STEPS) / np.float32(_SHARE_STEPS),
        )
    }
    generated = events.generated
    if isinstance(generated, GeneratorParticles):
        collections["Particle"] = _jagged(generated, Mass=generated.mass, Charge=generated.charge, PID=generated.code)
    elif generated is not None:
        collections["Particle"] = _jagged(generated)
    return collections


def _jagged(particles: Particles, **columns: Array) -> ak.Array:
    flat = ak.zip({"PT": particles.pt, "Eta": particles.eta, "Phi": particles.phi} | columns)
    return ak.unflatten(flat, particles.counts)
