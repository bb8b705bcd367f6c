"""Choosing where networks run."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch

from pileup.errors import PileupError


@cache
def _prepare_process() -> None:
    # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise every batch's tensors are
    # mapped afresh, which takes a fifth of the time.
    torch.empty(32_000_000, dtype=torch.uint8)
    # A forked process has none of its parent's OpenMP threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def choose_device(name: str) -> torch.device:
    _prepare_process()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d+)?", name):
        raise PileupError(f"Unknown device {name!r}. Choose auto, cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise PileupError(f"Device {name!r} is not available: torch sees {torch.cuda.device_count()} GPUs.")
    return device


def map_on_cores[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Give each of torch's threads whole items. Our operations are too small to gain from being shared out."""
    threads = torch.get_num_threads()
    if threads == 1 or len(items) < 2:
        return list(map(function, items))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(function, items))
    finally:
        torch.set_num_threads(threads)
