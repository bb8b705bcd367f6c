import pickle
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import awkward as ak
import numpy as np
import pytest
import uproot
from ntuples import add_tree, assert_same_particles, pf_branches, pf_columns, write_tree
from toys import toy_events

import pileup
from pileup.events import Events, Vertex
from pileup.io import files, trees
from pileup.io.inputs import open_events

EVENTS = toy_events(12)


@pytest.fixture
def toy(tmp_path):
    return write_tree(tmp_path / "toy.root", pf_branches(EVENTS), basket=5)


@pytest.mark.parametrize("compression", [None, uproot.ZLIB(1), uproot.LZMA(1), uproot.LZ4(1), uproot.ZSTD(1)])
def test_any_compression_reads_back(tmp_path, compression):
    path = write_tree(tmp_path / "a.root", pf_branches(EVENTS), compression=compression)
    assert_same_particles(pileup.read(path), EVENTS)


@pytest.mark.parametrize("nested", [False, True])
def test_rntuples_and_arrays_read_like_trees(tmp_path, nested):
    records = {"PF": ak.unflatten(ak.zip(pf_columns(EVENTS)), EVENTS.counts)}
    array = ak.Array(records if nested else pf_branches(EVENTS))
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Delphes", array[:7]).extend(array[7:])
    for source in (tmp_path / "a.root", array):
        assert_same_particles(pileup.read(source), EVENTS)
        assert_same_particles(pileup.read(source, entries="5:9"), EVENTS[5:9])


def test_ordinary_oddities_change_nothing(tmp_path):
    code = pf_columns(EVENTS)["PdgID"]
    odd = {
        "PT": EVENTS.pt.astype(np.float64),
        "Phi": EVENTS.phi.astype(np.float64) % (2 * np.pi),
        "Charge": EVENTS.charge,
        "IsRecoPU": EVENTS.vertex == Vertex.OC,
        "IsPU": (~EVENTS.truth.is_lc).astype(np.uint8),
        "PdgID": None,
        "PID": np.select([code == 211, code == 0], [-2212, 130], code).astype(np.int16),
    }
    assert_same_particles(pileup.read(write_tree(tmp_path / "a.root", pf_branches(EVENTS, **odd))), EVENTS)


def test_particles_along_the_beam_stay_in_place_without_momentum():
    eta = EVENTS.eta.copy()
    eta[[3, 4]] = 999.9, -999.9
    found = pileup.read(pf_branches(EVENTS, Eta=eta))
    assert (found.eta[3:5].tolist(), found.pt[3:5].tolist()) == ([10, -10], [0, 0])
    np.testing.assert_array_equal(found.pt[5:], EVENTS.pt[5:])


@pytest.mark.parametrize("kept", ["some events", "no LC track", "nothing"])
def test_sparse_events_are_read(tmp_path, kept):
    masks = {"some events": EVENTS.event_index % 3 == 1, "no LC track": EVENTS.vertex != Vertex.LC}
    events = EVENTS.select(masks.get(kept, EVENTS.pt < 0))
    assert_same_particles(pileup.read(write_tree(tmp_path / "a.root", pf_branches(events))), events)


def test_the_vertex_label_ignores_truth():
    found = pileup.read(pf_branches(EVENTS, IsPU=EVENTS.truth.is_lc), truth=False)
    np.testing.assert_array_equal(found.vertex, EVENTS.vertex)


def test_without_truth_no_truth_branch_is_touched(toy, monkeypatch):
    touched, read = set(), trees.Tree.read
    monkeypatch.setattr(trees.Tree, "read", lambda tree, name, *span: touched.add(name) or read(tree, name, *span))
    assert open_events(toy).read().truth is None
    assert "PF_PT" in touched and "PF_IsPU" not in touched


def test_truth_can_be_withdrawn_from_and_restored_to_a_source(toy):
    labelled = open_events(toy, truth=True, entries="2:10")
    labelled.read()
    blind = open_events(labelled, entries="1:3")
    assert blind.read().truth is None and open_events(EVENTS).read().truth is None
    assert_same_particles(open_events(blind, truth=True).read(), EVENTS[3:5])


def test_one_file_without_truth_is_named(toy, tmp_path):
    data = write_tree(tmp_path / "data.root", pf_branches(EVENTS, IsPU=None))
    source = open_events([toy, data], truth=True)
    assert source.read(0, 2).truth is None
    with pytest.raises(pileup.PileupError, match=r"Training needs truth.*data\.root.*PF\.IsPU"):
        source.require_truth("Training")


def test_chunks_are_bounded_and_any_range_matches_the_whole(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 800)
    empty = write_tree(tmp_path / "empty.root", pf_branches(EVENTS[:0]))
    source = pickle.loads(pickle.dumps(open_events([toy, empty, toy], truth=True, entries="1:-1")))
    whole = Events.concatenate([EVENTS, EVENTS])[1:-1]
    chunks = list(source.chunks())
    assert max(len(chunk.pt) for chunk in chunks) <= 800
    assert_same_particles(Events.concatenate(chunks), whole)
    for start, stop in np.sort(np.random.default_rng(0).integers(0, 23, (30, 2))):
        assert_same_particles(source.read(start, stop), whole[start:stop])


def test_globs_sort_by_name_and_record_origins(tmp_path):
    for number in (10, 2):
        write_tree(tmp_path / f"part{number}.root", pf_branches(EVENTS[number : number + 2]))
    found = pileup.read(f"{tmp_path}/part*.root")
    assert_same_particles(found, EVENTS[[10, 11, 2, 3]])
    assert found.info["entry"].tolist() == [0, 1, 0, 1]
    assert found.info["file"][2].endswith("part2.root")


def test_awkward_file_names_are_taken_literally(tmp_path):
    path = write_tree(tmp_path / "plain.root", pf_branches(EVENTS)).rename(tmp_path / "run [1] 12:30 é.root")
    assert len(pileup.read(path)) == len(EVENTS)


def test_trees_and_cycles(tmp_path):
    path = tmp_path / "a.root"
    with uproot.recreate(path) as file:
        add_tree(file, "Runs", {"run": np.arange(3)})
        add_tree(file, "Delphes", pf_branches(EVENTS[:3]))
        add_tree(file, "Delphes", pf_branches(EVENTS[:5]))
    assert [len(pileup.read(name)) for name in (path, f"{path}:Delphes;1")] == [5, 3]
    with uproot.update(path) as file:
        add_tree(file, "folder/other", pf_branches(EVENTS[:7]))
    assert len(pileup.read(f"{path}:folder/other")) == 7
    with pytest.raises(pileup.PileupError, match="several trees.*Delphes, folder/other"):
        pileup.read(path)
    with pytest.raises(pileup.PileupError, match="no tree called Events"):
        pileup.read(f"{path}:Events")


class Ranges(SimpleHTTPRequestHandler):
    def do_GET(self):
        with open(self.translate_path(self.path), "rb") as file:  # noqa: PTH123
            first, last = map(int, self.headers.get("Range", "=0-999999999").split("=")[1].split("-"))
            body = file.read()[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_urls(toy):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Ranges, directory=toy.parent)) as server:
        Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        try:
            for url in (f"http://127.0.0.1:{server.server_port}/toy.root:Delphes", toy.as_uri()):
                assert_same_particles(pileup.read(url), EVENTS)
        finally:
            server.shutdown()


@pytest.mark.parametrize("entries", ["5", "a:b", "1:2:3", "7:3", "12:"])
def test_bad_ranges_are_refused(entries):
    with pytest.raises(pileup.PileupError, match="--entries"):
        pileup.read(EVENTS, entries=entries)


def test_a_skim_that_wrote_no_branches_is_passed_over(toy, tmp_path):
    empty = write_tree(tmp_path / "empty.root", {"run": np.zeros(0, int)})
    assert_same_particles(pileup.read([empty, toy, empty]), EVENTS)
    assert pileup.inspect([empty, toy]).truth == "from PF_IsPU"
    assert len(pileup.read(pileup.convert([empty, toy], tmp_path / "shards"))) == len(EVENTS)
    with pytest.raises(pileup.PileupError, match="no events"):
        pileup.read(empty)


def test_no_events_in_memory_give_no_events():
    for nothing in ak.Array(pf_branches(EVENTS))[:0], dict.fromkeys(pf_branches(EVENTS), []), EVENTS[:0]:
        assert_same_particles(pileup.read(nothing), EVENTS[:0])


def test_selected_events_and_particles_are_read():
    array = ak.Array({"PF": ak.unflatten(ak.zip(pf_columns(EVENTS)), EVENTS.counts)})
    assert_same_particles(pileup.read(array[[7, 2]]), EVENTS[[7, 2]])
    assert_same_particles(pileup.read(ak.Array({"PF": array.PF[array.PF.PT > 1]})), EVENTS.select(EVENTS.pt > 1))


def test_arrays_from_numpy_and_events_that_are_none(toy):
    with uproot.open({toy: "Delphes"}) as tree:
        assert_same_particles(pileup.read(tree.arrays(library="np")), EVENTS)
    kept = np.arange(len(EVENTS)) % 3 > 0
    found = pileup.read(ak.mask(ak.Array(pf_branches(EVENTS) | {"event": np.arange(12)}), kept))
    assert_same_particles(found, EVENTS.select(kept[EVENTS.event_index]))
    assert found.info["event"].tolist() == (np.arange(12) * kept).tolist()
    with pytest.raises(pileup.PileupError, match="different numbers of events"):
        pileup.read(pf_branches(EVENTS) | {"event": np.arange(3)})
