"""All cores against one, in fresh processes after start-up, on 2,000 events at PU140 unless fewer are named."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row

import pileup
from pileup.io.samples import write_sample

# It prints the wall time, and the CPU time of the first process, which is all that does not spread over cores.
TIMER = """
import sys, time, pileup
job = lambda data, events: {job}
job(sys.argv[1], 10)
wall, own = time.perf_counter(), time.process_time()
job(sys.argv[1], {events})
print(time.perf_counter() - wall, time.process_time() - own)
"""
JOBS = {
    "apply default": (
        2000,
        "pileup.apply('default', data, 'w.root', entries=(0, events), device='cpu', overwrite=True)",
    ),
    "apply puppi --jets": (
        2000,
        "pileup.apply('puppi', data, 'w.root', entries=(0, events), jets=True, overwrite=True)",
    ),
    "convert": (2000, "pileup.convert(data, 'g.h5', entries=(0, events), overwrite=True)"),
    "evaluate default, 600 events": (600, "pileup.evaluate('default', data, entries=(0, events), device='cpu')"),
    "train, 4 epochs of 400 events": (400, "pileup.train(data, max_events=events, epochs=4, device='cpu')"),
}


def timed(events: int, job: str, data: Path, cores: set[int]) -> list[float]:
    free = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", TIMER.format(job=job, events=events), data]
    printed = subprocess.check_output(
        command, cwd=data.parent, env=free, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    return list(map(float, printed.split()))


def measure(samples: Path) -> Iterator[Row]:
    events, cores = pileup.read(samples / "samples/gg_PU140.root"), os.sched_getaffinity(0)
    with TemporaryDirectory() as scratch:
        write_sample(data := Path(scratch, "events.root"), (events[at % 400 :][:50] for at in range(0, 2000, 50)))
        for name, job in JOBS.items():
            turns = 3 if name in ("apply default", "convert") else 1
            times = [[timed(*job, data, each) for each in ({min(cores)}, cores)] for _ in range(turns)]
            (one, _), (all_cores, serial) = map(min, zip(*times, strict=True))
            yield Row(name, all_cores, "one core", one)
            if name == "apply default":
                yield Row("… its serial part", serial, "one core", one)
