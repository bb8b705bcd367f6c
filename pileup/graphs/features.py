"""Named sets of node features. None of them looks at truth.

They are written for `xp`, numpy or torch, so that an exported model computes the same features inside.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pileup.errors import unknown_name
from pileup.events import Array, Events, Kind, Vertex

# The paper draws five integers from 0 to 9 anew for each event; a model needs the same ones everywhere.
PAPER_FREQUENCIES = (1, 2, 3, 5, 8)


def _one_hot(codes: Any, width: int) -> list[Any]:
    return [codes == code for code in range(width)]


def _default(xp: Any, pt: Any, eta: Any, kind: Any, vertex: Any) -> list[Any]:
    """log pT, |η|, type and charged label."""
    return [xp.log(pt.clip(min=1e-3)), abs(eta), *_one_hot(kind, len(Kind)), *_one_hot(vertex, len(Vertex))]


def _paper(xp: Any, pt: Any, eta: Any, kind: Any, vertex: Any) -> list[Any]:
    """The StruRW paper's 28: Fourier modes of η and pT, type, and charged OC, charged LC or unlabelled."""
    turns = [column - xp.floor(column) for column in (eta, pt)]
    modes = [wave(2 * np.pi * f * turn) for turn in turns for wave in (xp.sin, xp.cos) for f in PAPER_FREQUENCIES]
    return [*modes, *_one_hot(kind, len(Kind)), *_one_hot(vertex, 2), vertex >= 2]


class FeatureSet(NamedTuple):
    columns: Callable[..., list[Any]]
    width: int


_FEATURE_SETS = {"default": FeatureSet(_default, 11), "paper": FeatureSet(_paper, 28)}


def feature_set(name: str) -> FeatureSet:
    if name not in _FEATURE_SETS:
        raise unknown_name("feature set", name, _FEATURE_SETS)
    return _FEATURE_SETS[name]


def node_features(events: Events, name: str = "default") -> Array:
    """One float32 row for each particle."""
    columns = feature_set(name).columns(np, events.pt, events.eta, events.require_kind(), events.vertex)
    return np.stack(columns, axis=1, dtype=np.float32)
