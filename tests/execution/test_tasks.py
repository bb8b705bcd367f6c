import os
import sys

import pytest

from pileup import PileupError
from pileup.execution.tasks import run_tasks


def test_every_task_is_tried_and_every_failure_listed():
    tried = []

    def fail_on_odd(number):
        tried.append(number)
        if number % 2:
            raise PileupError(f"bad {number}")

    with pytest.raises(PileupError, match=r"2 failures.*\n  bad 1\n  bad 3"):
        run_tasks(fail_on_odd, range(5))
    assert tried == [0, 1, 2, 3, 4]


@pytest.mark.skipif(os.cpu_count() == 1, reason="needs two cores")
def test_all_cores_run_other_processes_and_keep_the_order():
    squares, processes = zip(*run_tasks(lambda n: (n * n, os.getpid()), range(6), all_cores=True), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25) and os.getpid() not in processes


def test_missing_dask_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PileupError, match="pip install"):
        run_tasks(abs, [1], workers=2)
