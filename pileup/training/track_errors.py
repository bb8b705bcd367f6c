"""The vertex association of a real detector: some tracks go to the wrong vertex, and some to none."""

import numpy as np
from pydantic import Field

from pileup.events import Array, Events, Vertex
from pileup.settings import Settings
from pileup.training.domain import Redraw


class TrackErrorSettings(Settings):
    events: float = Field(0.0, ge=0, le=1)  # the part of the source events that gets errors
    misassigned: float = Field(0.1, ge=0, le=0.5)  # each such event draws its rates from 0 up to these
    lost: float = Field(0.1, ge=0, le=0.5)


def with_track_errors(
    events: Events, misassigned: float | Array, lost: float | Array, rng: np.random.Generator
) -> Events:
    """Swap LC and OC for a fraction of the tracks and leave another unassociated. Rates may differ by event."""
    swap, lose = (np.broadcast_to(rate, len(events))[events.event_index] for rate in (misassigned, lost))
    draw = np.where(events.vertex <= Vertex.LC, rng.random(len(events.pt)), np.inf)
    vertex = np.select([draw < swap, draw < swap + lose], [1 - events.vertex, Vertex.UNASSOCIATED], events.vertex)
    return events.replace_unchecked(vertex=vertex.astype(np.int8))


class TrackErrors(Redraw):
    needs_labels = False

    def __init__(self, settings: TrackErrorSettings, period: int) -> None:
        super().__init__(period)
        self.settings = settings

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        affected = rng.random(len(events)) < self.settings.events
        misassigned, lost = affected * rng.random((2, len(events)))
        return with_track_errors(events, misassigned * self.settings.misassigned, lost * self.settings.lost, rng)
