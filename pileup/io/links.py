"""Truth for stock Delphes files, from each candidate's links to generator particles.

Delphes 3.5.1 flags most pileup neutrals as LC, and earlier releases flag none, but the links are right in all of them.
A link is the `fUniqueID` of an entry of `Particle`. One that leads nowhere belongs to pileup, which is seldom stored.
"""

from typing import Any, NamedTuple, Self

import awkward as ak
import numpy as np
import uproot
from numba import njit

from pileup.errors import PileupError
from pileup.events import Array, Truth, offsets_from
from pileup.execution.compiled import kernel

_ID_BITS = 0xFFFFFF  # ROOT keeps the number of the writing process above these
_RAW_BYTES = uproot.AsJagged(uproot.AsDtype("u1"))
_GENERATOR_LEAVES = ("fUniqueID", "IsPU", "E", "PID")


class GeneratorRecord(NamedTuple):
    """The `Particle` branch of a range of entries. Read it once to label several collections."""

    offsets: Array
    ids: Array
    is_pileup: Array
    energy: Array
    code: Array

    @classmethod
    def read(cls, tree: Any, start: int, stop: int) -> Self:
        ids, is_pileup, energy, code = (_read(leaf, start, stop) for leaf in _generator_leaves(tree))
        return cls(
            offsets_from(ak.to_numpy(ak.num(ids))),
            _flat(ids, np.int64) & _ID_BITS,
            _flat(is_pileup, np.bool_),
            _flat(energy, np.float32),
            _flat(code, np.int32),
        )


def has_links(tree: Any, collection: str) -> bool:
    """Whether `collection` has generator links and the file holds the particles that they point to."""
    return _link_leaf(tree, collection) is not None and bool(_generator_leaves(tree))


def linked_truth(
    tree: Any,
    collection: str,
    pt: Array,
    eta: Array,
    neutral: Array,
    offsets: Array,
    start: int,
    stop: int,
    record: GeneratorRecord | None = None,
) -> Truth:
    """The LC share and flag of every candidate of `collection` in entries `start` to `stop`.

    The share is the LC part of the energy that reached the candidate's tower. Where pileup particles are not stored,
    the measured energy of the tower stands in for the total.
    """
    record = record or GeneratorRecord.read(tree, start, stop)
    link_offsets, links = _read_links(_link_leaf(tree, collection), start, stop)
    if len(link_offsets) != len(pt) + 1:
        raise PileupError(
            f"{tree.file.file_path}: {collection} has {len(pt)} candidates but generator links for "
            f"{len(link_offsets) - 1}. The file is damaged: make or copy it again."
        )
    in_ecal, in_hcal, tracked = (
        _optional_column(tree, f"{collection}.{leaf}", len(pt), start, stop) for leaf in ("Eem", "Ehad", "Etrk")
    )
    ecal_only, hcal_only = neutral & (in_ecal > 0) & (in_hcal <= 0), neutral & (in_hcal > 0) & (in_ecal <= 0)
    # Particle flow has taken the tracks out of a hadronic tower, and their particles are still linked.
    measured = pt * np.cosh(np.clip(eta, -20, 20)) + np.where(hcal_only, tracked, 0)
    share = _shares(
        offsets.astype(np.int64), link_offsets, links, measured.astype(np.float32), ecal_only, hcal_only, *record
    )
    return Truth(share >= 0.5, share)


def _leaf(tree: Any, name: str) -> Any:
    try:
        return tree[name]
    except KeyError:
        return None


def _link_leaf(tree: Any, collection: str) -> Any:
    leaves = (_leaf(tree, f"{collection}.{name}") for name in ("Particles", "Particle"))
    return next((leaf for leaf in leaves if leaf is not None), None)


def _generator_leaves(tree: Any) -> list[Any]:
    # Some cards call a second branch Particle too, so search below each branch of that name first.
    parents = [branch for branch in getattr(tree, "branches", ()) if branch.name == "Particle"]
    for parent in [*parents, tree]:
        leaves = [_leaf(parent, f"Particle.{name}") for name in _GENERATOR_LEAVES]
        if all(leaf is not None for leaf in leaves):
            return leaves
    return []


def _read(leaf: Any, start: int, stop: int, **options: Any) -> ak.Array:
    return leaf.array(entry_start=start, entry_stop=stop, array_cache=None, **options)


def _flat(jagged: ak.Array, dtype: type) -> Array:
    return ak.to_numpy(ak.flatten(jagged)).astype(dtype, copy=False)


def _optional_column(tree: Any, name: str, size: int, start: int, stop: int) -> Array:
    leaf = _leaf(tree, name)
    return np.zeros(size, np.float32) if leaf is None else _flat(_read(leaf, start, stop), np.float32)


def _read_links(leaf: Any, start: int, stop: int) -> tuple[Array, Array]:
    """Where each candidate's links start, and the links."""
    if leaf.typename == "TRefArray[]":
        return _decode_reference_arrays(_flat(_read(leaf, start, stop, interpretation=_RAW_BYTES), np.uint8))
    links = ak.flatten(_read(leaf, start, stop))
    if links.fields:
        links = links["refs" if "refs" in links.fields else "ref"]
    if links.ndim == 1:
        return np.arange(len(links) + 1), ak.to_numpy(links).astype(np.int64) & _ID_BITS
    return offsets_from(ak.to_numpy(ak.num(links))), _flat(links, np.int64) & _ID_BITS


@njit(inline="always")
def _low_three_bytes(raw: Array, word: Any) -> Any:
    return (np.int64(raw[word + 1]) << 16) | (np.int64(raw[word + 2]) << 8) | np.int64(raw[word + 3])


@kernel()
def _decode_reference_arrays(raw: Array) -> tuple[Array, Array]:
    """Serialised TRefArrays, end to end, as offsets and links. Stops at the first that is malformed.

    Each is: length (4 bytes), version (2), TObject (10, or 12 if referenced), name (1 + its length), count (4),
    lower bound (4), process (2), and `count` links (4 each), all big-endian.
    """
    shortest = 27
    offsets = np.zeros(len(raw) // shortest + 1, np.int64)
    links = np.empty(len(raw) // 4, np.int64)
    position = arrays = filled = 0
    while position + shortest <= len(raw):
        end = position + 4 + _low_three_bytes(raw, position)
        name = position + (18 if raw[position + 15] & 0x10 else 16)
        first = name + 1 + np.int64(raw[name]) + 10
        if not first <= end <= len(raw) or first + 4 * _low_three_bytes(raw, first - 10) != end:
            break
        for word in range(first, end, 4):
            links[filled] = _low_three_bytes(raw, word)
            filled += 1
        arrays += 1
        offsets[arrays] = filled
        position = end
    return offsets[: arrays + 1], links[:filled]


@njit(inline="always")
def _ecal_fraction(code: int) -> float:
    """The part of a particle's energy that the stock cards leave in the electromagnetic calorimeter."""
    if code in (11, 22, 111):
        return 1.0
    return 0.3 if code in (310, 3122) else 0.0


@kernel()
def _shares(
    offsets: Array,
    link_offsets: Array,
    links: Array,
    measured: Array,
    ecal_only: Array,
    hcal_only: Array,
    particle_offsets: Array,
    ids: Array,
    is_pileup: Array,
    energy: Array,
    code: Array,
) -> Array:
    share = np.zeros(len(measured), np.float32)
    row_of = np.full(ids.max() + 1 if len(ids) else 0, -1, np.int64)
    for event in range(len(offsets) - 1):
        first = particle_offsets[event]
        for row in range(first, particle_offsets[event + 1]):
            row_of[ids[row]] = row
        for candidate in range(offsets[event], offsets[event + 1]):
            own_links = links[link_offsets[candidate] : link_offsets[candidate + 1]]
            n_lc = n_stored = 0
            from_lc = from_stored = 0.0
            for link in own_links:
                row = row_of[link] if link < len(row_of) else -1
                if row < first:  # unset, or left by an earlier event: ids start afresh in each
                    continue
                fraction = _ecal_fraction(abs(code[row]))
                deposit = energy[row] * (
                    fraction if ecal_only[candidate] else 1 - fraction if hcal_only[candidate] else 1.0
                )
                n_stored += 1
                from_stored += deposit
                if not is_pileup[row]:
                    n_lc += 1
                    from_lc += deposit
            if n_lc and n_lc == len(own_links):
                share[candidate] = 1
            elif from_lc > 0:
                total = from_stored if n_stored == len(own_links) else max(from_stored, measured[candidate])
                share[candidate] = from_lc / total
    return share
