"""MiniAOD: real files against an independent decoding, and hand-packed events for what those files lack."""

import struct
from types import SimpleNamespace

import awkward as ak
import fastjet
import numpy as np
import pytest
import uproot
import vector
from ntuples import add_tree, assert_same_particles

import pileup
from pileup.events import Vertex
from pileup.io.decoding import decode_info, decode_particles
from pileup.io.formats.miniaod import MiniAod, miniaod_layout

CANDIDATES = "patPackedCandidates_packedPFCandidates__PAT."
VERTICES = "recoVertexs_offlineSlimmedPrimaryVertices__PAT."
NO_VERTEX = 2**32 - 1


@pytest.mark.parametrize(("name", "entries"), [("2015_data", "170:420"), ("ul_sim_a", None), ("ul_sim_b", "3:")])
def test_it_decodes_to_the_flat_files(shared, name, entries):
    ours, flat = (pileup.read(shared / f"data/cms/{kind}_{name}.root", entries=entries) for kind in ("miniaod", "flat"))
    assert_same_particles(ours, flat, truth=False)
    np.testing.assert_allclose(ours.column("dz"), flat.column("dz"), atol=1e-4)
    assert all(np.array_equal(ours.info[key], flat.info[key]) for key in ("run", "lumi", "event", "n_vertices"))
    assert ("dz_error" in ours.columns) == (flat.generated is None) and "time" not in ours.columns
    if flat.generated is not None:
        assert_same_particles(ours.generated, flat.generated, truth=False)
        np.testing.assert_array_equal(ours.generated.column("pdg_id"), flat.generated.column("pdg_id"))


@pytest.mark.parametrize(("name", "process"), [("2015_data", "RECO"), ("ul_sim_a", "PAT")])
def test_clustering_gives_the_stored_jets(shared, name, process):
    path, layout = shared / f"data/cms/miniaod_{name}.root", miniaod_layout().model_dump()
    layout["particles"][0]["columns"] = {"from_pv": "PFCands_fromPV", "mass": "PFCands_mass"}
    events = pileup.read(path, layout=layout, entries=":500")
    flat = {name: events.column(name).astype(float) for name in ("pt", "eta", "phi", "mass")}
    particles = ak.unflatten(vector.zip(flat), events.counts)
    anti_kt = fastjet.JetDefinition(fastjet.antikt_algorithm, 0.4)
    with uproot.open({path: "Events"}) as tree:
        for jets, weight in ("Jets", 1.0 * (events.column("from_pv") > 0)), ("JetsPuppi", events.stored_weight):
            weight = ak.unflatten(weight, events.counts)
            ours = fastjet.ClusterSequence((particles * weight)[weight > 0], anti_kt).inclusive_jets(5)
            member = f"patJets_slimmed{jets}__{process}.obj.m_state.p4Polar_.fCoordinates.f"
            stored = vector.zip({x.lower(): tree[member + x].array(entry_stop=500) for x in ("Pt", "Eta", "Phi")})
            theirs, mine = ak.unzip(ak.cartesian([stored[stored.pt > 30], ours], nested=True))
            found = ak.flatten(ak.any(theirs.deltaR(mine) < 0.01, axis=2))
            assert len(found) > 20 and ak.mean(found) > 0.99


def test_the_commands_take_it(shared, tmp_path):
    path = shared / "data/cms/miniaod_ul_sim_a.root"
    assert pileup.inspect(path).layout == "miniaod"
    converted = pileup.read(pileup.convert(path, tmp_path / "a.h5"))
    np.testing.assert_array_equal(converted.column("dz"), pileup.read(path).column("dz"))
    assert pileup.apply("puppi", f"{path}:Events").event.tolist() == converted.info["event"].tolist()


class Member:
    """As much of an uproot branch as the reader uses."""

    def __init__(self, events, dtype, version):
        self.events = ak.unflatten(np.concatenate([np.array(each, dtype) for each in events]), list(map(len, events)))
        self.member = {"fClassName": "pat::PackedCandidate", "fClassVersion": version}.get
        self.entry_offsets = [0]

    def array(self, interpretation=None, entry_start=None, entry_stop=None, array_cache=None):
        return self.events[entry_start:entry_stop]


def half(values):
    return np.array(values, "f2").view("u2")


def packed(version=37, id_version=12, **changes):
    """An event without vertices or particles, and one with four pions of 1 GeV and four vertices."""
    candidates = {
        "packedPt_": (half([1] * 4), "u2"),
        "packedEta_": ([0] * 4, "u2"),
        "packedPhi_": ([0] * 4, "u2"),
        "packedDz_": (half([1, -2, 3, 0]), "u2"),
        "packedPuppiweight_": ([255, 0, 51, 0], "u1"),
        "pdgId_": ([211, -211, 211, 211], "i4"),
        "qualityFlags_": ([7, 7 + 8, 7, 0], "u2"),
        "pvRefKey_": ([0, 1, 3, NO_VERTEX], "u4"),
    } | changes
    vertices = {"ndof_": [50, 9, 3, 9], "time_": [0.1, 0.3, 0, 0], "position_.fCoordinates.fZ": [1, 1.1, 4, 25]}
    vertices |= {f"position_.fCoordinates.f{axis}": [0] * 4 for axis in "XY"}
    members = {f"{CANDIDATES}obj.{name}": each for name, each in candidates.items() if each}
    members |= {f"{VERTICES}obj.{name}": (values, "f4") for name, values in vertices.items()}
    branches = {name: Member([[], values], dtype, version) for name, (values, dtype) in members.items()}
    ids = [list(bytes(33) + struct.pack(">HIIQ", id_version, 370_000, 5, 2**40 + event)) for event in range(2)]
    branches["EventAuxiliary"] = Member(ids, "u1", 11)
    products = [SimpleNamespace(name=name) for name in (CANDIDATES, VERTICES)]
    tree = MiniAod(SimpleNamespace(num_entries=2, branches=products, iteritems=branches.items))
    return decode_particles(tree, miniaod_layout(), 0, 2, None), decode_info(tree, miniaod_layout(), 0, 2)


def test_a_run_3_event():
    events, info = packed(packedPuppiweightNoLepDiff_=([-127, 0, 63, 0], "i1"))
    assert events.counts.tolist() == [0, 4] and events.charge.tolist() == [1, -1, 1, 1]
    assert events.vertex.tolist() == [Vertex.LC, Vertex.LC, Vertex.OC, Vertex.UNASSOCIATED]
    np.testing.assert_allclose(events.column("dz"), [0.01, 0.08, 24.03, np.nan], atol=1e-5)
    np.testing.assert_allclose(events.stored_weight, [1, 0, 0.2, 0])
    np.testing.assert_allclose(events.column("stored_weight_no_lep"), [0, 0, 0.696, 0], atol=1e-3)
    assert {key: each[1] for key, each in info.items()} == {
        "run": 370_000,
        "lumi": 5,
        "event": 2**40 + 1,
        "n_vertices": 2,
    }


def test_times_count_from_the_leading_vertex():
    # The error 128 is 32 ps. 256 is twice that, and -1281 overflows to -0.2 ps × 2^(640/64).
    events, _ = packed(packedTime_=([256, -1281, 77, 0], "i2"), packedTimeError_=([128, 128, 0, 0], "u1"))
    np.testing.assert_allclose(events.column("time"), [0.064, 0.2 - 0.2048, np.nan, np.nan], atol=1e-6)
    np.testing.assert_allclose(events.column("time_error"), [0.032, 0.032, np.nan, np.nan], rtol=1e-6)


def test_an_early_2015_event():
    links = list(b"".join(struct.pack(">HHHI", 11, 2, 999, key) for key in (0, 1, 3, NO_VERTEX)))
    old = {"pvRefKey_": None, "pvRef_.product_": (links, "u1"), "packedPuppiweight_": ([63, -63, 0, -1], "i1")}
    events, _ = packed(18, packedCovarianceDzDz_=(half([4, 0, 1, 0]), "u2"), **old)
    np.testing.assert_array_equal(events.column("dz"), packed()[0].column("dz"))
    np.testing.assert_allclose(events.stored_weight, [1, 0, 0.5677, 0.4301], atol=1e-4)
    np.testing.assert_allclose(events.column("dz_error"), [0.02, np.nan, 0.01, np.nan])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 38}, "pat::PackedCandidate has class version 38"),
        ({"version": 14}, "class version 14, and only 18 to 37"),
        ({"id_version": 13}, "edm::EventID has class version 13"),
        ({"pvRefKey_": ([0, 1, 2, 4], "u4")}, "vertices that it lacks"),
        ({"pvRefKey_": None}, "lack the member pvRefKey_"),
    ],
)
def test_what_cannot_be_decoded_is_refused(changes, message):
    with pytest.raises(pileup.PileupError, match=message):
        packed(**changes)


@pytest.mark.parametrize(
    ("product", "message"),
    [("recoPFCandidates_particleFlow__RECO.", "CMS's AOD"), ("patJets_slimmedJets__PAT.", "lacks packedPFCandidates")],
)
def test_other_cmssw_files_are_named(tmp_path, product, message):
    with uproot.recreate(tmp_path / "a.root") as file:
        add_tree(file, "Events", {"EventAuxiliary": np.ones(2), product: np.ones(2)})
    with pytest.raises(pileup.PileupError, match=message):
        pileup.inspect(tmp_path / "a.root")
