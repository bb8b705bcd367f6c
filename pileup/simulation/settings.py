"""What to simulate: one sample, or a set of named ones."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from pileup.errors import unknown_name
from pileup.execution.shards import digest
from pileup.settings import Settings

RECIPES = Path(str(files("pileup.data_prep"))) / "simulation"
MAX_PILEUP = 500
MAX_EVENTS = 10_000_000
MAX_POOL = 1_000_000


def derived_seed(*parts: object) -> int:
    """A seed for Pythia, which takes up to 900,000,000, or Delphes. Both read 0 as 'use the clock'."""
    return 1 + int(digest(*parts), 16) % 900_000_000


class Sample(Settings):
    """One file of simulated events."""

    process: str
    pileup: tuple[int, int]  # written N, or LOW-HIGH for a uniform range with both ends included
    events: Annotated[int, Field(ge=1, le=MAX_EVENTS, strict=True)]
    seed: Annotated[int, Field(ge=0, strict=True)] = 0
    poisson: bool = False
    pool: Literal["own", "train", "test"] = "own"
    pool_size: Annotated[int, Field(ge=10, le=MAX_POOL, strict=True)] | None = None

    @field_validator("process")
    @classmethod
    def _known_process(cls, process: str) -> str:
        known = [recipe.stem for recipe in (RECIPES / "processes").glob("*.cmnd")]
        if process not in known:
            raise ValueError(str(unknown_name("process", process, known)))
        return process

    @field_validator("pileup", mode="before")
    @classmethod
    def _level_or_range(cls, value: Any) -> tuple[int, int]:
        match = re.fullmatch(r"\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?", str(value))
        if not match or not int(match[1]) <= int(match[2] or match[1]) <= MAX_PILEUP:
            raise ValueError(
                f"Expected a number of collisions from 0 to {MAX_PILEUP}, or a range such as 10-200, not {value!r}."
            )
        return int(match[1]), int(match[2] or match[1])

    @model_validator(mode="after")
    def _poisson_has_one_mean(self) -> "Sample":
        if self.poisson and self.pileup[0] != self.pileup[1]:
            raise ValueError("Poisson pileup takes one mean, not a range.")
        return self

    @property
    def stream(self) -> str:
        """Names the random numbers. Samples that differ in any of these share no collision, even at equal seeds."""
        return digest(self.process, self.pileup, self.poisson, self.pool, self.seed)


class SampleSet(Settings):
    """A config file. Each of `samples` is laid over `defaults` and written to NAME.root."""

    defaults: dict[str, Any] | None = None
    samples: Annotated[dict[str, dict[str, Any] | None], Field(min_length=1)]

    @field_validator("samples")
    @classmethod
    def _names_are_file_names(cls, samples: dict[str, Any]) -> dict[str, Any]:
        for name in samples:
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(f"{name!r} cannot name a file. Use letters, digits and '_.+-'.")
        return samples
