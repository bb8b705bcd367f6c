"""Any input as one sequence of events."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events, offsets_from
from pileup.io.files import ARRAY, EventFile, chunk_spans, reading
from pileup.io.layout import Layout, LayoutLike, load_layout
from pileup.io.names import HDF5_SUFFIX, PARQUET_SUFFIX
from pileup.io.paths import Location, format_of, locate

Inputs = Any  # paths, globs, folders or URLs; Events; an awkward array; an EventSource
Entries = str | slice | tuple[int | None, int | None] | None


class _InMemory(EventFile):
    layout_name = "events in memory"
    truth_origin = "the events themselves"

    def __init__(self, events: Events, truth: bool, generated: bool) -> None:
        super().__init__("<events>", truth, generated)
        self.events = events

    @property
    def why_no_truth(self) -> str | None:
        return None if self.truth and self.events.truth else "they were made or read without it."

    @property
    def event_columns(self) -> set[str]:
        return set(self.events.info)

    def read(self, start: int, stop: int) -> Events:
        part = self.events[start:stop]
        truth, generated = part.truth if self.truth else None, part.generated if self.generated else None
        return part.replace_unchecked(truth=truth, generated=generated)

    def _counts(self) -> Array:
        return self.events.counts


def entry_range(entries: Entries, n_events: int) -> range:
    """The events that `START:STOP` selects among `n_events`."""
    try:
        if isinstance(entries, str):
            start, stop = (int(part) if part.strip() else None for part in entries.split(":"))
            entries = start, stop
        chosen = range(n_events)[slice(*entries) if isinstance(entries, tuple | list) else entries or slice(None)]
    except ValueError, TypeError:
        raise PileupError(f"--entries {entries}: expected START:STOP, as in 0:100 or 100:.") from None
    if chosen.step != 1 or (entries is not None and not chosen):
        raise PileupError(f"--entries {entries} is no range within the {n_events} events of the input.")
    return chosen


class EventSource:
    """The events of several files in a row, read on demand. At most one file is open at a time."""

    chunk_particles: int | None = None  # if not the usual number

    def __init__(self, files: Sequence[EventFile], entries: Entries = None) -> None:
        self.files = list(files)
        self._current = self.files[0]
        self._starts = offsets_from([len(self._use(file)) for file in self.files])
        self.entries = entry_range(entries, int(self._starts[-1]))

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def names(self) -> list[str]:
        return [file.name for file in self.files]

    @property
    def is_local(self) -> bool:
        """Whether a forked process can open it again, unlike a connection or the file behind a lazy array."""
        return not any(name == ARRAY or "://" in name for name in self.names)

    @property
    def largest_event(self) -> int:
        """The most particles in any event."""
        return max(int(file.counts[start:stop].max(initial=0)) for file, start, stop in self.pieces())

    @cached_property
    def _event_columns(self) -> set[str]:
        return set.intersection(*(file.event_columns for file, _, _ in self.pieces()))

    @cached_property
    def why_no_truth(self) -> str | None:
        """The first file without usable truth and the cause, or None if all have it."""
        files = [file for file, _, _ in self.pieces()]
        return next((f"{file.name}: no truth: {why}" for file in files if (why := self._use(file).why_no_truth)), None)

    @property
    def why_no_generated(self) -> str | None:
        """The first file whose generator particles are left out and the cause, if there is one."""
        files = (file for file, _, _ in self.pieces())
        return next((f"{file.name}: {why}" for file in files if (why := self._use(file).why_no_generated)), None)

    @property
    def has_truth(self) -> bool:
        return self.why_no_truth is None

    def require_truth(self, purpose: str) -> None:
        if not self.has_truth:
            raise PileupError(f"{purpose} needs truth. {self.why_no_truth}")

    @property
    def recipe(self) -> dict[str, Any] | None:
        """The graph recipe, if all inputs are converted files that share one."""
        first = self.files[0].recipe
        return first if all(file.recipe == first for file in self.files) else None

    @cached_property
    def starts(self) -> list[Events]:
        """The first event of each file."""
        return [self.read(at, at + 1) for at in offsets_from([b - a for _, a, b in self.pieces()])[:-1].tolist()]

    def pieces(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[EventFile, int, int]]:
        """The files that hold a range of events, each with its own part of the range."""
        wanted = self.entries[start:stop]
        if not self.entries:  # one empty piece, so that results have their usual form
            yield self.files[0], 0, 0
        first = int(np.searchsorted(self._starts, wanted.start, side="right")) - 1
        for index in range(first, int(np.searchsorted(self._starts, wanted.stop))):
            file, offset = self.files[index], int(self._starts[index])
            if len(file) and wanted:
                yield file, max(wanted.start - offset, 0), min(wanted.stop - offset, len(file))

    def file_at(self, start: int) -> tuple[EventFile, int]:
        """The file that holds an event, and where that file's events begin."""
        file, within, _ = next(self.pieces(start, start + 1))
        return file, max(start - within, 0)

    def spans(self) -> list[tuple[int, int]]:
        """The bounds of the chunks. None crosses from one file to the next."""
        spans = (chunk_spans(file.counts, start, stop, self.chunk_particles) for file, start, stop in self.pieces())
        sizes = [stop - start for of_file in spans for start, stop in of_file]
        edges = offsets_from(sizes or [0]).tolist()
        return list(zip(edges, edges[1:], strict=False))

    def chunks(self) -> Iterator[Events]:
        return (self.read(start, stop) for start, stop in self.spans())

    def read(self, start: int = 0, stop: int | None = None) -> Events:
        # Truth and event numbers are all or nothing, so that every chunk has the same.
        drop_truth = self.files[0].truth and not self.has_truth
        pieces = list(self.pieces(start, stop)) or [(self._current, 0, 0)]
        events = Events.concatenate([self._use(file).read(a, b) for file, a, b in pieces])
        info = {key: values for key, values in events.info.items() if key in self._event_columns}
        return events.replace_unchecked(truth=None if drop_truth else events.truth, info=info)

    def close(self) -> None:
        self._current.close()

    def _use(self, file: EventFile) -> EventFile:
        if file is not self._current:
            self._current.close()
            self._current = file
        return file


def open_file(location: Location, layout: Layout | None, truth: bool, generated: bool) -> EventFile:
    with reading(str(location)):
        kind = format_of(location)
    if kind == HDF5_SUFFIX:
        from pileup.io.formats.hdf5 import ConvertedFile

        return ConvertedFile(location.path, truth, generated)
    if kind == PARQUET_SUFFIX:
        from pileup.io.formats.parquet import ParquetFile

        return ParquetFile(location, layout, truth, generated)
    from pileup.io.formats.root import RootFile

    return RootFile(location, layout, truth, generated)


def names_files(inputs: Inputs) -> bool:
    """Whether `inputs` are file names rather than events in memory."""
    return not isinstance(inputs, Events | EventSource | Mapping) and (
        isinstance(inputs, str | os.PathLike) or not hasattr(inputs, "fields")
    )


def open_events(
    inputs: Inputs,
    *,
    truth: bool = False,
    generated: bool = False,
    layout: LayoutLike = None,
    entries: Entries = None,
    allow_empty: bool = False,
) -> EventSource:
    """Open files, or events in memory. Without `truth`, no truth branch or link is ever read.

    With `allow_empty`, there may be no event in memory, as after a selection. Files must always hold one.
    """
    files: list[EventFile]
    if isinstance(inputs, EventSource):
        chosen = entry_range(entries, len(inputs))
        within = inputs.entries[chosen.start : chosen.stop]
        files, entries = [file.asking(truth, generated) for file in inputs.files], (within.start, within.stop)
    elif isinstance(inputs, Events):
        files = [_InMemory(inputs, truth, generated)]
    elif names_files(inputs):
        branch_map = load_layout(layout)
        files = [open_file(location, branch_map, truth, generated) for location in locate(inputs)]
    else:
        from pileup.io.formats.arrays import ArrayFile

        files = [ArrayFile(inputs, load_layout(layout), truth, generated)]
    source = EventSource(files, entries)
    if not len(source) and not names_files(inputs) and not allow_empty:
        raise PileupError("The input in memory holds no events. Loosen the selection.")
    if not len(source) and names_files(inputs):
        raise PileupError(f"{source.names[0]}: no events. The job that wrote it probably died; run it again.")
    return source
