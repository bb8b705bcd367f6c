"""A domain of collision events, held in memory or streamed, whose events parts may redraw."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pileup.errors import PileupError
from pileup.events import Events
from pileup.model.model import Model
from pileup.nn.batch import Batch
from pileup.nn.search import Search
from pileup.training.objectives import OBJECTIVES
from pileup.training.parts import Reweighter, Run

_CHUNKS_PER_WINDOW = 2  # streamed chunks that are shuffled together
_SAMPLE_EVENTS, _SAMPLE_CHUNKS = 400, 8


def labelled_batch(model: Model, events: Events) -> Batch:
    """The model's input. Tracks are labelled by their vertex, and the rest by truth where the share is not NaN."""
    inside, batch = model.encode(model.columns_of(events), Search())
    rows = inside.cpu().numpy()
    labels, answered = events.vertex[rows], rows[batch.output_nodes]
    labels[batch.output_nodes] = -1
    if events.truth is None:
        return replace(batch, labels=labels)
    labels[batch.output_nodes] = np.where(np.isfinite(events.truth.share[answered]), events.truth.is_lc[answered], -1)
    targets = [OBJECTIVES[head.logit].targets(events, answered) for head in model.blueprint.heads.values()]
    return replace(batch, labels=labels, targets={k: batch.tensor(v) for each in targets for k, v in each.items()})


def _spread(total: int, most: int) -> np.ndarray:
    return np.linspace(0, total - 1, min(total, most), dtype=int)


@dataclass(eq=False)
class EventDomain:
    chunks: Sequence[Callable[[], Events]]  # each reads some of the events
    model: Model  # the one in training, which says how events become graphs
    batch_events: int
    streamed: bool
    seed: int
    _redraws: dict["Redraw", int] = field(default_factory=dict)
    _batches: list[Batch] | None = None

    def __iter__(self) -> Iterator[Batch]:
        if self.streamed:
            return self._stream(np.arange(len(self.chunks)))
        return iter(self._kept_batches())

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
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

    def redraw(self, part: "Redraw", draw: int) -> None:
        """From now on pass events through the part, with the random numbers that belong to `draw`."""
        if self._redraws.get(part) != draw:
            self._redraws[part], self._batches = draw, None

    @cached_property
    def _kept_events(self) -> Events:
        return Events.concatenate([read() for read in self.chunks])

    def _kept_batches(self) -> list[Batch]:
        if self._batches is None:
            self._batches = list(self._batch(self._kept_events, []))
        return self._batches

    def _stream(self, order: np.ndarray) -> Iterator[Batch]:
        for start in range(0, len(order), _CHUNKS_PER_WINDOW):
            window = order[start : start + _CHUNKS_PER_WINDOW].tolist()
            yield from self._batch(Events.concatenate([self.chunks[chunk]() for chunk in window]), window)

    def _batch(self, events: Events, window: list[int]) -> Iterator[Batch]:
        rng = np.random.default_rng([self.seed, *window, *self._redraws.values()])
        order = rng.permutation(len(events))
        for part in sorted(self._redraws, key=lambda part: not part.goes_first) if len(events) else ():
            events = part.transform(events, rng)
        for start in range(0, len(events), self.batch_events):
            graph = labelled_batch(self.model, events[order[start : start + self.batch_events]])
            if len(graph.output_nodes):
                yield graph


def event_domain(domain: object, part: object) -> EventDomain:
    if not isinstance(domain, EventDomain):
        raise PileupError(f"{type(part).__name__} works on collision events only, not on other graphs.")
    return domain


class Redraw(Reweighter):
    """A reweighter that changes the source events themselves, afresh every `period` epochs."""

    goes_first = False  # as one must that needs the events as they were read

    def __init__(self, period: int) -> None:
        super().__init__()
        self.period = period

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        raise NotImplementedError

    def draw(self, run: Run) -> int:
        """Events are redrawn when this number changes."""
        return run.epoch // self.period

    def begin_epoch(self, run: Run) -> None:
        event_domain(run.domains.source, self).redraw(self, self.draw(run))
        if run.domains.validation is not None:
            event_domain(run.domains.validation, self).redraw(self, 0)
