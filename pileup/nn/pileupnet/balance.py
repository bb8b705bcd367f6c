"""The last stage of release 0.1.0's PileupNet, which hears the whole event. Its bundles need it."""

import torch
from torch import Tensor, nn

from pileup.nn.columns import Columns
from pileup.nn.pileupnet.messages import perceptron


class MomentumBalance(nn.Module):
    """Each collision balances in pT, up to neutrinos and losses. A neutral that would restore a balance gains odds.

    The pull is linear in a small imbalance and fades for a large one, which must be real.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(perceptron(5, 16), nn.Linear(16, 4))
        self.direction = nn.Linear(4, width, bias=False)

    def forward(self, p: Columns, outputs: Tensor, share: Tensor) -> Tensor:
        lc_share = p["lc"].index_copy(0, outputs, share)
        central = (p["abs_eta"] < p.detector.tracker_eta).float()
        cos, sin = p["phi"].cos(), p["phi"].sin()
        lc, oc = p["pt"] * lc_share, p["pt"] * (1 - lc_share)
        momenta = [part * axis for part in (lc, lc * central, oc, oc * central) for axis in (cos, sin)]
        sums = p.sums(*momenta, lc * central, oc * central)
        x, y, scale = sums[0:8:2], sums[1:8:2], sums[8:] + 10
        variance = 400 + torch.stack([scale[0], scale[0], scale[1], scale[1] / 2]) + (x * x + y * y) / 4
        context = torch.cat([(scale / 300).log(), (variance[:2] / 1000).log()])
        pt, cos, sin, eta, event = (x.index_select(0, outputs) for x in (p["pt"], cos, sin, p["abs_eta"], p.event))
        x, y, variance, context = (values.index_select(1, event) for values in (x, y, variance, context))
        own = pt * (0.5 - share)  # counts the particle itself as half in each collision
        along = x * cos + y * sin + torch.stack([own, own, -own, -own])
        pull = (pt * along / variance).clamp(-3, 3).T
        if not self.training:  # forward neutrals are so uncertain that their pull would erase half of a real MET
            pull = pull * (eta < p.detector.tracker_eta)[:, None]
        return self.direction(pull * self.gate(torch.cat([context, eta[None] / 2]).T))
