"""Whole commands in fresh processes: on 10 events at PU140, and then on 4,000 against 400."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, best_times

import pileup
from pileup.io.samples import write_sample

PILEUP = str(Path(sys.executable).with_name("pileup"))
# A child's peak memory starts at its parent's, so a small process starts the command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
TRAIN = "train --source IN --epochs 1 --set memory_gb=0.1"
COMMANDS = {
    "inspect": "inspect IN",
    "convert": "convert IN --out OUT.h5",
    "apply puppi": "apply puppi IN --out OUT.root",
    "apply default": "apply default IN --out OUT.root",
    "shift": "shift IN IN",
    "evaluate default --no-jets": "evaluate default --no-jets --data IN --out OUT",
    "adapt default": "adapt default IN --out OUT",
    "train, streamed, one epoch": f"{TRAIN} --out OUT",
}


def run(command: str, data: Path | None = None, **environment: str) -> tuple[float, float]:
    """The seconds and peak megabytes of one command."""
    with TemporaryDirectory() as scratch:
        words = [str(data) if word == "IN" else word for word in command.split()]
        launcher = [sys.executable, "-S", "-c", LAUNCHER, PILEUP, *words]
        printed = subprocess.check_output(launcher, cwd=scratch, env=os.environ | environment)
    seconds, kilobytes = map(float, printed.split())
    return seconds, kilobytes / 1024


def measure(samples: Path) -> Iterator[Row]:
    def python(code: str):
        return lambda: subprocess.run([sys.executable, "-c", code], check=True)

    usage, torch, uproot = best_times(lambda: run("--help"), python("import torch"), python("import uproot"), repeats=3)
    yield Row("--help", usage, "import torch", torch)
    events = pileup.read(samples / "samples/gg_PU140.root")
    with TemporaryDirectory() as scratch:
        files = {count: Path(scratch, f"{count}.root") for count in (10, 400, 4000)}
        for count, path in files.items():
            write_sample(path, (events[start % 400 :][: min(count, 50)] for start in range(0, count, 50)))
        for name, command in COMMANDS.items():
            floor = ("import torch", torch) if "default" in name or "train" in name else ("import uproot", uproot)
            run(command, files[10])
            (few, _), (small, small_memory), (large, large_memory) = (run(command, path) for path in files.values())
            more = {
                "4,000 events": f"{large:.3g} s ({large / small:.1f}×)",
                "memory": f"{large_memory:.0f} MB ({large_memory / small_memory:.2f}×)",
            }
            if name.startswith(("convert", "apply")):
                more["first call ever"] = f"{run(command, files[10], NUMBA_CACHE_DIR=f'{scratch}/{name}')[0]:.3g} s"
            yield Row(name, few, *floor, more=more)
