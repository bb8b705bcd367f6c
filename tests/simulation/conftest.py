import pytest
from delphes_runs import SETTINGS

import pileup


def _use_small_blocks_and_cache(patch, folder):
    patch.setattr("pileup.simulation.pool.cache_folder", lambda: folder / "cache")
    patch.setattr("pileup.simulation.blocks.BLOCK_COST", 120)


@pytest.fixture(scope="session")
def _first_sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    with pytest.MonkeyPatch.context() as patch:
        _use_small_blocks_and_cache(patch, folder)
        return pileup.simulate(out=folder / "gg.root", **SETTINGS)[0]


@pytest.fixture
def reference(_first_sample, monkeypatch):
    """A sample of two blocks. All tests share its tiny pool, because Pythia starts slowly on minimum bias."""
    _use_small_blocks_and_cache(monkeypatch, _first_sample.parent)
    return _first_sample
