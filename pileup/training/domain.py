"""A domain of collision events, held in memory or streamed, whose events parts may redraw."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import batched
from typing import Self

import numpy as np

from pileup.errors import PileupError
from pileup.events import Events
from pileup.model.model import Model
from pileup.nn.batch import Batch
from pileup.nn.search import search_on
from pileup.training.flow import Reference
from pileup.training.generator import GeneratorTarget
from pileup.training.objectives import OBJECTIVES
from pileup.training.parts import Reweighter, Run

_SAMPLE_EVENTS, _SAMPLE_CHUNKS = 400, 8
_PORTION_PARTICLES = 16_000_000  # the most kept particles that all processes together copy and redraw at a time
# Chunks that are joined before more are read. Thousands of chunks' arrays, freed at once, would leave as many holes
# in the heap, which malloc then searches for every tensor.
_JOINED_CHUNKS = 16


def labelled_batch(model: Model, events: Events) -> Batch:
    """The model's input. Tracks are labelled by their vertex, and the rest by truth where the share is not NaN."""
    inside, batch = model.encode(p := model.columns_of(events), search_on(model.network.device))
    rows = inside.cpu().numpy()
    labels, answered = events.vertex[rows], rows[batch.output_nodes]
    labels[batch.output_nodes] = -1
    if events.generated is not None and model.network.has_gain:
        reference = Reference(events, events.generated, inside.device)
        batch = replace(batch, generator=GeneratorTarget(reference, model, p, inside))
    if events.truth is None:
        return replace(batch, labels=labels)
    labels[batch.output_nodes] = np.where(np.isfinite(events.truth.share[answered]), events.truth.is_lc[answered], -1)
    targets = [OBJECTIVES[head.logit].targets(events, answered) for head in model.blueprint.heads.values()]
    return replace(batch, labels=labels, targets={k: batch.tensor(v) for each in targets for k, v in each.items()})


def _spread(total: int, most: int) -> np.ndarray:
    return np.linspace(0, total - 1, min(total, most), dtype=int)


def by_detector(parts: Iterable[Events]) -> list[Events]:
    """The events in groups that may share a batch: of one detector, and all with or without generator particles."""
    groups = defaultdict(list)
    for part in parts:
        groups[part.detector, part.generated is None].append(part)
    return [Events.concatenate(groups.pop(key)) for key in list(groups)]


@dataclass(eq=False)
class EventDomain:
    chunks: Sequence[Callable[[], Events]]  # each reads some of the events
    model: Model  # the one in training, which says how events become graphs
    batch_events: int
    window: int | None  # how many chunks are held and shuffled together; None keeps all, and their graphs too
    seed: int
    part: slice = field(default_factory=lambda: slice(None))  # of the events that `shuffled` gives
    _redraws: dict[Redraw, int] = field(default_factory=dict)
    _batches: list[Batch] | None = None

    def __iter__(self) -> Iterator[Batch]:
        if self.window or self.part.step:
            return self._stream(np.arange(len(self.chunks)), slice(None))
        return iter(self._kept_batches())

    def divided(self, most: int) -> list[Self]:
        """Views for processes, none of them empty. Kept events stay shared, and each holds the graphs of its own."""
        parts = max(min(most, max(map(len, self._kept_events)) if self._keeps_events else len(self.chunks)), 1)
        views = [copy(self) for _ in range(parts)]
        for rank, view in enumerate(views):
            view.part, view._redraws, view._batches = slice(rank, None, parts), {}, None
        return views

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]:
        if self.window:
            return self._stream(self._shuffled_chunks(rng), self.part)
        batches = self._kept_batches()
        return (batches[position] for position in rng.permutation(len(batches)))

    def events(self) -> Iterator[Events]:
        """The events as they were read, before any redrawing."""
        return iter(self._kept_events) if self._keeps_events else (read() for read in self.chunks)

    def samples(self) -> list[Events]:
        """For each detector, a bounded number of the events as they were read, spread over all."""
        if self._keeps_events:
            return [part[_spread(len(part), _SAMPLE_EVENTS)] for part in self._kept_events if len(part)]
        parts = [self.chunks[chunk]() for chunk in _spread(len(self.chunks), _SAMPLE_CHUNKS)]
        return by_detector(part[_spread(len(part), _SAMPLE_EVENTS // len(parts))] for part in parts)

    def sample(self) -> Events:
        """The first detector's sample."""
        return self.samples()[0]

    def redraw(self, part: Redraw, draw: int) -> None:
        """From now on pass events through the part, with the random numbers that belong to `draw`."""
        if self._redraws.get(part) != draw:
            self._redraws[part], self._batches = draw, None

    @property
    def _keeps_events(self) -> bool:
        return self.window is None or self.window >= len(self.chunks)

    @cached_property
    def _kept_events(self) -> list[Events]:
        runs = batched(self.chunks, _JOINED_CHUNKS, strict=False)
        return by_detector(part for run in runs for part in by_detector(read() for read in run))

    def _kept_batches(self) -> list[Batch]:
        if self._batches is None:
            self._batches = list(self._stream(np.zeros(0, int), self.part))
        return self._batches

    def _shuffled_chunks(self, rng: np.random.Generator) -> np.ndarray:
        return rng.permutation(np.arange(len(self.chunks))[slice(None) if self._keeps_events else self.part])

    def _stream(self, order: np.ndarray, part: slice) -> Iterator[Batch]:
        """Processes divide kept events among themselves, and else the chunks and the window."""
        if self._keeps_events:
            key = (order.tolist() if self.window else []) + [part.start] * bool(part.start)
            portions = 1 + sum(len(events.pt) for events in self._kept_events) // _PORTION_PARTICLES
            for portion in range(portions):
                own = [events[np.arange(len(events))[part][portion::portions]] for events in self._kept_events]
                yield from self._batch(own, key + [portion] * (portions > 1))
            return
        for start in range(0, len(order), size := max((self.window or 1) // (part.step or 1), 1)):
            window = order[start : start + size].tolist()
            yield from self._batch(by_detector(self.chunks[chunk]() for chunk in window), window)

    def _batch(self, groups: list[Events], window: list[int]) -> Iterator[Batch]:
        rng, batches = np.random.default_rng([self.seed, *window, *self._redraws.values()]), []
        for events in groups:
            order = rng.permutation(len(events))
            for part in sorted(self._redraws, key=lambda part: not part.goes_first) if len(events) else ():
                events = part.transform(events, rng)
            batches += [(events, order[at : at + self.batch_events]) for at in range(0, len(order), self.batch_events)]
        for position in rng.permutation(len(batches)) if len(groups) > 1 else range(len(batches)):
            events, chosen = batches[position]
            graph = labelled_batch(self.model, events[chosen])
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
        self.device = run.network.device
        event_domain(run.domains.source, self).redraw(self, self.draw(run))
        if run.domains.validation is not None:
            event_domain(run.domains.validation, self).redraw(self, 0)
