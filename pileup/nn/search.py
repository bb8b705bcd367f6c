"""Finding neighbours: the one step from particles to weights that has several back ends."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from pileup.events import Particles
from pileup.graphs.build import join_particles
from pileup.graphs.neighbours import nearest
from pileup.graphs.recipe import GraphRecipe
from pileup.nn.adjacency import Adjacency, Normalisation
from pileup.nn.cells import Cells, Places, squared_distances, take
from pileup.nn.columns import Columns
from pileup.physics.cones import cone_sums

_FAR = 1e4  # in η: how far away the padding is put
_ANYWHERE, _WIDE = 100.0, 0.75  # radii

Landing = Literal["senders", "both"] | None  # whose place is where they reach the calorimeter, not where they point


class Search:
    """By the compiled grids, on the host."""

    def rows(self, p: Columns, mask: Tensor) -> Tensor:
        return torch.as_tensor(np.flatnonzero(mask.cpu().numpy()), device=mask.device)

    def nearest(
        self, p: Columns, receivers: Tensor, senders: Tensor, k: int, radius: float | None, landing: Landing
    ) -> Tensor:
        """The k nearest `senders` within `radius` of each of `receivers`, which names itself where there are fewer."""
        own, theirs = receivers.cpu().numpy(), senders.cpu().numpy()
        queries, same = _on_host(p, own, landing == "both"), senders is receivers and landing != "senders"
        found = nearest(queries, queries if same else _on_host(p, theirs, bool(landing)), k, radius)
        rows = theirs.astype(np.int32).take(found) if len(theirs) else found
        filled = rows if found.min(initial=0) >= 0 else np.where(found < 0, own[:, None].astype(np.int32), rows)
        return torch.as_tensor(filled, device=receivers.device)

    def graph(self, p: Columns, recipe: GraphRecipe) -> Adjacency:
        nodes = len(p.event)
        return Adjacency(*join_particles(_on_host(p), recipe), np.arange(nodes), nodes)

    def cone_sums(self, p: Columns, centres: Tensor, members: Tensor, cone: tuple[float, float]) -> Tensor:
        """For each particle, Σ pT²/ΔR² over the `members` between two radii; 0 unless it is among the `centres`."""
        sums = cone_sums(_on_host(p), centres.cpu().numpy(), members.cpu().numpy(), *cone)
        return torch.as_tensor(sums, device=centres.device)


def _on_host(p: Columns, rows: np.ndarray | None = None, at_calorimeter: bool = False) -> Particles:
    tensors = p.offsets, p["pt"], *p.place(at_calorimeter)
    offsets, *columns = (tensor.cpu().numpy() for tensor in tensors)
    if rows is None:
        return Particles(offsets, *columns)
    return Particles(np.searchsorted(rows, offsets), *(column.take(rows) for column in columns))


class TensorSearch(Search):
    """PileupNet's lists by cells, on the particles' own device. The other searches are rare, and stay on the host."""

    def rows(self, p: Columns, mask: Tensor) -> Tensor:
        return mask.nonzero()[:, 0]

    def nearest(
        self, p: Columns, receivers: Tensor, senders: Tensor, k: int, radius: float | None, landing: Landing
    ) -> Tensor:
        same = senders is receivers and landing != "senders"
        distance, found = self._ranked(p, receivers, senders, k + same, radius or _ANYWHERE, landing)
        rows, own = take(pad(senders, (0, k + 1)), found), receivers[:, None]
        if same:  # drop the particle itself, which comes first unless others lie in the same place
            passed = (rows[:, :-1] == own).float().cumsum(1) > 0
            distance, rows = distance[:, 1:], torch.where(passed, rows[:, 1:], rows[:, :-1])
        return torch.where(distance < (radius or _ANYWHERE) ** 2, rows, own)

    def _ranked(
        self, p: Columns, receivers: Tensor, senders: Tensor, k: int, radius: float, landing: Landing
    ) -> tuple[Tensor, Tensor]:
        def places(rows: Tensor, at_calorimeter: bool) -> Places:
            return Places(*(each.index_select(0, rows) for each in (*p.place(at_calorimeter), p.event)))

        cells = Cells(places(senders, bool(landing)), p.offsets.shape[0] - 1, radius)
        return cells.nearest(places(receivers, landing == "both"), k)


def search_on(device: torch.device) -> Search:
    return Search() if device.type == "cpu" else TensorSearch()


class ExportedSearch(TensorSearch):
    """All in operations that export: by cells within a small radius, and else by a matrix of distances.

    It takes one event, after a made-up one whose particles belong to every selection. So no tensor is empty, and
    row 0 can pad a list.
    """

    PADDING = 2  # particles in the made-up event

    def rows(self, p: Columns, mask: Tensor) -> Tensor:
        rows = (mask | p.remember("padding", lambda: p.event == 0)).nonzero()[:, 0]
        torch._check(rows.shape[0] >= self.PADDING)
        return rows

    def _ranked(
        self, p: Columns, receivers: Tensor, senders: Tensor, k: int, radius: float, landing: Landing
    ) -> tuple[Tensor, Tensor]:
        if radius < _WIDE:
            return super()._ranked(p, receivers, senders, k, radius, landing)
        distance, found = _distances(p, receivers, pad(senders, (0, k)), landing).topk(k, largest=False)
        return distance, found

    def graph(self, p: Columns, recipe: GraphRecipe) -> Any:
        nodes = torch.arange(p.event.shape[0])
        distances = _distances(p, nodes, nodes).masked_fill(nodes[:, None] == nodes, math.inf)
        if recipe.kind == "radius":
            return _DenseAdjacency((distances < recipe.radius**2).float())
        distance, senders = (padded := pad(distances, (0, recipe.k), value=_FAR)).topk(recipe.k, largest=False)
        return _DenseAdjacency(torch.zeros_like(padded).scatter(1, senders, (distance < _FAR).float())[:, : -recipe.k])

    def cone_sums(self, p: Columns, centres: Tensor, members: Tensor, cone: tuple[float, float]) -> Tensor:
        centres, members = self.rows(p, centres), self.rows(p, members)
        distances = _distances(p, centres, members)
        inside = (distances > cone[0] ** 2) & (distances < cone[1] ** 2)
        sums = torch.where(inside, p["pt"].index_select(0, members).square() / distances, 0).sum(dim=1)
        return torch.zeros_like(p["pt"]).index_copy(0, centres, sums)


def _distances(p: Columns, receivers: Tensor, senders: Tensor, landing: Landing = None) -> Tensor:
    """ΔR² by [receiver, sender]."""
    apart = p.remember("apart", lambda: _FAR * (p.event == 0))
    (own_eta, own_phi), (eta, phi) = p.place(landing == "both"), p.place(bool(landing))
    own = (each.index_select(0, receivers)[:, None] for each in (own_eta + apart, own_phi))
    return squared_distances(*own, *(each.index_select(0, senders) for each in (eta + apart, phi)))


@dataclass
class _DenseAdjacency:
    """The matrices of an Adjacency."""

    joined: Tensor

    def matrix(self, normalisation: Normalisation, rows: Tensor | None, *_: object) -> Tensor:
        degrees = self.joined.sum(dim=1).clamp(min=1)
        matrix = self.joined / (degrees[:, None] if normalisation == "mean" else (degrees[:, None] * degrees).sqrt())
        return matrix if rows is None else matrix.index_select(0, rows)

    def looped(self, device: torch.device) -> Tensor:
        nodes = torch.arange(self.joined.shape[0])
        return _DenseAdjacency(self.joined + (nodes[:, None] == nodes)).matrix("symmetric", None)
