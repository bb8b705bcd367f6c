"""Short stand-ins for tensors and for events."""

import hashlib
from collections.abc import Mapping

import numpy as np
from torch import Tensor

from pileup.events import Array, Events


def tensor_digest(tensors: Mapping[str, Tensor], text: str = "") -> str:
    digest = hashlib.sha256(text.encode())
    for name in sorted(tensors):
        digest.update(name.encode() + tensors[name].cpu().numpy().tobytes())
    return digest.hexdigest()


def event_signatures(events: Events) -> Array:
    """A 64-bit number for each event that survives conversion and reordering."""
    bits = events.pt.view(np.uint32).astype(np.uint64)
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(bits * bits)])
    return np.diff(sums[events.offsets]).view(np.int64)
