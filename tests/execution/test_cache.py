import pytest

from pileup import PileupError
from pileup.execution.cache import cache_folder


def test_a_cache_that_cannot_be_made_names_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert cache_folder() == tmp_path / "pileup"
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    with pytest.raises(PileupError, match="Set XDG_CACHE_HOME"):
        cache_folder()
