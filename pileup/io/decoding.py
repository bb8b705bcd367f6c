"""Branches to Events, by a branch map."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events, Particles, Truth, Vertex, offsets_from, ranges
from pileup.io.layout import Coded, Collection, Generated, Labels, Layout, Momenta, NamedColumn, TypeCodes
from pileup.io.trees import Tree
from pileup.pdg import INVISIBLE, Kind, kind_of

MAX_ETA = 10.0  # Delphes marks pT = 0 with η = ±999.9


@dataclass(frozen=True)
class Rows:
    """One collection in a range of events. All its branches must have the lengths of the first."""

    tree: Tree
    start: int
    stop: int
    first: str
    counts: Array

    @classmethod
    def of(cls, tree: Tree, collection: Momenta, start: int, stop: int) -> "Rows":
        first = str(tree.find(collection.momenta[0]))
        return cls(tree, start, stop, first, tree.read(first, start, stop).counts)

    def raw(self, wanted: str | None) -> Array:
        name = str(self.tree.find(wanted))
        counts, values = self.tree.read(name, self.start, self.stop)
        if (counts != self.counts).any():
            event = np.argmax(counts != self.counts)
            raise PileupError(
                f"branches of unequal length: entry {self.start + event} has {self.counts[event]} values in "
                f"{self.first} and {counts[event]} in {name}. Write all columns of a collection with the same cuts."
            )
        return values

    def __getitem__(self, wanted: str | None) -> Array:
        if (values := self.raw(wanted)).dtype.kind == "f":
            with np.errstate(over="ignore"):
                finite = np.isfinite(values.astype(np.float32, copy=False))
            self.require(finite, wanted, "NaN or infinite values", "Remove those particles or events.")
        return values

    def get(self, wanted: str | None) -> Array | None:
        return self[wanted] if self.tree.find(wanted) else None

    def require(self, good: Array, branch: str | None, fault: str, remedy: str) -> None:
        if not good.all():
            entry = self.start + np.searchsorted(np.cumsum(self.counts), np.argmin(good), side="right")
            raise PileupError(f"{self.tree.find(branch)} has {fault}, first in entry {entry}. {remedy}")

    def fraction(self, wanted: str | None) -> Array | None:
        if (values := self.get(wanted)) is None:
            return None
        self.require((values >= 0) & (values < 1.01), wanted, "values outside 0 to 1", "Check the branch map.")
        return np.minimum(values, 1, dtype=np.float32)

    def translate(self, column: Coded[Any] | TypeCodes, names: Any, matters: Array | bool = True) -> Array:
        """The members of the enum `names` that a coded branch stands for."""
        values = self[column.branch]
        # One above the member's value, so that 0 means unlisted. Sums are much faster than masked writes.
        found = np.zeros(len(values), np.int8)
        for code, meaning in column.codes.items():
            found += (values == (int(code) if code.is_integer() else code)) * np.int8(names[meaning.upper()] + 1)
        if column.otherwise:
            found += (found == 0) * np.int8(names[column.otherwise.upper()] + 1)
        elif (unlisted := (found == 0) & matters).any():
            fault = f"the value {values[unlisted][0]}, which the branch map does not list"
            self.require(~unlisted, column.branch, fault, "Add it to the codes of a --layout file.")
        return found - 1


def _momenta(rows: Rows, collection: Momenta, units: str) -> tuple[Array, Array, Array]:
    if collection.pt:
        pt, eta, phi = (rows[name] for name in collection.momenta)
        rows.require(pt >= 0, collection.pt, "negative values", "Remove padding and placeholder particles.")
    else:
        px, py, pz = (rows[name].astype(np.float64) for name in collection.momenta)
        pt, phi = np.hypot(px, py), np.arctan2(py, px)
        eta = np.arcsinh(np.divide(pz, pt, out=np.copysign(np.full_like(pz, np.inf), pz), where=pt > 0))
    if (outside := np.abs(phi) > np.float32(np.pi)).any():
        rows.require(np.abs(phi) < 4 * np.pi, collection.phi, "angles beyond 4π", "Store φ in radians.")
        phi = np.where(outside, (phi.astype(np.float64) + np.pi) % (2 * np.pi) - np.pi, phi)
    if units == "mev":
        pt = pt / np.float64(1000)
    if (along_beam := np.abs(eta) > MAX_ETA).any():
        pt, eta = np.where(along_beam & (np.abs(eta) > 999), 0, pt), np.clip(eta, -MAX_ETA, MAX_ETA)
    return pt.astype(np.float32, copy=False), eta.astype(np.float32, copy=False), phi.astype(np.float32, copy=False)


def _kinds(rows: Rows, column: TypeCodes | None, charged: Array) -> Array | None:
    if column is None or not rows.tree.find(column.branch):
        return None
    if column.codes:
        return rows.translate(column, Kind)
    code = np.abs(rows[column.branch].astype(np.int32, copy=False))
    no_pdg = charged & (code > 0) & (code < 11)
    rows.require(~no_pdg, column.branch, "values that are no PDG codes", "Give their codes in a --layout file.")
    return kind_of(code, charged).astype(np.int8)


def _named(rows: Rows, column: NamedColumn, charge: Array) -> Array:
    values = rows.raw(column.branch).astype(np.float32)
    values[np.isinf(values) | (values == np.float32(column.unknown)) | (charge == 0) & column.tracks_only] = np.nan
    return values


def _measured(rows: Rows, collection: Collection, layout: Layout) -> Events:
    pt, eta, phi = _momenta(rows, collection, layout.units)
    kind: Array | None
    if collection.vertex is None:
        charge, vertex = np.zeros(len(pt), np.int8), np.full(len(pt), Vertex.NEUTRAL, np.int8)
        kind = np.full(len(pt), Kind[str(collection.all_are).upper()], np.int8)
    else:
        stored = rows[collection.charge]
        charge = stored.astype(np.int8)
        rows.require(charge == stored, collection.charge, "values that are no charges", "Check the branch map.")
        charged = charge != 0
        vertex = rows.translate(collection.vertex, Vertex, charged) * charged + ~charged * np.int8(Vertex.NEUTRAL)
        kind = _kinds(rows, collection.type, charged)
    weight = rows.get(collection.stored_weight)
    weight = None if weight is None else weight.astype(np.float32, copy=False)
    named = {
        name: _named(rows, each, charge) for name, each in collection.columns.items() if rows.tree.find(each.branch)
    }
    offsets = offsets_from(rows.counts)
    return Events(offsets, pt, eta, phi, charge, vertex, kind, weight, columns=named, detector=layout.detector)


def _truth(rows: Rows, labels: Labels, events: Events) -> Truth:
    """Truth as the file states it: a class, an energy share, or both."""
    share = rows.fraction(labels.share)
    if labels.truth is None:
        assert share is not None
        return Truth(share > 0.5, share)
    is_lc = rows.translate(labels.truth, Vertex) == Vertex.LC
    # A track comes from one collision, and Delphes leaves its share unset.
    return Truth(is_lc, (is_lc if share is None else np.where(events.neutral, share, is_lc)).astype(np.float32))


def _interleave(parts: list[Events]) -> Events:
    """Join collections within each event."""
    if len(parts) == 1:
        return parts[0]
    joined = Events.concatenate(parts)
    starts, counts = (values.reshape(len(parts), -1).T for values in (joined.offsets[:-1], joined.counts))
    return joined.regroup(ranges(starts.ravel(), counts.ravel()), offsets_from(counts.sum(axis=1)))


def decode_particles(tree: Tree, layout: Layout, start: int, stop: int, truth: str | None) -> Events:
    """The events from `start` to `stop`, with truth from "flags", from "links" or left out."""
    parts = []
    for collection in layout.particles:
        rows = Rows.of(tree, collection, start, stop)
        events = _measured(rows, collection, layout)
        parts.append(replace(events, truth=_truth(rows, collection.labels(truth), events)) if truth else events)
    return _interleave(parts)


def decode_generated(tree: Tree, columns: Generated, units: str, start: int, stop: int) -> Particles:
    rows = Rows.of(tree, columns, start, stop)
    particles = Particles(offsets_from(rows.counts), *_momenta(rows, columns, units))
    keep = particles.pt > 0
    if (code := rows.get(columns.type)) is not None:
        keep &= ~np.isin(np.abs(code), INVISIBLE)
        particles.columns["pdg_id"] = code.astype(np.float32)
    if (status := rows.get(columns.status)) is not None:
        keep &= status == 1
    if (is_pileup := rows.get(columns.is_pileup)) is not None:
        keep &= is_pileup == 0
    return particles if keep.all() else particles.select(keep)


def decode_info(tree: Tree, layout: Layout, start: int, stop: int) -> dict[str, Array]:
    info = {}
    for key, wanted in layout.event:
        if name := tree.find(wanted):
            counts, values = tree.read(name, start, stop)
            if (counts != 1).any():
                raise PileupError(f"the branch {name} should hold one {key} value per event. Check the branch map.")
            info[key] = values
    return info
