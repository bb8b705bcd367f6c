"""CMS's MiniAOD without CMSSW: its packed members, decoded to the branches that PFNano would have."""

from collections.abc import Callable
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.errors import PileupError
from pileup.events import Array, offsets_from
from pileup.io.formats import packing
from pileup.io.formats.root import RAW_BYTES, TTree
from pileup.io.layout import Layout, built_in
from pileup.io.trees import Column

_CANDIDATES = "patPackedCandidates_packedPFCandidates__"
_GENERATED = "patPackedGenParticles_packedGenParticles__"
_VERTICES = "recoVertexs_offlineSlimmedPrimaryVertices__"
_AOD = "recoPFCandidates_particleFlow__"
_VERSIONS = {_CANDIDATES: range(18, 38), _GENERATED: range(11, 15)}  # from 2015 to Run 3
_UNKNOWN_VERSION = "Make PFNano from it with allPF, or see whether a newer pileup knows this version."
_AUXILIARY, _OLD_VERTEX_LINK = "EventAuxiliary", "pvRef_.product_"  # uproot can read these only as bytes
_EVENT_ID = {"run": (35, ">u4"), "luminosityBlock": (39, ">u4"), "event": (43, ">u8")}  # places in EventAuxiliary
_EVENT_ID_VERSION = 33, ">u2"
_X, _Y, _Z = (f"position_.fCoordinates.f{axis}" for axis in "XYZ")

# For each product, the branches that follow from its members alone. A version may lack some members.
_UNPACKED: dict[str, dict[str, tuple[Callable[..., Array], *tuple[str, ...]]]] = {
    _CANDIDATES: {
        "PFCands_pt": (packing.half_float, "packedPt_"),
        "PFCands_eta": (packing.eta, "packedEta_"),
        "PFCands_phi": (packing.phi, "packedPhi_"),
        "PFCands_mass": (packing.half_float, "packedM_"),
        "PFCands_pdgId": (np.asarray, "pdgId_"),
        "PFCands_charge": (packing.charge, "pdgId_"),
        "PFCands_pvAssocQuality": (packing.quality, "qualityFlags_"),
        "PFCands_puppiWeight": (packing.puppi_weight, "packedPuppiweight_"),
        "PFCands_puppiWeightNoLep": (packing.puppi_weight, "packedPuppiweight_", "packedPuppiweightNoLepDiff_"),
        "PFCands_dzAssociatedPV": (packing.dz, "packedDz_"),
        "PFCands_dzErr": (packing.dz_error, "packedCovarianceDzDz_"),  # from version 29 it needs tables of CMSSW's
    },
    _GENERATED: {
        "GenCands_pt": (packing.half_float, "packedPt_"),
        "GenCands_eta": (packing.eta_from_rapidity, "packedY_", "packedPt_", "packedM_"),
        "GenCands_phi": (packing.phi, "packedPhi_"),
        "GenCands_pdgId": (np.asarray, "pdgId_"),
    },
}


def miniaod_layout() -> Layout:
    return built_in("pfnano").model_copy(update={"name": "miniaod"})


class MiniAod(TTree):
    def __init__(self, tree: Any) -> None:
        super().__init__(tree)
        if not self.n_events:
            return
        names = sorted((branch.name for branch in tree.branches), key=lambda name: name.endswith("_PAT."))
        self._products = {name[: name.find("__") + 2]: f"{name}obj" for name in names}  # of two processes, PAT's
        self._check_products()
        for product, branches in _UNPACKED.items():
            for name, (unpack, *members) in branches.items():
                if all(self._find(product, member) for member in members):
                    self.derive(name, partial(self._unpack, product, unpack, members))
        self.derive("PFCands_vertexRef", self._own_vertex)
        self.derive("PFCands_dz", self._dz)
        self.derive("PFCands_fromPV", self._from_pv)
        if self.is_filled(self._find(_CANDIDATES, "packedTimeError_")):
            self.derive("PFCands_dtime", self._time)
            errors = partial(self._unpack, _CANDIDATES, packing.time_error, ["packedTimeError_"])
            self.derive("PFCands_timeError", errors)
        self.derive("PV_npvsGood", self._good_vertices)
        for number in _EVENT_ID:
            self.derive(number, partial(self._event_number, number))

    def _check_products(self) -> None:
        if _AOD in self._products and _CANDIDATES not in self._products:
            raise PileupError("this is CMS's AOD or RECO, which is not read. Use the MiniAOD of the same dataset.")
        for product, member in (_CANDIDATES, "packedPt_"), (_VERTICES, "ndof_"):
            if not self._find(product, member):
                raise PileupError(
                    f"this CMSSW file is no whole MiniAOD: it lacks {product.split('_')[1]} with a branch for each "
                    "member. Use MiniAOD as CMS publishes it, or keep that product and the usual split level."
                )
        for product, known in _VERSIONS.items():
            if name := self._find(product, "packedPt_"):
                kind, version = (self.branch(name).member(each) for each in ("fClassName", "fClassVersion"))
                if version not in known:
                    raise PileupError(
                        f"its {kind} has class version {version}, and only {known[0]} to {known[-1]} can be decoded. "
                        + _UNKNOWN_VERSION
                    )

    def _find(self, product: str, member: str) -> str | None:
        return self.find(f"{self._products.get(product)}.{member}")

    def _read(self, product: str, member: str, start: int, stop: int) -> Column:
        if not (name := self._find(product, member)):
            raise PileupError(f"its {product.split('_')[1]} lack the member {member}. {_UNKNOWN_VERSION}")
        return self.read(name, start, stop)

    def _unpack(self, product: str, unpack: Callable[..., Array], members: list[str], start: int, stop: int) -> Column:
        columns = [self._read(product, member, start, stop) for member in members]
        return Column(columns[0].counts, unpack(*(column.values for column in columns)))

    def _own_vertex(self, start: int, stop: int) -> Column:
        """Its index, or -1."""
        counts = self.read("PFCands_pt", start, stop).counts
        if self._find(_CANDIDATES, _OLD_VERTEX_LINK):  # the last four bytes of each link
            raw = self._read(_CANDIDATES, _OLD_VERTEX_LINK, start, stop).values
            ends = np.arange(1, counts.sum() + 1) * (len(raw) // max(counts.sum(), 1))
            own = packing.numbers_at(raw, ends, -4, ">i4")
        else:
            own = self._read(_CANDIDATES, "pvRefKey_", start, stop).values.astype(np.int32)
        vertices = self._read(_VERTICES, "ndof_", start, stop).counts
        if (own >= np.repeat(vertices.astype(np.int32), counts)).any():
            raise PileupError("its candidates refer to vertices that it lacks. Keep all offlineSlimmedPrimaryVertices.")
        return Column(counts, own)

    def _at_own_vertex(self, member: str, start: int, stop: int, from_leading: bool = True) -> Array:
        """A member of each candidate's vertex, less that of the leading one. NaN for a candidate without."""
        counts, own = self.read("PFCands_vertexRef", start, stop)
        vertices, values = self._read(_VERTICES, member, start, stop)
        first = offsets_from(vertices)[:-1]
        if from_leading:
            values = values - values[np.repeat(first, vertices)]
        padded = np.insert(values.astype(np.float32), first, np.nan)  # each event's entry for the index -1
        return padded.take(np.repeat(first + np.arange(1, len(first) + 1), counts) + own)

    def _dz(self, start: int, stop: int) -> Column:
        counts, dz = self.read("PFCands_dzAssociatedPV", start, stop)
        return Column(counts, dz + self._at_own_vertex(_Z, start, stop))

    def _time(self, start: int, stop: int) -> Column:
        counts, time = self._unpack(_CANDIDATES, packing.time, ["packedTime_", "packedTimeError_"], start, stop)
        return Column(counts, time + self._at_own_vertex("time_", start, stop))

    def _from_pv(self, start: int, stop: int) -> Column:
        """As pat::PackedCandidate::fromPV() has it."""
        names = "vertexRef", "pvAssocQuality", "pdgId", "dz", "dzAssociatedPV"
        (counts, own), *others = (self.read(f"PFCands_{name}", start, stop) for name in names)
        quality, code, dz, own_dz = (np.abs(each.values) for each in others)
        taken_by_b_jet = (quality == 4) & (own_dz > dz)
        tight = (own == 0) | (code == 11) | (code == 13) | taken_by_b_jet
        loose = (quality < 6) | ~(self._at_own_vertex("ndof_", start, stop, from_leading=False) >= 4)
        return Column(counts, (tight | loose).astype(np.int8) + tight + ((own == 0) & (quality == 7)))

    def _good_vertices(self, start: int, stop: int) -> Column:
        """As NanoAOD counts them."""
        members = (self._read(_VERTICES, each, start, stop) for each in ("ndof_", _X, _Y, _Z))
        (counts, ndof), (_, x), (_, y), (_, z) = members
        good = (ndof > 4) & (np.abs(z) <= 24) & (np.hypot(x, y) <= 2)
        return Column(np.ones_like(counts), np.diff(offsets_from(good)[offsets_from(counts)]).astype(np.int32))

    def _event_number(self, number: str, start: int, stop: int) -> Column:
        sizes, raw = self.read(_AUXILIARY, start, stop)
        starts = offsets_from(sizes)[:-1]
        if unknown := set(packing.numbers_at(raw, starts, *_EVENT_ID_VERSION).tolist()) - {12}:
            raise PileupError(f"its edm::EventID has class version {min(unknown)}, and not 12. {_UNKNOWN_VERSION}")
        return Column(np.ones_like(sizes), packing.numbers_at(raw, starts, *_EVENT_ID[number]))

    def counts(self, name: str) -> Array:
        lengths = self.branch(str(self.find(self._products[_CANDIDATES])))
        return lengths.array(uproot.AsDtype(">i4"), library="np", array_cache=None).astype(np.int64)

    def _array(self, name: str, start: int, stop: int) -> ak.Array:
        if name.endswith((_AUXILIARY, _OLD_VERTEX_LINK)):
            return self.branch(name).array(RAW_BYTES, start, stop, array_cache=None)
        return super()._array(name, start, stop)
