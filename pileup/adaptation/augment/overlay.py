"""High pileup of a real detector, with a known origin: quiet recorded events laid over others."""

import numpy as np
import torch

from pileup.adaptation.augment.mixing import CPU, mix
from pileup.events import Array, Events, Particles, Truth, Vertex

_NEAR = 0.3  # cm: an unassociated track farther from the leading vertex is pileup


def overlay(
    hosts: Events, donors: Events, levels: Array, rng: np.random.Generator, device: torch.device = CPU
) -> Events:
    """Each host under so much more pileup. Truth and generator particles are the host's, less its pileup tracks.

    So they still hold the host's own pileup neutrals.
    """
    far = np.abs(hosts.columns.get("dz", 0 * hosts.pt)) > _NEAR
    kept = (hosts.vertex != Vertex.OC) & ~((hosts.vertex == Vertex.UNASSOCIATED) & far)
    generated = Particles(hosts.offsets, hosts.pt, hosts.eta, hosts.phi).select(kept)
    hosts = hosts.replace_unchecked(truth=Truth(kept, kept.astype(np.float32)), generated=generated)
    return mix(hosts, None, _as_pileup(donors, rng), levels, rng, device)


def hosts_part(hosts: Events, overlaid: Events) -> Array:
    """For each event, the part of its pileup that is the host's own."""
    return np.clip(hosts.pileup_level() / np.maximum(overlaid.pileup_level(), 1e-3), 1e-4, 0.99).astype(np.float32)


def _as_pileup(events: Events, rng: np.random.Generator) -> Events:
    """Each event's leading vertex moves to where some pileup track began."""
    columns = dict(events.columns)
    for name in sorted({"dz", "time"} & columns.keys()):
        places = columns[name][(events.vertex == Vertex.OC) & np.isfinite(columns[name])]
        if len(places):
            columns[name] = columns[name] + rng.choice(places, len(events))[events.event_index]
    return events.replace_unchecked(
        vertex=np.where(events.vertex == Vertex.LC, np.int8(Vertex.OC), events.vertex),
        columns=columns,
        truth=Truth(np.zeros(len(events.pt), bool), np.zeros_like(events.pt)),
    )


def settled(events: Events) -> Events:
    """As files have them that give every track a vertex, and keep nothing else of it."""
    is_lc = events.require_truth("Settling tracks").is_lc
    vertex = np.where(events.vertex == Vertex.UNASSOCIATED, is_lc, events.vertex).astype(np.int8)
    return events.without_track_columns(~events.neutral).replace_unchecked(vertex=vertex)
