"""The exported model on one thread, as an experiment's framework calls it."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from timing import Row, best_times, one_thread

import pileup
from pileup.adaptation.augment.remix import remix
from pileup.model.export import OnnxWeighter, onnx_inputs

PEAK = """
import sys, numpy, onnxruntime
onnxruntime.InferenceSession(sys.argv[1]).run(None, dict(numpy.load(sys.argv[2])))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def peak_megabytes(model: Path, events: pileup.Events) -> float:
    """For all of the events as one."""
    np.savez(path := model.with_suffix(".npz"), **onnx_inputs(events))
    return int(subprocess.check_output([sys.executable, "-c", PEAK, model, path])) / 1024


def measure(samples: Path) -> Iterator[Row]:
    busy, native = pileup.read(samples / "samples/gg_PU140.root", entries=(0, 30)), pileup.load("default", "cpu")
    with TemporaryDirectory() as scratch, one_thread():
        pileup.export("default", path := Path(scratch, "default.onnx"))
        exported = OnnxWeighter(path, threads=1)
        for level in 10, 140, 200:
            events = remix(busy, np.full(len(busy), float(level)), np.random.default_rng(0))
            singly = partial(lambda singles: list(map(native, singles)), [events[i] for i in range(len(events))])
            times = best_times(partial(exported, events), singly, partial(native, events), repeats=2)
            onnx, alone, batched = (1000 * each / len(events) for each in times)
            yield Row(f"default in ONNX Runtime, one PU{level} event", onnx, "torch, one event at a time", alone, "ms")
            yield Row("… the same", onnx, "torch, in batches", batched, "ms")
        large, small = (peak_megabytes(path, part) for part in (busy[:15], busy[:1]))
        yield Row(f"peak memory, {len(busy[:15].pt):,} particles", large, "one PU140 event", small, "MB")
