"""Event files as the domains of a run: split by event, with target truth kept out."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import numpy as np

from pileup.events import Array, Events, Truth
from pileup.execution.cores import forkable_cores
from pileup.execution.progress import log
from pileup.io.files import CHUNK_PARTICLES
from pileup.io.inputs import EventSource
from pileup.model.model import Model
from pileup.nn.backbones import BACKBONES
from pileup.training.config import TrainConfig
from pileup.training.domain import EventDomain, by_detector, labelled_batch
from pileup.training.parts import Domains

_BATCH_EVENTS = {"cpu": 2, "cuda": 32}
_MIN_STEPS_PER_EPOCH = 30
_MOST_PROCESSES = 16  # whose steps are as large as a GPU's
_EVENTS_PER_PROCESS = 120  # at least, so that an epoch keeps enough steps
_WITHOUT_OPTIONAL_INPUTS, _WITHOUT_ONE_INPUT = 0.2, 0.07  # of the events
_BYTES_PER_NODE = 120
_BYTES_PER_PARTICLE = 70  # of events without graphs, and of the copy that joining them makes


def held_out(start: int, stop: int, fraction: float) -> Array:
    """Which of the events from `start` to `stop` belong to an evenly spread `fraction` of all."""
    return np.diff(np.floor(np.arange(start, stop + 1) * fraction + 1e-9)) > 0


def _copied(events: Events, mask: Array) -> Events:
    """A single event, or a run of them, would else be a view that keeps its whole chunk in memory."""
    return deepcopy(events[mask])


def _read(source: EventSource, span: tuple[int, int], model: Model) -> Events:
    """A run counts all pileup by the tracks of its model's detector, so that equal levels look alike to the network."""
    events, unit = source.read(*span), model.blueprint.detector.model_dump(include={"tracks_per_collision"})
    return events.replace_unchecked(detector=events.detector.model_copy(update=unit))


def _read_source(source: EventSource, model: Model, span: tuple[int, int]) -> Events:
    events = _read(source, span, model)
    optional = [name for name, each in model.blueprint.inputs.items() if each.optional]
    if optional:  # the network must learn to do without them
        all_hidden, one_hidden = (held_out(*span, part) for part in (_WITHOUT_OPTIONAL_INPUTS, _WITHOUT_ONE_INPUT))
        blanked = {
            name: np.where((all_hidden | np.roll(one_hidden, 2 * i))[events.event_index], np.nan, events.columns[name])
            for i, name in enumerate(optional)
            if name in events.columns
        }
        events = events.replace_unchecked(columns=events.columns | blanked)
    return events


def _split(source: EventSource, model: Model, fraction: float, stash: bool) -> list[list[Callable[[], Events]]]:
    """Readers of the chunks' training parts, and of their held-out parts. With `stash`, the first serve the second."""
    spare: dict[tuple[int, int], Events] = {}

    def read(span: tuple[int, int], held: bool) -> Events:
        if held and span in spare:
            return spare.pop(span)
        events, mask = _read_source(source, model, span), held_out(*span, fraction)
        if stash and not held and mask.any():
            spare[span] = _copied(events, mask)
        return events[mask == held]

    spans = source.spans()
    return [
        [partial(read, span, held) for span in spans if (held_out(*span, fraction) == held).any()]
        for held in (False, True)
    ]


def _division(source: EventSource, target: EventSource | None, model: Model, config: TrainConfig) -> tuple[int, int]:
    """How many processes share a step, and the events of each. A graph backbone's steps are too short to share."""
    device = model.network.device.type
    batch_events = config.batch_events or int(np.clip(len(source) // _MIN_STEPS_PER_EPOCH, 1, _BATCH_EVENTS[device]))
    is_local = all(each.is_local for each in (source, target) if each)
    if device != "cpu" or BACKBONES[config.model].reads_graph or not is_local or len(source) < 2 * _EVENTS_PER_PROCESS:
        return 1, batch_events
    cores = min(forkable_cores(), config.processes or _MOST_PROCESSES)
    if config.batch_events:
        most = min(cores, batch_events // _BATCH_EVENTS["cpu"])
        processes = max(each for each in range(1, max(most, 1) + 1) if not batch_events % each)
        return processes, batch_events // processes
    return min(cores, len(source) // _EVENTS_PER_PROCESS), batch_events


def _read_target(source: EventSource, model: Model, span: tuple[int, int], labelled: float, withheld: float) -> Events:
    events = _read(source, span, model)
    if events.truth is not None:
        shown = held_out(*span, labelled)[events.event_index]
        truth = Truth(events.truth.is_lc & shown, np.where(shown, events.truth.share, np.nan))
        events = events.replace_unchecked(truth=truth)
    return events[~held_out(*span, withheld)] if withheld else events


def read_held_out(source: EventSource, fraction: float) -> Events:
    """The first detector's part of the events that a run with this `fraction` held out or withheld never saw."""
    chosen = ((span, held_out(*span, fraction)) for span in source.spans())
    return by_detector(_copied(source.read(*span), mask) for span, mask in chosen if mask.any())[0]


def _window(source: EventSource, model: Model, config: TrainConfig) -> int | None:
    """How many chunks to hold at a time, or None if all fit in memory with their graphs."""
    probes = np.unique(np.linspace(0, len(source) - 1, 8, dtype=int))
    batches = [labelled_batch(model, _read(source, (entry, entry + 1), model)) for entry in probes]
    edge_bytes = sum(batch.EDGE_BYTES * len(adjacency.senders) for batch in batches for adjacency in batch.adjacencies)
    event_bytes = (edge_bytes + _BYTES_PER_NODE * sum(len(each.labels) for each in batches)) / len(probes)
    if event_bytes * len(source) <= config.memory_gb * 1e9:
        return None
    log.info("Streaming %d events, whose graphs exceed memory_gb=%g.", len(source), config.memory_gb)
    return max(2, int(config.memory_gb * 1e9 / (_BYTES_PER_PARTICLE * CHUNK_PARTICLES)))


def event_domains(
    source: EventSource, target: EventSource | None, model: Model, config: TrainConfig, withheld: float = 0
) -> Domains:
    """The target must have been opened without truth unless the config names a use for it. A part may be `withheld`."""
    processes, batch_events = _division(source, target, model, config)

    def domain(chunks: list[Callable[[], Events]], window: int | None) -> EventDomain | None:
        return EventDomain(chunks, model, batch_events, window, config.seed) if chunks else None

    def close_files() -> None:
        for each in filter(None, (source, target)):
            each.close()

    window = _window(source, model, config)
    kept = window is None or window >= len(source.spans())
    training, validation = (domain(chunks, window) for chunks in _split(source, model, config.validation, kept))
    assert training is not None
    domains = Domains(training, validation, processes=processes, close_files=close_files)
    if target is not None:
        window, shown = _window(target, model, config), config.target_labels
        visible = 1.0 if config.oracles() else shown
        chunks = [partial(_read_target, target, model, span, visible, withheld) for span in target.spans()]
        domains.target = domain(list(chunks), window)
        domains.target_validation = domain(_split(target, model, shown, False)[1], window)
    return domains
