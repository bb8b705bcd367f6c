import struct

import awkward as ak
import numpy as np
import pytest
import uproot

from pileup.events import offsets_from
from pileup.io.links import GeneratorRecord, _decode_reference_arrays, has_links, linked_truth

EFLOW = ["EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron"]


def stock(shared, name):
    return uproot.open(shared / "data" / "stock" / f"{name}.root")["Delphes"]


def flat(tree, name, start=0, stop=None):
    return ak.to_numpy(ak.flatten(tree[name].array(entry_start=start, entry_stop=stop)))


def label(tree, collection, start, stop, record=None):
    """Truth, and the mask of central neutrals."""
    towers = f"{collection}.ET" in tree
    pt = tree[f"{collection}.{'ET' if towers else 'PT'}"].array(entry_start=start, entry_stop=stop)
    offsets, pt = offsets_from(ak.to_numpy(ak.num(pt))), ak.to_numpy(ak.flatten(pt))
    eta = flat(tree, f"{collection}.Eta", start, stop)
    neutral = np.ones(len(pt), bool) if towers else flat(tree, f"{collection}.Charge", start, stop) == 0
    truth = linked_truth(tree, collection, pt, eta, neutral, offsets, start, stop, record)
    return truth, neutral & (abs(eta) < 2.5) & (pt > 0.5)


@pytest.mark.parametrize("collections", [["ParticleFlowCandidate"], EFLOW])
def test_links_of_the_faulty_release_give_the_flags_of_the_fixed_one(shared, collections):
    faulty, fixed = stock(shared, "delphes-3.5.1_gg_PU50"), stock(shared, "delphes-fixed_gg_PU50")
    record = GeneratorRecord.read(faulty, 0, 10)
    labels = [label(faulty, collection, 0, 10, record) for collection in collections]
    scored = np.concatenate([mask for _, mask in labels])
    ours = np.concatenate([truth.is_lc for truth, _ in labels])[scored]
    right = np.concatenate([flat(fixed, f"{collection}.IsPU") == 0 for collection in collections])[scored]
    assert len(ours) == 2448
    assert (ours == right).mean() >= 0.995
    assert ours[right].mean() >= 0.95


def test_tracks_are_labelled_exactly(shared):
    tree = stock(shared, "delphes-3.5.1_gg_PU50")
    np.testing.assert_array_equal(label(tree, "EFlowTrack", 0, 10)[0].share, 1 - flat(tree, "EFlowTrack.IsPU"))


@pytest.mark.parametrize("collection", ["ParticleFlowCandidate", *EFLOW])
def test_entry_ranges_add_up_to_the_whole(shared, collection):
    tree = stock(shared, "delphes-3.5.1_gg_PU50")
    pieces = [label(tree, collection, start, stop)[0].share for start, stop in [(0, 3), (3, 3), (3, 10)]]
    np.testing.assert_array_equal(np.concatenate(pieces), label(tree, collection, 0, 10)[0].share)


def test_old_delphes_with_two_branches_named_particle_and_no_pileup(shared):
    tree = uproot.open(shared / "data" / "public" / "uproot-issue513.root")["Delphes"]
    assert all(has_links(tree, collection) and label(tree, collection, 0, 10)[0].is_lc.all() for collection in EFLOW)


def test_the_papers_layout_has_no_links(shared):
    assert not has_links(uproot.open(shared / "data" / "samples" / "gg_PU10.root")["Delphes"], "PF")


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
    truth, _ = label({name: stored[name.replace(".", "_")] for name in branches}, "Tower", 0, 2)
    np.testing.assert_allclose(truth.share, [1, 0, 6 / 8, 3 / 5, 0, 3 / 12, 1, 0], rtol=1e-6)
    assert truth.is_lc.tolist() == [True, False, True, True, False, False, True, False]


def serialised(links, name=b"", referenced=False):
    header = struct.pack(">HHII", 1, 1, 0, 0x10 * referenced) + b"\0\0" * referenced + bytes([len(name)]) + name
    body = header + struct.pack(f">iiH{len(links)}I", len(links), 0, 0, *links)
    return struct.pack(">I", 0x40000000 | len(body)) + body


def test_reference_arrays_are_decoded_up_to_the_first_damaged_one():
    raw = serialised([7, 0x01ABCDEF]) + serialised([]) + serialised([300], b"named", referenced=True)
    offsets, links = _decode_reference_arrays(np.frombuffer(raw + serialised([1, 2, 3])[:-1], np.uint8).copy())
    assert offsets.tolist() == [0, 2, 2, 3]
    assert links.tolist() == [7, 0xABCDEF, 300]
