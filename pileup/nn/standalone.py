"""A model as one torch module, from one event's plain particle columns to scores and weights. This is what is exported.

It finds neighbours from a matrix of distances, by the float32 arithmetic of the compiled search, so the two agree.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from pileup.errors import PileupError
from pileup.events import Kind, Vertex
from pileup.graphs.features import feature_set
from pileup.nn.adjacency import Normalisation
from pileup.nn.geometry import Columns, describe
from pileup.nn.model import Model
from pileup.nn.neighbourhoods import NEIGHBOURHOODS, Neighbourhood, Neighbours
from pileup.nn.network import Output
from pileup.nn.pileupnet import PileupNet

INPUTS = ("pt", "eta", "phi", "charge", "pdg_id", "vertex")
EXPORTABLE = ("pileupnet", "gcn", "gcn-root", "sage", "mlp")

_FAR = 1e4  # in η: how far away the padding is put


class Standalone(nn.Module):
    """Particles outside the model's cuts that have no vertex label get 0."""

    padding: Tensor

    def __init__(self, model: Model) -> None:
        super().__init__()
        if model.blueprint.model not in EXPORTABLE:
            raise PileupError(f"A {model.blueprint.model} cannot be exported. These can: {', '.join(EXPORTABLE)}.")
        self.network, self.blueprint, self.calibration = model.network, model.blueprint, model.calibration
        # A second, made-up event fills every neighbour list, so that no tensor has length 0 or 1, whatever the input.
        self.each = 1 + max(model.blueprint.graph.k, *(lists.k for lists in NEIGHBOURHOODS.values()))
        kinds = [[3, 0, 0, abs(vertex - 2) > 0, Kind.PHOTON, vertex] for vertex in (0, 1, 2)]
        self.register_buffer("padding", torch.tensor(kinds, dtype=torch.float32).repeat(self.each, 1).T)

    def forward(
        self, pt: Tensor, eta: Tensor, phi: Tensor, charge: Tensor, pdg_id: Tensor, vertex: Tensor
    ) -> tuple[Tensor, Tensor]:
        phi = torch.where(phi > math.pi, phi - 2 * math.pi, phi)
        kind, vertex = _kind(pdg_id, charge), _vertex(vertex, charge)
        recipe, size = self.blueprint.graph, pt.shape[0]
        real = torch.stack([pt, eta, phi, charge, kind, vertex])
        columns = torch.cat([real, self.padding], dim=1)
        is_real = torch.arange(columns.shape[1]) < size
        rows = self._rows(recipe.accepts(columns[0], columns[1]) | ~is_real)
        inside, event = columns.index_select(1, rows), (~is_real).long().index_select(0, rows)
        run = self._pileupnet if isinstance(self.network, PileupNet) else self._convolution
        outputs, output = run(inside, event)
        rows, answers = rows.index_select(0, outputs), []
        for logit, shift in zip(output.log_odds(), (self.calibration.score, self.calibration.weight), strict=True):
            answer = torch.zeros_like(columns[0]).index_copy(0, rows, (logit + shift).sigmoid())[:size]
            answers.append(torch.where(vertex < 2, vertex, answer))
        score, share = answers
        return score, self.blueprint.protection.apply(share, pt, eta, kind)

    def _rows(self, mask: Tensor) -> Tensor:
        rows = mask.nonzero()[:, 0]
        torch._check(rows.shape[0] >= self.each)
        return rows

    def _pileupnet(self, columns: Tensor, event: Tensor) -> tuple[Tensor, Output]:
        assert isinstance(self.network, PileupNet)
        pt, eta, phi, charge, kind, vertex = columns
        p = describe(pt, eta, phi, charge, (kind == Kind.PHOTON.value).float(), vertex)
        selections = dict.fromkeys(side for lists in NEIGHBOURHOODS.values() for side in lists[:2])
        rows = {selection: self._rows(selection(p)) for selection in selections}
        lists = {name: _search(p, event, neighbourhood, rows) for name, neighbourhood in NEIGHBOURHOODS.items()}
        offsets = torch.stack([event.sum() * 0, (1 - event).sum(), torch.ones_like(event).sum()])
        return lists["neutrals"].receivers, self.network.read_out(
            self.network.embed_particles(p, lists, offsets, event)
        )

    def _convolution(self, columns: Tensor, event: Tensor) -> tuple[Tensor, Output]:
        pt, eta, phi, _, kind, vertex = columns
        recipe, nodes = self.blueprint.graph, torch.arange(pt.shape[0])
        distances = _distances(eta + _FAR * event, phi, eta + _FAR * event, phi)
        distances = distances.masked_fill(nodes[:, None] == nodes, math.inf)
        if recipe.kind == "radius":
            joined = (distances < recipe.radius**2).float()
        else:
            nearest, senders = distances.topk(recipe.k, largest=False)
            joined = torch.zeros_like(distances).scatter(1, senders, (nearest < _FAR).float())
        features = feature_set(self.blueprint.features).columns(torch, pt, eta, kind, vertex)
        graph: Any = _DenseGraph(torch.stack([column.float() for column in features], dim=1), joined)
        return nodes, self.network(graph)


@dataclass
class _DenseGraph:
    """As much of a Graph as a convolution reads, with every node an output."""

    x: Tensor
    joined: Tensor
    sparse_x = None

    def at_outputs(self, values: Tensor) -> Tensor:
        return values

    def matrix(self, normalisation: Normalisation, outputs_only: bool = False) -> Tensor:
        degrees = self.joined.sum(dim=1).clamp(min=1)
        return self.joined / (degrees[:, None] if normalisation == "mean" else (degrees[:, None] * degrees).sqrt())


def _kind(pdg_id: Tensor, charge: Tensor) -> Tensor:
    """The Kind codes. CMS calls forward electromagnetic deposits 2."""
    code = pdg_id.abs()
    neutral = ((code == 22) | (code == 2)) * float(Kind.PHOTON)
    charged = torch.where(code == 11, float(Kind.ELECTRON), torch.where(code == 13, Kind.MUON.value, 4.0))
    return torch.where(charge == 0, neutral, charged)


def _vertex(vertex: Tensor, charge: Tensor) -> Tensor:
    track = torch.where((vertex == 0) | (vertex == 1), vertex, float(Vertex.UNASSOCIATED))
    return torch.where(charge == 0, float(Vertex.NEUTRAL), track)


def _distances(eta: Tensor, phi: Tensor, other_eta: Tensor, other_phi: Tensor) -> Tensor:
    d_eta, d_phi = eta[:, None] - other_eta, (phi[:, None] - other_phi).abs()
    d_phi = torch.minimum(d_phi, 2 * math.pi - d_phi)
    return d_eta * d_eta + d_phi * d_phi


def _search(p: Columns, event: Tensor, neighbourhood: Neighbourhood, rows: dict[Any, Tensor]) -> Neighbours:
    receivers, senders = rows[neighbourhood.receivers], rows[neighbourhood.senders]
    eta, phi = neighbourhood.sender_positions(p)
    queries = (column.index_select(0, receivers) for column in (p.eta + _FAR * event, p.phi))
    distances = _distances(*queries, *(column.index_select(0, senders) for column in (eta + _FAR * event, phi)))
    if neighbourhood.senders is neighbourhood.receivers:
        distances = distances.masked_fill(receivers[:, None] == senders, math.inf)
    nearest, found = distances.topk(neighbourhood.k, largest=False)
    return Neighbours(receivers, torch.where(nearest < _FAR, senders[found], receivers[:, None]))
