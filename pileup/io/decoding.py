"""Branches to Events, by a branch map."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pileup.association import cms_labels
from pileup.columns import MAX_ETA, MAX_PT
from pileup.errors import PileupError
from pileup.events import Array, Events, Particles, Truth, Vertex, offsets_from, ranges
from pileup.io.layout import CmsVertex, Coded, Collection, Generated, Labels, Layout, Momenta, NamedColumn, TypeCodes
from pileup.io.trees import Tree
from pileup.pdg import INVISIBLE, Kind, kind_of

_LOOSE_FIT = 6  # CMS's quality of a track with little weight in its vertex's fit; 7 is a full member


@dataclass(frozen=True)
class Rows:
    """One collection in a range of events. All its branches must have the lengths of the first."""

    tree: Tree
    start: int
    stop: int
    momenta: list[str]
    counts: Array

    @classmethod
    def of(cls, tree: Tree, collection: Momenta, start: int, stop: int) -> Rows:
        momenta = [str(tree.find(name)) for name in collection.momenta]
        return cls(tree, start, stop, momenta, tree.read(momenta[0], start, stop).counts)

    def __getitem__(self, wanted: str | None) -> Array:
        name = str(self.tree.find(wanted))
        counts, values = self.tree.read(name, self.start, self.stop)
        if (counts != self.counts).any():
            event = np.argmax(counts != self.counts)
            raise PileupError(
                f"branches of unequal length: entry {self.start + event} has {self.counts[event]} values in "
                f"{self.momenta[0]} and {counts[event]} in {name}. Write a collection's columns with the same cuts."
            )
        return values

    def get(self, wanted: str | None) -> Array | None:
        return self[wanted] if self.tree.find(wanted) else None

    def require(self, good: Array, branch: str | None, fault: str, remedy: str) -> None:
        """Particles without a usable momentum may hold anything."""
        if not good.all():
            good = good | ~np.logical_and.reduce([np.abs(self[name]) <= 1000 * MAX_PT for name in self.momenta])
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
    else:
        px, py, pz = (rows[name].astype(np.float64) for name in collection.momenta)
        pt, phi = np.hypot(px, py), np.arctan2(py, px)
        with np.errstate(invalid="ignore", divide="ignore"):
            eta = np.where(pt == 0, np.copysign(MAX_ETA, pz), np.arcsinh(pz / pt))
    return pt / np.float64(1000) if units == "mev" else pt, eta, phi


def _kinds(rows: Rows, column: TypeCodes | None, charged: Array) -> Array | None:
    if column is None or not rows.tree.find(column.branch):
        return None
    if column.codes:
        return rows.translate(column, Kind)
    code = np.abs(rows[column.branch])
    no_pdg = charged & (code > 0) & (code < 11) | np.isnan(code)
    rows.require(~no_pdg, column.branch, "values that are no PDG codes", "Give their codes in a --layout file.")
    return kind_of(code, charged).astype(np.int8)


def _likely_from_pv(weight: Array, quality: Array | int, is_lepton: Array | bool) -> Array:
    """fromPV, as far as PUPPI's verdict on a track and the quality of its link to its own vertex tell."""
    kept, in_pileup_fit = weight == 1, (weight == 0) & (quality >= _LOOSE_FIT)
    from_pv = np.int8(1) + kept + (kept & (quality > _LOOSE_FIT)) - in_pileup_fit
    return np.maximum(from_pv, np.int8(2) * is_lepton)


def _cms_vertex(rows: Rows, columns: CmsVertex, pt: Array, eta: Array, kind: Array | None) -> Array:
    from_pv, dz, own = (rows.get(name) for name in (columns.from_pv, columns.dz, columns.own_vertex))
    dz = np.full(len(pt), -1, np.int8) if dz is None else dz
    if from_pv is None:
        weight, quality = rows[columns.puppi_weight], rows.get(columns.quality)
        is_lepton = kind is not None and (kind == Kind.ELECTRON.value) | (kind == Kind.MUON.value)
        from_pv = _likely_from_pv(weight, _LOOSE_FIT + 1 if quality is None else quality, is_lepton)
        dz = np.where((dz == -1) & (weight == 1), 0, dz)  # PUPPI knew it, and found it small
    else:
        rows.require((from_pv >= 0) & (from_pv <= 3), columns.from_pv, "values outside 0 to 3", "Check the branch map.")
    if own is None:
        return cms_labels(from_pv, dz, np.zeros(len(pt), np.int8), pt, eta)
    return np.where(own < 0, np.int8(Vertex.UNASSOCIATED), cms_labels(from_pv, dz, own, pt, eta))


def _named(rows: Rows, column: NamedColumn, charge: Array) -> Array:
    values = rows[column.branch].astype(np.float32)
    values[np.isinf(values) | (values == np.float32(column.unknown)) | (charge == 0) & column.tracks_only] = np.nan
    return values


def _collection(rows: Rows, collection: Collection, layout: Layout, truth_from: str | None) -> Events:
    pt, eta, phi = _momenta(rows, collection, layout.units)
    kind: Array | None
    if collection.all_are:
        charge, vertex = np.zeros(len(pt), np.int8), np.full(len(pt), Vertex.NEUTRAL, np.int8)
        kind = np.full(len(pt), Kind[collection.all_are.upper()], np.int8)
    else:
        charge = rows[collection.charge]
        charged = charge != 0
        kind = _kinds(rows, collection.type, charged)
        if collection.vertex:
            vertex = rows.translate(collection.vertex, Vertex, charged)
        else:
            assert collection.cms_vertex
            vertex = _cms_vertex(rows, collection.cms_vertex, pt, eta, kind)
        vertex = vertex * charged + ~charged * np.int8(Vertex.NEUTRAL)
    present = {name: each for name, each in collection.columns.items() if rows.tree.find(each.branch)}
    return Events(
        *(offsets_from(rows.counts), pt, eta, phi, charge, vertex, kind, rows.get(collection.stored_weight)),
        truth=_truth(rows, collection.labels(truth_from), charge) if truth_from else None,
        columns={name: _named(rows, each, charge) for name, each in present.items()},
        detector=layout.detector,
    )


def _truth(rows: Rows, labels: Labels, charge: Array) -> Truth:
    """Truth as the file states it: a class, an energy share, or both."""
    share = rows.fraction(labels.share)
    if labels.truth is None:
        assert share is not None
        return Truth(share > 0.5, share)
    is_lc = rows.translate(labels.truth, Vertex) == Vertex.LC
    # A track comes from one collision, and Delphes leaves its share unset.
    return Truth(is_lc, is_lc if share is None else np.where(charge == 0, share, is_lc))


def _interleave(parts: list[Events]) -> Events:
    """Join collections within each event."""
    if len(parts) == 1:
        return parts[0]
    joined = Events.concatenate(parts)
    starts, counts = (values.reshape(len(parts), -1).T for values in (joined.offsets[:-1], joined.counts))
    return joined.regroup(ranges(starts.ravel(), counts.ravel()), offsets_from(counts.sum(axis=1)))


def decode_particles(tree: Tree, layout: Layout, start: int, stop: int, truth_from: str | None) -> Events:
    """The events from `start` to `stop`, with truth from "flags", from "links" or left out."""
    return _interleave(
        [_collection(Rows.of(tree, each, start, stop), each, layout, truth_from) for each in layout.particles]
    )


def decode_generated(tree: Tree, columns: Generated, units: str, start: int, stop: int) -> Particles:
    rows = Rows.of(tree, columns, start, stop)
    particles = Particles(offsets_from(rows.counts), *_momenta(rows, columns, units))
    keep = particles.pt != 0
    if (code := rows.get(columns.type)) is not None:
        keep &= ~np.isin(np.abs(code), INVISIBLE)
        particles.columns["pdg_id"] = code.astype(np.float32)
    if (status := rows.get(columns.status)) is not None:
        keep &= status == 1
    if (is_pileup := rows.get(columns.is_pileup)) is not None:
        keep &= is_pileup == 0
    particles = particles.select(keep).normalised()
    return particles if particles.pt.all() else particles.select(particles.pt > 0)


def decode_info(tree: Tree, layout: Layout, start: int, stop: int) -> dict[str, Array]:
    info = {}
    for key, wanted in layout.event:
        if name := tree.find(wanted):
            counts, values = tree.read(name, start, stop)
            if (counts != 1).any():
                raise PileupError(f"the branch {name} should hold one {key} value per event. Check the branch map.")
            info[key] = values
    return info
