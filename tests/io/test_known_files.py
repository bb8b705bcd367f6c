"""Files as Delphes and CMS really write them."""

import awkward as ak
import h5py
import numpy as np
import pytest
import uproot
from ntuples import assert_same_particles

import pileup
from pileup.events import Kind, Vertex
from pileup.io.inputs import open_events

FAULTY, FIXED = "data/stock/delphes-3.5.1_gg_PU50.root", "data/stock/delphes-fixed_gg_PU50.root"


def leaves(path, collection, *names):
    with uproot.open({path: "Delphes"}) as tree:
        return {f"{collection}.{name}": tree[f"{collection}.{name}"].array() for name in names}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stock/job-died", "no tree"),
        ("stock/delphes-3.5.1_default-cms-card", "add Branch EFlowMergerAllTracks/eflow ParticleFlowCandidate"),
        ("public/nano_tt_v15", "jet constituents only"),
        ("public/uproot-issue513", "vertex association EFlowTrack.IsRecoPU is missing"),
    ],
)
def test_unusable_files_are_refused_for_their_reason(shared, name, message):
    with pytest.raises(pileup.PileupError, match=message):
        pileup.read(shared / f"data/{name}.root")


@pytest.mark.parametrize(
    ("layout", "collections"),
    [(None, ["ParticleFlowCandidate"]), ("delphes-eflow", ["EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron"])],
)
def test_links_repair_the_truth_of_the_faulty_release(shared, layout, collections):
    events = pileup.read(shared / FAULTY, layout=layout)
    flags = [leaves(shared / FIXED, collection, "IsPU").popitem()[1] for collection in collections]
    scored = events.central & events.neutral
    expected, found = ak.to_numpy(ak.flatten(ak.concatenate(flags, axis=1)))[scored] == 0, events.truth.is_lc[scored]
    assert (scored.sum(), expected.sum()) == (2448, 352)
    assert (found == expected).mean() >= 0.995 and found[expected].mean() >= 0.95


def test_both_delphes_layouts_hold_the_same_particles(shared):
    one, three = (pileup.read(shared / FIXED, layout=layout) for layout in ("delphes", "delphes-eflow"))
    one, three = (each.regroup(np.lexsort((each.phi, each.event_index)), each.offsets) for each in (one, three))
    assert_same_particles(one, three, truth=False)


def test_without_links_only_possible_flags_are_truth(shared):
    names = "PT", "Eta", "Phi", "Charge", "PID", "IsRecoPU", "IsPU"
    faulty, fixed = (leaves(shared / name, "ParticleFlowCandidate", *names) for name in (FAULTY, FIXED))
    assert "2162 of 2448" in open_events(faulty, truth=True).why_no_truth
    assert open_events(fixed, truth=True).has_truth


def test_links_are_read_only_for_truth(shared, monkeypatch):
    monkeypatch.delattr("pileup.io.formats.delphes._read_links")
    assert len(pileup.read(shared / FAULTY, truth=False)) == 10


def test_pfnano_gives_the_same_graphs_from_tree_and_rntuple(shared, tmp_path):
    paths = [
        pileup.convert(shared / f"data/public/{name}.root", tmp_path / f"{name}.h5")
        for name in ("pfnano", "pfnano_rntuple")
    ]
    with h5py.File(paths[0]) as one, h5py.File(paths[1]) as other:
        for name in (f"{group}/{name}" for group in ("graph", "particles", "generated") for name in one[group]):
            np.testing.assert_array_equal(one[name], other[name])
    events = pileup.read(paths[0])
    assert events.truth is None
    assert np.bincount(events.vertex).tolist() == [4402, 1011, 10144, 2640]
    assert np.count_nonzero(events.kind == Kind.PHOTON) == 2461 + 2259
    assert not events.stored_weight[events.vertex == Vertex.OC].any()


def test_pfnano_made_without_all_particles_is_refused(shared):
    with uproot.open({shared / "data/public/pfnano.root": "Events"}) as tree:
        branches = tree.arrays(filter_name="PFCands_*", how=dict)
        jet_eta, jet_phi = tree["Jet_eta"].array()[:, None], tree["Jet_phi"].array()[:, None]
    turn = (branches["PFCands_phi"] - jet_phi + np.pi) % (2 * np.pi) - np.pi
    in_jet = ak.any((branches["PFCands_eta"] - jet_eta) ** 2 + turn**2 < 0.4**2, axis=2)
    with pytest.raises(pileup.PileupError, match="jet constituents only"):
        pileup.read({name: values[in_jet] for name, values in branches.items()})
