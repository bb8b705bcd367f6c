"""Chunks of work on all cores, in processes: threads would queue for the interpreter's lock.

The processes are forked, so they start at once and with everything loaded.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import cycle
from tempfile import TemporaryFile
from typing import Any

from pileup.errors import PileupError

_work: Callable[[Any], Any]  # set in each forked process


def ahead[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Make the next item on another thread while the caller works on this one."""
    remaining = iter(items)
    with ThreadPoolExecutor(1) as thread:
        upcoming = thread.submit(next, remaining, None)
        while (item := upcoming.result()) is not None:
            upcoming = thread.submit(next, remaining, None)
            yield item


def forkable_cores() -> int:
    """The cores that this process may use, within its limits on threads. It is 1 where forking is not safe."""
    import numba
    from joblib import cpu_count

    if (
        sys.platform != "linux"
        or multiprocessing.parent_process()
        or threading.current_thread() is not threading.main_thread()
    ):
        return 1
    limits = [cpu_count(), numba.config.NUMBA_NUM_THREADS]  # type: ignore[attr-defined]
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
        limits.append(int(asked))
    if torch := sys.modules.get("torch"):
        limits.append(torch.get_num_threads())
    return max(min(limits), 1)


def on_cores[Item, Result](work: Callable[[Item], Result], items: Sequence[Item], cores: int) -> Generator[Result]:
    """Each item's result, in order. Few are made ahead, so memory does not grow with their number."""
    pool = ProcessPoolExecutor(min(cores, len(items)), multiprocessing.get_context("fork"), _begin, (work,))
    # Results wait in nameless files. To take them from a pipe would cost this one process several times as much.
    slots = [TemporaryFile() for _ in range(2 * cores + 1)]  # noqa: SIM115
    waiting: deque[Future[int]] = deque()
    try:
        for item, slot in zip(items, cycle(slots)):
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about idle pools of threads
                waiting.append(pool.submit(_run, item, slot.fileno()))
            if len(waiting) == len(slots):
                yield _collect(waiting.popleft().result())
        while waiting:
            yield _collect(waiting.popleft().result())
    except BrokenExecutor:
        raise PileupError("A process was killed, perhaps for memory. Use fewer, as by OMP_NUM_THREADS=2.") from None
    finally:
        pool.shutdown(cancel_futures=True)
        for slot in slots:
            slot.close()


def _begin(work: Callable[[Any], Any]) -> None:
    import numba

    global _work
    _work, numba.config.NUMBA_NUM_THREADS = work, 1  # type: ignore[attr-defined]
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Otherwise a killed job would leave processes that hold its locks."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(item: Any, slot: int) -> int:
    result = _work(item)
    with open(slot, "wb", closefd=False) as file:
        file.seek(0)
        pickle.dump(result, file, pickle.HIGHEST_PROTOCOL)
    return slot


def _collect(slot: int) -> Any:
    with open(slot, "rb", closefd=False) as file:
        file.seek(0)
        return pickle.load(file)
