import os
import sys

import pytest

from pileup import PileupError
from pileup.execution.tasks import Runner, runner


def test_every_task_is_tried_and_every_failure_listed():
    tried = []

    def fail_on_odd(number):
        tried.append(number)
        if number % 2:
            raise PileupError(f"bad {number}")

    with pytest.raises(PileupError, match=r"2 failures.*\n  bad 1\n  bad 3"):
        Runner().run(fail_on_odd, range(5), "Trying")
    assert tried == [0, 1, 2, 3, 4]


@pytest.mark.skipif(os.cpu_count() == 1, reason="needs two cores")
def test_all_cores_run_other_processes_and_keep_the_order():
    results = Runner(all_cores=True).run(lambda n: (n * n, os.getpid()), range(6), "Squaring")
    squares, processes = zip(*results, strict=True)
    assert squares == (0, 1, 4, 9, 16, 25) and os.getpid() not in processes


def test_missing_dask_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PileupError, match="pip install"), runner(workers=2):
        pass
