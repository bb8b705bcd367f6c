"""What the columns of events may hold, and how other spellings of the same particles are brought to that form."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pileup.errors import PileupError
from pileup.pdg import Kind, kind_of

Array = NDArray[Any]

MAX_ETA = 10.0
MAX_PT = 50_000.0  # GeV: the beam energy of FCC-hh. CMS's production has tracks of 65 TeV.
_ALONG_BEAM = 999  # Delphes marks pT = 0 with η = ±999.9
_PI = np.float32(np.pi)


class Vertex(IntEnum):
    """What tracking says of a particle's origin. The first two equal the class labels."""

    OC = 0
    LC = 1
    NEUTRAL = 2
    UNASSOCIATED = 3


# What stands in for a particle without a usable momentum. Every weighter drops an OC track, and this one is far from
# all others and carries nothing.
_UNMEASURED = {"pt": 0, "eta": MAX_ETA, "phi": 0, "charge": 1, "vertex": Vertex.OC, "kind": Kind.CHARGED_HADRON}
_UNMEASURED |= {"stored_weight": 0, "is_lc": 0, "share": 0}
_TYPES = {"charge": np.int8, "vertex": np.int8, "kind": np.int8, "is_lc": np.bool_}  # all else is float32


def is_free_name(name: str) -> bool:
    """Whether a named column may be called so."""
    return isinstance(name, str) and name.isascii() and name.isidentifier() and name not in (*_UNMEASURED, "offsets")


def common_type(*arrays: Any) -> np.dtype:
    """A type that holds the values of all. numpy would round 64-bit event numbers of mixed sign to floats."""
    types = [array.dtype for array in arrays]
    common = np.result_type(*types)
    return np.dtype(np.uint64) if common.kind == "f" and all(each.kind in "iu" for each in types) else common


def flat(name: str, values: Any, size: int | None = None, of: str = "particle") -> Array:
    """`values` as a one-dimensional array."""
    try:
        array = np.asarray(values)
    except ValueError, TypeError, RuntimeError:  # jagged
        array = np.empty(())
    if array.ndim != 1 or size not in (None, len(array)) or np.ma.is_masked(values):
        raise PileupError(f"{name} must be a flat array with one value for each {of}.")
    if of == "particle" and array.dtype.kind not in "biuf":
        raise PileupError(f"{name} must hold numbers, not {array.dtype}.")
    return array


def normalised(offsets: Any, given: dict[str, Any]) -> tuple[Array, dict[str, Array]]:
    """Offsets and columns in their proper types and ranges. Arrays that already are come back uncopied."""
    size = len(flat("pt", given["pt"]))
    columns = {name: flat(name, values, size) for name, values in given.items()}
    offsets = flat("offsets", offsets, of="event, and one more")
    whole = offsets.dtype.kind in "iu" and len(offsets)
    if not (whole and offsets[0] == 0 and offsets[-1] == size and (offsets[1:] >= offsets[:-1]).all()):
        raise PileupError(f"offsets must be integers that rise from 0 to the number of particles, {size}.")
    ranges = {"pt": (0, MAX_PT), "eta": (-MAX_ETA, MAX_ETA), "phi": (-_PI, _PI), "stored_weight": (-1e30, 1e30)}
    if not all(_within(columns[name], *ranges[name]) for name in ranges if name in columns):
        columns = _without_unmeasured(offsets, columns)
        columns |= _momenta(columns["pt"], columns["eta"], columns["phi"])
    if "charge" in columns:
        columns |= _labels(columns["charge"], columns["vertex"], columns.get("kind"))
    columns = {name: np.ascontiguousarray(values, _TYPES.get(name, np.float32)) for name, values in columns.items()}
    return np.ascontiguousarray(offsets, np.int64), columns


def _within(values: Array, low: Any, high: Any) -> bool:
    return not len(values) or bool(low <= values.min() and values.max() <= high)


def _without_unmeasured(offsets: Array, columns: dict[str, Array]) -> dict[str, Array]:
    huge = np.isfinite(columns["pt"]) & (columns["pt"] > MAX_PT)
    finite = {name: np.isfinite(columns[name]) for name in ("pt", "eta", "phi", "stored_weight") if name in columns}
    broken = ~np.logical_and.reduce(list(finite.values()))
    by_event = np.diff(np.searchsorted(np.flatnonzero(broken & ~huge), offsets))
    if by_event.sum() - by_event.max() > 10 + 0.005 * len(broken):  # no single event stops a job
        name = min(finite, key=lambda name: finite[name].sum())
        raise PileupError(
            f"{name} is NaN or infinite for {np.count_nonzero(~finite[name])} of {len(broken)} particles, which is "
            "too many to be accidents. Check how it was written, and remove any padding."
        )
    if not (unmeasured := broken | huge).any():
        return columns
    known = _UNMEASURED.keys() & columns
    return columns | {name: np.where(unmeasured, int(_UNMEASURED[name]), columns[name]) for name in known}


def _momenta(pt: Array, eta: Array, phi: Array) -> dict[str, Array]:
    if (pt < 0).any():
        raise PileupError("pt has negative values. Remove padding and placeholder particles.")
    if (outside := np.abs(phi) > _PI).any():
        if np.abs(phi).max() >= 4 * np.pi:
            raise PileupError("phi has angles beyond 4π. Give φ in radians.")
        phi = np.where(outside, (phi.astype(np.float64) + np.pi) % (2 * np.pi) - np.pi, phi)
    return {"pt": np.where(np.abs(eta) > _ALONG_BEAM, 0, pt), "eta": np.clip(eta, -MAX_ETA, MAX_ETA), "phi": phi}


def _whole(values: Array, low: int, high: int) -> bool:
    return _within(values, low, high) and (values.dtype.kind != "f" or not (values % 1).any())


def _labels(charge: Array, vertex: Array, kind: Array | None) -> dict[str, Array]:
    if not _whole(charge, -127, 127):
        raise PileupError("charge has values that are no charges. Give whole numbers, in units of e.")
    neutral = charge == 0
    if not (_whole(vertex, 0, 3) and np.array_equal(vertex == Vertex.NEUTRAL.value, neutral)):
        if not np.isin(vertex[~neutral], (Vertex.OC, Vertex.LC, Vertex.UNASSOCIATED)).all():
            raise PileupError("vertex must be 0 (OC), 1 (LC) or 3 (unassociated) for every track.")
        vertex = np.where(neutral, Vertex.NEUTRAL, vertex)
    if kind is None or _whole(kind, min(Kind).value, max(Kind).value):
        return {"vertex": vertex}
    code = np.abs(kind)
    no_pdg = (code > 2) & (code < 11) & (code != _UNMEASURED["kind"])
    if no_pdg.any() or not _whole(code, 0, 2**31):
        raise PileupError("kind must hold either members of pileup.events.Kind, 0 to 4, or PDG codes.")
    return {"vertex": vertex, "kind": kind_of(code, ~neutral)}
