"""Events from a ROOT file or an awkward array."""

import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from pileup.errors import PileupError
from pileup.events import Array, Events
from pileup.io import checks
from pileup.io.decoding import decode_generated, decode_info, decode_particles
from pileup.io.files import EventFile, chunk_spans, reading
from pileup.io.layout import NOTE, Layout
from pileup.io.recognition import choose, missing, open_trees
from pileup.io.trees import ArrayTree, Tree


class TreeFile(EventFile):
    """A tree read through a branch map. Its first chunk decides whether its particles and its truth are usable."""

    def __init__(self, name: str, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__(name, truth, generated)
        self._chosen = layout
        self._opened: tuple[Tree, Layout] | None = None
        self._first_chunk: Events | None = None

    def _open(self) -> tuple[Tree, Layout]:
        raise NotImplementedError

    @property
    def _source(self) -> tuple[Tree, Layout]:
        if self._opened is None:
            with reading(self.name):
                self._opened = self._open()
            tree, layout = self._opened
            self.layout_name = layout.name
            self._event_columns = {"file", "entry", *(key for key, name in layout.event if tree.find(name))}
        return self._opened

    @property
    def event_columns(self) -> set[str]:
        return self._event_columns

    def close(self) -> None:
        self._opened = self._first_chunk = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_opened": None, "_first_chunk": None}

    def _counts(self) -> Array:
        tree, layout = self._source
        return np.sum([tree.counts(str(tree.find(each.momenta[0]))) for each in layout.particles], axis=0)

    @cached_property
    def _missing_flags(self) -> list[str]:
        tree, layout = self._source
        absent = []
        for each in layout.particles:
            needed = each.truth.branch if each.truth else each.share
            if needed is None:
                return [f"the layout {layout.name} names none"]
            absent += [f"it has no branch {name}" for name in missing(tree, [needed.rstrip("?"), each.share])]
        return absent

    @cached_property
    def _truth_from(self) -> str | None:
        if not self.truth:
            return None
        tree, layout = self._source
        if tree.uproot is not None and all(each.links for each in layout.particles):
            from pileup.io.links import has_links

            if all(has_links(tree.uproot, str(each.links)) for each in layout.particles):
                return "links"
        return None if self._missing_flags else "flags"

    @property
    def truth_origin(self) -> str:
        if self._truth_from == "links":
            return "from generator links"
        tree, layout = self._source
        names = [
            tree.find(name)
            for each in layout.particles
            for name in (each.truth.branch if each.truth else None, each.share)
        ]
        return "from " + ", ".join(name.rsplit("/", 1)[-1] for name in names if name)

    @cached_property
    def why_no_truth(self) -> str | None:
        spans = chunk_spans(self.counts, 0, len(self))
        first = self._first_chunk = self._decode(*(spans[0] if spans else (0, 0)), self._truth_from)
        if fault := checks.unusable(first):
            raise PileupError(f"{self.name}: {fault}")
        if not self.truth:
            return "truth was not asked for."
        if self._truth_from is None:
            return f"{self._missing_flags[0]}. Use labelled simulation, such as `pileup simulate` makes."
        return checks.impossible_flags(first) if self._truth_from == "flags" else checks.broken_links(first)

    def doubt_about_flags(self) -> str | None:
        if self._truth_from != "links" or self._missing_flags or not len(self):
            return None
        if checks.impossible_flags(self._decode(*chunk_spans(self.counts, 0, len(self))[0], "flags")):
            return "IsPU is wrong for neutrals, as Delphes 3.5.1 writes it. The generator links are used instead."
        return None

    def read(self, start: int, stop: int) -> Events:
        usable = self.why_no_truth is None
        if (first := self._first_chunk) is not None and stop <= len(first):
            return (first if usable else replace(first, truth=None))[start:stop]
        return self._decode(start, stop, self._truth_from if usable else None)

    def _decode(self, start: int, stop: int, truth: str | None) -> Events:
        tree, layout = self._source
        with reading(self.name):
            events = decode_particles(tree, layout, start, stop, truth)
            origin = {"file": np.full(stop - start, self.name, object), "entry": np.arange(start, stop)}
            events = replace(events, info=origin | decode_info(tree, layout, start, stop))
            columns = layout.generated
            if self.generated and columns and not missing(tree, [name for _, name in columns]):
                events = replace(events, generated=decode_generated(tree, columns, layout.units, start, stop))
        return events


class RootFile(TreeFile):
    def __init__(self, path: str, tree: str | None, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__(f"{path}:{tree}" if tree else path, layout, truth, generated)
        self._path, self._tree_name = path, tree or (layout.tree if layout else None)
        self._file: Any = None

    def _open(self) -> tuple[Tree, Layout]:
        remote = "://" in self._path
        # Plain reads beat fsspec's threads on a local disk, and unlike a memory map they leave nothing resident.
        options = {} if remote else {"handler": uproot.MultithreadedFileSource, "use_threads": False}
        self._file = uproot.open({self._path: None}, array_cache=None, **options)
        if not remote and (size := Path(self._path).stat().st_size) < (whole := self._file.file.fEND):
            raise PileupError(f"the file is truncated, to {size:,} of {whole:,} bytes. Copy it again.")
        trees = open_trees(self._file, self._tree_name)
        own = Layout.parse(json.loads(self._file[NOTE]), NOTE) if self._chosen is None and NOTE in self._file else None
        name, layout = choose(trees, self._chosen or own)
        return trees[name], layout

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
        self._file = None
        super().close()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_file": None}


class ArrayFile(TreeFile):
    def __init__(self, array: Any, layout: Layout | None, truth: bool, generated: bool) -> None:
        super().__init__("<array>", layout, truth, generated)
        self._array = array

    def _open(self) -> tuple[Tree, Layout]:
        tree = ArrayTree(ak.Array(self._array))
        return tree, choose({"array": tree}, self._chosen)[1]
