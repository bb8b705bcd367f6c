"""One event at a time on one thread, as an experiment's framework calls it."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import Row, compare, one_thread

import pileup
from pileup.model.export import OnnxWeighter


def measure(samples: Path) -> Iterator[Row]:
    with TemporaryDirectory() as scratch:
        pileup.export("default", path := Path(scratch, "default.onnx"))
        exported, puppi = OnnxWeighter(path, threads=1), pileup.load("puppi")
    for level in 10, 50, 140:
        events = pileup.read(samples / f"samples/gg_PU{level}.root", entries=(0, 20), truth=False)
        singles = [events[i : i + 1] for i in range(len(events))]
        with one_thread():
            row = compare(
                f"default in ONNX Runtime, one PU{level} event",
                lambda singles=singles: list(map(exported, singles)),
                "our puppi",
                lambda singles=singles: list(map(puppi, singles)),
            )
        yield Row(row.job, row.seconds / len(singles), row.against, row.reference_seconds / len(singles))
