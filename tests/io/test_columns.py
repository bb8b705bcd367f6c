"""Named columns and the detector, from a branch map through everything that carries events."""

from dataclasses import replace

import numpy as np
import pytest
from ntuples import pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.detector import Detector
from pileup.io.layout import built_in
from pileup.io.samples import write_sample

TOYS = toy_events(6)
DZ = np.where(TOYS.pt > 3, np.float32(-0.1), TOYS.eta)
EXPECTED = np.where(TOYS.neutral | (TOYS.pt > 3), np.nan, TOYS.eta)
COLUMNS = {"dz": {"branch": "PF.DZ", "tracks_only": True, "unknown": -0.1}, "time": "PF.T?"}


def branch_map(columns=COLUMNS, **detector):
    layout = built_in("paper").model_dump()
    return layout | {"particles": layout["particles"][0] | {"columns": columns}, "detector": detector}


@pytest.fixture
def path(tmp_path):
    return write_tree(tmp_path / "a.root", pf_branches(TOYS, DZ=DZ))


def test_a_branch_map_adds_a_column_and_a_detector_that_files_keep(path, tmp_path):
    layout = branch_map(tracker_eta=2, tracks_per_collision=4)
    events = pileup.read(path, layout=layout)
    write_sample(tmp_path / "sample.root", [events[:2], events[2:]])
    for found in (
        events,
        *map(pileup.read, [pileup.convert(path, tmp_path / "a.h5", layout=layout), tmp_path / "sample.root"]),
    ):
        assert list(found.columns) == ["dz"] and found.column("dz").dtype == np.float32
        np.testing.assert_array_equal(found.column("dz"), EXPECTED)
        np.testing.assert_array_equal(found[[4, 1]].column("dz")[: TOYS.counts[4]], EXPECTED[TOYS.event_index == 4])
        tracks = TOYS.count((TOYS.vertex == 0) & (abs(TOYS.eta) < 2) & (TOYS.pt > 0.5))
        np.testing.assert_array_equal(found.pileup_level(), tracks / 4)


def test_a_column_is_unknown_in_inputs_that_lack_it(path, tmp_path):
    bare = write_tree(tmp_path / "bare.root", pf_branches(TOYS))
    inputs, layout = [bare, path, bare], branch_map({"dz": "PF.DZ?"})
    for found in (
        pileup.read(inputs, layout=layout),
        pileup.read(pileup.convert(inputs, tmp_path / "a.h5", layout=layout)),
    ):
        np.testing.assert_array_equal(found.column("dz"), np.r_[DZ * np.nan, DZ, DZ * np.nan])
    with pytest.raises(pileup.PileupError, match="lack the column 'time'"):
        found.column("time")


@pytest.mark.parametrize("name", ["pt", "stored_weight", "share", "d/z", "2nd"])
def test_bad_column_names_are_refused(path, name):
    with pytest.raises(pileup.PileupError, match="cannot name a column"):
        pileup.read(path, layout=branch_map({name: "PF.DZ"}))


def test_two_detectors_are_not_joined(path, tmp_path):
    other = pileup.convert(replace(TOYS, detector=Detector(field=2)), tmp_path / "other.h5")
    for join in pileup.read, lambda inputs: pileup.convert(inputs, tmp_path / "both.h5"):
        with pytest.raises(pileup.PileupError, match="two detectors"):
            join([path, other])
    assert len(pileup.apply("chs", [path, other])) == 12
    assert len(pileup.Events.concatenate([TOYS, replace(TOYS, detector=Detector(field=3.8))])) == 12


def test_pfnano_knows_its_pileup_and_its_generator_codes(shared, tmp_path):
    events = pileup.read(pileup.convert(shared / "data/public/pfnano.root", tmp_path / "a.h5"))
    assert events.pileup_level().mean() == pytest.approx(28.5, rel=0.1)  # its Pileup_nPU
    assert {22, 211, -211} < set(events.generated.column("pdg_id"))
    assert np.mean(events.column("stored_weight_no_lep") == events.column("stored_weight")) > 0.9
