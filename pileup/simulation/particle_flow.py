"""Turn what the detector recipe writes into events with exact truth."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.events import Array, Events, Kind, Particles, Truth, Vertex, offsets_from
from pileup.pdg import kind_of
from pileup.simulation.programs import INSTALL
from pileup.simulation.vertexing import Tracks, associate

CALORIMETER_ETA = 5.0
_CM, _NS = 0.1, 1e9  # in one of Delphes's mm and s


def count_events(path: Path) -> int:
    with uproot.open(path) as file:
        return int(file["Delphes"].num_entries) if "Delphes" in file else 0


def read_particle_flow(path: Path, stop: int, neutrals: Sequence[Kind], vertexing: str, detector: Detector) -> Events:
    """Up to `stop` events: in each the tracks, then each collection of `neutrals`."""
    with uproot.open(path, array_cache=None) as file:
        tree = file["Delphes"]
        if "Tower0.HardEnergyFraction" not in tree:
            raise PileupError(f"Simulation needs Delphes 3.5.1 or later. Get it with:\n    {INSTALL}")
        tracks, generated, collisions = _tracks(tree, stop), _generated(tree, stop), _collisions(tree, stop)
        measured, vertices = {}, np.array([len(each) for each in collisions])
        if vertexing != "ideal":
            leading = np.array([each[0] for each in collisions])
            measured = _measured(tree, stop, leading, timed=vertexing == "timed")
            tracks["vertex"], vertices = _associated(tracks, measured, _can_be_fitted(tree, stop), collisions, detector)
        parts = [tracks, *(_neutrals(tree, stop, number, kind) for number, kind in enumerate(neutrals))]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in tracks}
    event = columns.pop("event")
    order = np.argsort(event, kind="stable")
    columns = {name: values[order] for name, values in columns.items()}
    share, unknown = columns.pop("share"), np.full(len(event) - len(tracks["pt"]), np.nan, np.float32)
    return Events(
        offsets_from(np.bincount(event, minlength=len(generated))),
        **columns,
        columns={name: np.concatenate([values, unknown])[order] for name, values in measured.items()},
        truth=Truth(share >= 0.5, share),
        generated=generated,
        info={"n_vertices": vertices},
        detector=detector,
    )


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


def _collisions(tree: Any, stop: int) -> list[Array]:
    """For each event, [collision, z in cm or time in ns], the leading one first."""

    def places(collection: str) -> list[Array]:
        event, z, time = _read(tree, stop, collection, "Z", "T")
        return np.split(np.stack([z * _CM, time * _NS], axis=1), np.flatnonzero(np.diff(event)) + 1)

    both = zip(places("Collision"), places("ExtraCollision"), strict=True)
    return [np.concatenate([own, extra[1:]]) for own, extra in both]  # the first extra collision is empty


def _measured(tree: Any, stop: int, leading: Array, timed: bool) -> dict[str, Array]:
    """Where and when each track began, from the `leading` vertex."""
    event, own_error, start, arrival = _read(tree, stop, "EFlowTrack", "ErrorDZ", "T", "TOuter")
    _, z, error, measured_arrival, time_error = _read(tree, stop, "MeasuredTrack", "DZ", "ErrorDZ", "TOuter", "ErrorT")
    if len(z) != len(event):
        raise PileupError("The card's DzResolution is negative for some tracks. Correct it.")
    columns = {"dz": z * _CM - leading[event, 0], "dz_error": np.hypot(own_error, error) * _CM}
    if timed:  # with the time of flight known, as if every mass were
        time = (start + (measured_arrival - arrival)) * _NS - leading[event, 1]
        columns |= {"time": time, "time_error": time_error * _NS}
    return columns


def _can_be_fitted(tree: Any, stop: int) -> Array:
    tracks, chosen = (_read(tree, stop, collection, "fUniqueID") for collection in ("EFlowTrack", "FitTrack"))
    return np.isin((tracks[0] << 32) + tracks[1], (chosen[0] << 32) + chosen[1])


def _associated(
    tracks: dict[str, Array], measured: dict[str, Array], usable: Array, collisions: list[Array], detector: Detector
) -> tuple[Array, Array]:
    """Each track's Vertex, and each event's number of vertices."""
    names = [name for name in ("dz", "time") if name in measured]
    place, error = (np.stack([measured[name + suffix] for name in names], axis=1) for suffix in ("", "_error"))
    columns = place, error, usable, np.isin(tracks["kind"], (Kind.ELECTRON, Kind.MUON)), tracks["pt"], tracks["eta"]
    bounds = np.searchsorted(tracks["event"], np.arange(1, len(collisions)))
    results = [
        associate(Tracks(*own), (places - places[0])[:, : len(names)], detector.tracker_eta)
        for places, *own in zip(collisions, *(np.split(column, bounds) for column in columns), strict=True)
    ]
    return np.concatenate([labels for labels, _ in results]), np.array([found for _, found in results])


def _neutrals(tree: Any, stop: int, number: int, kind: Kind) -> dict[str, Array]:
    """Neutrals, each with the LC share of all the energy that reached its tower."""
    collection, towers = f"Neutral{number}", f"Tower{number}"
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
