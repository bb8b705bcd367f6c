import pytest

from pileup.io.redaction import portable, public_name, redacted


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("/home/ada/sim.root", "sim.root"),
        ("/home/ada/sim.root:ntuple/Events", "sim.root:ntuple/Events"),
        ("data/shards/", "shards"),
        ("data/part?.root", "part?.root"),
        ("file:///home/ada/b.pool.root.1:Events", "b.pool.root.1:Events"),
        ("https://ada:secret@host/a/sim.h5?authz=zteos64:se/cret.root:x#secret", "sim.h5"),
        ("root://host//store/sim.root:Events?authz=secret", "sim.root:Events"),
        ("https://ada:secret@host", "host"),
    ],
)
def test_a_public_name_is_the_file_and_its_tree(name, public):
    assert public_name(name) == public
    assert redacted(f"{name}: no truth: see '{name}'.").count("secret") == 0


def test_portable_names_lead_to_the_same_files(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")
    assert portable(tmp_path / "data" / "part*.root:a/Events") == "../data/part*.root:a/Events"
    assert portable(tmp_path / "link" / "sim.root") == "sim.root"
    assert portable("~/sim.root") == "~/sim.root"
    assert portable("root://ada:secret@host:1094//a/sim.root:T?authz=secret") == "root://host:1094//a/sim.root:T"


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("/home/ada/my data/sim.root:T: no truth: 1/2 of it.", "sim.root:T: no truth: 1/2 of it."),
        ("../ada/a.root and /home/ada/b.h5 differ (see /home/ada/map.yaml).", "a.root and b.h5 differ (see map.yaml)."),
        ("http://host/a.root?authz=Bearer secret: no truth", "a.root: no truth"),
        ("Track/Track.PT is in GeV/c, so LC / OC in a.root", "Track/Track.PT is in GeV/c, so LC / OC in a.root"),
    ],
)
def test_messages_keep_their_words(text, public):
    assert redacted(text) == public
