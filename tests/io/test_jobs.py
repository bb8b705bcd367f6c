"""Shards, Dask, and work that is cut short."""

import os
import resource
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
import uproot
from ntuples import assert_same_particles, pf_branches, write_tree
from servers import serving
from toys import toy_events
from typer.testing import CliRunner

import pileup
from pileup.cli import app
from pileup.events import Weights
from pileup.io import jobs

EVENTS = toy_events(18)


@pytest.fixture
def inputs(tmp_path):
    return [write_tree(tmp_path / f"in{n}.root", pf_branches(EVENTS[6 * n : 6 * n + 6])) for n in range(3)]


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster:
        yield cluster.scheduler_address


def written(folder):
    return {(path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_a_rerun_redoes_only_what_changed(inputs, tmp_path):
    out = pileup.convert(inputs[1:], tmp_path / "shards")
    before = written(out)
    assert len(before) == 2 and before < written(pileup.convert(inputs, out))
    before = written(out)
    write_tree(inputs[1], pf_branches(EVENTS[6:8]))
    assert len(written(pileup.convert(inputs, out)) & before) == 2
    assert_same_particles(pileup.read(out), EVENTS[np.r_[:8, 12:18]])


def test_other_settings_replace_shards_only_when_asked(inputs, tmp_path):
    out = pileup.convert(inputs, tmp_path / "shards")
    with pytest.raises(pileup.PileupError, match="other inputs or settings"):
        pileup.convert(inputs, out, k=3)
    summary = pileup.inspect(pileup.convert(inputs, out, k=3, overwrite=True))
    assert (summary.events, summary.graph["k"]) == (18, 3)


def test_a_range_is_cut_across_files_and_shards(inputs, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "SHARD_PARTICLES", 1000)
    out = pileup.convert(inputs, tmp_path / "shards", entries="5:13")
    assert len(written(out)) == 4
    assert_same_particles(pileup.read(out), EVENTS[5:13])


def test_failed_files_are_listed_and_the_rest_is_kept(inputs, tmp_path):
    inputs[0].write_bytes(b"")
    write_tree(inputs[2], pf_branches(EVENTS, PT=EVENTS.pt * np.nan))
    out = tmp_path / "shards"
    with pytest.raises(pileup.PileupError, match=r"(?s)2 failures.*in0.root.*empty.*in2.root.*NaN"):
        pileup.convert(inputs, out)
    with pytest.raises(pileup.PileupError, match="not all of its shards"):
        pileup.read(out)
    before = written(out)
    assert written(pileup.convert(inputs[1], out)) < before
    assert_same_particles(pileup.read(out), EVENTS[6:12])


def test_a_failed_rerun_shows_no_stale_shard_and_loses_none(inputs, tmp_path):
    out = pileup.convert(inputs, tmp_path / "shards")
    before = written(out)
    away = inputs[0].rename(tmp_path / "away")
    write_tree(inputs[1], pf_branches(EVENTS[6:8]))
    with pytest.raises(pileup.PileupError, match="in0.root.*no such file"):
        pileup.convert(inputs, out)
    assert_same_particles(pileup.read(out / "*.h5"), EVENTS[np.r_[6:8, 12:18]])
    away.rename(inputs[0])
    assert len(written(pileup.convert(inputs, out)) & before) == 2 and len(written(out)) == 3
    assert_same_particles(pileup.read(out), EVENTS[np.r_[:8, 12:18]])


def test_shards_follow_a_url_s_content_and_not_its_token(inputs, tmp_path):
    with serving(tmp_path) as url:
        out = pileup.convert(url("in0.root"), tmp_path / "shards")
        before = written(out)
        assert written(pileup.convert(url("in0.root") + "-renewed", out)) == before
        write_tree(inputs[0], pf_branches(EVENTS[:6], Eta=-EVENTS[:6].eta), compression=None)
        pileup.convert(url("in0.root"), out)
        size = inputs[0].stat().st_size
        write_tree(inputs[0], pf_branches(EVENTS[:6]), compression=None)
        assert inputs[0].stat().st_size == size
        assert_same_particles(pileup.read(pileup.convert(url("in0.root"), out)), EVENTS[:6])


@pytest.mark.parametrize("name", ["graphs_r0.4/", "graphs_r0.4", "graphs.v2/", "graphs.h5/"])
def test_a_folder_s_name_may_have_a_dot(name, inputs, tmp_path):
    for command, out in (["convert"], f"{tmp_path}/a/{name}"), (["apply", "chs"], f"{tmp_path}/b/{name}"):
        CliRunner().invoke(app, [*command, *map(str, inputs), "--out", out], catch_exceptions=False)
        assert len(os.listdir(out)) == 3  # noqa: PTH208


@pytest.mark.parametrize(("name", "folder"), [("shards", "shards"), ("joined.root", ".joined.root.shards")])
def test_a_second_run_is_kept_out_of_the_shards(name, folder, inputs, tmp_path, scheduler):
    out = tmp_path / name

    def weighter(events):
        try:
            pileup.apply("chs", inputs[1], tmp_path / folder, overwrite=True)
        except pileup.PileupError as error:
            (tmp_path / "refusal").write_text(str(error))
        return Weights(events.eta, events.pt)

    pileup.apply(weighter, inputs[0], out, scheduler=scheduler)
    assert "Another run is writing" in (tmp_path / "refusal").read_text()
    [result] = out.iterdir() if out.is_dir() else [out]
    with uproot.open({result: "Pileup"}) as tree:
        assert tree["weight"].array().tolist() == pf_branches(EVENTS[:6])["PF_PT"].tolist()
    assert not list(tmp_path.rglob(".*"))


def test_a_killed_run_does_not_keep_its_lock(inputs, tmp_path):
    out = tmp_path / "shards"
    script = "import os, sys, pileup; pileup.apply(lambda _: os.kill(os.getpid(), 9), *sys.argv[1:])"
    assert subprocess.run([sys.executable, "-c", script, inputs[0], out]).returncode == -signal.SIGKILL
    assert (out / ".lock").exists()
    assert len(written(pileup.apply("chs", inputs, out))) == 3


def test_dask_converts_to_the_same_arrays(inputs, tmp_path, scheduler):
    local = pileup.convert(inputs, tmp_path / "local.h5")
    remote = pileup.convert(inputs, tmp_path / "remote.h5", scheduler=scheduler)
    with h5py.File(local) as one, h5py.File(remote) as other:
        for name in ["files", *(f"{group}/{name}" for group in one if group != "files" for name in one[group])]:
            np.testing.assert_array_equal(one[name], other[name])
    assert not list(tmp_path.glob(".*"))


def test_dask_applies_the_same_weights_when_a_worker_is_killed(inputs, tmp_path, scheduler):
    fuse = tmp_path / "fuse"

    def weighter(events):
        if events.info["file"][0].endswith("in1.root") and fuse.exists():
            fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return Weights(events.eta, events.pt)

    local = pileup.apply(weighter, inputs, tmp_path / "local.root")
    fuse.touch()
    remote = pileup.apply(weighter, inputs, tmp_path / "remote.root", scheduler=scheduler)
    assert not fuse.exists()
    with uproot.open({local: "Pileup"}) as one, uproot.open({remote: "Pileup"}) as other:
        assert one.arrays().tolist() == other.arrays().tolist()


def test_a_disk_that_fills_at_any_point_gives_the_same_message(tmp_path):
    size = pileup.convert(EVENTS, tmp_path / "whole.h5").stat().st_size
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for limit in np.linspace(100, size - 1, 12, dtype=int):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
        try:
            with pytest.raises(pileup.PileupError, match="Cannot write"):
                pileup.convert(EVENTS, tmp_path / "out.h5")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert [path.name for path in tmp_path.iterdir()] == ["whole.h5"]


def run_over_earlier_output(setup, arguments, out):
    out.write_text("earlier")
    script = f"import os, resource\n{setup}\nfrom pileup.cli import main\nmain()"
    command = [sys.executable, "-c", script, *arguments, "--out", out, "--overwrite"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert out.read_text() == "earlier"
    return result


def test_a_full_disk_gives_one_message_and_no_output(inputs, tmp_path):
    limit = "resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))"
    result = run_over_earlier_output(limit, ["apply", "truth", *inputs], tmp_path / "out.root")
    assert result.returncode == 1 and result.stderr.startswith("Error: Cannot write") and result.stderr.count("\n") == 1
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_midway_leaves_nothing_that_looks_whole(inputs, tmp_path, number):
    setup = f"from pileup.io.formats import hdf5; hdf5.Writer.finish = lambda _: os.kill(os.getpid(), {int(number)})"
    setup += "; import signal; signal.signal(2, signal.default_int_handler)"  # background jobs inherit a deaf SIGINT
    result = run_over_earlier_output(setup, ["convert", *inputs], tmp_path / "out.h5")
    assert result.returncode != 0 and "Traceback" not in result.stderr
    leftovers = list(tmp_path.glob(".*/*"))
    assert len(leftovers) == (number == signal.SIGKILL)
    for leftover in leftovers:
        with pytest.raises(pileup.PileupError):
            pileup.read(leftover)
