"""The default network. Only neutrals and unassociated tracks receive messages, in four stages:

1. from the nearest LC tracks;
2. from the nearest neutrals;
3. for hard ones alone, from the jet around them, from tracks that land in their tower, from pileup jets and from
   each other;
4. from the momentum balance of the whole event.
"""

import torch
from torch import Tensor, nn

from pileup.errors import PileupError
from pileup.events import TRACKER_ETA, Events
from pileup.graphs.recipe import GraphRecipe
from pileup.nn.dropout import Dropout
from pileup.nn.geometry import Columns, event_sums
from pileup.nn.graph import Graph
from pileup.nn.messages import Edges, Messages, impact_features, pair_features, perceptron, track_features
from pileup.nn.neighbourhoods import NeighbourGraph, Neighbours, encode_neighbourhoods
from pileup.nn.network import Architecture, Network, Output

_OWN_FEATURES = 12
_ENDCAP_ETA = 1.55


class PileupNet(Network):
    """`widths` are those of the light messages, of the hard particles' stage, and of the embedding."""

    def __init__(self, features: int, classes: int, architecture: Architecture) -> None:
        if len(architecture.widths) != 3:
            raise PileupError("pileupnet takes three network.widths: messages, hard particles and embedding.")
        super().__init__(0, classes, architecture)
        light, wide, width = architecture.widths
        self.lc_tracks = Messages(track_features, _OWN_FEATURES, light)
        self.first = perceptron(_OWN_FEATURES + self.lc_tracks.outputs, width)
        self.neutrals = Messages(pair_features, width, light, senders=width)
        self.second = perceptron(width + self.neutrals.outputs, width)
        tracks = {
            "jet_tracks": Messages(impact_features, _OWN_FEATURES, wide // 2, deep=True),
            "impacts": Messages(impact_features, _OWN_FEATURES, wide // 2, deep=True),
            "oc_tracks": Messages(track_features, _OWN_FEATURES, light, deep=True),
        }
        self.tracks = nn.ModuleDict(tracks)
        self.third = perceptron(_OWN_FEATURES + width + sum(layer.outputs for layer in tracks.values()), wide, wide)
        self.hard_neutrals = Messages(pair_features, wide, wide // 2, senders=wide, deep=True)
        self.fourth = nn.Sequential(perceptron(wide + self.hard_neutrals.outputs, wide), nn.Linear(wide, width))
        self.balance = MomentumBalance(width)
        self.dropout = Dropout(architecture.dropout)
        self.share = nn.Linear(width, 1)
        with torch.no_grad():  # most neutrals are pileup
            self.share.bias[0] -= 2
            self.classifier.bias[1] -= 2

    def encode(self, events: Events, recipe: GraphRecipe, features: str) -> Graph:
        return encode_neighbourhoods(events, self.device)

    def fit_inputs(self, graph: Graph) -> None:
        """The features have fixed scales, so that they mean the same at every pileup level."""

    def embed(self, graph: Graph) -> Tensor:
        if not isinstance(graph, NeighbourGraph):
            raise PileupError("pileupnet works on collision events only. Choose another model, such as sage.")
        offsets = graph.remember("offsets", lambda: graph.tensor(graph.offsets))
        event = graph.remember("event", lambda: torch.repeat_interleave(offsets.diff()).int())
        return self.embed_particles(Columns(*graph.x.T), graph.neighbours(), offsets, event)

    def embed_particles(self, p: Columns, lists: dict[str, Neighbours], offsets: Tensor, event: Tensor) -> Tensor:
        edges = {name: Edges(p, neighbours) for name, neighbours in lists.items()}
        outputs = edges["neutrals"].receivers
        slots = _slots(outputs, p)
        own = _own_features(p, outputs, offsets, event)

        central = edges["lc_tracks"].own(slots)
        heard = self.lc_tracks(edges["lc_tracks"], own.index_select(0, central))
        h = self.first(torch.cat([own, _spread(heard, central, own)], dim=1))
        h = h + self.second(torch.cat([h, self.neutrals(edges["neutrals"], h, h, slots)], dim=1))

        hard = edges["hard_neutrals"].own(slots)
        own = own.index_select(0, hard)
        heard_of_tracks = [layer(edges[name], own) for name, layer in self.tracks.items()]
        g = self.third(torch.cat([own, h.index_select(0, hard), *heard_of_tracks], dim=1))
        heard = self.hard_neutrals(edges["hard_neutrals"], g, g, _slots(edges["hard_neutrals"].receivers, p))
        h = self.dropout(h + _spread(self.fourth(torch.cat([g, heard], dim=1)), hard, h))

        share = self.share(h)[:, 0].detach().sigmoid()
        return h + self.balance(p, outputs, share, offsets, event)

    def read_out(self, embedding: Tensor) -> Output:
        return Output(self.classifier(embedding), embedding, self.share(embedding)[:, 0])


class MomentumBalance(nn.Module):
    """Each collision balances in pT, up to neutrinos and losses. A neutral that would restore a balance gains odds.

    The pull is linear in a small imbalance and fades for a large one, which must be real.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(perceptron(5, 16), nn.Linear(16, 4))
        self.direction = nn.Linear(4, width, bias=False)

    def forward(self, p: Columns, outputs: Tensor, share: Tensor, offsets: Tensor, event: Tensor) -> Tensor:
        lc_share = p.lc_track.float().index_copy(0, outputs.long(), share)
        central = (p.eta.abs() < TRACKER_ETA).float()
        cos, sin = p.phi.cos(), p.phi.sin()
        lc, oc = p.pt * lc_share, p.pt * (1 - lc_share)
        momenta = [part * axis for part in (lc, lc * central, oc, oc * central) for axis in (cos, sin)]
        sums = event_sums(torch.stack([*momenta, lc * central, oc * central]), offsets)
        x, y, scale = sums[0:8:2], sums[1:8:2], sums[8:] + 10
        variance = 400 + torch.stack([scale[0], scale[0], scale[1], scale[1] / 2]) + (x * x + y * y) / 4
        context = torch.cat([(scale / 300).log(), (variance[:2] / 1000).log()])
        pt, cos, sin, eta, event = (column.index_select(0, outputs) for column in (p.pt, cos, sin, p.eta, event))
        x, y, variance, context = (values.index_select(1, event) for values in (x, y, variance, context))
        own = pt * (0.5 - share)  # counts the particle itself as half in each collision
        along = x * cos + y * sin + torch.stack([own, own, -own, -own])
        pull = (pt * along / variance).clamp(-3, 3).T
        if not self.training:  # forward neutrals are so uncertain that their pull would erase half of a real MET
            pull = pull * (eta.abs() < TRACKER_ETA)[:, None]
        return self.direction(pull * self.gate(torch.cat([context, eta.abs()[None] / 2]).T))


def _own_features(p: Columns, outputs: Tensor, offsets: Tensor, event: Tensor) -> Tensor:
    """The particle itself, and its event's tracks: the amount of pileup, and signs of misassignment."""
    lc, lost = p.lc_track.float(), (p.inferred & (p.charge != 0)).float()
    counts = event_sums(torch.stack([p.oc_track.float(), lc * (p.pt < 1), lc * (p.pt >= 1), lc * p.pt, lost]), offsets)
    oc, soft, stiff, energy, lost_count = (counts + 10).log()
    context = torch.stack([oc - 6.5, soft - 3.5, stiff - 3.5, energy - 5, lost_count - 2.3])
    log_pt, eta, photon, lost, event = (c.index_select(0, outputs) for c in (p.log_pt, p.eta, p.photon, lost, event))
    eta = eta.abs()
    log_energy = log_pt + eta + (1 + (-2 * eta).exp()).log() - 2
    itself = [log_pt, eta - 2, log_energy, photon, lost, (eta > _ENDCAP_ETA).float(), (eta > TRACKER_ETA).float()]
    return torch.cat([torch.stack(itself), context.index_select(1, event)]).T.contiguous()


def _slots(particles: Tensor, p: Columns) -> Tensor:
    """For each particle of the event, its position in `particles`."""
    positions = torch.arange(particles.shape[0], device=particles.device)
    return torch.zeros_like(p.pt, dtype=torch.int64).index_copy(0, particles.long(), positions)


def _spread(values: Tensor, rows: Tensor, like: Tensor) -> Tensor:
    """`values` at the given distinct rows, and zero in the others."""
    return values.new_zeros(like.shape[0], values.shape[1]).index_copy(0, rows, values)
