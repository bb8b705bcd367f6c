"""CMS's labels for tracks, and their dz and time in every layout."""

import awkward as ak
import numpy as np
import pytest
import uproot

import pileup
from pileup.events import Vertex
from pileup.io.layout import built_in

LC, OC, NONE = Vertex.LC, Vertex.OC, Vertex.UNASSOCIATED


def label(**given):
    track = {"pt": 1.0, "eta": 0.0, "phi": 0.0, "charge": 1, "pdgId": 211, "puppiWeight": 0.0} | given
    return pileup.read({f"PFCands_{name}": ak.Array([[value]]) for name, value in track.items()}).vertex[0]


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        ({"fromPV": 3}, LC),
        ({"fromPV0": 3}, LC),
        ({"fromPV": 0, "pt": 50.0, "puppiWeight": 1.0}, OC),
        ({"fromPV": 0, "dz": -0.15, "vertexRef": 2}, LC),
        ({"fromPV": 0, "dz": 0.25, "vertexRef": 2}, OC),
        ({"fromPV": 0, "dz": 0.15, "vertexRef": 3}, OC),
        ({"fromPV": 1, "pt": 5.0, "dz": 0.0}, NONE),
        ({"fromPV": 1, "pt": 21.0}, LC),
        ({"fromPV": 1, "pt": 21.0, "vertexRef": -1}, NONE),
        ({"fromPV": 1, "eta": -2.45, "dz": 0.25}, LC),
        ({"fromPV": 1, "eta": -2.45, "dz": -1.0}, NONE),
        ({"fromPV": 2, "pt": 3.0}, NONE),
        ({"fromPV": 2, "pt": 5.0}, LC),
        ({"pvAssocQuality": 7, "puppiWeight": 1.0}, LC),
        ({"pvAssocQuality": 6}, OC),
        ({"pvAssocQuality": 7, "pdgId": -13, "pt": 5.0}, LC),
        ({"pvAssocQuality": 5}, NONE),
        ({"pvAssocQuality": 5, "puppiWeight": 1.0}, NONE),
        ({"pvAssocQuality": 5, "puppiWeight": 1.0, "pt": 5.0}, LC),
        ({"pvAssocQuality": 1, "puppiWeight": 1.0, "eta": 2.45, "dz": -1.0}, LC),
        ({"puppiWeight": 1.0}, LC),
        ({"puppiWeight": 0.5}, NONE),
        ({}, OC),
    ],
)
def test_labels(track, expected):
    assert label(**track) == expected


def test_from_pv_must_be_one():
    with pytest.raises(pileup.PileupError, match="PFCands_fromPV has values outside 0 to 3"):
        label(fromPV=7)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"cms_vertex": {"dz": "a"}}, "Give from_pv"), ({"vertex": {"branch": "a", "codes": {0: "LC"}}}, "either vertex")],
)
def test_a_map_gives_one_usable_association(change, message):
    layout = built_in("pfnano").model_dump()
    layout["particles"][0] |= change
    with pytest.raises(pileup.PileupError, match=message):
        pileup.read({}, layout=layout)


@pytest.mark.parametrize("name", ["2015_data", "ul_sim_a", "ul_sim_b"])
def test_stock_pfnano_comes_close_to_the_labels_from_from_pv(shared, name):
    with uproot.open({shared / f"data/cms/flat_{name}.root": "Events"}) as tree:
        whole = tree.arrays(entry_stop=100, how=dict)
    stock = {name: values for name, values in whole.items() if not name.endswith(("fromPV", "vertexRef"))}
    exact, likely = pileup.read(whole), pileup.read(stock)
    assert 0.96 < np.mean((exact.vertex == likely.vertex)[~exact.neutral]) < 1


def test_pfnano_has_dz_for_tracks_that_kept_their_details(shared):
    events = pileup.read(shared / "data/public/pfnano.root")
    dz, error = events.column("dz"), events.column("dz_error")
    assert np.isnan(dz[events.neutral]).all() and np.isfinite(dz[~events.neutral & (events.pt > 1)]).all()
    assert np.nanmin(error) > 0 and 0.3 < np.nanmedian(abs(dz / error)[events.vertex == LC]) < 1.2


def delphes(**changes):
    """A pion and a slow proton, in mm and s, and a photon. The leading vertex is written second."""
    flight = 1500 / 299.792458e9
    leaves = {"PT": [50, 1, 1], "Eta": [0, 0, 0], "Phi": [0, 1, 2], "Charge": [1, 1, 0], "IsRecoPU": [0, 1, 0]}
    leaves |= {"Mass": [0, 0.75, 0], "L": [1500, 1500, 0], "DZ": [20.5, -30, 0], "ErrorDZ": [0.1, 0.2, 0]}
    leaves |= {"TOuter": [flight + 1.1e-10, 1.25 * flight - 1e-10, 0], "ErrorT": [3e-11, 3e-11, 0]} | changes
    branches = {f"ParticleFlowCandidate.{leaf}": ak.Array([values]) for leaf, values in leaves.items()}
    vertices = {"Z": [-30, 20], "T": [-1e-10, 1e-10], "Index": [1, 0]}
    return branches | {f"Vertex.{leaf}": ak.Array([values]) for leaf, values in vertices.items()}


def test_delphes_counts_from_the_leading_vertex_in_cm_and_ns():
    expected = {"dz": [0.05, -5], "dz_error": [0.01, 0.02], "time": [0.01, -0.2], "time_error": [0.03, 0.03]}
    events = pileup.read(delphes())
    for name, values in expected.items():
        np.testing.assert_allclose(events.column(name), [*values, np.nan], atol=1e-6, err_msg=name)


def test_what_delphes_did_not_measure_is_truth_and_left_out():
    events = pileup.read(delphes(ErrorT=[0, 0, 0], ErrorDZ=[0.1, 0, 0]))
    assert events.columns.keys() == {"dz", "dz_error"} and np.isnan(events.column("dz")).tolist() == [False, True, True]
