import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import awkward as ak
import h5py
import numpy as np
import pytest
import uproot
from toys import toy_events, with_generator

import pileup
from pileup.execution.cores import on_cores
from pileup.io import chunks, files
from pileup.io.samples import write_sample

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are forked on Linux only")


def test_results_come_in_order_from_other_processes():
    results = list(on_cores(lambda item: (time.sleep(0.01 * (item % 3)), item, os.getpid())[1:], range(20), 3))
    assert [item for item, _ in results] == list(range(20)) and os.getpid() not in {pid for _, pid in results}


def test_little_is_made_ahead(tmp_path):
    with closing(on_cores(lambda item: (tmp_path / str(item)).touch(), range(100), 2)) as results:
        next(results)
        time.sleep(0.2)
    assert len(list(tmp_path.iterdir())) <= 5


def test_a_killed_process_is_one_clear_error():
    with pytest.raises(pileup.PileupError, match="killed"):
        list(on_cores(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(4), 2))


def test_processes_end_with_a_killed_parent():
    code = "import time, os\nfrom pileup.execution.cores import on_cores\n"
    code += "list(on_cores(lambda _: (os.write(1, b'.'), time.sleep(60)), range(4), 2))"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.read(2) == b".."
        parent.kill()
        assert parent.communicate(timeout=20)[0] == b""  # the pipe closes when its last writer has gone


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """Runs a job on two files in this process, and then in forked ones."""
    paths, forked = [tmp_path / "a.root", tmp_path / "b.root"], []
    for seed, path in enumerate(paths):
        write_sample(path, [with_generator(toy_events(12, seed=seed))])
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 1000)
    monkeypatch.setattr(chunks, "on_cores", lambda *given: forked.append(1) or on_cores(*given))

    def run(job):
        results = []
        for cores in 1, 4:
            monkeypatch.setattr(chunks, "forkable_cores", lambda cores=cores: cores)
            results.append(job(paths, tmp_path / str(cores)))
        assert forked == [1]
        return results

    return run


def test_apply_writes_the_same(both_ways):
    def job(paths, out):
        return uproot.open(pileup.apply("default", paths, f"{out}.root", jets=True, device="cpu"))["Pileup"].arrays()

    assert ak.array_equal(*both_ways(job))


def test_convert_writes_the_same(both_ways):
    one, other = map(h5py.File, both_ways(lambda paths, out: pileup.convert(paths, f"{out}.h5")))
    for name in (
        "particles/pt",
        "particles/offsets",
        "generated/pt",
        "graph/senders",
        "graph/edge_offsets",
        "events/file",
    ):
        np.testing.assert_array_equal(one[name], other[name])


def test_evaluate_finds_the_same_and_skips_training_events(both_ways):
    model = pileup.train(toy_events(12)[2:7], model="mlp", epochs=1, validation=0, device="cpu")
    one, other = both_ways(lambda paths, _: pileup.evaluate({"model": model}, paths))
    assert one == other and one["data"]["events"] == 19


def test_a_users_function_stays_in_this_process(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 300)
    monkeypatch.setattr(chunks, "forkable_cores", lambda: 4)
    seen = []
    pileup.apply(lambda events: seen.append(len(events)) or pileup.load("chs")(events), toy_events(8))
    assert sum(seen) == 8
