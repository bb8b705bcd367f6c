import sys

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ntuples import assert_same_particles, pf_branches, write_tree
from toys import toy_events

import pileup

TOYS = toy_events(7, 10)
BRANCHES = pf_branches(TOYS) | {"event": np.arange(7, dtype=np.uint64) + 2**40}


def write(path, branches=BRANCHES):
    ak.to_parquet(ak.zip(branches, depth_limit=1), path, row_group_size=3)
    return path


@pytest.mark.parametrize("form", ["flat", "dotted", "nested"])
def test_it_is_read_by_the_same_branch_maps(tmp_path, form):
    leaves = {name.removeprefix("PF_"): values for name, values in pf_branches(TOYS).items()}
    dotted = {f"PF.{name}": values for name, values in leaves.items()}
    path = write(tmp_path / "a.parquet", {"flat": BRANCHES, "dotted": dotted, "nested": {"PF": ak.zip(leaves)}}[form])
    assert_same_particles(pileup.read(path), TOYS)
    assert_same_particles(pileup.read(path, entries="4:6"), TOYS[4:6])


def test_a_plain_arrow_table_with_nulls_and_a_map_of_ones_own(tmp_path):
    columns = {"p": [[5.0, None], None, [2.0]], "zero": [[0, 0], None, [0]], "q": [[1, 1], None, [1]]}
    pq.write_table(pa.table(columns), tmp_path / "table")
    vertex = {"branch": "zero", "codes": {0: "LC"}}
    layout = {"particles": {"pt": "p", "eta": "zero", "phi": "zero", "charge": "q", "vertex": vertex}}
    assert pileup.apply("chs", tmp_path / "table", layout=layout).weight.tolist() == [[1, 0], [], [1]]


def test_a_folder_gives_its_parquet_files_only_if_it_has_no_others(tmp_path):
    write(tmp_path / "a.parquet"), write(tmp_path / "b.parquet")
    assert len(pileup.read(tmp_path)) == 14
    write_tree(tmp_path / "c.root", BRANCHES)
    assert len(pileup.read(tmp_path)) == 7


@pytest.mark.parametrize("workers", [None, 1])
def test_weights_come_out_as_parquet(tmp_path, workers):
    inputs = [write(tmp_path / "a.parquet"), write_tree(tmp_path / "b.root", BRANCHES)]
    out = pileup.apply("puppi", inputs, tmp_path / "w.parquet", jets=True, workers=workers)
    found, expected = ak.from_parquet(out), pileup.apply("puppi", inputs, jets=True)
    assert found.weight.tolist() == expected.weight.tolist() and found.event.tolist() == expected.event.tolist()
    assert found.Jet_pt.tolist() == expected.Jet.pt.tolist() and "?" not in str(found.type)
    assert pq.read_schema(out).metadata[b"pileup"].startswith(b"pileup weights, version")


def test_bad_use_gets_one_message_and_no_output(tmp_path, monkeypatch):
    path = write(tmp_path / "a.parquet")
    (tmp_path / "cut.parquet").write_bytes(path.read_bytes()[:-20])
    with pytest.raises(pileup.PileupError, match="cut.parquet: the file is truncated or damaged"):
        pileup.read(tmp_path / "cut.parquet")
    with pytest.raises(pileup.PileupError, match="convert writes HDF5"):
        pileup.convert(path, tmp_path / "out.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    for inputs in path, TOYS:
        with pytest.raises(pileup.PileupError, match="pip install pyarrow"):
            pileup.apply("chs", inputs, tmp_path / "out.parquet")
    assert {each.name for each in tmp_path.iterdir()} == {"a.parquet", "cut.parquet"}
