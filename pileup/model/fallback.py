"""PUPPI for the particles outside a model's cuts.

It is the model's own, in tensors, so that it is exported with it and stays as it is when the baseline `puppi` changes.
"""

import math

import torch
from torch import Tensor

from pileup.nn.columns import Columns, Selection
from pileup.nn.search import Search
from pileup.settings import Settings

ByZone = tuple[float, float, float]  # in the tracker, up to `forward_eta`, and beyond

_HALF_WEIGHT_ALPHA, _HALF_WEIGHT_SIGMAS = 4.5, 0.6745  # where the score passes 0.5, in the tracker and beyond
_NO_ALPHA = 100.0  # above every real one


class Fallback(Settings):
    cone: tuple[float, float] = (0.01, 0.4)
    reference_eta: float = 2.0  # OC tracks up to here show what pileup looks like
    forward_eta: float = 3.0
    cuts: ByZone = (0.2, 1.7, 2.0)  # on weight × pT, in GeV
    cuts_per_vertex: ByZone = (0.015, 0.08, 0.08)
    median_factors: ByZone = (1.0, 0.9, 0.75)
    rms_factors: ByZone = (1.0, 1.2, 0.95)
    min_weight: float = 0.01
    protected_pt: tuple[float, float] = (20.0, 200.0)  # between these the least weight rises from 0 to 1

    def answer(self, p: Columns, wanted: Tensor, vertices: Tensor, search: Search) -> dict[str, Tensor]:
        """The score and weight of each particle that passes the mask `wanted`, given each event's vertex count."""
        rows, central = search.rows(p, wanted), p["abs_eta"] < p.detector.tracker_eta
        affected = (p.sums(wanted)[0] > 0).index_select(0, p.event)
        reference = affected & Selection(vertex=("oc",)).mask(p) & (p["abs_eta"] < self.reference_eta)
        inside = search.cone_sums(p, wanted & central | reference, affected & central & (p["lc"] > 0), self.cone)
        beyond = search.cone_sums(p, wanted & ~central | reference, affected & (p["pt"] > 0), self.cone)
        tracks = search.rows(p, reference)
        shapes = _median_and_rms(torch.stack([inside, beyond]).index_select(1, tracks), p.take(tracks))

        pt, eta, event, sums = (
            x.index_select(0, rows) for x in (p["pt"], p["abs_eta"], p.event, torch.where(central, inside, beyond))
        )
        far = (eta >= p.detector.tracker_eta).long()
        zones = pt.new_tensor([self.cuts, self.cuts_per_vertex, self.median_factors, self.rms_factors])
        cut, per_vertex, median_factor, rms_factor = zones.index_select(1, far + far * (eta >= self.forward_eta))
        median, rms = shapes.flatten(1).index_select(1, far * vertices.shape[0] + event)
        alpha = sums.clamp(min=1e-37).log()
        score = ((alpha - torch.where(far > 0, median + _HALF_WEIGHT_SIGMAS * rms, _HALF_WEIGHT_ALPHA)) / 2).sigmoid()
        excess = (alpha - median * median_factor) / (rms * rms_factor)
        weight = torch.erf(excess.clamp(min=0) / math.sqrt(2))  # the one-degree χ² CDF of excess²
        weight = weight * ((weight >= self.min_weight) & (weight * pt >= cut + per_vertex * vertices[event]))
        low, high = self.protected_pt
        return {"score": score, "weight": weight.maximum(((pt - low) / (high - low)).clamp(max=1))}


def _median_and_rms(sums: Tensor, tracks: Columns) -> Tensor:
    """Of α = log `sums` where there is one, as [median or left-side RMS, row of `sums`, event]."""
    known = sums > 0
    alphas = torch.where(known, sums.log(), _NO_ALPHA)
    order = (alphas.double() + 4 * _NO_ALPHA * tracks.event).argsort(dim=1)
    ranked, count = torch.nn.functional.pad(alphas.gather(1, order), (0, 1)), tracks.sums(*known.unbind())
    lower, upper = (tracks.offsets[:-1] + (half / 2).long() for half in ((count - 1).clamp(min=0), count))
    median = (ranked.gather(1, lower) + ranked.gather(1, upper)) / 2
    below = (alphas - median.index_select(1, tracks.event)).clamp(max=1e-30)
    left = tracks.sums(*below.square().unbind()) / tracks.sums(*(below <= 0).unbind()).clamp(min=1)
    # With hardly any pileup to compare with, every particle that has a neighbour is kept.
    return torch.stack([torch.where(count > 2, median, -30), torch.where(count > 2, left.sqrt() + 1e-9, 1)])
