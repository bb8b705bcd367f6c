"""A second look at the gains: the first answers are summed to jets, whose pT and mass each particle then hears.

No list of neighbours spans a jet, and a mass is too far from a sum of messages to be learned. Cones stand in for
anti-kT, which would not export.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from pileup.nn.cells import take
from pileup.nn.columns import Columns
from pileup.nn.pileupnet.edges import Edges, Neighbours
from pileup.nn.pileupnet.messages import perceptron, zero_layer
from pileup.nn.pileupnet.plan import Jets
from pileup.nn.search import Search

# Stored models rely on all of these.
_RIVALS, _AXIS_STEPS = 12, 3
_REACH, _BLUR = 1.5, 0.05  # in radii: of a seed's list, and of a cone's edge
_MEMBER_FEATURES, _JET_FEATURES = 10, 4


def find_jets(p: Columns, stateful: Tensor, rows: Tensor, search: Search, plan: Jets) -> Neighbours:
    """The seeds that no other within the radius outdoes, each listing itself and then the `rows` around it."""
    tracks = search.rows(p, stateful & plan.seeds.mask(p))
    rivals = search.nearest(p, tracks, tracks, _RIVALS, plan.radius, None)
    leads = (take(p["pt"], tracks) >= take(p["pt"], rivals).amax(dim=1)).float()
    seeds = search.rows(p, torch.zeros_like(p["pt"]).index_copy(0, tracks, leads) > 0)
    around = search.nearest(p, seeds, rows, plan.k, _REACH * plan.radius, None)
    return Neighbours(seeds, torch.cat([seeds[:, None], around.long()], dim=1))


class JetLayers(nn.Module):
    """They change nothing until trained."""

    def __init__(self, plan: Jets, state: int) -> None:
        super().__init__()
        self.plan, width = plan, plan.width
        self.member = perceptron(_MEMBER_FEATURES + state, width, width)
        self.jet = perceptron(3 * width + _JET_FEATURES, 2 * width, width)
        self.answer = nn.Sequential(perceptron(2 * width, width, width), zero_layer(width, 1))

    def forward(self, edges: Edges, slots: Tensor, states: Tensor, weight: Tensor, log_gain: Tensor) -> Tensor:
        """What to add to each state's gain logit. `slots` holds each particle's row among the last three."""
        listed = edges.sent(slots)
        filled = pad(edges.weights[1:], (0, 0, 1, 0), value=1)
        flow, kept = (edges["pt"] * filled * take(weight * log_gain.exp(), listed)).topk(self.plan.members, dim=0)
        members, filled = listed.gather(0, kept), filled.gather(0, kept)
        x, y, *own = (edges[name].gather(0, kept) for name in ("d_eta", "d_phi", "log_pt", "lc", "photon", "abs_eta"))
        distance, drift = _from_axis(x / self.plan.radius, y / self.plan.radius, flow)

        inside, log_pt, lc, photon, abs_eta = _inside(distance), *own
        spread = flow * distance.square()
        pt, width = (flow * inside).sum(dim=0) + 0.1, (spread * inside).sum(dim=0) + 0.1
        of_pt, of_mass, weight = flow / pt, (spread / width).clamp(max=4), take(weight, members) * filled
        features = [log_pt / 2, 2 * distance - 1, inside, of_pt.sqrt(), of_mass.sqrt(), weight, take(log_gain, members)]
        features += [lc, photon, abs_eta - 1]
        h = self.member(torch.cat([torch.stack(features, dim=2), take(states, members)], dim=2))

        pooled = [(h * each[:, :, None]).sum(dim=0) for each in (of_pt * inside, of_mass * inside, weight / 10)]
        whole = [pt.log() - 4, (width / pt).log() + 2, ((lc * filled * inside).sum(dim=0) + 1).log() - 2, 4 * drift]
        jet = self.jet(torch.cat([*pooled, torch.stack(whole, dim=1)], dim=1))
        change = self.answer(torch.cat([h, jet.expand_as(h)], dim=2))[:, :, 0]

        # A cone that has left its seed's list is cut short, and most often another seed's jet.
        of_jet = (5 * (0.6 - drift)).clamp(0, 1) * (2 * (pt / self.plan.min_pt - 1)).clamp(0, 1)
        say = filled * (4 * (1.4 - distance)).clamp(0, 1) * of_jet
        total, says = (
            torch.zeros_like(log_gain).scatter_add(0, members.flatten(), each.flatten()) for each in (say * change, say)
        )
        return total / says.clamp(min=1)


def _inside(distance: Tensor) -> Tensor:
    return ((1 - distance) / _BLUR).sigmoid()


def _from_axis(x: Tensor, y: Tensor, flow: Tensor) -> tuple[Tensor, Tensor]:
    """Move each cone from its seed to the centre of its flow. Members' and seeds' distances from there, in radii."""
    axis_x = axis_y = torch.zeros_like(x[0])
    distance = (x * x + y * y).sqrt()
    for _ in range(_AXIS_STEPS):
        held = flow * _inside(distance)
        held = held / (held.sum(dim=0) + 1e-3)
        axis_x, axis_y = (held * x).sum(dim=0), (held * y).sum(dim=0)
        distance = ((x - axis_x).square() + (y - axis_y).square()).sqrt()
    return distance, (axis_x.square() + axis_y.square()).sqrt()
