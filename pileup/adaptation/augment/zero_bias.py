"""Recorded collisions that can stand for pileup, found with neither truth nor a model."""

from collections.abc import Iterable
from contextlib import closing

import numpy as np

from pileup.errors import PileupError
from pileup.events import Events, Kind, Vertex, offsets_from
from pileup.io.inputs import Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.physics.jets import event_sums

MIN_DONORS = 24  # fewer events are learned by heart
_QUIET_TRACKS, _QUIET_PARTICLE = 40.0, 15.0  # GeV: the most pT in all LC tracks, and in any one particle
_MOST_PARTICLES = 20_000_000
_SECTORS, _QUARTER = 24, 6  # in φ


def first_events(chunks: Iterable[Events], processes: int = 1) -> Events:
    """As many as are worth keeping in the memory of each of some processes, without truth."""
    parts, size = [], 0
    for part in chunks:
        parts.append(part.without_truth())
        if (size := size + len(part.pt)) > _MOST_PARTICLES / processes:
            break
    return Events.concatenate(parts)


def read_zero_bias(inputs: Inputs, layout: LayoutLike, hosts: Events) -> Events:
    """Every event of `inputs` counts as pileup, whatever it holds."""
    with closing(open_events(inputs, layout=layout)) as source:
        events = first_events(source.chunks())
    unit = events.detector.model_dump(include={"tracks_per_collision"})
    if events.detector != hosts.detector.model_copy(update=unit) or events.columns.keys() != hosts.columns.keys():
        raise PileupError(f"{source.names[0]} differs from the hosts in detector or columns, which would give it away.")
    return events.replace_unchecked(detector=hosts.detector)


def find_zero_bias(events: Events) -> Events:
    """The quiet events if there are enough, and else events put together from the quiet quarters of all."""
    return quiet if len(quiet := quiet_events(events)) >= MIN_DONORS else quiet_quarters(events)


def quiet_events(events: Events) -> Events:
    """Those that could be pileup, once the muons that may have triggered them are gone."""
    events = events.select(events.column("kind") != Kind.MUON)
    leading = event_sums(events, events.pt * (events.vertex == Vertex.LC))
    return events[(leading < _QUIET_TRACKS) & (events.count(events.pt >= _QUIET_PARTICLE) == 0)]


def quiet_quarters(events: Events) -> Events:
    """As many events, each made of the quarters of φ in which four others have the least pT in LC tracks.

    Pileup does not know where the leading collision's jets are, so this choice leaves it as it is.
    """
    step = 2 * np.pi / _SECTORS
    cells = events.event_index * _SECTORS + ((events.phi + np.pi) / step).astype(int) % _SECTORS
    leading = np.bincount(cells, events.pt * (events.vertex == Vertex.LC), len(events) * _SECTORS).reshape(-1, _SECTORS)
    with_margins = [np.roll(leading, -sector, axis=1) for sector in range(-1, _QUARTER + 1)]
    start = np.sum(with_margins, axis=0).argmin(axis=1)
    turned = (events.phi + np.pi - step * start[events.event_index]) % (2 * np.pi)
    quarters = events.without_truth().replace_unchecked(phi=turned.astype(np.float32)).select(turned < np.pi / 2)
    four = quarters[(np.arange(len(events))[:, None] + np.arange(4)).ravel() % len(events)]
    phi = four.phi + (four.event_index % 4 * np.pi / 2 - np.pi).astype(np.float32)
    return four.replace_unchecked(
        phi=phi, offsets=offsets_from(four.counts.reshape(-1, 4).sum(axis=1)), info=events.info
    )
