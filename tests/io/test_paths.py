"""Which files a name stands for, and in which order."""

import shutil
import subprocess

import numpy as np
import pytest
from ntuples import assert_same_particles, pf_branches, write_tree
from servers import serving
from toys import toy_events

import pileup

EVENTS = toy_events(12)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def one_event_each(*names):
        for number, name in enumerate(names):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            branches = pf_branches(EVENTS[number : number + 1]) | {"event": np.array([number])}
            write_tree(tmp_path / "new.root", branches).rename(name)

    return one_event_each


IN_ROOT_S_ORDER = "B/p1.root a-b/p1.root a/.p.root a/P3.root a/p1.root a/p10.root a/p2.root a/p_1.root".split()  # noqa: SIM905


def test_globs_and_folders_have_root_s_order(write, tmp_path):
    write(*IN_ROOT_S_ORDER)
    (tmp_path / "a/._p1.root").write_text("what macOS leaves behind")
    assert_same_particles(pileup.read("*/*.root"), EVENTS[:8])
    assert_same_particles(pileup.read("a"), EVENTS[3:8])


@pytest.mark.skipif(not shutil.which("root"), reason="ROOT is not on PATH")
def test_a_chain_and_its_friend_agree_in_root(write):
    write(*IN_ROOT_S_ORDER)
    pileup.apply("chs", "*/*.root", "w.root")
    pileup.apply("chs", "*/*.root", "out/shards")
    script = """TChain t("Delphes"), one("Pileup"), many("Pileup");
        t.Add("*/*.root"); one.Add("w.root"); many.Add("out/shards/*.root");
        t.AddFriend(&one, "one"); t.AddFriend(&many, "many");
        printf("aligned %lld\\n", t.GetEntries("event == one.event && event == many.event"));"""
    shown = subprocess.run(["root", "-l", "-b", "-q", "-e", " ".join(script.split())], capture_output=True, text=True)
    assert "aligned 8\n" in shown.stdout, shown.stdout + shown.stderr


def test_a_folder_yields_every_spelling_of_an_event_file(write, tmp_path):
    write("in/a.root", "in/b.pool.root.1", "in/c.ROOT", "d.root", "e.root")
    pileup.convert("d.root", "in/d.hdf5")
    pileup.convert("e.root", "in/e.H5")
    (tmp_path / "in/a.root.log").write_text("no events")
    (tmp_path / "in/f.root").mkdir()
    assert_same_particles(pileup.read("in"), EVENTS[:5])
    assert_same_particles(pileup.read(["in/b.pool.root.1:Delphes", "in/c.ROOT:Delphes"]), EVENTS[1:3])


@pytest.mark.parametrize("name", ["in", "in/*"])
def test_a_conversion_is_not_read_beside_its_original(name, write):
    write("in/a.root", "in/b.root", "c.root")
    pileup.convert("in/a.root", "in/a.h5")
    pileup.convert("in/*.root", "in/both.h5")
    assert_same_particles(pileup.read(name), EVENTS[:2])
    pileup.convert(["in/a.root", "c.root"], "in/mixed.h5")
    with pytest.raises(pileup.PileupError, match="mixed.h5 holds the events of a.root"):
        pileup.read(name)


@pytest.mark.parametrize("names", [["*.root"], [".", "a*.root"], ["a.root", "soft.root", "hard.root", "[ab].root"]])
def test_a_file_that_is_reached_twice_is_read_once(names, write, tmp_path):
    write("a.root", "b.root")
    (tmp_path / "soft.root").symlink_to("b.root")
    (tmp_path / "hard.root").hardlink_to("a.root")
    assert_same_particles(pileup.read(names), EVENTS[:2])
    assert len(pileup.read(["a.root", "a.root"])) == 2


@pytest.mark.parametrize("name", ["a.root", "a.root:Delphes", "a.h5", "download"])
def test_a_url_may_have_a_query(name, write, tmp_path):
    write("a.root")
    shutil.copy(pileup.convert("a.root", "a.h5"), "download")
    with serving(tmp_path) as url:
        assert_same_particles(pileup.read(url(name)), EVENTS[:1])
