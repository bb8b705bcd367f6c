"""The sample that ships in the package."""

from importlib.resources import files
from pathlib import Path


def demo_file(name: str) -> Path:
    """One of the two shipped files of labelled gg events, "gg_PU10" or "gg_PU140"."""
    return Path(str(files("pileup.data_prep") / "demo" / f"{name}.root"))
