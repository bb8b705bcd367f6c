"""PileupNet's layer: messages made of what two particles are to each other, summed over a kNN list.

Edge features are unchanged by a rotation in φ, by η → -η, and by a mirror in φ that also swaps charges.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from pileup.events import Vertex
from pileup.nn.geometry import Columns, wrap
from pileup.nn.neighbourhoods import Neighbours

_CONES = (0.1, 0.25, 0.6)  # ΔR at which a sender's pT counts a quarter


class Edges:
    """Columns at both ends of a neighbourhood's edges, as [k, receivers] so that sums over k are contiguous."""

    def __init__(self, p: Columns, neighbours: Neighbours) -> None:
        self.p, self.receivers, self.senders = p, neighbours.receivers, neighbours.senders.T.contiguous()
        filled = (self.senders != self.receivers).float()
        self.weights = (
            filled if neighbours.weights is None else filled * neighbours.weights.view_as(neighbours.senders).T
        )
        self.eta, self.phi = self.own(p.eta), self.own(p.phi)
        self.d_eta, self.d_phi = self.sent(p.eta) - self.eta, wrap(self.sent(p.phi) - self.phi)
        self.distance = self.d_eta.square() + self.d_phi.square()  # ΔR²

    def own(self, column: Tensor) -> Tensor:
        return column.index_select(0, self.receivers)

    def sent(self, column: Tensor) -> Tensor:
        return column.index_select(0, self.senders.flatten()).view_as(self.senders)

    def cone_sums(self, sent_pt: Tensor) -> Tensor:
        """Smooth cone sums of the senders' pT, which a network of logarithms would be slow to learn."""
        weighted = sent_pt * self.weights
        sums = [(weighted / (1 + self.distance * cone**-2).square()).sum(dim=0) for cone in _CONES]
        return (1 + torch.stack(sums, dim=1)).log() / 2


def _log_distance(squared: Tensor) -> Tensor:
    return (squared + 1e-4).log() / 2 + 1


def direction_features(e: Edges) -> list[Tensor]:
    outwards = (2 * e.eta.sign() * e.d_eta).clamp(-2, 2)
    return [_log_distance(e.distance), 0.04 / (e.distance + 0.02), outwards, e.sent(e.p.log_pt)]


def track_features(e: Edges) -> list[Tensor]:
    return [*direction_features(e), (2 * e.d_phi * e.sent(e.p.charge)).clamp(-2, 2)]


def impact_features(e: Edges) -> list[Tensor]:
    """A track that lands in a neutral's tower leaves energy there that particle flow may fail to subtract."""
    d_eta, d_phi = (e.sent(e.p.impact_eta) - e.eta).abs(), wrap(e.sent(e.p.impact_phi) - e.phi).abs()
    landing = [_log_distance(d_eta.square() + d_phi.square()), (8 * d_eta).clamp(max=2), (8 * d_phi).clamp(max=2)]
    is_lc = (e.sent(e.p.vertex) == float(Vertex.LC)).float()
    return [*track_features(e), *landing, is_lc, (e.sent(e.p.pt) / 10).clamp(max=4)]


def pair_features(e: Edges) -> list[Tensor]:
    """With the distance of the pair's log mass from the π⁰'s."""
    features = direction_features(e)
    from_pion = features[0] + (features[3] + e.own(e.p.log_pt)) / 2 + 1
    return [*features, (2 * e.d_phi.abs()).clamp(max=2), from_pion.abs().clamp(max=2)]


Features = Callable[[Edges], list[Tensor]]

_FEATURE_COUNTS: dict[Features, int] = {track_features: 5, impact_features: 10, pair_features: 6}


def perceptron(*widths: int) -> nn.Sequential:
    layers = [(nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in zip(widths, widths[1:], strict=False)]
    return nn.Sequential(*(module for layer in layers for module in layer))


class Messages(nn.Module):
    def __init__(self, features: Features, own: int, width: int, senders: int = 0, deep: bool = False) -> None:
        """`own` and `senders` are the widths of the receivers' and the senders' states; the latter may be absent."""
        super().__init__()
        self.features, self.outputs = features, width + len(_CONES)
        self.edge = nn.Linear(_FEATURE_COUNTS[features], width, bias=False)
        self.receiver = nn.Linear(own, width)
        self.sender = nn.Linear(senders, width, bias=False) if senders else None
        self.hidden = perceptron(width, width) if deep else nn.Identity()

    def forward(self, edges: Edges, own: Tensor, states: Tensor | None = None, slots: Tensor | None = None) -> Tensor:
        """`states` holds the senders' states, and `slots` each particle's row in it."""
        k, width = edges.senders.shape[0], self.edge.out_features
        features = torch.stack(self.features(edges)).flatten(1).T
        messages = self.edge(features).view(k, -1, width)
        messages = torch.add(messages, self.receiver(own), out=_scratch(messages))
        if self.sender is not None and states is not None and slots is not None:
            messages += self.sender(states).index_select(0, edges.sent(slots).flatten()).view_as(messages)
        messages = self.hidden(messages.relu_())
        pooled = torch.mul(messages, (edges.weights * (2 / k))[:, :, None], out=_scratch(messages)).sum(dim=0)
        return torch.cat([pooled, edges.cone_sums(edges.sent(edges.p.pt))], dim=1)


def _scratch(tensor: Tensor) -> Tensor | None:
    """The tensor, if it may be overwritten: then the largest arrays of a prediction stay in the cache."""
    return None if torch.is_grad_enabled() or torch.compiler.is_exporting() else tensor
