"""Toy events written as users' ROOT files."""

from dataclasses import fields

import awkward as ak
import numpy as np
import uproot

from pileup.events import Vertex
from pileup.io.formats.delphes import derive_shares


def pf_columns(events):
    """Flat columns under the leaf names of the paper's layout."""
    return {
        "PT": events.pt.copy(),
        "Eta": events.eta.copy(),
        "Phi": events.phi.copy(),
        "Charge": events.charge.astype(np.int32),
        "PdgID": np.array([0, 11, 13, 22, 211], np.int32)[events.kind],
        "IsRecoPU": (events.vertex == Vertex.OC).astype(np.int32),
        "IsPU": (~events.truth.is_lc).astype(np.int32),
    }


def pf_branches(events, **changes):
    """Jagged `PF_*` branches. A change to None drops the leaf."""
    columns = pf_columns(events) | changes
    return {f"PF_{name}": ak.unflatten(values, events.counts) for name, values in columns.items() if values is not None}


def add_tree(file, name, branches, basket=1000):
    tree = file.mktree(name, {key: ak.type(values).content for key, values in branches.items()})
    for start in range(0, len(next(iter(branches.values()))), basket):
        tree.extend({key: values[start : start + basket] for key, values in branches.items()})


def write_tree(path, branches, basket=1000, **options):
    with uproot.recreate(path, **options) as file:
        add_tree(file, "Delphes", branches, basket)
    return path


def assert_same_particles(found, expected, truth=True):
    for field in fields(expected):
        wanted = getattr(expected, field.name)
        if isinstance(wanted, np.ndarray):
            assert getattr(found, field.name).dtype == wanted.dtype, field.name
            np.testing.assert_allclose(getattr(found, field.name), wanted, rtol=1e-6, atol=1e-6, err_msg=field.name)
    if truth:
        np.testing.assert_array_equal(found.truth.is_lc, expected.truth.is_lc)
        np.testing.assert_array_equal(found.truth.share, expected.truth.share)


def linked_share(tree, collection, start, stop):
    derive_shares(tree)
    return tree.read(tree.find(f"{collection}.LinkedShare"), start, stop).values
