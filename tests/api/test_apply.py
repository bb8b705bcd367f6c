import shutil
import subprocess

import awkward as ak
import numpy as np
import pytest
import uproot
from ntuples import pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.events import Vertex, Weights
from pileup.io import files
from pileup.weighter import Function

EVENTS = toy_events(12).select(toy_events(12).event_index != 4)
NUMBERS = {"run": np.full(12, 7, np.uint32), "event": np.arange(12, dtype=np.uint64) + 2**63}


def echo(events):
    return Weights(events.eta, events.pt)


@pytest.fixture
def toy(tmp_path):
    return write_tree(tmp_path / "toy.root", pf_branches(EVENTS) | NUMBERS)


def test_the_tree_follows_the_input_particle_by_particle(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 700)
    with uproot.open({pileup.apply(echo, toy, tmp_path / "w.root"): "Pileup"}) as tree:
        assert tree.classname == "TTree"
        written = tree.arrays()
    for found in (written, pileup.apply(echo, toy), pileup.apply(echo, pileup.convert(toy, tmp_path / "a.h5"))):
        assert found.score.tolist() == pf_branches(EVENTS)["PF_Eta"].tolist()
        assert found.weight.tolist() == pf_branches(EVENTS)["PF_PT"].tolist()
        assert (found.run.tolist(), found.event.tolist()) == (NUMBERS["run"].tolist(), NUMBERS["event"].tolist())


def test_files_with_and_without_event_numbers_mix(toy, tmp_path):
    plain = write_tree(tmp_path / "plain.root", pf_branches(EVENTS))
    with uproot.open({pileup.apply("chs", [toy, plain], tmp_path / "w.root"): "Pileup"}) as tree:
        assert tree.num_entries == 24 and "run" not in tree


def test_only_the_truth_weighter_sees_truth(toy):
    np.testing.assert_array_equal(ak.flatten(pileup.apply("truth", toy).weight), EVENTS.truth.share)
    seen = []
    pileup.apply(lambda events: seen.append(events.truth) or echo(events), toy)
    assert seen == [None]
    with pytest.raises(pileup.PileupError, match="needs truth.*IsPU"):
        pileup.apply("truth", pf_branches(EVENTS, IsPU=None))


def test_cautions_are_asked_once_a_file_and_told_once(toy, monkeypatch, caplog):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 700)
    asked = []
    weighter = Function(echo)
    weighter.cautions = lambda events: asked.append(events) or ["Unfamiliar."]
    pileup.apply(weighter, [toy, toy])
    assert len(asked) == 2 and caplog.messages == ["Unfamiliar."]


def test_a_loop_over_chunks_is_cautioned_once(caplog):
    weighter = Function(echo)
    weighter.cautions = lambda events: [f"The level is {events.pt.mean():.3f}.", "The tracks are odd."]
    for start in range(3):
        pileup.apply(weighter, pf_branches(EVENTS[start : start + 4]))
    assert [message[:12] for message in caplog.messages] == ["The level is", "The tracks a"]


@pytest.mark.parametrize("model", ["default", "chs", "puppi", "softkiller", "truth"])
def test_an_empty_chunk_gives_an_empty_result_of_the_usual_type(model, tmp_path):
    chunk = ak.zip(pf_branches(EVENTS) | NUMBERS, depth_limit=1)
    for whole, empty in (chunk, chunk[chunk.run == 0]), (EVENTS, EVENTS[:0]):
        found = pileup.apply(model, empty, jets=True)
        assert len(found) == 0 and found.type.content == pileup.apply(model, whole, jets=True).type.content
    with uproot.open({pileup.apply(model, EVENTS[:0], tmp_path / "w.root"): "Pileup"}) as tree:
        assert tree["weight"].array().tolist() == []


@pytest.mark.parametrize("out", [None, "w.root", "shards"])
def test_unusable_particles_weigh_nothing_and_are_counted_once(out, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 1500)
    pt = EVENTS.pt.copy()
    pt[[3, -3]] = np.nan, np.inf
    path = write_tree(tmp_path / "bad.root", pf_branches(EVENTS, PT=pt))
    found = pileup.apply(lambda events: Weights(*np.ones((2, len(events.pt)))), [path] * 2, out and tmp_path / out)
    assert len(caplog.messages) == 1 and caplog.messages[0].endswith("weight 0: 4.")
    if out is None:
        np.testing.assert_array_equal(ak.flatten(found.weight), np.tile(np.isfinite(pt), 2))


@pytest.mark.parametrize("out", ["w.root", "shards"])
def test_event_numbers_of_mixed_types_keep_their_values(out, tmp_path):
    numbers = np.int8([7]), np.int64([2**53 + 1]), np.uint64([2**64 - 1]), np.float64([1e19])
    paths = [write_tree(tmp_path / f"{n}.root", pf_branches(EVENTS[:1]) | {"event": x}) for n, x in enumerate(numbers)]
    written = pileup.apply("chs", paths, tmp_path / out)
    found = uproot.concatenate(dict.fromkeys(sorted(written.glob("*")) or [written], "Pileup"))
    assert found.event.tolist() == [7, 2**53 + 1, 2**64 - 1, 10**19]


@pytest.mark.parametrize("run", [2**32, 0.5])
def test_run_numbers_are_never_clipped(run):
    with pytest.raises(pileup.PileupError, match="run numbers do not fit"):
        pileup.apply("chs", pf_branches(EVENTS[:1]) | {"run": np.array([run])})


def test_weights_that_are_not_finite_are_never_written(toy, tmp_path):
    with pytest.raises(pileup.PileupError, match="toy.root.*finite"):
        pileup.apply(lambda events: Weights(events.pt, events.pt * np.nan), toy, tmp_path / "w.root")
    assert list(tmp_path.iterdir()) == [toy]


@pytest.mark.skipif(not shutil.which("root"), reason="ROOT is not on PATH")
def test_root_accepts_the_tree_as_a_friend(toy, tmp_path):
    pileup.apply("chs", toy, tmp_path / "w.root")
    script = (
        'TChain t("Delphes"); t.Add("toy.root"); t.AddFriend("Pileup", "w.root");'
        'printf("kept %lld\\n", t.Draw("PF_PT", "Pileup.weight > 0.5 && PF_PT > 1", "goff"));'
    )
    shown = subprocess.run(["root", "-l", "-b", "-q", "-e", script], cwd=tmp_path, capture_output=True, text=True)
    assert f"kept {np.count_nonzero((EVENTS.vertex != Vertex.OC) & (EVENTS.pt > 1))}\n" in shown.stdout, shown.stderr


def test_a_weighter_gets_chunks_of_the_size_that_it_asks_for(monkeypatch):
    class Greedy(pileup.Weighter):
        chunk_particles = 100_000

        def __call__(self, events):
            sizes.append(len(events.pt))
            return pileup.Weights(*[np.ones_like(events.pt)] * 2)

    sizes = []
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 700)
    pileup.apply(Greedy(), pileup.demo_file("gg_PU140"))
    assert len(sizes) == 3 and 90_000 < max(sizes) <= 100_000
