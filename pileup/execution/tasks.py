"""Independent tasks, run in this process, on all cores, or on Dask."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from pileup.errors import PileupError
from pileup.execution.progress import log, progress

_CONNECT_SECONDS = 20


@dataclass(frozen=True)
class Failure:
    message: str


def _attempt[Task, Result](function: Callable[[Task], Result], index: int, task: Task) -> tuple[int, Result | Failure]:
    try:
        return index, function(task)
    except (PileupError, OSError) as error:  # anything else is a bug, and stops the run with its traceback
        return index, Failure(str(error))


@dataclass(frozen=True)
class Runner:
    """Where tasks run: on a Dask client, on all cores, or else one by one in this process."""

    client: Any = None
    all_cores: bool = False

    def attempt[Task, Result](
        self, function: Callable[[Task], Result], tasks: Sequence[Task], description: str
    ) -> list[Result | Failure]:
        """Each task's result or failure, in the order of `tasks`."""
        if self.client is not None:
            finished = self._on_dask(function, tasks)
        elif self.all_cores and len(tasks) > 1:
            finished = self._on_all_cores(function, tasks)
        else:
            finished = (_attempt(function, *numbered) for numbered in enumerate(tasks))
        outcomes = dict(progress(finished, description, len(tasks)))
        return [outcomes[index] for index in range(len(tasks))]

    def run[Task, Result](
        self, function: Callable[[Task], Result], tasks: Sequence[Task], description: str
    ) -> list[Result]:
        """Each task's result. All are tried before the failures are raised, as one error."""
        return successes(self.attempt(function, tasks, description))

    def _on_dask[Task](self, function: Callable[[Task], Any], tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker, as_completed

        calls = [partial(_attempt, function, *numbered) for numbered in enumerate(tasks)]
        indices = {self.client.submit(call, pure=False): index for index, call in enumerate(calls)}
        for future in as_completed(indices, loop=self.client.loop):
            try:
                yield future.result()
            except KilledWorker:
                cause = "every worker that ran it died. Give the workers more memory or time."
                yield indices[future], Failure(f"{tasks[indices[future]]}: {cause}")
            except CancelledError:
                raise PileupError("The Dask scheduler went away. Run the same command again to resume.") from None

    def _on_all_cores[Task](self, function: Callable[[Task], Any], tasks: Sequence[Task]) -> Iterator[tuple[int, Any]]:
        from concurrent.futures.process import BrokenProcessPool

        from joblib import Parallel, cpu_count, delayed

        # joblib renews a worker that has grown, as one that imports torch does. No task is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        pool = Parallel(min(cpu_count(), len(tasks)), return_as="generator_unordered", batch_size=1)
        try:
            yield from pool(delayed(_attempt)(function, *numbered) for numbered in enumerate(tasks))
        except BrokenProcessPool:
            raise PileupError("A worker was killed, perhaps for memory. Run the command again to resume.") from None


def successes[Result](outcomes: Iterable[Result | Failure]) -> list[Result]:
    """The results, or else one error that lists every distinct failure."""
    outcomes = list(outcomes)
    messages = list(dict.fromkeys(outcome.message for outcome in outcomes if isinstance(outcome, Failure)))
    if len(messages) > 1:
        raise PileupError("\n  ".join([f"{len(messages)} failures. Mend them and run the command again.", *messages]))
    if messages:
        raise PileupError(messages[0])
    return [outcome for outcome in outcomes if not isinstance(outcome, Failure)]


@contextmanager
def runner(workers: int | None = None, scheduler: str | None = None, all_cores: bool = False) -> Iterator[Runner]:
    """Start `workers` local Dask workers or join a `scheduler`, for several rounds of tasks."""
    if workers is None and scheduler is None:
        yield Runner(all_cores=all_cores)
        return
    if workers is not None and scheduler is not None:
        raise PileupError("Give --workers or --scheduler, not both: a scheduler brings its own workers.")
    try:
        from distributed import Client, LocalCluster
        from distributed.comm import resolve_address
    except ImportError:
        raise PileupError("--workers and --scheduler need Dask: pip install 'dask[distributed]'.") from None
    logging.getLogger("distributed").setLevel(logging.ERROR)
    with ExitStack() as stack:
        address: Any = scheduler
        if workers is not None:
            one_thread = dict.fromkeys(("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
            options = {
                "dashboard_address": "127.0.0.1:0",
                "silence_logs": "ERROR",
                "memory_limit": 0,
                "env": one_thread,
            }
            address = stack.enter_context(LocalCluster(n_workers=workers, threads_per_worker=1, **options))
        try:
            if scheduler is not None:
                resolve_address(scheduler)  # Client would take a minute to fail on a mistyped one
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError) as error:
            raise PileupError(f"No Dask scheduler at {scheduler} ({error}). Check the address.") from None
        if not client.nthreads():
            log.info("Waiting for workers to join %s.", scheduler)
        yield Runner(client)
