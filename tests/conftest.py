import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of large test files, which is not part of the repository."""
    folder = os.environ.get("PILEUP_SHARED")
    if not folder:
        pytest.skip("set PILEUP_SHARED to the folder that holds data/ and tools/")
    return Path(folder).resolve()
