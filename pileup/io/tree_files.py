"""Events from any format that offers a tree of branches."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events
from pileup.io import checks
from pileup.io.decoding import decode_generated, decode_info, decode_particles
from pileup.io.files import EventFile, chunk_spans, reading
from pileup.io.layout import Layout
from pileup.io.recognition import missing
from pileup.io.trees import Tree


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
        super().close()
        self._opened = self._first_chunk = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_opened": None, "_first_chunk": None}

    def _counts(self) -> Array:
        tree, layout = self._source
        return np.sum([tree.counts(str(tree.find(each.momenta[0]))) for each in layout.particles], axis=0)

    def _lacks(self, source: str) -> str | None:
        """What is missing to take the truth from "links" or from "flags"."""
        tree, layout = self._source
        for truth, share in (each.labels(source) for each in layout.particles):
            if not (needed := truth.branch if truth else share):
                return f"the layout {layout.name} names none"
            if absent := missing(tree, [needed.rstrip("?"), share]):
                return f"it has no branch {absent[0]}"
        return None

    @cached_property
    def _truth_from(self) -> str | None:
        return next((source for source in ("links", "flags") if self.truth and not self._lacks(source)), None)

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
            return f"{self._lacks('flags')}. Use labelled simulation, such as `pileup simulate` makes."
        return checks.impossible_flags(first) if self._truth_from == "flags" else checks.broken_links(first)

    def doubt_about_flags(self) -> str | None:
        if self._truth_from != "links" or self._lacks("flags") or not len(self):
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
