"""Files converted by release 0.1.0 open whole."""

from pathlib import Path

import h5py
import numpy as np
import pytest

import pileup


def assert_opens_whole(path, again):
    """Reading and converting it once more loses and changes no dataset."""
    events, recipe = pileup.read(path), pileup.inspect(path).graph
    pileup.convert(events, again, graph=recipe["kind"], k=recipe["k"], radius=recipe["radius"])
    with h5py.File(path) as old, h5py.File(again) as new:
        assert len(old["particles/pt"]) == len(events.pt) > 0
        for name in ["files", *(f"{group}/{name}" for group in old if group != "files" for name in old[group])]:
            np.testing.assert_array_equal(new[name][:], old[name][:], name, strict=True)


def test_the_small_copy(tmp_path):
    assert_opens_whole(Path(__file__).parents[1] / "released/converted/knn.h5", tmp_path / "a.h5")


@pytest.mark.parametrize("graph", ["knn", "radius"])
def test_the_large_files(shared, tmp_path, graph):
    assert_opens_whole(shared / f"data/released-0.1.0/graphs_{graph}.h5", tmp_path / "a.h5")
