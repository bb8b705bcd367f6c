"""What to simulate: one sample, or a set of named ones."""

import hashlib
import re
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator, model_validator

from pileup.errors import PileupError, unknown_name
from pileup.execution.shards import digest
from pileup.settings import Settings

RECIPES = Path(str(files("pileup.data_prep"))) / "simulation"
DEFAULT_CARD, TUNED_CARD = "CMS_PileUp", "CMS_Tuned"
DEFAULT_ENERGY = 13_000.0  # GeV
PROCESS_FILE = re.compile(r".*\.(?:(?P<commands>cmnd)|(?:(?P<lhe>lhe)|hepmc[23]?)(?:\.gz)?)", re.IGNORECASE | re.DOTALL)
CARD_FILE = re.compile(r".*\.tcl", re.IGNORECASE | re.DOTALL)
MAX_PILEUP = 500
MAX_EVENTS = 10_000_000
MAX_POOL = 1_000_000


def derived_seed(*parts: object) -> int:
    """A seed for Pythia, which takes up to 900,000,000, or Delphes. Both read 0 as 'use the clock'."""
    return 1 + int(digest(*parts), 16) % 900_000_000


def _existing(name: str) -> str:
    if not Path(name).is_file():
        raise ValueError(f"{name}: no such file.")
    return str(Path(name).absolute())


def identity(name: str) -> str:
    """A name as it is, and a file by its content, wherever it lies."""
    if not Path(name).is_absolute():
        return name
    try:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise PileupError(f"{name}: {error.strerror}.") from None


NameOrFile = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, Path) else value)]


class Sample(Settings):
    """One file of simulated events. A process or a card that is a file is held as its absolute path."""

    process: NameOrFile
    pileup: tuple[int, int]  # written N, or LOW-HIGH for a uniform range with both ends included
    events: Annotated[int, Field(ge=1, le=MAX_EVENTS, strict=True)] | None = None  # None: all that a file has
    seed: Annotated[int, Field(ge=0, strict=True)] = 0
    poisson: bool = False
    pool: Literal["own", "train", "test"] = "own"
    pool_size: Annotated[int, Field(ge=10, le=MAX_POOL, strict=True)] | None = None
    card: NameOrFile = DEFAULT_CARD
    energy: float | None = None  # GeV; None: as the process says
    vertexing: Literal["ideal", "realistic", "timed"] = "ideal"

    @model_validator(mode="before")
    @classmethod
    def _tuned_with_its_vertexing(cls, values: Any) -> Any:
        tuned = isinstance(values, dict) and values.get("card") == TUNED_CARD
        return {"vertexing": "realistic"} | values if tuned else values

    @field_validator("energy")
    @classmethod
    def _in_gev(cls, energy: float | None) -> float | None:
        if energy is not None and not 100 <= energy <= 100_000:
            raise ValueError(f"Expected 100 to 100000 GeV, as in 13600, not {energy:g}.")
        return energy

    @field_validator("card")
    @classmethod
    def _card_name_or_file(cls, card: str) -> str:
        if CARD_FILE.fullmatch(card):
            return _existing(card)
        if not re.fullmatch(r"[\w.+-]+", card):
            raise ValueError(
                f"Expected the name of a card, such as ATLAS_PileUp, or a file ending in .tcl, not {card!r}."
            )
        return card

    @field_validator("process")
    @classmethod
    def _known_process(cls, process: str) -> str:
        if PROCESS_FILE.fullmatch(process):
            return _existing(process)
        known = [recipe.stem for recipe in (RECIPES / "processes").glob("*.cmnd")]
        if process not in known:
            raise ValueError(
                str(unknown_name("process", process, known)) + " A file must end in .cmnd, .lhe or .hepmc."
            )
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
    def _poisson_has_one_mean(self) -> Sample:
        if self.poisson and self.pileup[0] != self.pileup[1]:
            raise ValueError("Poisson pileup takes one mean, not a range.")
        return self

    @property
    def has_stock_detector(self) -> bool:
        return self.card == DEFAULT_CARD and self.vertexing == "ideal"

    @cached_property
    def stream(self) -> str:
        """Names the random numbers. Samples that differ in any of these share no collision, even at equal seeds."""
        machine = (identity(self.card), self.vertexing, self.energy or DEFAULT_ENERGY)
        unusual = () if machine == (DEFAULT_CARD, "ideal", DEFAULT_ENERGY) else machine
        return digest(identity(self.process), self.pileup, self.poisson, self.pool, self.seed, *unusual)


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
