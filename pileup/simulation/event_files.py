"""Les Houches and HepMC files, cut into pieces that Pythia and Delphes can read."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BufferedIOBase
from pathlib import Path
from typing import Self

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array

_CHUNK = 1 << 24
_LHE_EVENT, _HEPMC_EVENT = re.compile(rb"\n[ \t]*<event[\s>]"), re.compile(rb"\nE ")
_LHE_END = b"</LesHouchesEvents>"
_PROTON = 2212


@dataclass(frozen=True, eq=False)
class EventFile:
    path: Path
    format: str  # LHE, HepMC2 or HepMC3
    header_size: int
    offsets: Array  # where each event starts and the last one ends, in bytes

    @classmethod
    def index(cls, path: Path, is_lhe: bool) -> Self:
        starts: list[int] = []
        position, last = 0, b""
        with _opened(path) as file:
            head = file.read(4096)
            file.seek(0)
            while chunk := file.read(_CHUNK) + file.readline():
                found = (_LHE_EVENT if is_lhe else _HEPMC_EVENT).finditer(b"\n" + chunk)
                starts += [position + each.start() for each in found]
                position, last = position + len(chunk), last[-4096:] + chunk
        marks = {"LHE": b"<LesHouchesEvents"} if is_lhe else {"HepMC2": b"IO_GenEvent", "HepMC3": b"Asciiv3"}
        format_ = next((name for name, mark in marks.items() if mark in head), None)
        if format_ is None or not starts:
            raise PileupError(f"{path} holds no events in {' or '.join(marks)} text. Give the generator's own output.")
        after = last.rfind(_LHE_END if is_lhe else b"END_EVENT_LISTING") - len(last) + position
        if after < max(starts[-1], position - len(last)):
            raise PileupError(f"{path} is cut short: it lacks its closing line. Generate or copy it again.")
        return cls(path, format_, starts[0], np.array([*starts, after if is_lhe else position]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def piece(self, start: int, events: int) -> Self:
        return replace(self, offsets=self.offsets[start : start + events + 1])

    def text(self) -> bytes:
        """A whole file with these events."""
        with _opened(self.path) as file:
            header = file.read(self.header_size)
            file.seek(self.offsets[0])
            return header + file.read(self.offsets[-1] - self.offsets[0]) + (_LHE_END + b"\n") * (self.format == "LHE")

    def energy(self) -> float | None:
        """The collision energy in GeV, if the first event's beams tell it."""
        text = self.piece(0, 1).text().decode(errors="replace")
        try:
            if self.format == "LHE":
                words = re.findall(r"^\s*<init\b[^>]*>([^<]*)", text, re.MULTILINE)[-1].split()
                beams = [(int(words[i]), float(words[2 + i])) for i in (0, 1)]
            else:
                code, energy, status = (2, 6, 8) if self.format == "HepMC2" else (3, 7, 9)
                unit = 1e-3 if "\nU MEV" in text else 1
                rows = (line.split() for line in text.splitlines() if line.startswith("P "))
                beams = [(int(row[code]), unit * float(row[energy])) for row in rows if row[status] == "4"]
        except IndexError, ValueError:
            raise PileupError(f"{self.path} is not valid {self.format}. Generate or copy it again.") from None
        if any(code != _PROTON for code, _ in beams):
            raise PileupError(f"{self.path} has beams other than protons, and pileup is simulated for protons only.")
        return float(round(2 * (beams[0][1] * beams[1][1]) ** 0.5)) if len(beams) == 2 else None


@contextmanager
def _opened(path: Path) -> Iterator[BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        raise PileupError(f"{path} cannot be read ({error}). Generate or copy it again.") from None
