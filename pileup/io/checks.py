"""Faults that show only in the physics of a sample of events. Each check returns the cause and remedy, or None."""

import numpy as np

from pileup.events import Events, Vertex

_ETA_CELLS, _PHI_CELLS = 10, 12


def _central(events: Events, vertex: Vertex) -> int:
    return int(np.count_nonzero(events.central & (events.vertex == vertex)))


def _clearly_above(count: int, expected: float) -> bool:
    """More than chance allows, with room for particles that arrive in bunches."""
    return count > expected + 6 * np.sqrt(expected) + 20


def wrong_units(events: Events) -> str | None:
    if len(events.pt) >= 100 and np.count_nonzero(events.pt > 100) > 0.8 * len(events.pt):
        return "most particles have pT above 100 GeV, which looks like MeV. Put `units: MeV` in a --layout file."
    return None


def pileup_tracks_removed(events: Events) -> str | None:
    """No OC track, although the vertices or the neutrals show pileup. A collision has 0.6 neutrals per track."""
    tracks = _central(events, Vertex.LC)
    if tracks < 30 or np.isin(events.vertex, (Vertex.OC, Vertex.UNASSOCIATED)).any():
        return None
    vertices = events.info.get("n_vertices")
    if _clearly_above(_central(events, Vertex.NEUTRAL), tracks) or (vertices is not None and vertices.mean() >= 5):
        return (
            "the events have pileup but no pileup tracks: these were already removed, or never marked. Write all "
            "tracks with their vertex association; in Delphes, use EFlowMergerAllTracks/eflow, not EFlowMerger/eflow."
        )
    return None


def jet_constituents_only(events: Events) -> str | None:
    """OC tracks spread evenly over the tracker, unless only those near jets were kept."""
    tracks = events.select((events.vertex == Vertex.OC) & (np.abs(events.eta) < events.detector.tracker_eta))
    busy = tracks.counts >= 20
    if busy.sum() < 3 or np.ptp(tracks.eta) < 1:
        return None
    row = np.minimum((tracks.eta - tracks.eta.min()) / np.ptp(tracks.eta) * _ETA_CELLS, _ETA_CELLS - 1).astype(int)
    column = ((tracks.phi / (2 * np.pi) + 0.5) * _PHI_CELLS).astype(int) % _PHI_CELLS
    hit = np.zeros((len(tracks), _ETA_CELLS * _PHI_CELLS), bool)
    hit[tracks.event_index, row * _PHI_CELLS + column] = True
    if_even = 1 - (1 - 1 / hit.shape[1]) ** tracks.counts[busy]
    if np.median(hit[busy].mean(axis=1) / if_even) < 0.7:
        return (
            "the particles fill only patches of the detector, so these are jet constituents only. "
            "Pileup removal needs the whole event; make PFNano with allPF."
        )
    return None


def unusable(events: Events) -> str | None:
    return wrong_units(events) or pileup_tracks_removed(events) or jet_constituents_only(events)


def impossible_flags(events: Events) -> str | None:
    """LC neutrals out of all proportion to LC tracks. Either class has about one neutral for two tracks."""
    is_lc = events.require_truth("This check").is_lc[events.central & events.neutral]
    lc_neutrals, oc_neutrals = int(is_lc.sum()), int((~is_lc).sum())
    lc_tracks, oc_tracks = _central(events, Vertex.LC), _central(events, Vertex.OC)
    too_many = lc_tracks >= 30 and _clearly_above(lc_neutrals, 2 * lc_tracks)
    taken_from_oc = _clearly_above(lc_neutrals, 0.7 * lc_tracks) and oc_neutrals < 0.2 * oc_tracks
    if too_many or taken_from_oc:
        return (
            f"its truth flags are impossible ({lc_neutrals} of {len(is_lc)} central neutrals are flagged LC, beside "
            f"{lc_tracks} LC tracks), as Delphes 3.5.1 writes them, and it has no generator links to repair them. "
            "Keep the Particle branch and the links, or use `pileup simulate`."
        )
    return None


def broken_links(events: Events) -> str | None:
    """Links that lead nowhere even for tracks from the leading vertex."""
    found = events.require_truth("This check").is_lc[events.central & (events.vertex == Vertex.LC)]
    if len(found) >= 30 and found.mean() < 0.1:
        return (
            "its generator links do not lead to the entries of Particle. "
            "Write `add Branch Delphes/allParticles Particle GenParticle` in the card's TreeWriter."
        )
    return None
