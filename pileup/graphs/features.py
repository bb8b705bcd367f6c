"""Named sets of node features. None of them looks at truth."""

from collections.abc import Callable

import numpy as np

from pileup.errors import unknown_name
from pileup.events import Array, Events, Kind, Vertex

# The paper draws five integers from 0 to 9 anew for each event; a model needs the same ones everywhere.
PAPER_FREQUENCIES = np.array([1, 2, 3, 5, 8], np.float32)


def _one_hot(codes: Array, width: int) -> Array:
    return codes[:, None] == np.arange(width)


def _default(events: Events) -> list[Array]:
    """log pT, |η|, type and charged label."""
    kinematics = np.stack([np.log(np.maximum(events.pt, 1e-3)), np.abs(events.eta)], axis=1)
    return [kinematics, _one_hot(events.require_kind(), len(Kind)), _one_hot(events.vertex, len(Vertex))]


def _paper(events: Events) -> list[Array]:
    """The StruRW paper's 28: Fourier modes of η and pT, type, and charged OC, charged LC or unlabelled."""
    angles = [2 * np.pi * PAPER_FREQUENCIES * column[:, None] for column in (events.eta, events.pt)]
    modes = [wave(angle) for angle in angles for wave in (np.sin, np.cos)]
    label = np.minimum(events.vertex, Vertex.NEUTRAL)
    return [*modes, _one_hot(events.require_kind(), len(Kind)), _one_hot(label, 3)]


FEATURE_SETS: dict[str, tuple[Callable[[Events], list[Array]], int]] = {
    "default": (_default, 11),
    "paper": (_paper, 28),
}


def node_features(events: Events, name: str = "default") -> Array:
    """One float32 row for each particle."""
    if name not in FEATURE_SETS:
        raise unknown_name("feature set", name, FEATURE_SETS)
    return np.concatenate(FEATURE_SETS[name][0](events), axis=1, dtype=np.float32)
