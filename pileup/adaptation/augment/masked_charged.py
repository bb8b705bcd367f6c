"""Training without neutral truth: tracks, whose vertex is known, are disguised as neutrals."""

import numpy as np

from pileup.events import Events, Truth, Vertex
from pileup.training.domain import Redraw

_MASKED_FRACTION = 0.1


def mask_tracks(events: Events, rng: np.random.Generator) -> Events:
    """Some tracks as neutrals. They alone have truth, which is their vertex."""
    masked = (events.vertex <= Vertex.LC) & (rng.random(len(events.pt)) < _MASKED_FRACTION)
    kind = events.column("kind").copy()
    neutrals = np.flatnonzero(events.neutral & events.central)
    if len(neutrals):  # each takes the type of a neutral of about its pT, so that the type gives nothing away
        by_pt = neutrals[np.argsort(events.pt[neutrals], kind="stable")]
        place = np.searchsorted(events.pt[by_pt], events.pt[masked]) + rng.integers(-5, 5, masked.sum())
        kind[masked] = kind[by_pt[place.clip(0, len(by_pt) - 1)]]
    is_lc = events.vertex == Vertex.LC
    return events.without_track_columns(masked).replace_unchecked(
        charge=np.where(masked, np.int8(0), events.charge),
        vertex=np.where(masked, np.int8(Vertex.NEUTRAL), events.vertex),
        kind=kind,
        truth=Truth(is_lc, np.where(masked, is_lc, np.nan).astype(np.float32)),
    )


class MaskedCharged(Redraw):
    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        return mask_tracks(events, rng)
