"""Truth for stock Delphes files, from each candidate's links to generator particles.

Delphes 3.5.1 flags most pileup neutrals as LC, and earlier releases flag none, but the links are right in all of them.
A link is the `fUniqueID` of an entry of `Particle`. One that leads nowhere belongs to pileup, which is seldom stored.
"""

import re
from functools import partial
from typing import Any

import awkward as ak
import numpy as np
from numba import njit

from pileup.errors import PileupError
from pileup.events import Array, offsets_from
from pileup.execution.compiled import kernel
from pileup.io.formats.root import RAW_BYTES
from pileup.io.layout import LINKED_SHARE
from pileup.io.trees import Column, Tree

_ID_BITS = 0xFFFFFF  # ROOT keeps the number of the writing process above these
_GENERATOR_LEAVES = ("fUniqueID", "IsPU", "E", "PID")


def derive_shares(tree: Tree) -> None:
    """Give each collection that has generator links the leaf LinkedShare, if the file holds what they point to."""
    if all(tree.find(f"Particle.{leaf}") for leaf in _GENERATOR_LEAVES):
        for name in tree.branches:
            if linked := re.fullmatch(r"(.+)[._]Particles?", name):
                tree.derive(f"{linked[1]}.{LINKED_SHARE}", partial(_linked_share, tree, linked[1], name))


def _linked_share(tree: Tree, collection: str, link_leaf: str, start: int, stop: int) -> Column:
    """The LC part of the energy that reached each candidate's tower.

    Where pileup particles are not stored, the measured energy of the tower stands in for the total.
    """
    counts, pt = tree.read(str(tree.find(f"{collection}.PT | {collection}.ET")), start, stop)
    leaves = (tree.find(f"{collection}.{leaf}") for leaf in ("Eta", "Charge", "Eem", "Ehad", "Etrk"))
    eta, charge, in_ecal, in_hcal, tracked = (
        tree.read(leaf, start, stop).values if leaf else 0 * pt for leaf in leaves
    )
    link_offsets, links = _read_links(tree.branch(link_leaf), start, stop)
    if len(link_offsets) != len(pt) + 1:
        raise PileupError(f"{link_leaf} does not cover all candidates. The file is damaged: make or copy it again.")
    ecal_only = (charge == 0) & (in_ecal > 0) & (in_hcal <= 0)
    hcal_only = (charge == 0) & (in_hcal > 0) & (in_ecal <= 0)
    # Particle flow has taken the tracks out of a hadronic tower, and their particles are still linked.
    measured = pt * np.cosh(np.clip(eta, -20, 20)) + np.where(hcal_only, tracked, 0)
    ids, *others = (tree.read(str(tree.find(f"Particle.{leaf}")), start, stop) for leaf in _GENERATOR_LEAVES)
    record = offsets_from(ids.counts), ids.values & _ID_BITS, *(each.values for each in others)
    return Column(counts, _shares(offsets_from(counts), link_offsets, links, measured, ecal_only, hcal_only, *record))


def _flat(jagged: ak.Array, dtype: type) -> Array:
    return ak.to_numpy(ak.flatten(jagged)).astype(dtype, copy=False)


def _read_links(leaf: Any, start: int, stop: int) -> tuple[Array, Array]:
    """Where each candidate's links start, and the links."""
    read = partial(leaf.array, entry_start=start, entry_stop=stop, array_cache=None)
    if leaf.typename == "TRefArray[]":
        return _decode_reference_arrays(_flat(read(interpretation=RAW_BYTES), np.uint8))
    links = ak.flatten(read())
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
