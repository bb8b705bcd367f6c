"""What the host must still do for a PU140 event when a GPU does the arithmetic. It is timed without a GPU, as numpy's
and FastJet's work on whole events plus torch's calls on nearly empty ones. Kernel launches and copies are left out."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

import numpy as np
from timing import Row, best_times, one_thread
from torch.overrides import TorchFunctionMode

import pileup
from pileup.adaptation.augment.remix import remix
from pileup.model.model import Model
from pileup.nn.search import TensorSearch
from pileup.training.domain import labelled_batch
from pileup.training.generator import GeneratorMatch, GeneratorSettings
from pileup.training.objectives import supervised_loss
from pileup.training.soap import Soap

PREDICTED, TRAINED = 285, 32  # the events in a GPU's batches

Job = Callable[[pileup.Events], object]


class TorchClock(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.seconds, self.results = 0.0, []  # kept, or freeing them would count as the host's work

    def __torch_function__(self, function, types, args=(), kwargs=None):
        start = perf_counter()
        result = function(*args, **kwargs or {})
        self.seconds += perf_counter() - start
        self.results.append(result)
        return result


def outside_torch(job: Callable[[], object]) -> float:
    with TorchClock() as clock:
        start = perf_counter()
        job()
        return perf_counter() - start - clock.seconds


def row(name: str, job: Job, events: pileup.Events, on_host: Callable[[], float] = lambda: 0) -> Row:
    """`on_host` gives the seconds of the work outside torch that grows with the events."""
    sparse = events[:2].select(np.arange(events.offsets[2]) % 100 == 0)
    [whole] = best_times(partial(job, events), repeats=1)
    with patch("pileup.nn.search.Search", TensorSearch):
        [calls] = best_times(partial(job, sparse))
        host = calls + min(on_host() for _ in range(3))
    return Row(name, 1000 * host / len(events), "all on one core", 1000 * whole / len(events), "ms")


def around_prediction(model: Model, events: pileup.Events) -> float:
    with patch.object(Model, "answers", lambda _, p, *__: dict.fromkeys(pileup.Weights.NAMES, p["pt"])):
        return best_times(partial(model, events))[0]


def measure(samples: Path) -> Iterator[Row]:
    events, model = pileup.read(samples / "samples/gg_PU140.root"), pileup.load("default", "cpu")
    optimiser, match = Soap(model.network.parameters(), 0), GeneratorMatch(GeneratorSettings())
    rng, kept = np.random.default_rng(0), {}

    def step(events: pileup.Events) -> None:
        key = len(events), events.generated is None
        batch = kept[key] = kept.get(key) or labelled_batch(model, events)
        output = model.network(batch)
        optimiser.zero_grad()
        (supervised_loss(batch, output, False) + (match.loss(batch, output) if batch.generator else 0)).backward()
        optimiser.step()

    def redraw(events: pileup.Events) -> None:
        mixed = remix(events, 1.2 * events.pileup_level() * rng.uniform(0.5, 1, len(events)), rng)
        labelled_batch(model, mixed[rng.permutation(len(events))])

    with one_thread():
        yield row("predict", model, events[:PREDICTED], partial(around_prediction, model, events[:PREDICTED]))
        yield row("a training step on truth", step, events[:TRAINED].replace_unchecked(generated=None))
        yield row("… and generator particles", step, events[:TRAINED])
        redrawing = partial(outside_torch, partial(redraw, events[:TRAINED]))
        yield row("remix and batch, every fourth epoch", redraw, events[:TRAINED], redrawing)
