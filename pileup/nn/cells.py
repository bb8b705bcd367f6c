"""The nearest neighbours by cells of η and φ, in plain tensor operations: for a GPU, and for export.

Senders are sorted into strips of η as high as the radius, and by φ within each. A receiver's candidates are then an
arc of three strips, which is fetched in blocks. The arithmetic and the rule for ties are those of `graphs.grid`.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

_MAX_ETA, _COLUMNS, _BLOCK = 6.0, 64, 8  # particles beyond that |η| share the last strip
_FAR = 1e4  # in η: where empty slots lie
_MOST_CANDIDATES = 2**26  # at a time


class Places(NamedTuple):
    eta: Tensor
    phi: Tensor
    event: Tensor


def squared_distances(own_eta: Tensor, own_phi: Tensor, eta: Tensor, phi: Tensor) -> Tensor:
    d_eta, d_phi = own_eta - eta, (own_phi - phi).abs()
    d_phi = torch.minimum(d_phi, 2 * math.pi - d_phi)
    return d_eta * d_eta + d_phi * d_phi


def take(values: Tensor, rows: Tensor) -> Tensor:
    """`values[rows]`, as an operation that ONNX Runtime does several times faster."""
    return values.index_select(0, rows.flatten()).view(*rows.shape, *values.shape[1:])


class Cells:
    """Some senders, ready to be searched within a radius."""

    def __init__(self, senders: Places, events: int, radius: float) -> None:
        self.radius, self.reach = radius, radius * 1.0001 + 1e-5  # which covers float32 rounding
        self.strips = int(2 * _MAX_ETA / self.reach) + 3  # of an event; the outer two stay empty
        cell = self._strip(senders) * _COLUMNS + _column(senders.phi).clamp(0, _COLUMNS - 1)
        counts = cell.new_zeros(events * self.strips * _COLUMNS).scatter_add(0, cell, torch.ones_like(cell))
        before = pad(counts.view(-1, _COLUMNS).cumsum(1), (1, 0))  # senders before each cell, within its strip
        sizes = before[:, -1:]
        ring = (sizes + (_BLOCK - 1)) // _BLOCK  # each strip's blocks
        first = ring.cumsum(0) - ring + 1  # block 0 stays empty
        # An arc may begin up to a turn early, and end up to a turn late.
        self.starts, self.stops = (
            torch.cat([(before[:, :-1] + rounding) // _BLOCK + turn * ring for turn in range(3)], dim=1).flatten()
            for rounding in (0, _BLOCK - 1)
        )
        self.ring, self.first = ring[:, 0], first[:, 0]
        cell, order = cell.sort()
        gaps = take((first * _BLOCK - sizes.cumsum(0) + sizes)[:, 0], (cell.float() / _COLUMNS).long())
        slots, room = gaps + torch.arange(order.shape[0], device=order.device), (ring.sum() + 1).item()
        torch._check(room >= 1)

        def blocked(values: Tensor, empty: float) -> Tensor:
            return values.new_full((room * _BLOCK,), empty).scatter(0, slots, values).view(room, _BLOCK)  # type: ignore[arg-type]

        self.eta, self.phi = blocked(take(senders.eta, order), _FAR), blocked(take(senders.phi, order), 0)
        self.positions = blocked(order, 0)

    def _strip(self, places: Places) -> Tensor:
        return ((places.eta.clamp(-_MAX_ETA, _MAX_ETA) + _MAX_ETA) / self.reach).long() + places.event * self.strips + 1

    def nearest(self, receivers: Places, k: int) -> tuple[Tensor, Tensor]:
        """ΔR² to each receiver's k nearest senders, and their positions. Only those within the radius mean anything."""
        strips = self._strip(receivers)[:, None] + receivers.event.new_tensor([0, -1, 1])
        middle, arc = (3 * strips + 1) * _COLUMNS, min(self.reach, math.pi)
        start = take(self.starts, middle + _column(receivers.phi - arc)[:, None])
        ring = take(self.ring, strips)
        lengths = torch.minimum(take(self.stops, middle + 1 + _column(receivers.phi + arc)[:, None]) - start, ring)
        longest: Any = pad(lengths.flatten(), (0, 1), value=(least := k // _BLOCK + 2)).max().item()
        torch._check(longest >= least)
        arcs = receivers.eta, receivers.phi, start, lengths, ring, take(self.first, strips)
        if torch.compiler.is_exporting():
            return self._nearest(k, longest, *arcs)
        parts = zip(*(each.split(max(_MOST_CANDIDATES // (3 * longest * _BLOCK), 1)) for each in arcs), strict=True)
        distances, found = zip(*(self._nearest(k, longest, *part) for part in parts), strict=True)
        return torch.cat(distances), torch.cat(found)

    def _nearest(self, k: int, longest: int, eta: Tensor, phi: Tensor, *arcs: Tensor) -> tuple[Tensor, Tensor]:
        start, lengths, ring, first = (each.float()[:, :, None] for each in arcs)
        steps = torch.arange(longest, device=eta.device, dtype=torch.float32)
        along = start + steps
        blocks = ((along - ring * (along / ring.clamp(min=1)).floor() + first) * (steps < lengths)).long().flatten(1)
        theirs = (take(each, blocks).flatten(1) for each in (self.eta, self.phi))
        distances = squared_distances(eta[:, None], phi[:, None], *theirs)
        nearest, found = distances.topk(k + 1, largest=False)

        # Where the last place is tied, the earlier sender wins it. The first row is redone too, so that there is one.
        tied = (nearest[:, k] == nearest[:, k - 1]) & (nearest[:, k] < self.radius**2)
        tied = (tied | (torch.arange(tied.shape[0], device=eta.device) == 0)).nonzero()[:, 0]
        nudges = 1 + take(self.positions, take(blocks, tied)).flatten(1).double() * 2.0**-48  # below a float32's digits
        redone = ((take(distances, tied) + 1e-30).double() * nudges).topk(k, largest=False)[1]
        found = found[:, :k].index_copy(0, tied, redone)
        block = (found.float() / _BLOCK).long()
        return nearest[:, :k], take(self.positions.flatten(), (blocks.gather(1, block) - block) * _BLOCK + found)


def _column(phi: Tensor) -> Tensor:
    return ((phi + math.pi) * (_COLUMNS / 2 / math.pi)).floor().long()
