"""What every kind of event file offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import Any, Self

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events, offsets_from

ARRAY = "<array>"  # stands for the name of a file
MAX_PARTICLES = 200_000  # in one event; PU200 has about 5,000
CHUNK_PARTICLES = 250_000
CHUNK_EVENTS = 10_000


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in every error. Decoders fail on damaged bytes in too many ways to list."""
    try:
        yield
    except PileupError as error:
        raise error if str(error).startswith(f"{name}: ") else PileupError(f"{name}: {error}") from None
    except (FileNotFoundError, PermissionError) as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else "permission denied"
        raise PileupError(f"{name}: {cause}. Check the name.") from None
    except ImportError as error:
        raise PileupError(f"{name}: reading it needs another package. {' '.join(str(error).split())}") from None
    except MemoryError:
        raise
    except Exception as error:
        detail = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:120]}"
        if name == ARRAY:
            raise PileupError(
                f"{name}: no array of events ({detail}). Give a list for each event and branch."
            ) from error
        cause = "unreachable, truncated or damaged" if "://" in name else "truncated or damaged"
        raise PileupError(f"{name}: the file is {cause} ({detail}). Copy or make it again.") from error


def chunk_spans(
    counts: Array, start: int, stop: int, particles: int | None = None, events: int = CHUNK_EVENTS
) -> list[tuple[int, int]]:
    """Ranges of at most so many particles and events, or else of one event."""
    particles = particles or CHUNK_PARTICLES
    offsets = offsets_from(counts)
    spans = []
    while start < stop:
        full = int(np.searchsorted(offsets, offsets[start] + particles, side="right")) - 1
        spans.append((start, min(max(full, start + 1), start + events, stop)))
        start = spans[-1][1]
    return spans


class EventFile(ABC):
    """The events of one input, with truth and generator particles only if they were asked for."""

    layout_name: str
    recipe: dict[str, Any] | None = None

    def __init__(self, name: str, truth: bool, generated: bool) -> None:
        self.name, self.truth, self.generated = name, truth, generated
        self._file: Any = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_file": None}

    def __len__(self) -> int:
        return len(self.counts)

    def asking(self, truth: bool, generated: bool) -> Self:
        """The same file, opened afresh for other columns."""
        self.close()
        other = copy(self)
        other.truth, other.generated = truth, generated
        return other

    @cached_property
    def counts(self) -> Array:
        """Particles in each event."""
        with reading(self.name):
            counts = self._counts()
            if counts.max(initial=0) > MAX_PARTICLES:
                raise PileupError(
                    f"entry {counts.argmax()} has {counts.max():,} particles, past the limit of {MAX_PARTICLES:,} "
                    "per event. Check that each entry is one event, or drop that one."
                )
        return counts.astype(np.int32)

    @property
    @abstractmethod
    def why_no_truth(self) -> str | None:
        """None if the file has usable truth."""

    @property
    @abstractmethod
    def truth_origin(self) -> str:
        """Where the truth comes from, in words."""

    @property
    @abstractmethod
    def event_columns(self) -> set[str]:
        """The keys of `Events.info`."""

    @property
    def why_no_generated(self) -> str | None:
        """What is wrong with the generator particles, if the file has some that are left out."""
        return None

    def doubt_about_truth(self) -> str | None:
        """What is wrong with a source of truth that was passed over for another."""
        return None

    @abstractmethod
    def read(self, start: int, stop: int) -> Events: ...

    @abstractmethod
    def _counts(self) -> Array: ...

    def close(self) -> None:
        """Free handles and buffers. The file opens itself again when it is next read."""
        if self._file is not None:
            self._file.close()
        self._file = None
