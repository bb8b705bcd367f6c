import h5py
import numpy as np
import pytest
from ntuples import pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.events import Vertex
from pileup.io import files
from pileup.io.inputs import open_events

EVENTS = toy_events(12)


def refused(path, message):
    out = path.parent / "out" / "weights.root"
    with pytest.raises(pileup.PileupError, match=message) as caught:
        pileup.apply("chs", path, out)
    assert str(caught.value).count(str(path)) == 1
    assert not list(out.parent.glob("*"))


def spoiled(column, value):
    return np.r_[column[:-1], value]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"pt,eta,phi\n", "not a ROOT file"),
        (lambda data: data[:50], "truncated"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: data[:-10], "truncated"),
        (lambda data: data.replace(b"ZL\x08", b"ZL\x08" + bytes(20)), "damaged"),
    ],
)
def test_damaged_files(tmp_path, damage, message):
    path = write_tree(tmp_path / "a.root", pf_branches(EVENTS))
    path.write_bytes(damage(path.read_bytes()))
    refused(path, message)


def test_missing_files(tmp_path):
    refused(tmp_path / "a.root", "no such file")
    refused(tmp_path / "*.root", "no ROOT, Parquet or HDF5 file matches")


@pytest.mark.parametrize(
    ("branches", "message"),
    [
        ({"x": np.arange(3)}, "no particle-flow branch.*--layout"),
        (pf_branches(EVENTS[:0]), "no events"),
        (pf_branches(EVENTS, Phi=None), "PF.Phi is missing"),
        (pf_branches(EVENTS, PT=spoiled(EVENTS.pt, -999)), "negative"),
        (pf_branches(EVENTS, Phi=np.degrees(EVENTS.phi)), "radians"),
        (pf_branches(EVENTS) | {"PF_Eta": pf_branches(EVENTS[::-1])["PF_Eta"]}, "unequal length"),
        (pf_branches(EVENTS.select(EVENTS.vertex != Vertex.OC)), "already removed"),
        (pf_branches(toy_events(4, 60).select(np.sin(2 * toy_events(4, 60).phi) > 0.8)), "jet constituents only"),
    ],
)
def test_bad_content(tmp_path, monkeypatch, branches, message):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 2000)  # the last entry is then reached after writing has begun
    refused(write_tree(tmp_path / "a.root", branches), message)


def test_events_without_pileup_are_not_mistaken_for_subtracted_ones():
    assert len(pileup.read(pf_branches(toy_events(200, pileup=0)))) == 200


def test_an_event_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_PARTICLES", int(EVENTS.counts.max()) - 1)
    refused(write_tree(tmp_path / "a.root", pf_branches(EVENTS)), f"entry {EVENTS.counts.argmax()} .* past the limit")


def test_impossible_flags_are_no_truth():
    source = open_events(pf_branches(EVENTS, IsPU=EVENTS.vertex == Vertex.OC), truth=True)
    assert "impossible" in source.why_no_truth and source.read().truth is None


def test_foreign_newer_and_truncated_hdf5(tmp_path):
    path = pileup.convert(EVENTS, tmp_path / "a.h5")
    whole = path.read_bytes()
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = 3
    refused(path, "version 3 is newer")
    path.write_bytes(whole[:-1000])
    refused(path, "truncated")
    h5py.File(path, "w").close()
    refused(path, "no finished output")
