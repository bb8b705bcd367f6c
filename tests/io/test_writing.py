"""What is written comes back unchanged, and gives nothing away."""

from dataclasses import replace

import h5py
import numpy as np
import pytest
from ntuples import assert_same_particles, pf_branches, write_tree
from servers import serving
from toys import toy_events

import pileup
from pileup.events import Vertex
from pileup.io.samples import write_sample

EVENTS = toy_events(2)


@pytest.mark.parametrize("types", [(np.int16, np.int64), (np.uint32, np.uint64), (np.int32, np.uint64)])
def test_event_numbers_outgrow_the_type_of_the_first_file(tmp_path, types):
    numbers = [1, 2, 2**60 + 1, 2**60 + 2, 1, 2]
    first, second = (
        write_tree(tmp_path / f"{start}.root", pf_branches(EVENTS) | {"event": np.array(numbers[start:][:2], dtype)})
        for start, dtype in zip((0, 2), types, strict=True)
    )
    for inputs in [first, second, first], pileup.convert([first, second, first], tmp_path / "a.h5"):
        assert pileup.read(inputs).info["event"].tolist() == numbers


def test_a_sample_keeps_unassociated_tracks(tmp_path):
    events = replace(EVENTS, vertex=np.where(EVENTS.pt < 0.6, Vertex.UNASSOCIATED, EVENTS.vertex))
    write_sample(tmp_path / "a.root", [events])
    assert_same_particles(pileup.read(tmp_path / "a.root"), events)


def test_a_converted_file_holds_no_folder_or_token(tmp_path):
    path = write_tree(tmp_path / "data.root", pf_branches(EVENTS, IsPU=None))
    with serving(tmp_path) as url:
        out = pileup.convert([url("data.root"), path], tmp_path / "a.h5")
    with h5py.File(out) as file:
        assert list(file["files"].asstr()) == ["data.root"] and file.attrs["why_no_truth"].startswith("data.root: ")
    assert b"authz" not in out.read_bytes() and bytes(tmp_path) not in out.read_bytes()
