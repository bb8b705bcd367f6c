"""Turn what the detector recipe writes into events with exact truth."""

from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.errors import PileupError
from pileup.events import Array, Events, Kind, Particles, Truth, Vertex, offsets_from
from pileup.pdg import kind_of

CALORIMETER_ETA = 5.0


def read_particle_flow(path: Path, stop: int) -> Events:
    """Up to `stop` events: in each the tracks, then the photons, then the neutral hadrons."""
    with uproot.open(path, array_cache=None) as file:
        tree = file["Delphes"]
        if "ECalTower.HardEnergyFraction" not in tree:
            raise PileupError(
                "Simulation needs Delphes 3.5.1 or later. Update it with:\n"
                "    conda install -c conda-forge 'delphes>=3.5.1'"
            )
        parts = [
            _tracks(tree, stop),
            _neutrals(tree, stop, "EFlowPhoton", "ECalTower", Kind.PHOTON),
            _neutrals(tree, stop, "EFlowNeutralHadron", "HCalTower", Kind.NEUTRAL_HADRON),
        ]
        generated = _generated(tree, stop)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    event = columns.pop("event")
    order = np.argsort(event, kind="stable")
    columns = {name: values[order] for name, values in columns.items()}
    share = columns.pop("share")
    offsets = offsets_from(np.bincount(event, minlength=len(generated)))
    return Events(offsets, **columns, truth=Truth(share >= 0.5, share), generated=generated)  # type: ignore[arg-type]


def _read(tree: Any, stop: int, collection: str, *leaves: str) -> list[Array]:
    """Each row's event, then the flat leaves."""
    counts = tree[f"{collection}_size"].array(entry_stop=stop, library="np")
    columns = (ak.to_numpy(ak.flatten(tree[f"{collection}.{leaf}"].array(entry_stop=stop))) for leaf in leaves)
    return [np.repeat(np.arange(len(counts)), counts), *columns]


def _tracks(tree: Any, stop: int) -> dict[str, Array]:
    leaves = ("PT", "Eta", "Phi", "Charge", "PID", "IsRecoPU", "IsPU")
    event, pt, eta, phi, charge, code, reco_pileup, pileup = _read(tree, stop, "EFlowTrack", *leaves)
    kind = kind_of(code, charge != 0)
    return {
        "event": event,
        "pt": pt,
        "eta": eta,
        "phi": phi,
        "charge": charge.astype(np.int8),
        "vertex": np.where(reco_pileup, Vertex.OC, Vertex.LC).astype(np.int8),
        "kind": kind.astype(np.int8),
        "share": (pileup == 0).astype(np.float32),
    }


def _neutrals(tree: Any, stop: int, collection: str, towers: str, kind: Kind) -> dict[str, Array]:
    """Neutrals, each with the LC share of all the energy that reached its tower."""
    event, pt, eta, phi, edges = _read(tree, stop, collection, "ET", "Eta", "Phi", "Edges[4]")
    tower_event, tower_edges, share = _read(tree, stop, towers, "Edges[4]", "HardEnergyFraction")
    # Delphes writes towers in order of their lower edges, and complex numbers sort by real, then imaginary part.
    places, tower_places = (
        (100.0 * number + bounds[:, 0]) + 1j * bounds[:, 2]
        for number, bounds in ((event, edges), (tower_event, tower_edges))
    )
    rows = np.searchsorted(tower_places, places).clip(max=len(tower_places) - 1)
    if not np.array_equal(tower_places[rows], places):
        raise PileupError(f"This Delphes writes {collection} without a matching tower. Use conda-forge's build.")
    return {
        "event": event,
        "pt": pt,
        "eta": eta,
        "phi": phi,
        "charge": np.zeros(len(pt), np.int8),
        "vertex": np.full(len(pt), Vertex.NEUTRAL, np.int8),
        "kind": np.full(len(pt), kind, np.int8),
        "share": share[rows].clip(0, 1),
    }


def _generated(tree: Any, stop: int) -> Particles:
    event, pt, eta, phi, *others = _read(tree, stop, "Particle", "PT", "Eta", "Phi", "Mass", "Charge", "PID")
    named = dict(zip(("mass", "electric_charge", "pdg_id"), np.array(others, np.float32), strict=True))
    offsets = offsets_from(np.bincount(event, minlength=min(stop, tree.num_entries)))
    particles = Particles(offsets, pt, eta, phi, columns=named)
    return particles.select(abs(particles.eta) < CALORIMETER_ETA)
