"""Who hears from whom in PileupNet: a few kNN lists, each between two kinds of particle."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pileup.events import Array, Events, Kind, Particles, offsets_from
from pileup.graphs.neighbours import nearest
from pileup.nn.adjacency import Adjacency
from pileup.nn.encoding import labelled_graph
from pileup.nn.geometry import Columns, describe
from pileup.nn.graph import Graph

Selection = Callable[[Columns], Tensor]

_TRACK_REACH = 2.8  # the |η| up to which tracks say something of a neutral


def inferred(p: Columns) -> Tensor:
    return p.inferred


def near_tracker(p: Columns) -> Tensor:
    return p.inferred & (p.eta.abs() < _TRACK_REACH)


def hard(p: Columns) -> Tensor:
    """The few particles whose errors dominate jets and missing momentum."""
    return p.inferred & (p.pt > torch.where(p.eta.abs() < _TRACK_REACH, 2.0, 7.0))


class Neighbourhood(NamedTuple):
    receivers: Selection
    senders: Selection
    k: int
    at_calorimeter: bool = False  # whether senders are placed where they land, not where they point

    def sender_positions(self, p: Columns) -> tuple[Tensor, Tensor]:
        return (p.impact_eta, p.impact_phi) if self.at_calorimeter else (p.eta, p.phi)


NEIGHBOURHOODS = {
    "lc_tracks": Neighbourhood(near_tracker, lambda p: p.lc_track, 10),
    "neutrals": Neighbourhood(inferred, inferred, 6),
    "jet_tracks": Neighbourhood(hard, lambda p: p.lc_track & (p.pt > 1), 12),
    "impacts": Neighbourhood(hard, lambda p: ~p.inferred & (p.pt > 0.7), 5, at_calorimeter=True),
    "oc_tracks": Neighbourhood(hard, lambda p: p.oc_track & (p.pt > 1.5), 6),
    "hard_neutrals": Neighbourhood(hard, hard, 6),
}


class Neighbours(NamedTuple):
    """One neighbourhood's lists. A receiver names itself in the slots that it cannot fill."""

    receivers: Tensor  # [m]
    senders: Tensor  # [m, k]
    weights: Tensor | None = None  # [m × k]


@dataclass(frozen=True, eq=False)
class NeighbourGraph(Graph):
    """A Graph whose adjacency is the neighbourhoods' rows, one after the other."""

    rows: tuple[int, ...] = ()

    def neighbours(self) -> dict[str, Neighbours]:
        edges = [rows * neighbourhood.k for rows, neighbourhood in zip(self.rows, NEIGHBOURHOODS.values(), strict=True)]
        receivers = self.remember("receivers", lambda: self.tensor(self.adjacency.receivers)).split(list(self.rows))
        senders = self.remember("senders", lambda: self.tensor(self.adjacency.senders)).split(edges)
        weights = [None] * len(edges) if self.edge_weight is None else self.edge_weight.split(edges)
        return {
            name: Neighbours(receivers[i], senders[i].view(-1, lists.k), weights[i])
            for i, (name, lists) in enumerate(NEIGHBOURHOODS.items())
        }


def encode_neighbourhoods(events: Events, device: torch.device) -> NeighbourGraph:
    plain = events.pt, events.eta, events.phi, events.charge, events.require_kind() == Kind.PHOTON, events.vertex
    p = describe(*torch.from_numpy(np.stack(plain, dtype=np.float32)))
    receivers, senders = zip(*(_search(events, p, lists) for lists in NEIGHBOURHOODS.values()), strict=True)
    degrees = np.repeat([lists.shape[1] for lists in senders], [len(lists) for lists in senders])
    edges = np.concatenate([lists.ravel() for lists in senders])
    adjacency = Adjacency(offsets_from(degrees), edges, np.concatenate(receivers), len(events.pt))
    graph = labelled_graph(events, torch.stack(p).numpy().T, adjacency, device)
    return NeighbourGraph(**vars(graph), rows=tuple(map(len, receivers)))


def _search(events: Events, p: Columns, neighbourhood: Neighbourhood) -> tuple[Array, Array]:
    def chosen(selection: Selection, eta: Tensor, phi: Tensor) -> tuple[Array, Particles]:
        rows = np.flatnonzero(selection(p).numpy())
        columns = (column.numpy().take(rows) for column in (p.pt, eta, phi))
        return rows.astype(np.int32), Particles(np.searchsorted(rows, events.offsets), *columns)

    receivers, queries = senders, candidates = chosen(neighbourhood.receivers, p.eta, p.phi)
    if neighbourhood.senders is not neighbourhood.receivers:
        senders, candidates = chosen(neighbourhood.senders, *neighbourhood.sender_positions(p))
    found = nearest(queries, candidates, neighbourhood.k)
    if found.min(initial=0) >= 0:
        return receivers, senders.take(found)
    return receivers, np.where(found < 0, receivers[:, None], np.append(senders, np.int32(0))[found])
