from contextlib import closing

import numpy as np
import pytest
from ntuples import assert_same_particles, pf_branches, write_tree
from toys import toy_events

import pileup
from pileup.events import Events
from pileup.graphs.build import build_graphs
from pileup.graphs.recipe import GraphRecipe
from pileup.graphs.store import read_graphs
from pileup.io import files
from pileup.io.inputs import open_events

EVENTS = toy_events(12).select(toy_events(12).event_index != 4)


def assert_stores(path, events, recipe, start, stop):
    with closing(open_events(path, truth=True)) as source:
        assert source.recipe == recipe.model_dump()
        assert_same_particles(source.read(), events)
        stored, built = read_graphs(source.files[0], start, stop), build_graphs(events[start:stop], recipe)
    for name, values in vars(built).items():
        np.testing.assert_array_equal(getattr(stored, name), values)


@pytest.mark.parametrize(
    ("options", "recipe"), [({"k": 5}, GraphRecipe(k=5)), ({"radius": 0.7}, GraphRecipe(kind="radius", radius=0.7))]
)
def test_particles_and_graphs_survive_chunking(tmp_path, monkeypatch, options, recipe):
    monkeypatch.setattr(files, "CHUNK_PARTICLES", 700)
    assert_stores(pileup.convert(EVENTS, tmp_path / "a.h5", **options), EVENTS, recipe, 3, 11)


@pytest.mark.parametrize("pileup_level", [2500, 7000])
def test_huge_events_keep_their_indices(tmp_path, pileup_level):
    events = Events.concatenate([toy_events(3, pileup_level), EVENTS])
    assert_stores(pileup.convert(events, tmp_path / "a.h5", k=2), events, GraphRecipe(k=2), 0, 5)


def test_origins_survive_converting_twice_and_unshared_columns_are_dropped(tmp_path):
    first = write_tree(tmp_path / "a.root", pf_branches(EVENTS) | {"run": np.arange(12)})
    second = write_tree(tmp_path / "b.root", pf_branches(EVENTS, IsPU=None, PdgID=None))
    once = pileup.convert([first, second], tmp_path / "once.h5", entries="10:14")
    found = pileup.read(pileup.convert(once, tmp_path / "twice.h5", graph="radius"))
    assert {key: list(values) for key, values in found.info.items()} == {
        "file": ["a.root"] * 2 + ["b.root"] * 2,
        "entry": [10, 11, 0, 1],
    }
    assert found.truth is None and found.kind is None
    assert "b.root" in open_events(once, truth=True).why_no_truth


def test_nothing_is_overwritten_unasked_and_an_input_never(tmp_path):
    path = pileup.convert(EVENTS, tmp_path / "a.h5")
    (tmp_path / "link.h5").symlink_to(path)
    with pytest.raises(pileup.PileupError, match="already exists"):
        pileup.convert(EVENTS[:2], path)
    with pytest.raises(pileup.PileupError, match="the input"):
        pileup.convert(tmp_path / "link.h5", path, overwrite=True)
    assert len(pileup.read(path)) == 12
    assert len(pileup.read(pileup.convert(EVENTS[:2], path, overwrite=True))) == 2
