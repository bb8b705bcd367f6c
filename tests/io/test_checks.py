"""Faults that only the physics shows are found anywhere in a file, and sound samples pass."""

from dataclasses import replace

import awkward as ak
import numpy as np
import pytest
import uproot
from ntuples import pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.events import Events, Truth, Vertex
from pileup.io import files, jobs
from pileup.io.inputs import open_events
from pileup.io.layout import built_in

GOOD, MORE, BUSY = toy_events(60, 20), toy_events(15, 20, seed=1), toy_events(15, 60)
OC = MORE.vertex == Vertex.OC
STRAY = np.isin(np.arange(len(OC)), np.flatnonzero(OC)[::400])
FLAGGED = MORE.truth.is_lc | MORE.neutral
FAULTS = {
    "MeV": replace(MORE, pt=MORE.pt * 1000),
    "already removed": MORE.select(~OC | STRAY),
    "already multiplied": replace(MORE, pt=np.where(OC & ~STRAY, 0, MORE.pt)),
    "swapped": replace(MORE, vertex=np.where(MORE.neutral, MORE.vertex, OC), truth=Truth(OC, OC)),
    "jet constituents": BUSY.select((BUSY.vertex != Vertex.OC) | (np.sin(BUSY.phi) > 0.8)),
    "impossible": replace(MORE, truth=Truth(FLAGGED, FLAGGED)),
}


def as_input(form, events, folder):
    if form == "converted":
        return pileup.convert(events, folder / "a.h5")
    return pf_branches(events) if form == "arrays" else write_tree(folder / "a.root", pf_branches(events))


@pytest.mark.parametrize("form", ["tree", "arrays", "converted"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_after_good_events_is_found(tmp_path, monkeypatch, form, fault):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 12_000)
    source = as_input(form, Events.concatenate([GOOD, FAULTS[fault]]), tmp_path)
    assert len(pileup.read(source, entries=":60")) == 60
    for entries in None, "60:", "-1:":
        with pytest.raises(pileup.PileupError, match=fault):
            pileup.read(source, entries=entries)


def test_a_shard_that_starts_mid_file_is_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 12_000)
    monkeypatch.setattr(jobs, "SHARD_PARTICLES", len(GOOD.pt))
    path = as_input("tree", Events.concatenate([GOOD, FAULTS["MeV"]]), tmp_path)
    with pytest.raises(pileup.PileupError, match="entries 60:75.*MeV"):
        pileup.apply("chs", path, tmp_path / "shards")


def test_one_odd_event_stops_nothing_even_if_it_is_read_alone(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 12_000)
    odd = toy_events(1, 100)
    odd = replace(odd, truth=Truth(*[odd.truth.is_lc | odd.neutral] * 2))
    assert pileup.read(pf_branches(odd)).truth is None
    busy = toy_events(20, 100, seed=2)
    assert pileup.read(pf_branches(Events.concatenate([busy, odd])), entries="20:").truth is not None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("traps/atlas-card_all-tracks", "never marked(.|\n)*EFlowMerger/eflow.*\nfor ATLAS_PileUp"),
        ("traps/weighted_npv", "already multiplied"),
        ("cms/pfnano_jets_only", "jet constituents only"),
    ],
)
def test_stray_tracks_hide_nothing(shared, name, message):
    with pytest.raises(pileup.PileupError, match=message):
        pileup.apply("chs", shared / f"data/{name}.root")


def test_unmarked_tracks_show_without_the_vertices_too(shared):
    with uproot.open({shared / "data/traps/atlas-card_all-tracks.root": "Delphes"}) as tree:
        arrays = tree.arrays(filter_name=r"/ParticleFlowCandidate\.(PT|Eta|Phi|Charge|IsRecoPU)$/")
    with pytest.raises(pileup.PileupError, match="never marked"):
        pileup.read(arrays)


@pytest.mark.parametrize("name", ["samples/gg_PU10", "samples/zmm_PU50", "public/pfnano", "cms/flat_2015_data"])
def test_a_map_with_the_classes_swapped_is_refused(shared, name):
    layout = built_in("paper" if "samples" in name else "pfnano").model_dump()
    branch, codes = (
        ("PF.IsRecoPU", {0: "OC", 1: "LC"}) if "samples" in name else ("PFCands_puppiWeight", {0: "LC", 1: "OC"})
    )
    layout["particles"][0] |= {"vertex": {"branch": branch, "codes": codes}, "cms_vertex": None}
    with pytest.raises(pileup.PileupError, match="swapped"):
        pileup.read(shared / f"data/{name}.root", layout=layout, truth=False)


@pytest.mark.parametrize("collisions", [0, 1, 2, 5])
def test_little_pileup_passes_whole_skimmed_and_event_by_event(collisions):
    events = pileup.read(pileup.demo_file("gg_PU10"))
    events = events.select(events.truth.is_lc | (np.random.default_rng(0).random(len(events.pt)) < collisions / 10))
    vertices = {"Vertex_size": np.full(len(events), collisions + 1)}
    for part in events, events.select(events.pt > 2), events.select(abs(events.eta) < 1.4):
        assert pileup.read(pf_branches(part)).truth and pileup.read(pf_branches(part) | vertices).truth
    assert all(pileup.read(pf_branches(event)).truth for event in events[:20])


def test_the_vertices_vouch_for_a_neutral_rich_detector_without_pileup():
    events = toy_events(30, 0)
    events = events.select(events.neutral | (events.charge > 0) & (events.phi > -2))
    assert len(pileup.read(pf_branches(events) | {"Vertex_size": np.ones(30, int)})) == 30


def test_real_events_pass(shared):
    paths = [*(shared / "data/cms").glob("flat_*"), *(shared / "data/samples").glob("*PU50.root")]
    assert len(paths) > 3 and all(len(pileup.read(path)) for path in paths)


@pytest.mark.parametrize("collection", ["JetPFCands", "FatJetPFCands"])
def test_jet_tables_are_called_jet_constituents(collection):
    with pytest.raises(pileup.PileupError, match="PFCands_. holds jet constituents"):
        pileup.read({f"{collection}_pt": ak.Array([[1.0]]), "Jet_pt": ak.Array([[1.0]])})


def test_a_filtered_generator_record_is_no_reference(shared):
    path = shared / "data/traps/phase2-card_filtered-particles.root"
    assert pileup.read(path).generated is None
    assert "filtered" in str(pileup.inspect(path))


def test_valid_flags_give_the_truth_where_the_links_fail(tmp_path):
    branches = {name.replace("PF", "ParticleFlowCandidate"): values for name, values in pf_branches(MORE).items()}
    ones = ak.Array([[1]] * len(MORE))
    branches["ParticleFlowCandidate_Particle"] = 7 + 0 * branches["ParticleFlowCandidate_Charge"]
    branches |= {f"Particle_{leaf}": ones for leaf in ("fUniqueID", "E", "PID", "Status", "PT", "Eta", "Phi")}
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Delphes", branches | {"Particle_IsPU": 0 * ones})
    source = open_events(tmp_path / "a.root", truth=True, generated=True)
    np.testing.assert_array_equal(source.read().truth.is_lc, MORE.truth.is_lc)
    assert source.read().generated is None and "links do not lead" in source.files[0].doubt_about_truth()
