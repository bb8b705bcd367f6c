"""Taking pileup out of events and putting other events' in. The host only plans; the particles move on a device."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pileup.errors import PileupError
from pileup.events import Array, Events, Kind, Truth, Vertex, offsets_from

CPU = torch.device("cpu")


class _Layers(NamedTuple):
    """Each lays some of one donor's pileup over one event."""

    event: Array
    donor: Array
    survival: Array
    angle: Array
    draws: Array  # one for each particle that the layers offer


def part_needed(wanted: Array, available: Array) -> Array:
    return np.where(wanted < available, wanted / np.maximum(available, 1e-9), wanted > 0)


def mix(
    events: Events,
    survival: Array | None,
    donors: Events,
    missing: Array,
    rng: np.random.Generator,
    device: torch.device = CPU,
) -> Events:
    """Keep each OC deposit with its event's `survival`, and add donors' until it has gained its `missing` level.

    Each donor is turned by a random angle in φ. It gives only what is wholly pileup.
    """
    own, tensor = len(events.pt), lambda array: torch.as_tensor(array, device=device)
    donors = donors if donors is events else donors.replace_unchecked(detector=events.detector)
    pool = events if donors is events else Events.concatenate([events, donors])
    truth = pool.require_truth("Remixing")
    columns = pool.built_in() | pool.columns | vars(truth)
    p = {name: tensor(np.require(column, requirements=["C", "W"])) for name, column in columns.items()}

    stripped, kept = p["is_lc"].new_zeros(len(pool.pt)), p["is_lc"].new_ones(own)
    if survival is not None:
        draws = rng.random(own, np.float32)
        stripped[:own] = tensor(draws) >= tensor(survival).repeat_interleave(tensor(events.counts))
        kept = ~stripped[:own] | _seen_without_pileup({name: column[:own] for name, column in p.items()})

    offers = donors.require_truth("Remixing").share == 0
    counts = donors.count(offers)
    layers = _plan(donors, offers, counts, missing, rng)
    sizes_offered = tensor(counts[layers.donor])
    offered = tensor(offers).nonzero()[:, 0] + len(pool.pt) - len(donors.pt)
    offered = offered[_ranges(tensor(offsets_from(counts)[layers.donor]), sizes_offered)]
    taken = tensor(layers.draws) < tensor(layers.survival).repeat_interleave(sizes_offered)

    # The events' own particles are the first pieces, and the layers the others.
    passed = torch.cat([kept, taken]).nonzero()[:, 0]
    bounds = torch.searchsorted(passed, tensor(offsets_from(np.r_[events.counts, counts[layers.donor]]))).cpu().numpy()
    owner = np.r_[np.arange(len(events)), layers.event]
    order, sizes = np.argsort(owner, kind="stable"), np.diff(bounds)
    places = passed[_ranges(tensor(bounds[order]), tensor(sizes[order]))]
    rows = torch.cat([torch.arange(own, device=device), offered])[places]

    p, stripped = {name: column[rows] for name, column in p.items()}, stripped[rows] & (places < own)
    angles = np.r_[np.zeros(len(events), np.float32), layers.angle]
    phi = p["phi"] + tensor(angles[order]).repeat_interleave(tensor(sizes[order]))
    p |= {
        "phi": torch.where(phi > math.pi, phi - 2 * math.pi, phi),
        "pt": torch.where(stripped, p["pt"] * p["share"], p["pt"]),
        "share": p["share"].masked_fill(stripped, 1),
        "is_lc": p["is_lc"] | stripped,
    }
    arrays = {name: column.cpu().numpy() for name, column in p.items()}
    return pool.replace_unchecked(
        offsets=offsets_from(np.bincount(owner, sizes, len(events)).astype(np.int64)),
        truth=Truth(arrays.pop("is_lc"), arrays.pop("share")),
        columns={name: arrays.pop(name) for name in pool.columns},
        generated=events.generated,
        info=events.info,
        **arrays,
    )


def _plan(donors: Events, offers: Array, counts: Array, missing: Array, rng: np.random.Generator) -> _Layers:
    tracks = donors.count(offers & donors.central & (donors.vertex == Vertex.OC))
    levels, missing = tracks / donors.detector.tracks_per_collision, missing.copy()
    if missing.any() and not levels.any():
        raise PileupError("Remixing needs pileup to add, and the source events have no pileup tracks.")
    rounds = [_Layers(*(np.zeros(0, kind) for kind in ("i8", "i8", "f8", "f4", "f4")))]
    while len(needy := np.flatnonzero(missing > 0)):
        chosen = rng.integers(len(donors), size=len(needy))
        draws, angles = rng.random(counts[chosen].sum(), np.float32), rng.uniform(0, 2 * np.pi, len(needy))
        rounds.append(_Layers(needy, chosen, part_needed(missing[needy], levels[chosen]), angles.astype("f4"), draws))
        missing[needy] -= levels[chosen]
    return _Layers(*map(np.concatenate, zip(*rounds, strict=True)))


def _seen_without_pileup(p: dict[str, Tensor]) -> Tensor:
    """A tower keeps its LC part unless that is below the least pT of any particle of its type at about its |η|."""
    pt, share = p["pt"], p["share"]
    if not ((share > 0) & (share < 1)).any():
        return share > 0
    cells = (2 * p["eta"].abs()).clamp(max=15).long() * len(Kind) + p.get("kind", 0)
    least = pt.new_full((16 * len(Kind),), math.inf).scatter_reduce(0, cells, pt, "amin")
    return (share > 0) & (pt * share >= least[cells])


def _ranges(starts: Tensor, counts: Tensor) -> Tensor:
    shifts = (starts + counts - counts.cumsum(0)).repeat_interleave(counts)
    return shifts + torch.arange(len(shifts), device=shifts.device)
