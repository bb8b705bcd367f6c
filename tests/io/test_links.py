import struct

import awkward as ak
import numpy as np
import pytest
import uproot
from ntuples import linked_share

from pileup.io.formats.delphes import _decode_reference_arrays, derive_shares
from pileup.io.formats.root import RNTuple, TTree

EFLOW = ["EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron"]


def stock(shared, name):
    return uproot.open(shared / "data" / "stock" / f"{name}.root")["Delphes"]


def flat(tree, name):
    return ak.to_numpy(ak.flatten(tree[name].array()))


def test_tracks_are_labelled_exactly(shared):
    tree = stock(shared, "delphes-3.5.1_gg_PU50")
    np.testing.assert_array_equal(linked_share(TTree(tree), "EFlowTrack", 0, 10), 1 - flat(tree, "EFlowTrack.IsPU"))


@pytest.mark.parametrize("collection", ["ParticleFlowCandidate", *EFLOW])
def test_entry_ranges_add_up_to_the_whole(shared, collection):
    tree = stock(shared, "delphes-3.5.1_gg_PU50")
    pieces = [linked_share(TTree(tree), collection, start, stop) for start, stop in [(0, 3), (3, 3), (3, 10)]]
    np.testing.assert_array_equal(np.concatenate(pieces), linked_share(TTree(tree), collection, 0, 10))


def test_old_delphes_with_two_branches_named_particle_and_no_pileup(shared):
    tree = uproot.open(shared / "data" / "public" / "uproot-issue513.root")["Delphes"]
    assert all(linked_share(TTree(tree), collection, 0, 10).min() == 1 for collection in EFLOW)


def test_the_papers_layout_has_no_links(shared):
    derive_shares(tree := TTree(uproot.open(shared / "data" / "samples" / "gg_PU10.root")["Delphes"]))
    assert not tree.find("PF.LinkedShare")


def test_shares_worked_by_hand(tmp_path):
    # Event 0 stores its pileup (id 3). In event 1 only id 2 exists, so the links to 1 and 3 dangle.
    branches = {
        "Particle.fUniqueID": [[1, 2, 3], [2]],
        "Particle.IsPU": [[0, 0, 1], [0]],
        "Particle.E": [[6.0, 10.0, 2.0], [3.0]],
        "Particle.PID": [[22, 310, 22], [2112]],
        "Tower.ET": [[5.0, 5.0, 5.0, 5.0], [5.0, 8.0, 2.0, 5.0]],
        "Tower.Eta": [[0.0] * 4] * 2,
        "Tower.Eem": [[5.0] * 4, [0.0] * 4],
        "Tower.Ehad": [[0.0] * 4, [5.0, 8.0, 2.0, 5.0]],
        "Tower.Etrk": [[0.0] * 4, [0.0, 4.0, 0.0, 0.0]],
        "Tower.Particles": [[[1], [3], [1, 3], [2, 3]], [[1], [2, 3], [2, 99], []]],
    }
    with uproot.recreate(tmp_path / "towers.root") as file:
        file.mkrntuple("Delphes", {name.replace(".", "_"): ak.Array(values) for name, values in branches.items()})
    stored = uproot.open(tmp_path / "towers.root")["Delphes"]
    shares = linked_share(RNTuple(stored), "Tower", 0, 2)
    np.testing.assert_allclose(shares, [1, 0, 6 / 8, 3 / 5, 0, 3 / 12, 1, 0], rtol=1e-6)


def serialised(links, name=b"", referenced=False):
    header = struct.pack(">HHII", 1, 1, 0, 0x10 * referenced) + b"\0\0" * referenced + bytes([len(name)]) + name
    body = header + struct.pack(f">iiH{len(links)}I", len(links), 0, 0, *links)
    return struct.pack(">I", 0x40000000 | len(body)) + body


def test_reference_arrays_are_decoded_up_to_the_first_damaged_one():
    raw = serialised([7, 0x01ABCDEF]) + serialised([]) + serialised([300], b"named", referenced=True)
    offsets, links = _decode_reference_arrays(np.frombuffer(raw + serialised([1, 2, 3])[:-1], np.uint8).copy())
    assert offsets.tolist() == [0, 2, 2, 3]
    assert links.tolist() == [7, 0xABCDEF, 300]
