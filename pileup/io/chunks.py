"""One function on every chunk of a source, by whichever way is fastest for it."""

from collections.abc import Callable, Generator

from pileup.events import Events
from pileup.execution.cores import ahead, forkable_cores, on_cores
from pileup.io.inputs import EventSource

FEWEST_FORKED_CHUNKS = 4  # fewer do not repay the processes
# Where work is about as quick as reading, fewer are filled by the threads that read, work and write, and copy nothing.
_FEWEST_CORES_IF_QUICK = 4


def map_chunks[Result](
    work: Callable[[Events, int], Result], source: EventSource, may_fork: bool, is_quick: bool = False
) -> Generator[Result]:
    """`work(events, start)` for each chunk, in order. In a forked process it can change nothing in this one."""
    spans = source.spans()
    cores = forkable_cores() if may_fork and source.is_local and len(spans) >= FEWEST_FORKED_CHUNKS else 1
    if cores < (_FEWEST_CORES_IF_QUICK if is_quick else 2):
        results = (work(events, span[0]) for span, events in zip(spans, ahead(source.chunks()), strict=True))
        yield from ahead(results)
        return
    work(source.read(0, 1), 0)  # loads the compiled kernels once for all processes
    source.close()  # which must not share a position in a file
    yield from on_cores(lambda span: work(source.read(*span), span[0]), spans, cores)
