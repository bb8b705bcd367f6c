"""Converted files: flat particle columns plus offsets in HDF5. docs/formats.md lists the datasets."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import fsspec
import h5py
import numpy as np

from pileup.columns import common_type
from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.events import Array, Events, Particles, Truth
from pileup.io.checked import CheckedFile
from pileup.io.files import reading
from pileup.io.redaction import public_name, redacted

FORMAT, VERSION = "pileup-graphs", 2


class Writer:
    """Datasets that grow chunk by chunk."""

    def __init__(self, file: h5py.File) -> None:
        self.file = file
        self._datasets: dict[str, h5py.Dataset] = {}
        self._origins: dict[str, int] = {}
        self._in_every_chunk: set[str] = set()
        self._detector: Detector | None = None

    def append(self, name: str, values: Array, start: int | None = None) -> None:
        """Continue a dataset at its end, or at row `start` with NaN in any gap."""
        if (dataset := self._datasets.get(name)) is not None and (
            wider := common_type(dataset, values)
        ) != dataset.dtype:
            values, dataset = np.concatenate([dataset[:], values], dtype=wider, casting="unsafe"), None
            del self.file[name]
        if dataset is None:
            block = int(np.clip(len(values) // 4, 1024, 1 << 17))
            fill = {"fill_time": "never"} if values.dtype != object else {}  # strings cannot do without
            options: dict[str, Any] = fill if start is None else {"fillvalue": np.nan}
            dataset = self.file.create_dataset(name, (0,), values.dtype, maxshape=(None,), chunks=(block,), **options)
            self._datasets[name] = dataset
        start = len(dataset) if start is None else start
        dataset.resize((start + len(values),))
        dataset[start:] = values.astype(dataset.dtype, copy=False)

    def append_offsets(self, name: str, offsets: Array) -> None:
        """Continue a dataset of offsets with those of a chunk, which start from 0."""
        self.append(name, offsets[1:] + self._datasets[name][-1] if name in self._datasets else offsets)

    def append_events(self, events: Events) -> None:
        self._detector = events.detector.shared_with(self._detector or events.detector)
        columns = {f"events/{name}": values for name, values in events.info.items()}
        if "file" in events.info:
            names = {name: public_name(name) for name in set(events.info["file"])}
            indices = [self._origins.setdefault(names[name], len(self._origins)) for name in events.info["file"]]
            columns["events/file"] = np.array(indices, np.int32)
        if events.truth:
            columns |= {"truth/is_lc": events.truth.is_lc.astype(np.uint8), "truth/share": events.truth.share}
        for group, particles in ("particles", events), ("generated", events.generated):
            if particles is not None:
                columns |= {f"{group}/{name}": values for name, values in particles.built_in().items()}
                columns[f"{group}/offsets"] = particles.offsets
                for name, values in particles.columns.items():
                    self.append(f"{group}/columns/{name}", values, len(self._datasets.get(f"{group}/pt", ())))
        self._in_every_chunk = columns.keys() & (self._in_every_chunk or columns)
        for name in sorted(self._in_every_chunk):
            (self.append_offsets if name.endswith("/offsets") else self.append)(name, columns[name])

    def finish(self) -> None:
        for name in sorted(self._datasets.keys() - self._in_every_chunk):
            group = name.partition("/")[0]
            if "/columns/" in name and f"{group}/pt" in self._in_every_chunk:
                self._datasets[name].resize(self._datasets[f"{group}/pt"].shape)
            elif group != "graph":
                del self.file[name]
        self.file.attrs["detector"] = (self._detector or Detector()).model_dump_json()
        self.append("files", np.array(list(self._origins), h5py.string_dtype()))
        # Last, so that an unfinished file is never taken for a whole one.
        self.file.attrs.update(format=FORMAT, version=VERSION)
        self.file.flush()


@contextmanager
def writing(path: Path, recipe: dict[str, Any], why_no_truth: str | None) -> Iterator[Writer]:
    file = h5py.File(path, "w", locking=False, rdcc_nbytes=0)
    try:
        file.attrs.update(recipe=json.dumps(recipe), why_no_truth=redacted(why_no_truth or ""))
        writer = Writer(file)
        yield writer
        writer.finish()
        file.close()
    except BaseException as error:
        os.truncate(path, 0)  # HDF5 needs free space even to close a file
        with suppress(OSError, RuntimeError):
            file.close()
        # Where a write fails while flushing, h5py gives the system's error only as text.
        if code := re.search(r"errno = (\d+)", str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
        raise


class ConvertedFile(CheckedFile):
    layout_name = "converted HDF5"
    truth_origin = "stored at conversion"

    def __init__(self, path: str, truth: bool, generated: bool) -> None:
        super().__init__(path, truth, generated)
        self._datasets: dict[str, h5py.Dataset] = {}
        with reading(path), closing(self):
            file = self._open()
            if file.attrs.get("format") != FORMAT:
                raise PileupError("this HDF5 file is no finished output of `pileup convert`. Convert the ROOT file.")
            if (version := int(file.attrs["version"])) > VERSION:
                raise PileupError(f"format version {version} is newer than this release's {VERSION}. Upgrade pileup.")
            self.recipe = json.loads(file.attrs["recipe"])
            self._detector = Detector.parse(json.loads(file.attrs.get("detector", "{}")), "detector")
            self._stored: list[str] = []
            file.visit(self._stored.append)
            self._origins = np.array(file["files"].asstr()[:], object)
            self._why_converted_without = str(file.attrs["why_no_truth"])

    def _open(self) -> h5py.File:
        if self._file is None and "://" in self.name:
            self._file = h5py.File(fsspec.open(self.name).open())
        elif self._file is None:
            self._file = h5py.File(self.name, locking=False, rdcc_nbytes=0)
        return self._file

    def close(self) -> None:
        super().close()
        self._datasets = {}

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_datasets": {}}

    @property
    def event_columns(self) -> set[str]:
        return set(self._names("events"))

    def _names(self, group: str) -> list[str]:
        return [name for parent, _, name in (path.rpartition("/") for path in self._stored) if parent == group]

    def _truth_sources(self) -> dict[str, str | None]:
        absent = f"it was converted without. {self._why_converted_without}"
        return {"stored": None if "truth/is_lc" in self._stored else absent}

    def column(self, name: str, rows: slice) -> Array:
        with reading(self.name):
            if name not in self._datasets:
                self._datasets[name] = self._open()[name]
            return self._datasets[name][rows]

    def rows(self, offsets_name: str, start: int, stop: int) -> tuple[Array, slice]:
        """The offsets of a range of events, from 0, and the rows that they own."""
        offsets = self.column(offsets_name, slice(start, stop + 1))
        return offsets - offsets[0], slice(offsets[0], offsets[-1])

    def _counts(self) -> Array:
        return np.diff(self.column("particles/offsets", slice(None)))

    def _particles(self, group: str, start: int, stop: int) -> tuple[dict[str, Any], slice]:
        offsets, rows = self.rows(f"{group}/offsets", start, stop)
        built_in = (name for name in self._names(group) if name not in ("offsets", "columns"))
        named = {name: self.column(f"{group}/columns/{name}", rows) for name in self._names(f"{group}/columns")}
        columns: dict[str, Any] = {name: self.column(f"{group}/{name}", rows) for name in built_in}
        return columns | {"offsets": offsets, "columns": named}, rows

    def _decode(self, start: int, stop: int, truth_from: str | None, generated: bool) -> Events:
        columns, rows = self._particles("particles", start, stop)
        if truth_from:
            columns["truth"] = Truth(self.column("truth/is_lc", rows) > 0, self.column("truth/share", rows))
        if generated and "generated/offsets" in self._stored:
            columns["generated"] = Particles(**self._particles("generated", start, stop)[0])
        info = {name: self.column(f"events/{name}", slice(start, stop)) for name in sorted(self.event_columns)}
        if "file" in info:
            info["file"] = self._origins[info["file"]]
        return Events(**columns, info=info, detector=self._detector)
