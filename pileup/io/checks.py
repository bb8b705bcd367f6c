"""Faults that show only in the physics of many events. Each check returns the cause and remedy, or None.

Checks go by proportions within runs of consecutive events, so that neither stray particles nor good events nearby hide
a fault, and one odd event makes none.
"""

import numpy as np

from pileup.events import Array, Events, Vertex, ranges
from pileup.io.advice import ALL_PARTICLES, JET_CONSTITUENTS, PARTICLE_FLOW

SHORT_RUN, _LONG_RUN = 10, 100  # events
_SOFT, _FIRM, _HARD = 1, 2, 5  # GeV
_ETA_CELLS, _PHI_CELLS = 10, 12
_MAPPED_TRACKS = 10_000


def _runs(*counts: Array) -> Array:
    """For each count per event, its sums over all short runs of events and over all events."""
    size = len(counts[0])
    totals = np.zeros((len(counts), size + 1))
    np.cumsum(counts, axis=1, out=totals[:, 1:])
    widths = {min(SHORT_RUN, size), min(_LONG_RUN, size), size}
    return np.hstack([totals[:, width:] - totals[:, :-width] for width in widths])


def _clearly_above(count: Array, expected: Array) -> Array:
    """More than chance allows, with room for particles that arrive in bunches."""
    return count > expected + 6 * np.sqrt(expected) + 20


def _central(events: Events, vertex: Vertex) -> Array:
    return events.central & (events.vertex == vertex.value)


def _wrong_units(events: Events) -> str | None:
    if events.pt.max() <= 100:
        return None
    high, moving = events.count(events.pt > 100), events.counts - events.count(events.pt == 0)
    if ((high >= 80) & (high > 0.8 * moving)).any() or high.sum() > max(80, 0.8 * moving.sum()):
        return "most particles have pT above 100 GeV, which looks like MeV. Put `units: MeV` in a --layout file."
    return None


def _already_weighted(events: Events, oc: Array) -> str | None:
    if events.pt.min() > 0:
        return None
    at_rest, moving = _runs(
        events.count((events.pt == 0) & (events.vertex == Vertex.OC.value) & ~events.unmeasured), oc
    )
    if _clearly_above(at_rest, 10 * moving).any():
        return (
            "most pileup tracks have no pT, so the momenta are already multiplied by weights, such as PUPPI's. "
            "Write the unweighted momenta."
        )
    return None


def _tracks_missing(events: Events, lc: Array, oc: Array, soft: Array) -> str | None:
    """Hardly any OC track, although there is pileup. Samples without soft tracks were skimmed, and tell nothing."""
    other = oc + events.count(_central(events, Vertex.UNASSOCIATED))
    if "n_vertices" in events.info:
        collisions = np.maximum(events.info["n_vertices"] - 1.0, 0)
        other, soft, collisions, particles = _runs(other, soft, collisions, events.counts)
        lacking = (soft > 0) & (other + 15 < 0.1 * events.detector.tracks_per_collision * collisions)
        if (lacking & (particles < 3 * collisions)).any():
            return f"there are hardly more particles than vertices, so these are {JET_CONSTITUENTS}"
        escape = ""
    else:
        neutrals = events.count(_central(events, Vertex.NEUTRAL))
        lc, other, soft, neutrals, size = _runs(lc, other, soft, neutrals, np.ones(len(events)))
        # In CMS one collision has about 20 soft tracks, and 0.6 neutrals for each track.
        busy = _clearly_above(neutrals, lc) | _clearly_above(soft, 120 * size)
        lacking = (soft > 0) & (lc >= 30) & (other < 0.05 * lc) & busy
        escape = (
            " If there really is no pileup, show it by giving the number of vertices (`n_vertices` in a branch map)."
        )
    if lacking.any():
        return (
            "the events have pileup but hardly any pileup tracks: these were already removed, or never marked. "
            f"Write all tracks, not only those of jets, with their vertex association.{escape} {PARTICLE_FLOW}"
        )
    return None


def _patchy(events: Events, other: Array, oc: Array) -> str | None:
    """OC tracks spread evenly over the tracker, unless only those near jets were kept."""
    sampled = np.arange(0, len(events), 1 + oc.sum() // _MAPPED_TRACKS)
    sampled = sampled[oc[sampled] >= 20]
    rows = ranges(events.offsets[sampled], events.counts[sampled])
    rows = rows.compress(other[rows])
    if len(sampled) < 3 or (reach := np.ptp(eta := events.eta[rows])) < 1:
        return None
    row = np.minimum((eta - eta.min()) / reach * _ETA_CELLS, _ETA_CELLS - 1).astype(int)
    column = ((events.phi[rows] / (2 * np.pi) + 0.5) * _PHI_CELLS).astype(int) % _PHI_CELLS
    hit = np.zeros((len(sampled), _ETA_CELLS * _PHI_CELLS), bool)
    hit[np.repeat(np.arange(len(sampled)), oc[sampled]), row * _PHI_CELLS + column] = True
    cells, if_even = _runs(hit.sum(axis=1), hit.shape[1] * (1 - (1 - 1 / hit.shape[1]) ** oc[sampled]))
    if (cells + 10 < 0.7 * if_even).any():
        return f"the particles fill only patches of the detector, so these are {JET_CONSTITUENTS}"
    return None


def _swapped(lc: Array, oc: Array, hard_lc: Array, hard_oc: Array) -> str | None:
    """The leading collision is the hardest. Under 1% of a pileup collision's tracks are hard."""
    lc, oc, hard_lc, hard_oc = _runs(lc, oc, hard_lc, hard_oc)
    if _clearly_above(hard_oc, 2 * oc * np.maximum(hard_lc / np.maximum(lc, 1), 0.01)).any():
        return "the OC tracks are far harder than the LC tracks, so the two are swapped. Correct the codes of `vertex`."
    return None


def unusable(events: Events) -> str | None:
    """Why these are not whole events with a usable vertex association."""
    if not len(events.pt):
        return None
    leading, other = _central(events, Vertex.LC), _central(events, Vertex.OC)
    lc, oc, hard = events.count(leading), events.count(other), events.pt > _HARD
    return (
        _wrong_units(events)
        or _already_weighted(events, oc)
        or _swapped(lc, oc, events.count(leading & hard), events.count(other & hard))
        or _tracks_missing(events, lc, oc, events.count(leading & (events.pt < _SOFT)))
        or _patchy(events, other, oc)
    )


def wrong_truth(events: Events, from_links: bool = False, leeway: float = 1) -> str | None:
    """Truth that contradicts the tracks. Either class has 0.3 to 2 neutrals for each track."""
    if events.truth is None or not len(events.pt):
        return None
    is_lc, classes = events.truth.is_lc, [_central(events, each) for each in (Vertex.LC, Vertex.OC, Vertex.NEUTRAL)]
    counts = [events.count(mask) for each in classes for mask in (each, each & is_lc)]
    lc, lc_confirmed, oc, oc_refuted, neutrals, lc_neutrals = _runs(*counts)
    true_lc = lc_confirmed + oc_refuted
    if from_links and _clearly_above(0.5 * lc, true_lc).any():
        return f"its generator links do not lead to the entries of Particle. {ALL_PARTICLES}"
    if _clearly_above(lc - lc_confirmed + oc_refuted, 0.7 * (lc + oc)).any():
        return "its truth contradicts the vertex association of most tracks. Check the codes of `truth` and `vertex`."
    oc_neutrals = neutrals - lc_neutrals
    most_per_track = np.where(lc_neutrals > 2 * oc_neutrals, 2, 4) * leeway
    too_many = (oc > true_lc) & _clearly_above(lc_neutrals, most_per_track * (true_lc + 30))
    taken_from_oc = (lc_neutrals > 0.5 * true_lc) & _clearly_above(0.15 / leeway * oc, oc_neutrals)
    if (too_many | taken_from_oc).any():
        return (
            f"its truth flags are impossible ({counts[5].sum()} of {counts[4].sum()} central neutrals are flagged LC, "
            f"beside {counts[0].sum()} LC tracks), as Delphes 3.5.1 writes them. Keep the generator links and all of "
            "the Particle branch, which repair them, or use `pileup simulate`."
        )
    return None


def filtered_generator(events: Events) -> str | None:
    """A whole generator record has about two particles for each LC track."""
    if (generated := events.generated) is None or not len(events.pt):
        return None
    inside = np.abs(generated.eta) < events.detector.tracker_eta
    firm_tracks = _central(events, Vertex.LC) & (events.pt > _FIRM)
    tracks, particles = _runs(events.count(firm_tracks), generated.count(inside & (generated.pt > _FIRM)))
    if (tracks > particles + 20).any():
        return f"its generator particles are fewer than its LC tracks, so they are filtered. {ALL_PARTICLES}"
    return None
