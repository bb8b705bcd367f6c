"""Side-by-side timing: every figure is a ratio of two times from the same run."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import torch


class Row(NamedTuple):
    job: str
    seconds: float
    against: str  # the floor or the best peer
    reference_seconds: float
    unit: str = "s"
    more: Mapping[str, str] = {}  # further columns

    def cells(self) -> dict[str, str]:
        ours, theirs = self.seconds, self.reference_seconds
        reference = f"{self.against}: {theirs:.3g} {self.unit}"
        main = {"job": self.job, "ours": f"{float(f'{ours:.3g}'):g} {self.unit}", "reference": reference}
        return main | {"ratio": f"{ours / theirs:#.3g}", **self.more}


@contextmanager
def one_thread() -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    with patch("numba.config.NUMBA_NUM_THREADS", 1):
        yield
    torch.set_num_threads(before)


def best_times(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """Each job's shortest warm time. Jobs take turns, so that a busy moment hits them alike."""
    times = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [min(taken[1:]) for taken in times]


def compare(job: str, ours: Callable[[], object], against: str, theirs: Callable[[], object], repeats: int = 5) -> Row:
    seconds, reference_seconds = best_times(ours, theirs, repeats=repeats)
    return Row(job, seconds, against, reference_seconds)
