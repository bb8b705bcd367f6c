"""The user's folder for what is slow to make or fetch."""

from pathlib import Path

from platformdirs import user_cache_path

from pileup.errors import PileupError


def cache_folder() -> Path:
    try:
        return user_cache_path("pileup", ensure_exists=True).absolute()
    except (OSError, RuntimeError) as error:  # no writable home, or none at all
        raise PileupError(f"There is no cache folder ({error}). Set XDG_CACHE_HOME to a writable one.") from None
