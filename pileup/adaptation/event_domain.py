"""A domain of collision events, held in memory or streamed, whose events parts may redraw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pileup.adaptation.parts import Reweighter, Run
from pileup.errors import PileupError
from pileup.events import Events
from pileup.nn.graph import Graph
from pileup.nn.model import Model

Transform = Callable[[Events, np.random.Generator], Events]

_CHUNKS_PER_WINDOW = 2  # streamed chunks that are shuffled together
_SAMPLE_EVENTS, _SAMPLE_CHUNKS = 400, 8


def _spread(total: int, most: int) -> np.ndarray:
    return np.linspace(0, total - 1, min(total, most), dtype=int)


@dataclass(eq=False)
class EventDomain:
    chunks: Sequence[Callable[[], Events]]  # each reads some of the events
    model: Model  # the one in training, which says how events become graphs
    batch_events: int
    streamed: bool
    seed: int
    _redraws: dict[Transform, int] = field(default_factory=dict)
    _batches: list[Graph] | None = None

    def __iter__(self) -> Iterator[Graph]:
        if self.streamed:
            return self._stream(np.arange(len(self.chunks)))
        return iter(self._kept_batches())

    def shuffled(self, rng: np.random.Generator) -> Iterator[Graph]:
        if self.streamed:
            return self._stream(rng.permutation(len(self.chunks)))
        batches = self._kept_batches()
        return (batches[position] for position in rng.permutation(len(batches)))

    def events(self) -> Iterator[Events]:
        """The events as they were read, before any redrawing."""
        return (read() for read in self.chunks) if self.streamed else iter([self._kept_events])

    def sample(self) -> Events:
        """A bounded number of the events as they were read, spread over all."""
        if self.streamed:
            parts = [self.chunks[chunk]() for chunk in _spread(len(self.chunks), _SAMPLE_CHUNKS)]
        else:
            parts = [self._kept_events]
        return Events.concatenate([part[_spread(len(part), _SAMPLE_EVENTS // len(parts))] for part in parts])

    def redraw(self, transform: Transform, draw: int) -> None:
        """From now on pass events through `transform`, with the random numbers that belong to `draw`."""
        if self._redraws.get(transform) != draw:
            self._redraws[transform], self._batches = draw, None

    @cached_property
    def _kept_events(self) -> Events:
        return Events.concatenate([read() for read in self.chunks])

    def _kept_batches(self) -> list[Graph]:
        if self._batches is None:
            self._batches = list(self._batch(self._kept_events, []))
        return self._batches

    def _stream(self, order: np.ndarray) -> Iterator[Graph]:
        for start in range(0, len(order), _CHUNKS_PER_WINDOW):
            window = order[start : start + _CHUNKS_PER_WINDOW].tolist()
            yield from self._batch(Events.concatenate([self.chunks[chunk]() for chunk in window]), window)

    def _batch(self, events: Events, window: list[int]) -> Iterator[Graph]:
        rng = np.random.default_rng([self.seed, *window, *self._redraws.values()])
        order = rng.permutation(len(events))
        for transform in self._redraws if len(events) else ():
            events = transform(events, rng)
        for start in range(0, len(events), self.batch_events):
            graph = self.model.encode(events[order[start : start + self.batch_events]])
            if len(graph.output_nodes):
                yield graph


def event_domain(domain: object, part: object) -> EventDomain:
    if not isinstance(domain, EventDomain):
        raise PileupError(f"{type(part).__name__} works on collision events only, not on other graphs.")
    return domain


class Redraw(Reweighter):
    """A reweighter that changes the source events themselves, afresh every `period` epochs."""

    def __init__(self, period: int) -> None:
        super().__init__()
        self.period = period

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        raise NotImplementedError

    def draw(self, run: Run) -> int:
        """Events are redrawn when this number changes."""
        return run.epoch // self.period

    def begin_epoch(self, run: Run) -> None:
        event_domain(run.domains.source, self).redraw(self.transform, self.draw(run))
        if run.domains.validation is not None:
            event_domain(run.domains.validation, self).redraw(self.transform, 0)
