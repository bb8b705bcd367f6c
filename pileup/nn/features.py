"""Named sets of node features. Stored models name them, so a set never changes. None of them looks at truth."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from pileup.errors import unknown_name
from pileup.events import Kind, Vertex

# The paper draws five integers from 0 to 9 anew for each event; a model needs the same ones everywhere.
PAPER_FREQUENCIES = (1, 2, 3, 5, 8)


def _one_hot(codes: Tensor, width: int) -> list[Tensor]:
    return [codes == code for code in range(width)]


def _default(pt: Tensor, eta: Tensor, kind: Tensor, vertex: Tensor) -> list[Tensor]:
    """log pT, |η|, type and charged label."""
    return [torch.log(pt.clip(min=1e-3)), abs(eta), *_one_hot(kind, len(Kind)), *_one_hot(vertex, len(Vertex))]


def _paper(pt: Tensor, eta: Tensor, kind: Tensor, vertex: Tensor) -> list[Tensor]:
    """The StruRW paper's 28: Fourier modes of η and pT, type, and charged OC, charged LC or unlabelled."""
    turns = [column - torch.floor(column) for column in (eta, pt)]
    modes = [
        wave(2 * math.pi * f * turn) for turn in turns for wave in (torch.sin, torch.cos) for f in PAPER_FREQUENCIES
    ]
    return [*modes, *_one_hot(kind, len(Kind)), *_one_hot(vertex, 2), vertex >= 2]


class FeatureSet(NamedTuple):
    columns: Callable[..., list[Tensor]]
    width: int


_FEATURE_SETS = {"default": FeatureSet(_default, 11), "paper": FeatureSet(_paper, 28)}


def feature_set(name: str) -> FeatureSet:
    if name not in _FEATURE_SETS:
        raise unknown_name("feature set", name, _FEATURE_SETS)
    return _FEATURE_SETS[name]
