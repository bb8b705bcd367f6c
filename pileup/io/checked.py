"""Files whose every chunk is checked as it is read."""

from abc import abstractmethod
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events
from pileup.io import checks
from pileup.io.files import EventFile, chunk_spans, reading

_LEEWAY = 1.5  # so that truth which only just passed at first does not end a job halfway


class _Verdict(NamedTuple):
    truth_from: str | None
    truth_faults: list[str]  # of the sources that were passed over
    generator_fault: str | None


class CheckedFile(EventFile):
    """The first chunk decides which truth and generator particles a file offers. The rest must then keep to that."""

    _first_chunk: Events | None = None

    @abstractmethod
    def _truth_sources(self) -> dict[str, str | None]:
        """The places where truth may be, best first, each with the reason if it is not there."""

    @abstractmethod
    def _decode(self, start: int, stop: int, truth_from: str | None, generated: bool) -> Events: ...

    def asking(self, truth: bool, generated: bool) -> Self:
        other = super().asking(truth, generated)
        for name in "_verdict", "_passed":
            vars(other).pop(name, None)
        return other

    def close(self) -> None:
        super().close()
        self._first_chunk = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_first_chunk": None}

    def _decode_first(self, truth_from: str | None) -> Events:
        start, stop = next(iter(chunk_spans(self.counts, 0, len(self))), (0, 0))
        with reading(self.name):
            return self._decode(start, stop, truth_from, self.generated)

    def _fault_of_spare(self, source: str) -> str | None:
        """A second source of truth may hold anything without making the file unreadable."""
        try:
            return checks.wrong_truth(self._decode_first(source))
        except PileupError as error:
            return str(error).removeprefix(f"{self.name}: ")

    @cached_property
    def _verdict(self) -> _Verdict:
        if not (self.truth or self.generated):
            return _Verdict(None, [], None)
        present = [source for source, absent in self._truth_sources().items() if self.truth and not absent]
        faults: list[str] = []
        for source in [*present, None]:
            if not (fault := self._fault_of_spare(source) if faults and source else None):
                first = self._decode_first(source)
                fault = checks.wrong_truth(first, source == "links")
            if not fault:
                break
            faults.append(fault)
        if fault := checks.unusable(first):
            raise PileupError(f"{self.name}: {fault}")
        fault = checks.filtered_generator(first)
        self._first_chunk = first.replace_unchecked(generated=None) if fault else first
        return _Verdict(source, faults, fault)

    @property
    def why_no_truth(self) -> str | None:
        if not self.truth:
            return "it was not asked for."
        if self._verdict.truth_from:
            return None
        return " Also, ".join(self._verdict.truth_faults) or [*self._truth_sources().values()][-1]

    @property
    def why_no_generated(self) -> str | None:
        return self._verdict.generator_fault

    def doubt_about_truth(self) -> str | None:
        source, faults, _ = self._verdict
        if faults:
            return f"The truth flags are used, because {faults[0]}"
        if source == "links" and not self._truth_sources()["flags"] and self._fault_of_spare("flags"):
            return "IsPU is wrong for neutrals, as Delphes 3.5.1 writes it. The generator links are used instead."
        return None

    @cached_property
    def _passed(self) -> Array:
        return np.zeros(len(self), bool)

    def read(self, start: int, stop: int) -> Events:
        source, _, filtered = self._verdict
        if (first := self._first_chunk) is not None and stop <= len(first):
            return first[start:stop]
        decode = partial(self._decode, truth_from=source, generated=self.generated and not filtered)
        with reading(self.name):
            if self._passed[start:stop].all():
                return decode(start, stop)
            # A few events are judged together with their neighbours.
            low = max(0, min(start, stop - checks.SHORT_RUN))
            high = min(len(self), max(stop, low + checks.SHORT_RUN))
            events = decode(low, high)
            fault = checks.unusable(events) or checks.wrong_truth(events, source == "links", _LEEWAY)
            if fault := fault or checks.filtered_generator(events):
                raise PileupError(f"within entries {low}:{high}, " * (high - low < len(self)) + fault)
        self._passed[low:high] = True
        return events if high - low == stop - start else events[start - low : stop - low]
